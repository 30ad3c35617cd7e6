import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hetergraph.conversation import Source, Triple
from hetergraph.knowledge.facts import SAYS, Fact, Kind
from hetergraph.knowledge.profiles import profile_facts
from hetergraph.knowledge.reading import facts_of
from hetergraph.model.grounding import Grounds, invention, pasted
from tests.tiny import room

NOTES = "Backups: Run `snap keep --to <dir>` before 19:05. Ask Marta, or see https://example.org/a for the 1,200 rules."
ASKED = room("ann: how do I back up my 3 disks?").utterances
DOCS = Grounds("knowledge", *facts_of([NOTES]))
ROW = Grounds("hotels", *facts_of([{"name": "The Kiln", "stars": "4", "phone": "555 0100"}]))


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("run `snap keep --to <dir>` on all 3", None),
        ("do it before 7:05 pm, there are 1200 rules", None),
        ("it's at https://example.org/a, or ask Marta", None),
        ("do it before 19:30", "invented number"),
        ("run `snap keep --into <dir>`", "invented command"),
        ("pass --force as well", "invented command"),
        ("edit backup.conf first", "invented command"),
        ("you could ask Martin", "invented name"),
        ("see https://example.org/", "invented link"),
        ("run `snap kee`", "invented command"),
        ("see www.other.net", "invented link"),
        ("<bob> try it", "speaker tag"),
    ],
)
def test_names_numbers_commands_and_links_must_be_copied_exactly(text, fault):
    assert DOCS.fault(text, ASKED, ASKED) == fault


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from([*NOTES.replace("`", "").split(), "0.5", "007", "Ünal", "a_b", "~/x"]), max_size=12))
def test_a_text_invents_nothing_that_it_was_given(pieces):
    assert invention(" ".join(pieces), " ".join(pieces)) is None


@pytest.mark.parametrize("text", ["Your room is booked.", "The reservation was made", "Shall I book it for you?"])
def test_a_goal_skill_never_claims_or_offers_a_booking(text):
    assert ROW.fault(text, ASKED, ASKED) == "claims a booking"


def test_a_goal_skill_says_that_it_cannot_book_only_when_asked_to():
    text, asked = "I can't book it, but their number is 555 0100.", room("ann: please reserve it").utterances
    assert ROW.fault(text, asked, asked) is None
    assert ROW.fault(text, ASKED, ASKED) == "refuses what was not asked"


@pytest.mark.parametrize(
    ("message", "text", "has_row", "fault"),
    [
        ("book me a seat", "One leaves at 12:30", True, "invented number"),
        ("book me a seat", "One leaves at 11:15", True, "ignores the request"),
        ("I need to get to Whitby", "I can only look up buses. Try the 11:15", True, "refuses what was not asked"),
        ("how much is it to Whitby?", "It has 9 for 9", True, "garbled"),
        ("when does it leave for Whitby?", "11:15, with 9", True, "garbled"),
        ("when does it leave?", "anything else?", False, "answers from nothing"),
        ("when does it leave?", "It leaves in the morning", False, "answers from nothing"),
        ("when does it leave?", "Sorry, I don't have anything on that.", False, None),
        ("when does it leave?", "Where are you going?", False, None),
    ],
)
def test_a_goal_skill_keeps_to_what_was_asked_and_what_it_has(message, text, has_row, fault):
    [row], asked = facts_of([{"to": "Whitby", "leaves": "11:15", "fare": "9"}]), room(f"ann: {message}").utterances
    assert Grounds("buses", row if has_row else None).fault(text, asked, asked) == fault


def test_a_short_number_counts_as_an_offer():
    grounds, asked = (
        Grounds("weather", *facts_of([{"city": "York", "wind": "12", "date": "2024-05-01"}])),
        room("ann: and in York").utterances,
    )
    assert grounds.fault("The wind will be 12 mph", asked, asked) is None


def test_a_vague_request_gets_one_question_back_and_then_an_offer():
    grounds, texts = Grounds("buses", *facts_of([{"to": "Whitby"}])), ["Where to?", "How about Whitby?"]
    for lines, best in ((["ann: I need a bus"], 0), (["ann: I need a bus", "bob: Where to?", "ann: anywhere"], 1)):
        assert max(texts, key=lambda text: grounds.fit(text, room(*lines).utterances)[1]) == texts[best]


def test_a_row_that_has_what_was_asked_for_is_offered():
    grounds = Grounds("buses", *facts_of([{"to": "Whitby", "leaves": "11:15"}]))
    asked, vague = (room(f"ann: is there a bus {where}?").utterances for where in ("to Whitby", "today"))
    assert grounds.fault("Where are you going?", asked, asked) == "offers nothing"
    assert grounds.fault("No, there's no bus at 11:15", asked, asked) == "refuses what was not asked"
    assert grounds.fault("One leaves at 11:15", asked, asked) is None
    assert grounds.fault("Where are you going?", vague, vague) is None


def test_an_earlier_offers_number_is_not_given_for_another_row():
    read = room("bob: the cafe is on 555 0999", "ann: and the hotel?").utterances
    assert ROW.fault("it is on 555 0999", read, read) == "invented number"


def test_a_profiles_value_must_stand_whole_and_may_be_told_again():
    grounds, earlier = (
        Grounds("persona", *profile_facts("bob", {"city": "York"})),
        room("bob: I live in York").utterances,
    )
    assert grounds.fault("I live in Yorkshire", ASKED, earlier) == "misstates the value"
    assert grounds.fault("I live in York", earlier, earlier) is None


def test_the_speakers_own_facts_are_not_told_of_somebody_else():
    grounds = Grounds("persona", background=profile_facts("bob", {"job": "gardener"}))
    assert grounds.fault("He does gardening", ASKED, ASKED) == "tells an unasked fact"
    assert grounds.fault("I'd rather not say", ASKED, ASKED) is None


def test_a_reply_that_tells_the_fact_in_its_own_words_scores_best():
    texts = ["you can run `snap keep --to <dir>`, but do so before 19:05", NOTES, "disks are great fun honestly"]
    merits = [DOCS.fit(text, ASKED)[1] for text in texts]
    assert merits[0] > merits[1] > merits[2]
    assert [pasted(text, NOTES) for text in texts] == [False, True, False]


def test_a_yes_is_ruled_out_where_the_fact_says_never():
    sentences = ["It cuts plywood.", "Never cut vinyl."]
    grounds = Grounds("knowledge", Fact(Kind.PASSAGE, tuple(Source(Triple("", SAYS, s), "a.md") for s in sentences)))
    vinyl, plywood = (room(f"ann: can I cut {what}?").utterances for what in ("vinyl", "plywood"))
    assert grounds.fault("yes, it cuts plywood", vinyl, vinyl) == "drops a negation"
    assert grounds.fault("yes, it cuts plywood", plywood, plywood) is None


def test_only_the_cells_that_a_reply_states_are_its_sources():
    assert [source.triple.relation for source in ROW.sources("The Kiln has 4 stars")] == ["name", "stars"]
    assert ROW.sources("Which city?") == ()
