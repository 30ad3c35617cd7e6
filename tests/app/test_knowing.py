import json
from pathlib import Path

import pytest

from hetergraph.store.knowing import Stored
from tests.knowledge.asking import dialogue, texts

DB = "hetergraph.db"


@pytest.fixture
def run(run):
    """In a folder that has a store of two rooms, and things to learn. Bob has another id in each room."""
    for room, bob in (("den", "U1"), ("hall", "U2")):
        people = [("Ann", "ann"), ("Bob", bob)]
        records = ({"id": room + id, "speaker": name, "speaker_id": id, "text": f"{room} {id}"} for name, id in people)
        Path(f"{room}.jsonl").write_text("\n".join(map(json.dumps, records)))
        assert run("ingest", f"{room}.jsonl", "--no-link").code == 0
    Path("docs").mkdir()
    Path("docs/tools.csv").write_text("tool,floor\nlathe,first\n")
    Path("docs/rooms.csv").write_text("room,key\nshed,brass\n")
    Path("me.json").write_text('{"city": "Tromsø"}', "utf-8")
    return run


def learnt(run):
    return [(Path(one["name"]).name, one["room"], one["speaker_id"]) for one in run("learnt", "--json").records]


def known(room="den", speaker="ann"):
    return sorted(texts(Stored(DB, room).find(dialogue("hello", speaker=speaker))))


def test_learning_a_folder_again_adds_replaces_and_removes_as_its_files_changed(run):
    assert run("learn", "docs").out.count("2 triples, added") == 2
    assert run("learn", "docs").out.count("unchanged") == 2
    Path("docs/tools.csv").write_text("tool,floor\nlathe,second\n")
    Path("docs/rooms.csv").unlink()
    assert [line.split()[-1] for line in run("learn", "docs").out.splitlines()] == ["replaced", "removed"]
    assert known() == ["tool: lathe; floor: second"]


def test_a_document_is_embedded_with_the_models_own_text_model(run, tiny_model, engine):
    Path("rules.txt").write_text("\n\n".join(f"Locker {number} is painted blue." for number in range(40)))
    assert run("learn", "rules.txt", "--db", "new.db", "--model", tiny_model).code == 0
    [first, *_] = Stored("new.db", "den").find(dialogue("Locker 17 is painted blue.", embed=engine.meaning))
    assert "Locker 17" in first.text
    assert first.sources[0].origin.startswith("rules.txt")


def test_knowledge_can_be_one_rooms_or_one_speakers(run):
    run("learn", "docs/tools.csv", "--room", "DEN")
    run("learn", "docs/rooms.csv", "--room", "hall", "--speaker", "bob")
    assert learnt(run) == [("tools.csv", "den", None), ("rooms.csv", "hall", "U2")]
    assert [len(known(*reader)) for reader in (("den", "U1"), ("hall", "ann"), ("hall", "U2"))] == [1, 0, 1]
    assert "2 triples, for 'U2' in 'hall'" in run("learnt").out


def test_a_bad_file_room_or_speaker_is_refused_and_nothing_is_learnt(run):
    assert run("learn", "docs", "--room", "dan").refused("no room 'dan'", "den")
    assert run("learn", "docs", "--speaker", "Bob").refused("--room")
    assert run("learn", "docs", "--speaker", " ").refused("empty")
    Path("docs/zoo.json").write_text("{")
    assert run("learn", "docs").refused("zoo.json")
    assert learnt(run) == []


def test_unlearning_takes_only_what_was_learnt_with_the_same_options(run):
    run("learn", "docs", "--room", "den")
    run("learn", "docs/tools.csv")
    assert run("unlearn", "docs", "doc", "--room", "den").refused("Nothing from doc ", "learnt")
    assert run("unlearn", "docs", "--room", "den").out.count("removed") == 2
    assert learnt(run) == [("tools.csv", None, None)]


def test_a_profile_is_set_shown_and_cleared(run):
    assert run("profile", "ann", "me.json").code == 0
    assert json.loads(run("profile", "Ann", "--room", "den").out) == {"city": "Tromsø"}
    assert (Stored(DB, "hall").profile("ann"), Stored(DB, "hall").profile("U2")) == ({"city": "Tromsø"}, None)
    assert run("profile", "Ann", "me.json", "--clear").refused("not both")
    assert run("profile", "Ann", "--clear", "--room", "den").refused("no profile")
    assert run("profile", "Ann", "--clear").code == 0
    assert run("profile", "Ann").refused("no profile")


def test_forgetting_a_person_takes_their_profile_and_triples_even_if_they_never_spoke(run):
    assert "Nobody has spoken as 'helper'" in run("profile", "helper", "me.json").err
    run("learn", "docs/tools.csv", "--speaker", "helper", "--room", "den")
    run("profile", "Ann", "me.json")
    run("learn", "docs/rooms.csv", "--speaker", "Bob", "--room", "den")
    assert "3 triples" in run("forget", DB, "--person", "helper", "-y").out
    assert "1 triple" in run("forget", DB, "--person", "Ann", "-y").out
    assert learnt(run) == [("rooms.csv", "den", "U1")]
    assert "2 triples" in run("forget", DB, "--room", "den", "-y").out
    assert not any(trace in Path(DB).read_bytes() for trace in (b"Troms", b"lathe", b"brass", b"helper"))
