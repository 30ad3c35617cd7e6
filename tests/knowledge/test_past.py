import pytest
from msgspec.structs import replace

from hetergraph.conversation import Source, Triple, with_threads
from hetergraph.knowledge.facts import Fact, Kind
from hetergraph.knowledge.past import AFTER, BEFORE, Past
from tests.knowledge.asking import chat, query, unused

ASKED, AGAIN = "ann: How do I descale the kettle?", "cat: anyone know how to descale a kettle"
VINEGAR = "Boil white vinegar in it."
CHATTER = [f"dan: nice weather on day {number}" for number in range(1500)]


def answers(*lines, **options):
    return [fact.sources[0].triple.object for fact in Past().find(query(chat(*lines), **options))]


def test_an_answer_from_long_ago_is_cited_by_its_author_and_id():
    room = chat(ASKED, (f"bob: ann: {VINEGAR}", 0), *CHATTER, AGAIN)
    triple = Triple("How do I descale the kettle?", "answered", VINEGAR)
    assert Past().find(query(room)) == [Fact(Kind.ANSWER, (Source(triple, "bob, message m1"),))]


def test_the_id_is_as_short_as_tells_it_from_the_others():
    ids = {"m0": "4f2a91aaaa", "m1": "4f2a91bbbb", "m2": "77777777", None: None}
    room = chat(ASKED, (f"bob: {VINEGAR}", 0), AGAIN)
    room = room.holding(with_threads(replace(said, id=ids[said.id], reply_to=ids[said.reply_to]) for said in room))
    assert Past().find(query(room))[0].sources[0].origin == "bob, message 4f2a91b"


@pytest.mark.parametrize("message", ["I will descale the kettle", "How do I tune the piano?", "?", "how do I do it?"])
def test_no_model_runs_for_a_statement_or_for_a_new_question(message):
    assert answers(ASKED, (f"bob: {VINEGAR}", 0), f"cat: {message}", embed=unused) == []


def test_a_question_that_only_shares_words_is_not_a_match():
    assert (
        answers(ASKED, (f"bob: {VINEGAR}", 0), "cat: who bought the kettle, the toaster and the descaling kit?") == []
    )


def test_the_answer_is_preferred_to_clarifying_questions_and_thanks():
    exchange = [("bob: which kettle?", 0), ("ann: the steel one", 1), (f"bob: {VINEGAR}", 2), ("eve: thanks bob", 3)]
    assert answers(ASKED, *exchange, AGAIN) == [VINEGAR]


def test_the_answer_that_worked_is_preferred_to_one_that_did_not():
    exchange = [("eve: Scrub it hard with wire wool and soap.", 0), ("ann: that didn't work", 1)]
    assert answers(ASKED, *exchange, (f"bob: {VINEGAR}", 0), ("ann: thanks!", 3), AGAIN) == [VINEGAR]
    assert answers(ASKED, *exchange, AGAIN) == []


@pytest.mark.parametrize(
    "reply", ["bob: no idea, sorry", "bob: is it electric?", "ann: It is very chalky.", "bot: Lemon."]
)
def test_a_shrug_a_question_and_the_askers_or_the_bots_own_words_are_no_answer(reply):
    assert answers(ASKED, (reply, 0), AGAIN) == []


def test_what_one_person_said_of_themself_does_not_answer_for_another():
    assert answers("ann: what is your favourite tea?", ("bob: Assam.", 0), "cat: what's your favourite tea?") == []


def test_the_current_thread_is_left_out():
    assert answers(ASKED, (f"bob: {VINEGAR}", 0), (AGAIN, 1)) == []


def test_a_stated_reply_counts_however_late_it_came():
    assert answers(ASKED, *CHATTER, (f"bob: {VINEGAR}", 0), AGAIN) == [VINEGAR]


def test_an_answer_after_the_end_of_the_room_is_not_seen():
    room = chat(ASKED, AGAIN, (f"bob: {VINEGAR}", 0))
    assert Past().find(query(room.until("m1"))) == []


def test_only_an_excerpt_of_an_unlinked_log_is_linked():
    def link(excerpt):
        sizes.append(len(excerpt))
        return excerpt.holding(replace(said, reply_to="m100") if said.speaker == "bob" else said for said in excerpt)

    sizes, room = [], chat(*CHATTER[:100], ASKED, "eve: Lunch is here.", f"bob: {VINEGAR}", *CHATTER, AGAIN, link=None)
    assert [fact.sources[0].triple.object for fact in Past().find(query(room, link=link))] == [VINEGAR]
    assert sizes == [BEFORE + 1 + AFTER]


def test_the_engines_linker_takes_an_excerpt_whose_parents_lie_outside_it(engine):
    room = chat(*CHATTER[:30], ("eve: indeed", 0), ASKED, (f"bob: {VINEGAR}", 31), *CHATTER[:3], AGAIN, link=None)
    assert len(Past().find(query(room, link=engine.link))) == 1
