import csv
import datetime as dt
import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hetergraph.connectors import read
from hetergraph.connectors.writers import Form, write
from hetergraph.conversation import Room, Utterance, with_threads
from hetergraph.errors import InputError

ROOM = Room(
    "kettle",
    tuple(
        with_threads(
            [
                Utterance("1", "wren", "wren", "=1+1\x02\u2028", dt.datetime(2024, 3, 19, 10)),
                Utterance("2", "otto", "otto", "two", reply_to="1", link="stated", addressees=("wren",)),
            ]
        )
    ),
)

words = st.text(st.sampled_from("=+-@'\",;\t\r\n 01.é\u2028\\[") | st.characters(codec="utf-8"), max_size=6)
names = words.filter(bool)


@st.composite
def rooms(draw: st.DrawFn) -> Room:
    said: list[Utterance] = []
    for own_id in draw(st.lists(names, min_size=1, max_size=4, unique=True)):
        parent = draw(st.sampled_from([None, *(earlier.id for earlier in said)]))
        utterance = st.builds(
            Utterance,
            id=st.just(own_id),
            speaker=names,
            speaker_id=names,
            text=words,
            time=st.none() | st.datetimes(dt.datetime(1980, 1, 1), timezones=st.sampled_from([None, dt.UTC])),
            clock=st.none() | st.times(),
            line=st.none() | st.integers(1, 10**6),
            reply_to=st.just(parent),
            link=st.sampled_from(["stated", "thread", "inferred"] if parent else [None, "inferred"]),
            confidence=st.none() | st.floats(0, 1),
            addressees=st.lists(names, max_size=2).map(tuple),
            addressee_confidence=st.none() | st.floats(0, 1),
            root=st.just(parent),
            bot=st.booleans(),
            edited=st.booleans(),
            action=st.booleans(),
        )
        said.append(draw(utterance))
    return Room(draw(names), tuple(with_threads(said)))


@pytest.mark.parametrize("form", ["jsonl", "csv", "parquet", "convokit"])
@settings(max_examples=30, derandomize=True, deadline=None, database=None)
@given(room=rooms())
def test_any_room_reads_back_with_every_field(form: Form, room: Room) -> None:
    with tempfile.TemporaryDirectory() as folder:
        write([room], form, Path(folder, "out"))
        assert read(Path(folder, "out")) == [room]


def test_a_cell_that_starts_like_a_formula_stays_text(tmp_path: Path) -> None:
    write([ROOM], "csv", tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as table:
        assert next(csv.DictReader(table))["text"].startswith("'=1+1")


def test_json_lines_go_to_standard_output_one_record_a_line(capsys: pytest.CaptureFixture[str]) -> None:
    write([ROOM], "jsonl", None)
    assert [*map(json.loads, capsys.readouterr().out.splitlines())] == [said.record("kettle") for said in ROOM]


def test_graphml_holds_every_rooms_graph(tmp_path: Path) -> None:
    write([ROOM, Room("other", ROOM.utterances)], "graphml", tmp_path / "out.graphml")
    graph, one = nx.read_graphml(tmp_path / "out.graphml"), ROOM.to_networkx()
    assert (len(graph), graph.number_of_edges()) == (2 * len(one), 2 * one.number_of_edges())
    assert graph.edges["kettle/utterance/2", "kettle/utterance/1"]["relation"] == "reply"


def test_each_thread_is_a_convokit_conversation(tmp_path: Path) -> None:
    write([ROOM], "convokit", tmp_path / "corpus")
    rows = [*map(json.loads, (tmp_path / "corpus/utterances.jsonl").read_text().splitlines())]
    assert [(row["conversation_id"], row["reply-to"]) for row in rows] == [("kettle/1", None), ("kettle/1", "kettle/1")]


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path: Path) -> None:
    def failing() -> Iterator[Room]:
        yield ROOM
        raise OSError(28, "No space left on device")

    (path := tmp_path / "out.csv").write_text("old")
    with pytest.raises(InputError, match="No space left"):
        write(failing(), "csv", path)
    assert (path.read_text(), [*tmp_path.iterdir()]) == ("old", [path])


def test_a_corpus_never_replaces_a_folder_that_holds_files(tmp_path: Path) -> None:
    (tmp_path / "thesis.txt").touch()
    with pytest.raises(InputError, match="cannot be written"):
        write([ROOM], "convokit", tmp_path)
    assert (tmp_path / "thesis.txt").exists()
