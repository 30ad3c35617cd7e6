import pytest

from hetergraph.data import SAMPLE


def test_threads_finds_the_samples_conversations_with_their_people(run):
    people = {record["opening"][:16]: record["people"] for record in run("threads", SAMPLE, "--json").records}
    assert people["is the laser cut"] == ["priya", "tomas"]
    assert people["my 3D print keep"] == ["wren", "marge", "hana"]


def test_unanswered_lists_the_open_questions_only(run):
    listed = run("threads", SAMPLE, "--unanswered").out
    assert "ines: has anyone seen a blue scarf?" in listed
    assert "laser cutter" not in listed


def test_next_expects_the_person_who_was_just_asked(run):
    asked = run("export", SAMPLE, "--no-link").records[22]
    [first] = run("next", SAMPLE, "--at", asked["id"], "-n", 1, "--json").records
    assert (first["speaker"], first["to"], first["reply_to"]) == ("hana", "tomas", asked["id"])


@pytest.mark.parametrize("command", ["threads", "export", "draw -o room.html"])
def test_a_linked_store_is_shown_as_before_without_loading_a_model(run, tiny_model, monkeypatch, command):
    run("ingest", SAMPLE, "--model", tiny_model)
    expected = run(*command.split(), "hetergraph.db", "--model", tiny_model)
    monkeypatch.delattr("hetergraph.engine.Engine.load")
    assert run(*command.split(), "hetergraph.db")[:2] == (0, expected.out)
