import pytest

from hetergraph.app.manners import MOST_REPLIES, REST_SECONDS, STALE_SECONDS, Manners
from hetergraph.conversation import Utterance


def message(text, who="ann", **fields):
    return Utterance(text, who, who, text, **fields)


def after(*messages, patience=None):
    manners = Manners(3, patience)
    for said in (message("morning", "bob"), *messages):
        manners.hear(said, "heterbot", 0)
    return manners


@pytest.mark.parametrize(
    "text",
    [
        *("heterbot: hi", "HeterBot, hi", "@heterbot hi", "bob, heterbot: hi", "hey heterbot, is it on?"),
        *("hi heterbot", "heterbot how do I bake it", "heterbot can you help?", "is it on, heterbot?"),
    ],
)
def test_a_call_addresses_the_bot(text):
    assert after(message(text)).next(0) == (message(text), 0, True)
    assert "heterbot" in after().hear(message(text), "heterbot", 0).addressees


@pytest.mark.parametrize(
    "text",
    [
        *("ask heterbot", "heterbot is broken", "heterbot is down again?", "bob: heterbot knows", "I like heterbot"),
        *("@heterbot said so", "who runs heterbot?", "heterbot's answer was good", "heterbots: hi", "is it on?"),
        *("so heterbot works", "thanks heterbot"),
    ],
)
def test_a_mention_does_not(text):
    assert after(message(text)).next(0) is None


def test_a_bot_whose_nick_was_taken_leaves_calls_to_the_holder():
    manners = Manners(3)
    for text in ("heterbot: hi", "heterbot2: hi"):
        manners.hear(message(text), "heterbot2", 0)
    assert [manners.next(0).said.text, manners.next(0)] == ["heterbot2: hi", None]


def test_bots_and_actions_are_never_answered():
    said = message("heterbot: how do I bake?", bot=True), message("heterbot, how do I bake?", action=True)
    assert after(*said, patience=0).next(0) is None


def test_a_question_for_anyone_is_due_once_people_have_had_their_time():
    others = (message(text) for text in ("bob: is it on?", "cat: is it on?", "!oven?", "it is on"))
    manners = after(*others, message("is it on?"), patience=60)
    assert [manners.next(now) for now in (59, 60, 61)] == [None, (message("is it on?"), 60, False), None]


def test_calls_come_before_open_questions_and_stale_ones_are_dropped():
    manners = after(message("is it on?"), message("heterbot: one"), message("heterbot: two"), patience=0)
    assert manners.next(1).said.text == "heterbot: one"
    assert manners.next(STALE_SECONDS) is None


def test_one_person_gets_so_many_replies_in_a_row_however_slowly_they_come():
    manners, said, slow = after(), message("hi"), REST_SECONDS - 1
    for turn in range(3):
        assert manners.objection(said, turn * slow) is None
        manners.answered(said, turn * slow)
    assert manners.objection(said, 3 * slow)
    assert manners.objection(message("hi", "bob"), 3 * slow) is None
    assert manners.objection(said, 3 * slow + 1) is None


def test_many_people_together_get_only_so_many_replies():
    manners = after()
    for number in range(MOST_REPLIES):
        assert manners.objection(message("hi", f"guest{number}"), number) is None
        manners.answered(message("hi", f"guest{number}"), number)
    assert manners.objection(message("hi"), REST_SECONDS - 1)
    assert manners.objection(message("hi"), REST_SECONDS) is None
