import pytest
from msgspec.structs import replace

from hetergraph.graph.names import MEMORY, Cue, namings
from tests.tiny import room

PEOPLE = ["Ann Lee: hi", "wren|away: hi", "corba_: hi", "[otto]: hi", "wafflejock: hi", "Mum ❤️: hi", "李雷: hi"]


def naming(utterances):
    return namings(utterances, [len(utterances) - 1])[len(utterances) - 1]


@pytest.mark.parametrize(
    ("text", "called", "body"),
    [
        ("wafflejock: try this", ["wafflejock"], "try this"),
        ("WaffleJock, try this", ["wafflejock"], "try this"),
        ("@Ann Lee are you in?", ["Ann Lee"], "are you in?"),
        ("Ann, are you in?", ["Ann Lee"], "are you in?"),
        ("wren: which driver?", ["wren|away"], "which driver?"),
        ("corba: ok", ["corba_"], "ok"),
        ("[otto], corba_: look", ["[otto]", "corba_"], "look"),
        ("mum, dinner?", ["Mum ❤️"], "dinner?"),
        ("@李雷 你好", ["李雷"], "你好"),
        ("ask Ann", [], "ask Ann"),
        ("Ann said so", [], "Ann said so"),
        ("corba :) nice", [], "corba :) nice"),
        ("note: it is late", [], "note: it is late"),
    ],
)
def test_only_an_opening_name_with_its_mark_is_a_call(text, called, body):
    found = naming(room(*PEOPLE, f"me: {text}").utterances)
    assert (list(found.called), found.body) == (called, body)


@pytest.mark.parametrize(
    ("text", "cue"),
    [
        ("wafflejock try this", Cue.LEADING),
        ("thanks wafflejock!", Cue.CLOSING),
        ("yes wafflejock, that one", Cue.MENTIONED),
        ("waffle: try this", Cue.SHORTENED),
        ("wafflejcok: try this", Cue.SHORTENED),
    ],
)
def test_weaker_ways_of_naming_are_told_apart(text, cue):
    assert naming(room(*PEOPLE, f"me: {text}").utterances).cues == {"wafflejock": cue}


@pytest.mark.parametrize(
    "text", ["ask Ann", "Ann said so", "it is in Ann's bag", "I went with @Ann Lee", "is corba in?"]
)
def test_somebody_who_is_talked_about_gives_no_cue(text):
    assert naming(room(*PEOPLE, f"me: {text}").utterances).cues == {}


def test_a_first_name_that_two_people_share_calls_neither():
    assert naming(room("Ann Lee: hi", "Ann Roe: hi", "me: Ann, are you in?").utterances).called == ()


def test_an_old_name_calls_the_person_by_their_new_one():
    old, new, call = room("dax: hi", "ro: renamed", "me: dax: hello").utterances
    assert naming([old, replace(new, speaker_id="dax"), call]).called == ("ro",)


def test_a_name_is_forgotten_after_a_long_silence():
    assert naming(room("ann: hi", *["bob: la"] * (MEMORY - 2), "me: ann: hi").utterances).called == ("ann",)
    assert naming(room("ann: hi", *["bob: la"] * MEMORY, "me: ann: hi").utterances).called == ()
