import logging
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from tests.app.server.running import TALK, refused, running

ASKED = {"messages": TALK, "speaker": "bob"}
JSON = {"Content-Type": "application/json"}


def unfinished(client, framing, start=b""):
    """The status of a request whose body never ends."""
    with socket.create_connection((client.base_url.host, client.base_url.port), timeout=10) as line:
        line.sendall(f"POST /v1/reply HTTP/1.1\r\nHost: localhost\r\n{framing}\r\n\r\n".encode() + start)
        return int(line.recv(1000).split()[1])


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.fixture
def gate(watched):
    """Replies wait until it is set."""
    gate = threading.Event()
    watched.before = lambda: gate.wait(60)
    return gate


def test_only_the_servers_own_names_are_answered(engine, db):
    with running(engine, db, hosts=frozenset({"chat.test"})) as client:
        for host in ("localhost", "LOCALHOST:80", "[::1]:8000", "chat.test"):
            assert client.get("/v1/rooms", headers={"Host": host}).is_success
        for host in ("other.test", "localhost.other.test", "127.0.0.1.other.test:80", "", "["):
            assert refused(client.get("/v1/rooms", headers={"Host": host}), 403, "--allow-host")


def test_another_sites_page_is_refused(client):
    for origin in ("http://other.test", "null", "http://127.0.0.1:1", f"{client.base_url}.other.test"):
        response = client.post("/v1/rooms/den/messages", json={"messages": TALK}, headers={"Origin": origin})
        assert refused(response, 403) and "access-control-allow-origin" not in response.headers
    own = client.get("/v1/rooms", headers={"Origin": str(client.base_url)})
    assert (own.json(), own.headers["x-frame-options"]) == ({"rooms": []}, "DENY")


def test_a_token_guards_all_but_the_health_check(engine, db):
    with running(engine, db, token="sesame") as client:
        for path in ("/", "/docs", "/openapi.json", "/rooms/den", "/v1/rooms", "/v1/models", "/health/", "/nothing"):
            assert refused(client.get(path), 401, "Bearer")
        for wrong in (b"Bearer sesam", b"sesame", b"Basic sesame", b"Basic \xff", b"Bearer \xff"):
            assert refused(client.get("/", headers={"Authorization": wrong}), 401)
        assert client.get("/", headers={"Authorization": "Bearer sesame"}).is_success
        assert client.get("/", auth=("anyone", "sesame")).is_success
        assert client.get("/health").json() == {"status": "ok"}


def test_a_large_body_is_refused_before_it_ends_and_a_stalled_one_in_time(engine, db):
    with running(engine, db, most_bytes=1000, patience=0.3, queue=1) as client:
        assert unfinished(client, "Content-Length: 1001") == 413
        assert unfinished(client, "Transfer-Encoding: chunked", (b"1f5\r\n" + b" " * 501 + b"\r\n") * 2) == 413
        assert unfinished(client, "Content-Length: 1000") == 408
        assert refused(client.post("/v1/reply", content=b" " * 5_000_000, headers=JSON), 413, "1,000 bytes")
        pieces = [b'{"speaker": "bob", ', b'"messages": [{"speaker": "ann", "text": "hi"}]}']
        assert client.post("/v1/reply", content=iter(pieces), headers=JSON).is_success


def test_a_body_must_be_plain_json(client):
    for body in (b"{", b"\xff", b"[" * 5000 + b"]" * 5000, b'{"speaker": "\\ud800"}', b'{"seed": NaN}'):
        assert refused(client.post("/v1/reply", content=body, headers=JSON), 400, "not valid JSON")
    assert refused(client.post("/v1/reply", data={"speaker": "bob"}), 415, "Content-Type")
    assert refused(client.post("/v1/reply"), 400, "The body")


def test_a_full_queue_refuses_at_once_while_health_and_reading_go_on(watched, gate, db):
    with running(watched, db, queue=2) as client, ThreadPoolExecutor(3) as pool:
        sent = [pool.submit(client.post, "/v1/reply", json=ASKED) for _ in range(3)]
        until(lambda: watched.calls and any(each.done() for each in sent))
        [turned_away] = [each.result() for each in sent if each.done()]
        assert refused(turned_away, 429) and turned_away.headers["retry-after"] == "1"
        assert unfinished(client, "Content-Length: 50") == 429
        assert client.get("/health").is_success and client.get("/v1/rooms").is_success
        assert len(watched.calls) == 1
        gate.set()
        assert sorted(each.result().status_code for each in sent) == [200, 200, 429]


def test_a_waiting_request_is_dropped_when_its_client_leaves(client, watched, gate):
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(client.post, "/v1/reply", json=ASKED)
        until(lambda: watched.calls)
        with pytest.raises(httpx.ReadTimeout):
            client.post("/v1/reply", json=ASKED | {"speaker": "gone"}, timeout=0.3)
        client.get("/health")
        gate.set()
        assert first.result().is_success and client.post("/v1/reply", json=ASKED | {"speaker": "cat"}).is_success
    assert [call["speaker"] for call in watched.calls] == ["bob", "cat"]


def test_no_text_reaches_the_log_even_from_a_crash(watched, db, caplog, capfd):
    secret = "rosebud"
    said = {"id": secret, "speaker": secret, "text": secret}

    def crash():
        raise KeyError(secret) from ValueError(secret)

    watched.before = crash
    with caplog.at_level(logging.DEBUG, "hetergraph.server"), running(watched, db) as client:
        answers = [
            client.post(f"/v1/rooms/{secret}/messages", json={"messages": [said]}),
            client.post("/v1/reply", json={"messages": [said | {"time": secret}], "speaker": "bob"}),
            client.get(f"/v1/rooms/{secret}/messages", params={"at": f"{secret}s"}),
            client.get(f"/{secret}"),
            client.post("/v1/reply", json={"messages": [said], "speaker": "bob"}),
        ]
    logged = caplog.text + "".join(capfd.readouterr())
    assert [each.status_code for each in answers] == [200, 400, 400, 404, 500]
    assert "KeyError" in logged and "in crash" in logged and "500 /v1/reply" in logged
    assert secret not in logged + answers[-1].text
