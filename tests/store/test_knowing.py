import pytest

from hetergraph.knowledge.index import Scope, Shelf
from hetergraph.knowledge.past import Past
from hetergraph.knowledge.reading import facts_of
from hetergraph.store import knowing, open_store, reading
from hetergraph.store.forgetting import forget_person
from hetergraph.store.knowing import Stored, copy_knowledge, learn, put_profile
from hetergraph.store.merging import ingest
from hetergraph.store.protocol import Head
from tests.knowledge.asking import Bag, chat, dialogue, query, texts, unused

ASKED, ANSWER, AGAIN = "ann: How do I descale the kettle?", "bob: Boil vinegar.", "cat: how to descale a kettle?"
RECALLED = ["How do I descale the kettle?: Boil vinegar."]


@pytest.fixture
def den(connect, monkeypatch):
    monkeypatch.setattr(knowing, "open_store", lambda _: connect())
    return Stored("any", "den")


def add(store, *lines, name="den"):
    ingest(store, [room := chat(*lines, name=name)], into=name)
    return room


def shelves(store):
    with store.transaction():
        return {shelf: set(store.notes(shelf)) for shelf in store.shelves()}


def give_all(store, *scopes):
    for scope in scopes:
        learn(store, Shelf("file", scope), facts_of(["A secret.", ["a", "b", "c"], {"d": "e"}]), Bag())
        with store.transaction(write=True):
            put_profile(store, scope, "someone", {"city": "Leeds"} if scope.speaker_id else {})


def test_learning_a_changed_file_embeds_only_its_new_passages(store, den):
    assert learn(store, Shelf("file"), facts_of(["One stays.", "Two goes."]), Bag())
    assert learn(store, Shelf("file"), facts_of(["Three is new.", "One stays."], "moved"), bag := Bag())
    assert not learn(store, Shelf("file"), facts_of(["Three is new.", "One stays."], "moved"), unused)
    assert bag.texts == ["Three is new."]
    assert sorted(texts(den.find(dialogue("hello")))) == ["One stays.", "Three is new."]


def test_a_reply_sees_shared_facts_its_rooms_and_its_speakers_own(store, den):
    scopes = [Scope(room, speaker) for room in (None, "den", "hall") for speaker in (None, "bob", "ann")]
    for scope in scopes:
        learn(store, Shelf("file", scope), facts_of([f"{scope.room} {scope.speaker_id}"]), Bag())
    seen = texts(den.find(dialogue("hello", speaker="bob")))
    assert sorted(seen) == ["None None", "None bob", "den None", "den bob"]


def test_an_answer_from_before_the_window_is_found(store, den):
    add(store, ASKED, (ANSWER, 0), *(f"dan: day {number}" for number in range(1300)), AGAIN)
    with store.transaction():
        window = reading.window(store, Head("den"))
    assert (Past().find(query(window)), texts(den.find(query(window)))) == ([], RECALLED)


def test_the_store_and_the_room_in_memory_give_the_same_fact(store, den):
    room = add(store, ASKED, (ANSWER, 0), AGAIN)
    assert den.find(query(room)) == Past().find(query(room)) != []


def test_no_answer_crosses_from_another_room(store, den):
    add(store, ASKED, (ANSWER, 0), name="hall")
    assert den.find(query(add(store, "dan: hello", "dan: again", AGAIN))) == []


@pytest.mark.parametrize("gap", [0, 60])
def test_no_question_or_answer_crosses_from_after_the_window(store, den, gap):
    room = add(store, AGAIN, ASKED, AGAIN, *["dan: hm"] * gap, (ANSWER, 1), AGAIN)
    assert [texts(den.find(query(part))) for part in (room.until("m0"), room.until("m2"), room)] == [[], [], RECALLED]


def test_a_window_may_end_with_messages_that_are_not_stored_yet(store, den):
    add(store, ASKED, (ANSWER, 0))
    assert texts(den.find(query(chat(ASKED, (ANSWER, 0), AGAIN)))) == RECALLED
    assert den.find(query((room := chat(ASKED, ANSWER, AGAIN)).holding(room.utterances[2:]))) == []


def test_a_persons_profile_in_a_room_outranks_theirs_for_every_room(store, den):
    with store.transaction(write=True):
        put_profile(store, Scope(None, "ann"), "Ann", ["I row.", "I bake."])
        put_profile(store, Scope(None, "bob"), "Bob", ["I knit."])
        put_profile(store, Scope("den", "bob"), "Bob", {"city": "Tromsø", "age": 31})
        put_profile(store, Scope("hall", "cat"), "Cat", {"city": "Hull"})
    assert [*map(den.profile, ("ann", "bob", "cat"))] == [["I row.", "I bake."], {"city": "Tromsø", "age": "31"}, None]
    assert den.find(dialogue("which city?", speaker="bob")) == []


def test_forgetting_a_person_takes_their_knowledge_and_the_last_room_takes_the_rest(store, den):
    room = add(store, ASKED, (ANSWER, 0), AGAIN)
    add(store, "bob: hello", name="hall")
    others = {Scope("den"), Scope("den", "ann")}
    give_all(store, *others, Scope("den", "bob"), Scope("hall", "bob"), Scope(None, "bob"))
    for name, left in (("den", {Scope("hall", "bob"), Scope(None, "bob")}), ("hall", set())):
        with store.transaction(write=True):
            forget_person(store, *store.heads(name=name), "bob")
        assert {shelf.scope for shelf in shelves(store)} == others | left
    assert RECALLED[0] not in texts(den.find(query(room)))


def test_dropping_a_room_takes_its_knowledge_and_its_peoples(store):
    add(store, ASKED)
    give_all(store, Scope(), Scope("den"), Scope("den", "ann"), Scope("hall"))
    with store.transaction(write=True):
        store.drop("den")
    assert {shelf.scope for shelf in shelves(store)} == {Scope(), Scope("hall")}


def test_copying_keeps_everything_but_other_rooms_and_forgotten_people(store, tmp_path):
    kept = [Scope(), Scope(None, "ann"), Scope("old"), Scope("old", "ann")]
    add(store, ASKED, ANSWER)
    with store.transaction(write=True):
        forget_person(store, Head("den"), "bob")
    with open_store(tmp_path / "source.db", create=True) as source:
        give_all(source, *kept, Scope("hall"), Scope("old", "bob"), Scope(None, "bob"))
        assert copy_knowledge(source, store, {"old": "den"}) == 4 * 3 + 2
        assert shelves(store) == {
            Shelf(name, Scope(scope.room and "den", scope.speaker_id)): notes
            for (name, scope), notes in shelves(source).items()
            if scope in kept
        }
