import json
import os
import pty
import re
import select
import subprocess
import sys
from contextlib import contextmanager

import pytest
import torch

from hetergraph import Engine
from hetergraph.connectors import read

UP, BACKSPACE, CTRL_A, CTRL_C, CTRL_D = "\x1b[A", "\x7f", "\x01", "\x03", "\x04"
TURNS = ["is the laser free?", "where do you live?", "thanks"]


@pytest.fixture
def rooms(monkeypatch):
    """The room of each call of `Engine.reply`."""
    seen, reply = [], Engine.reply
    monkeypatch.setattr(Engine, "reply", lambda self, room, *a, **k: seen.append(room) or reply(self, room, *a, **k))
    return seen


def test_a_chat_builds_the_graph_and_gets_the_reply_of_the_same_turns_in_a_log(
    run, tiny_model, engine, rooms, tmp_path
):
    (tmp_path / "rules.md").write_text("The laser is free on Mondays.")
    (tmp_path / "bob.yaml").write_text("city: Oslo")
    options = ["--speaker", "bob", "--to", "ann", "--seed", 3, "--model", tiny_model, "--json", "--explain"]
    options += ["--profile", "bob.yaml", "--knowledge", "rules.md"]
    *earlier, last = run("chat", *options, typed="\ufeff" + "\r\n\n".join(TURNS)).records
    texts = [TURNS[0], earlier[0]["text"], TURNS[1], earlier[1]["text"], TURNS[2]]
    log = [
        {"id": n + 1, "speaker": ("ann", "bob")[n % 2], "text": text, "reply_to": n or None}
        for n, text in enumerate(texts)
    ]
    (tmp_path / "log.jsonl").write_text("\n".join(map(json.dumps, log)))
    [logged] = read(tmp_path / "log.jsonl")
    ours, theirs = (engine.graph(engine.link(room)) for room in (rooms[-1], logged))
    assert ours.metadata() == theirs.metadata() and ours["utterance", "reply", "utterance"].num_edges == 4
    torch.testing.assert_close(ours.edge_index_dict, theirs.edge_index_dict)
    torch.testing.assert_close(ours.x_dict, theirs.x_dict)
    assert run("reply", "log.jsonl", "--reply-to", 5, *options).records == [last]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--speaker", "Ann", "--to", "ann"], "two different names"),
        (["--to", " "], "two different names"),
        (["--skill", "juggling"], "no skill"),
        (["--style", "grumpy"], "no style"),
        (["--knowledge", "gone.md"], "gone.md"),
        (["--profile", "gone.yaml"], "gone.yaml"),
    ],
)
def test_bad_options_are_refused_before_a_model_loads(run, options, cause):
    assert run("chat", *options, "--model", "nowhere", typed="hi\n").refused(cause)


@contextmanager
def terminal(folder, *arguments, leave):
    """Runs Python on a pty, and yields a function that presses keys and returns the screen once it shows a pattern."""
    ours, theirs = pty.openpty()
    settings = {**os.environ, "TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1", "HOME": str(folder)}
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    child = subprocess.Popen([sys.executable, *arguments], cwd=folder, env=settings, **streams)

    def press(keys, awaited):
        os.write(ours, keys.encode())
        shown = ""
        while not re.search(awaited, shown, re.DOTALL):
            assert select.select([ours], [], [], 120)[0], shown
            shown += os.read(ours, 4096).decode(errors="replace")
        return shown

    try:
        press("", "guest>")
        yield press
        os.write(ours, leave.encode())
        assert child.wait(60) == 0
    finally:
        child.kill()
        os.close(ours)
        os.close(theirs)


def test_a_terminal_gets_line_editing_and_a_history_that_stays_in_memory(tiny_model, tmp_path):
    with terminal(tmp_path, "-m", "hetergraph", "chat", "--explain", "--model", tiny_model, leave=CTRL_D) as press:
        assert "[1] guest: is it free" in press(f"it frex{BACKSPACE}e{CTRL_A}is \r", "Candidates:.*guest>")
        press(UP, "is it free")
        assert "[3] guest: is it free now" in press(" now\r", "Candidates:.*guest>")
    assert list(tmp_path.iterdir()) == []


def test_a_history_file_is_private_and_serves_the_next_chat(tmp_path):
    editor = "from hetergraph.app.chatting import *\nfor line in typed('guest', Path('typed')): print(f'got {line}')"
    with terminal(tmp_path, "-c", editor, leave=CTRL_C) as press:
        press("hello\r", "got hello.*guest>")
    with terminal(tmp_path, "-c", editor, leave=CTRL_C) as press:
        press(UP, "hello")
        assert "got hello again" in press(" again\r", "got .*guest>")
    assert (tmp_path / "typed").stat().st_mode & 0o777 == 0o600
