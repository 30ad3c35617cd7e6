"""Each folder of `cases` holds a model-written export and the messages that it should give."""

import datetime as dt
import json
from pathlib import Path
from typing import Any

import pytest

from hetergraph.connectors import read
from hetergraph.connectors.writers import Form, write
from hetergraph.conversation import with_threads
from hetergraph.errors import InputError

CASES = {
    path.parent: json.loads(path.read_text("utf-8"))
    for path in sorted(Path(__file__).parent.glob("cases/*/expected.json"))
}


def cases(refused: bool) -> pytest.MarkDecorator:
    chosen = {folder: case for folder, case in CASES.items() if case.get("refuse", False) == refused}
    values = [pytest.param(folder / case["input"], case, id=folder.name) for folder, case in chosen.items()]
    return pytest.mark.parametrize(("export", "case"), values)


@cases(refused=False)
def test_an_export_gives_its_expected_messages(export: Path, case: dict[str, Any]) -> None:
    rooms = read(export)
    said = [(room.name, utterance) for room in rooms for utterance in room]
    if len(rooms) > 1 and all(utterance.time for _, utterance in said):
        said.sort(key=lambda pair: pair[1].time or dt.datetime.min)
    places = {(name, utterance.id): place for place, (name, utterance) in enumerate(said)}
    got = [{**each.record(name), "reply_to": each.reply_to and places[name, each.reply_to]} for name, each in said]
    assert [{key: row[key] for key in wanted} for row, wanted in zip(got, case["messages"], strict=True)] == case[
        "messages"
    ]
    assert all(room.utterances == tuple(with_threads(room)) for room in rooms)


@cases(refused=True)
def test_a_broken_or_ambiguous_export_is_refused_with_its_line(export: Path, case: dict[str, Any]) -> None:
    with pytest.raises(InputError, match=r", line \d+: "):
        read(export)


@pytest.mark.parametrize("form", ["jsonl", "csv", "convokit"])
@cases(refused=False)
def test_our_own_export_reads_back_unchanged(export: Path, case: dict[str, Any], form: Form, tmp_path: Path) -> None:
    rooms = read(export)
    write(rooms, form, tmp_path / "out")
    assert [(room.name, room.utterances) for room in read(tmp_path / "out")] == [
        (room.name, room.utterances) for room in rooms
    ]
