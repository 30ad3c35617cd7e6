import json
import re
import subprocess
import sys

import pytest

from tests.viz.rooms import SAMPLE


def room_in(page):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', page.read_text(encoding="utf-8"))[1])


def test_no_link_draws_without_torch_and_prints_the_path(tmp_path):
    path = tmp_path / "room.png"
    command = [sys.executable, "-X", "importtime", "-m", "hetergraph", "draw", str(SAMPLE), "-o", path, "--no-link"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, f"{path}\n")
    assert path.read_bytes().startswith(b"\x89PNG")
    assert not re.search(r"\| +torch$", done.stderr, re.MULTILINE)


def test_an_id_from_the_page_chooses_a_window_whose_messages_are_linked(run, tmp_path):
    path = tmp_path / "room.html"
    run("draw", SAMPLE, "-o", path, "--no-link")
    whole = room_in(path)
    assert "not linked yet" in whole["caption"]
    assert run("draw", SAMPLE, "-o", path, "--at", whole["messages"][19][0], "--last", 10).code == 0
    assert room_in(path)["caption"] == "Messages 11 to 20 of 45, 14 Mar 2026 18:06 to 18:11."


@pytest.mark.parametrize(
    ("source", "name", "options", "message"),
    [
        ("absent.log", "room.gif", [], "End it with .png"),
        ("absent.log", "room.png", ["--view", "peple"], "The nearest are: people"),
        (SAMPLE, "room.png", ["--thread", "nope"], "no message 'nope'"),
    ],
)
def test_bad_usage_exits_2_before_slow_work_and_keeps_the_old_file(run, tmp_path, source, name, options, message):
    (path := tmp_path / name).write_text("old")
    assert run("draw", source, "-o", path, "--model", tmp_path / "absent", *options).refused(message)
    assert path.read_text() == "old"
