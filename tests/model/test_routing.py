"""The shipped model, as a user meets it."""

import pytest

from hetergraph.data import HANDBOOK
from tests.tiny import room

BOB = {"city": "Ghent", "age": "43", "favourite_tea": "smoked oolong"}
TABLES = [
    {"hotel": "The Kiln", "city": "York", "stars": "4", "price per night": "80"},
    {"restaurant": "Da Gino", "cuisine": "Italian", "city": "Leeds"},
    {"restaurant": "Lotus House", "cuisine": "Thai", "city": "York"},
    {"restaurant": "Forno Rosso", "cuisine": "Italian", "city": "York"},
]


def test_a_question_is_answered_from_the_handbook_with_its_source(shipped):
    reply = shipped.reply(room("ann: how much is it per month for a student?"), "bob", knowledge=[HANDBOOK])
    assert reply.skill == "knowledge" and "15" in reply.text
    assert "handbook.md:" in reply.sources[0].origin
    assert any("15" in text for text, origin in reply.candidates[0].spans if origin == "source")


@pytest.mark.parametrize(
    ("text", "skill"), [("morning all, lovely day", "chat"), ("what's the wifi password?", "knowledge")]
)
def test_small_talk_and_a_lacking_fact_get_no_source(shipped, text, skill):
    reply = shipped.reply(room(f"ann: {text}"), "bob", knowledge=[HANDBOOK])
    assert (reply.skill, reply.sources) == (skill, ())


def test_an_earlier_answer_is_cited_but_never_one_from_after_at(shipped):
    asked, answer = "how do I reset the label printer?", "hold the feed button for 10 seconds"
    log = room(f"ann: {asked}", f"bob>0: {answer}", *["eve: la"] * 70, "cat: how can I reset the label printer?")
    assert [(s.triple.object, s.origin) for s in shipped.reply(log, "dan", "cat").sources] == [
        (answer, "bob, message 1")
    ]
    assert shipped.reply(log, "dan", at="0").sources == ()


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ("bob: which town do you live in?", "city"),
        ("where's home for you?", "city"),
        ("what tea do you like?", "favourite_tea"),
    ],
)
def test_a_reply_grows_from_the_profiles_value(shipped, text, key):
    reply = shipped.reply(room(f"ann: {text}"), "bob", profile=BOB)
    assert reply.skill == "persona" and BOB[key].lower() in reply.text.lower()
    assert [source.triple[::2] for source in reply.sources] == [("bob", BOB[key])]


def test_a_question_about_a_thing_leaves_the_profile_alone(shipped):
    reply = shipped.reply(room("ann: how old is your laptop?"), "bob", profile=BOB)
    assert reply.sources == () and "43" not in reply.text


def test_a_goal_skill_offers_the_right_row_of_the_right_table(shipped):
    reply = shipped.reply(room("ann: can you find me an Italian restaurant in York?"), "bob", knowledge=TABLES)
    assert reply.skill == "restaurants" and "Forno Rosso" in reply.text


def test_an_earlier_answer_is_not_passed_off_as_a_lacking_fact(shipped):
    log = room("ann: where does lost stuff go?", "bob>0: in the green crate", "ann>1: how do I wipe my disk on ubuntu?")
    reply = shipped.reply(log, "bob", knowledge=[HANDBOOK])
    assert (reply.sources, reply.context) == ((), ("2",))


def test_the_speakers_own_job_is_not_given_to_a_relative(shipped):
    profile = {"name": "Noor", "job": "locksmith", "city": "Ghent", "hobby": "rowing"}
    reply = shipped.reply(room("ann: What does your brother do for a living?"), "bob", profile=profile)
    assert not any(value in reply.text for value in profile.values()), reply.text
