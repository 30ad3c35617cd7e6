import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from hetergraph.connectors.irc_address import PASSWORD
from tests.connectors.irc_servers import Ngircd, Person, puppets


@pytest.fixture
def bot(run, tiny_model):
    """Runs the command until it ends, and gives back the handler that it replaces."""
    handler = signal.getsignal(signal.SIGTERM)
    yield lambda *arguments: run("bot", *arguments, "--model", tiny_model)
    signal.signal(signal.SIGTERM, handler)


def test_the_bot_replies_stores_what_it_hears_and_stops_cleanly_on_sigterm(bot, run, tiny_model, tmp_path):
    def talk():
        ann.expect(":heterbot!")
        try:
            ann.say("the oven is cold", *(f"heterbot: what about tray {n}?" for n in range(8)))
            answer = ann.answer()
            ann.say("goodbye")
            return answer
        finally:
            os.kill(os.getpid(), signal.SIGTERM)

    Path("guide.txt").write_text("The oven takes four trays.")
    with Ngircd(tmp_path) as server, closing(Person(server, "ann", "#room")) as ann, ThreadPoolExecutor() as pool:
        talking = pool.submit(talk)
        done = bot(f"irc://127.0.0.1:{server.port}/#room", "--knowledge", "guide.txt")
        assert done.code == 0, done.err
        assert talking.result().startswith("ann: ")
        ann.expect("QUIT")
    assert done.out.splitlines()[0] == talking.result()
    records = run("export", "hetergraph.db", "--room", "#room", "--model", tiny_model).records
    assert records[0]["text"] == "the oven is cold"
    assert records[1]["addressees"] == ["heterbot"]


def test_the_password_comes_from_the_environment_and_is_never_printed(bot, monkeypatch):
    def admit():
        server = accept()
        admitted = server.register(b"\0me\0hunter2")
        server.send(":op!u@h KICK #room heterbot :out")
        return admitted

    monkeypatch.setenv(PASSWORD, "hunter2")
    with puppets() as (port, accept), ThreadPoolExecutor() as pool:
        admitted = pool.submit(admit)
        done = bot(f"irc://127.0.0.1:{port}/#room", "--account", "me")
    assert admitted.result()
    assert done.refused("kicked")
    assert "hunter2" not in done.err


@pytest.mark.parametrize("option", [("--skill", "juggling"), ("--knowledge", "juggling.md"), ("--nick", "jug gling")])
def test_a_bad_option_is_refused_before_connecting(bot, option):
    with puppets() as (port, _):
        assert bot(f"irc://127.0.0.1:{port}/#room", *option).refused(option[1])
