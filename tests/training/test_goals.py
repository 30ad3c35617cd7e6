import json

import pytest

from hetergraph.casting import GOALS
from hetergraph.errors import InputError
from hetergraph.model.offers import TRANSACTION
from hetergraph.training.goals import blocks, goals

ROWS = [
    {"restaurant_name": "Lupo", "phone_number": "555-0142", "time": "19:30", "date": "2019-03-02"},
    {"restaurant_name": "Verde", "phone_number": "555-0199", "time": "12:00", "date": "2019-03-04"},
]


def act(name, slot="", said=(), value=None):
    said = [said] if isinstance(said, str) else [*said]
    return {"act": name, "slot": slot, "values": said, "canonical_values": [value] if value else said}


def user(text, *actions, intent="Find"):
    frame = {"service": "Restaurants_1", "actions": actions, "state": {"active_intent": intent}}
    return {"utterance": text, "frames": [frame]}


def system(text, *actions, rows=None):
    return {"utterance": text, "frames": [{"service": "Restaurants_1", "actions": actions, "service_results": rows}]}


def offer(name):
    return act("OFFER", "restaurant_name", name)


@pytest.fixture
def read(tmp_path):
    def read(*turns):
        (folder := tmp_path / "sgd" / "train").mkdir(parents=True)
        intents = [{"name": "Find", "is_transactional": False}, {"name": "Reserve", "is_transactional": True}]
        (folder / "schema.json").write_text(json.dumps([{"intents": intents}]))
        (folder / "dialogues_001.json").write_text(json.dumps([{"turns": turns}]))
        return goals(tmp_path, "restaurants")

    return read


def test_each_reply_has_the_row_that_it_speaks_of(read):
    first, second, third = read(
        *(user("Food, please"), system("Try Lupo.", offer("Lupo"), rows=ROWS)),
        *(user("Another?"), system("There is Verde.", offer("Verde"))),
        *(user("Its number?"), system("It is 555-0199.", act("INFORM", "phone_number", "555-0199"))),
    )
    assert "restaurant name: Lupo" in first.facts[0].text
    assert second.facts == third.facts
    assert "Verde" in third.facts[0].text
    assert third.history == ["Food, please", "Try Lupo.", "Another?", "There is Verde.", "Its number?"]


@pytest.mark.parametrize(
    ("text", "actions", "kept"),
    [
        ("I found 2 places. Try Lupo.", [act("INFORM_COUNT", "count", "2"), offer("Lupo")], ["Try Lupo."]),
        ("I found 2 places, like Lupo.", [act("INFORM_COUNT", "count", "2"), offer("Lupo")], []),
        ("How about Lupo or Verde?", [offer(["Lupo", "Verde"])], ["How about Lupo?"]),
        ("Lupo opens at 7:30 pm.", [act("OFFER", "time", "7:30 pm", "19:30")], ["Lupo opens at 19:30."]),
        ("Lupo opens tomorrow.", [act("OFFER", "date", "tomorrow", "2019-03-02")], ["Lupo opens on March 2."]),
        ("Lupo has 88 seats.", [offer("Lupo")], []),
        ("Try Nowhere.", [offer("Nowhere")], []),
        ("Shall I book Lupo?", [offer("Lupo")], []),
    ],
)
def test_a_reply_says_only_what_one_row_holds(read, text, actions, kept):
    assert [said.reply for said in read(user("Food, please"), system(text, *actions, rows=ROWS))] == kept


def test_a_refusal_stands_for_a_whole_booking(read):
    _, refused, after = read(
        *(user("Food, please"), system("Try Lupo.", offer("Lupo"), rows=ROWS)),
        *(user("Good"), system("Want a table?", act("OFFER_INTENT"))),
        *(user("Book it", act("INFORM_INTENT"), intent="Reserve"), system("For two?", act("CONFIRM"))),
        *(user("Yes", act("AFFIRM"), intent="Reserve"), system("Done!", act("NOTIFY_SUCCESS"), rows=ROWS[:1])),
        *(user("More food"), system("Which city?", act("REQUEST"))),
    )
    assert refused.reply in [line.format(**ROWS[0], street_address="") for line in blocks("declining")["restaurants"]]
    assert after.history == ["Food, please", "Try Lupo.", "Book it", refused.reply, "More food"]


def test_a_need_that_names_no_booking_is_asked_about_and_not_refused(read):
    need = user("I need dinner", act("INFORM_INTENT"), intent="Reserve")
    assert [said.reply for said in read(need, system("Which city?", act("REQUEST")))] == ["Which city?"]


def test_no_refusal_would_be_taken_for_a_claim_to_have_booked():
    lines = [line for skill in GOALS[1:] for line in blocks("declining")[skill]]
    assert [line for line in lines if TRANSACTION.search(line)] == []


def test_a_missing_corpus_is_named(tmp_path):
    with pytest.raises(InputError, match="sgd/dev"):
        goals(tmp_path, "weather", held_out=True)
