import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count

import httpx

from tests.app.server.running import TALK, command, connect, crowd, running

TOKEN = "a-token-of-some-length"


def test_an_exposed_server_needs_a_sound_token(run, monkeypatch, tmp_path):
    monkeypatch.delenv("HETERGRAPH_TOKEN", raising=False)
    for options in (("--host", "0.0.0.0"), ("--host", "::"), ("--allow-host", "chat.test")):
        assert run("serve", *options, "--model", "absent").refused("needs a token", "HETERGRAPH_TOKEN")
    monkeypatch.setenv("HETERGRAPH_TOKEN", "sesame")
    done = run("serve", "--model", "absent")
    assert done.refused("too weak") and "sesame" not in done.err and not [*tmp_path.iterdir()]


def test_bad_options_are_refused_before_a_store_is_made(run, monkeypatch, tmp_path):
    monkeypatch.setenv("HETERGRAPH_TOKEN", TOKEN)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert run("serve", "--port", taken.getsockname()[1]).refused("in use", "--port")
    assert run("serve", "--allow-host", "chat.test:80").refused("no port")
    assert run("serve", "--port", 0, "--profile", "absent.yaml").refused("absent.yaml")
    assert run("serve", "--port", 0, "--model", "absent").refused("absent")
    assert not [*tmp_path.iterdir()]


def test_a_kill_among_writes_loses_nothing_acknowledged_and_repeats_add_no_duplicate(tiny_model, engine, tmp_path):
    db, sent, acknowledged, enough = tmp_path / "store.db", [], [], threading.Event()

    def write(address, speaker):
        with connect(address, headers={"Authorization": f"Bearer {TOKEN}"}) as client, suppress(httpx.TransportError):
            assert client.get("/v1/rooms", headers={"Authorization": ""}).status_code == 401
            for number in count(step=3):
                batch = [{"id": f"{speaker}{number + n}", "speaker": speaker, "text": "rosebud"} for n in range(3)]
                sent.append(batch)
                client.post("/v1/rooms/den/messages", json={"messages": batch}).raise_for_status()
                acknowledged.append(batch)
                if len(acknowledged) >= 12:
                    enough.set()

    options = ("--db", db, "--model", tiny_model)
    with command(*options, stderr=subprocess.PIPE, HETERGRAPH_TOKEN=TOKEN) as (process, address):
        with ThreadPoolExecutor(3) as pool:
            writers = pool.map(write, [address] * 3, ["ann", "bob", "cat"])
            enough.wait(60)
            process.kill()
        assert len([*writers]) == 3 and address.startswith("http://127.0.0.1:")
        logged = process.stderr.read()
    assert "200 /v1/rooms/" in logged and "rosebud" not in logged and TOKEN not in logged

    def ids(batches):
        return sorted(said["id"] for batch in batches for said in batch)

    with running(engine, db) as client:
        survivors = client.get("/v1/rooms/den/messages?last=5000").json()["messages"]
        assert set(ids([survivors])) >= set(ids(acknowledged)) and len(sent) > len(acknowledged) >= 12
        assert {client.post("/v1/rooms/den/messages", json={"messages": b}).json()["added"] for b in sent} <= {0, 3}
        final = client.get("/v1/rooms/den/messages?last=5000").json()["messages"]
    assert ids([final]) == ids(sent) and all(said["link"] for said in final)


def test_several_workers_give_each_request_the_reply_that_it_gets_alone(tiny_model, tmp_path):
    asked = [{"messages": TALK[: 2 + seed % 3], "speaker": "bob", "seed": seed} for seed in range(12)]
    with (
        command("--db", tmp_path / "store.db", "--model", tiny_model, "--workers", 3) as (_, address),
        connect(address) as client,
        ThreadPoolExecutor(6) as pool,
    ):

        def reply(body):
            return client.post("/v1/reply", json=body).raise_for_status().json()

        assert [*pool.map(reply, asked)] == [*map(reply, asked)]
        assert set(crowd(address, 4, 8)) == {200}
