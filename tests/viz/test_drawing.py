import os
import subprocess
import sys
from pathlib import Path

import matplotlib
import pytest
from matplotlib.figure import Figure
from msgspec.structs import replace

from hetergraph.errors import InputError
from hetergraph.viz import draw
from tests.viz.rooms import KITCHEN, REPLY, room_of, said

STARTS = {"png": b"\x89PNG", "svg": b"<?xml", "PDF": b"%PDF", "html": b"<!doctype html>"}
DRAW_ALL = """
import sys
from hetergraph.viz import draw
from tests.viz.rooms import busy_room
for view, suffix in (("graph", "pdf"), ("threads", "svg"), ("people", "png"), ("people", "html")):
    draw(busy_room(60), f"{sys.argv[1]}/{view}.{suffix}", view=view)
assert not {"torch", "matplotlib.pyplot"} & set(sys.modules)
"""


@pytest.mark.parametrize("suffix", STARTS)
def test_the_extension_chooses_the_format_and_nothing_else_is_left(tmp_path, suffix):
    path = tmp_path / f"room.{suffix}"
    assert isinstance(draw(room_of(said("1", "zoë", "你好 🍕 \ud83d")), path), Figure)
    assert path.read_bytes().startswith(STARTS[suffix])
    assert list(tmp_path.iterdir()) == [path]


def test_separate_runs_give_the_same_bytes_without_torch_or_pyplot(tmp_path):
    def run(seed):
        (folder := tmp_path / seed).mkdir()
        environment = os.environ | {"PYTHONHASHSEED": seed}
        subprocess.run(
            [sys.executable, "-c", DRAW_ALL, folder], env=environment, cwd=Path(__file__).parents[2], check=True
        )
        return {path.name: path.read_bytes() for path in folder.iterdir()}

    first, second = run("1"), run("2")
    assert len(first) == 4
    assert [name for name in first if first[name] != second[name]] == []


def test_matplotlib_settings_neither_change_the_picture_nor_are_changed(tmp_path):
    draw(KITCHEN, tmp_path / "plain.png")
    with matplotlib.rc_context({"font.family": "serif", "savefig.bbox": "tight", "text.usetex": True}):
        before = dict(dict.items(matplotlib.rcParams))  # a plain read would choose a backend
        draw(KITCHEN, tmp_path / "styled.png")
        assert dict(dict.items(matplotlib.rcParams)) == before
    assert (tmp_path / "plain.png").read_bytes() == (tmp_path / "styled.png").read_bytes()


def test_the_figure_shows_in_a_notebook():
    png, _ = draw(KITCHEN)._repr_png_()
    assert png.startswith(STARTS["png"])


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("room.gif", {}, r"End it with \.png, \.svg, \.pdf or \.html"),
        ("missing/room.png", {}, "there is no folder"),
        ("room.png", {"view": "thread"}, "The nearest are: threads"),
        ("room.png", {"last": 0}, "1 or more"),
        ("room.png", {"last": 5000}, "at most 200 messages"),
        ("room.html", {"at": "nope"}, "no message 'nope'"),
        ("room.png", {"at": "soup-1", "thread": "keys-1"}, "End at a later message"),
        ("room.png", {"reply": REPLY, "view": "people"}, "Leave out view"),
        ("room.png", {"reply": replace(REPLY, context=("other",))}, "the room that it was written for"),
    ],
)
def test_bad_input_names_its_remedy_and_writes_nothing(tmp_path, name, options, message):
    with pytest.raises(InputError, match=message):
        draw(KITCHEN, tmp_path / name, **options)
    assert list(tmp_path.iterdir()) == []


def test_an_empty_room_is_refused():
    with pytest.raises(InputError, match="no messages"):
        draw(room_of())
