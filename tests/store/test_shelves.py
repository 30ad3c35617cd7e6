"""The index's contract, which every store passes."""

import pytest

from hetergraph.knowledge.facts import Kind
from hetergraph.knowledge.index import Note, Scope, Shelf
from hetergraph.knowledge.reading import facts_of
from hetergraph.knowledge.vectors import noted, packed
from hetergraph.store.merging import ingest
from tests.knowledge.asking import Bag, chat, texts
from tests.store.rooms import log, said

ALL = Scope()
ITEMS = ["Kettles need descaling.", ["Tromsø", "country", "Norway"], {"name": "Luigi's", "city": "Leeds"}]


def put(store, items, name="file", scope=ALL):
    with store.transaction(write=True):
        store.put_notes(Shelf(name, scope), notes := noted(facts_of(items), Bag()))
    return notes


def vector(text):
    return packed(Bag()([text])[0])


def reached(store, scope):
    """What each kind of search finds of `ITEMS`."""
    with store.transaction():
        return [
            len(store.search(scope, Kind.PASSAGE, ["kettle"], 9)),
            len(store.search(scope, Kind.ROW, [], 9, every=True)),
            len(store.nearest(scope, vector("kettle"), 9)),
            len(store.named(scope, Kind.PATH, ["tromsø"], 9)),
        ]


def test_a_shelf_comes_back_as_it_was_put_on_another_connection(store, connect):
    notes = put(store, ITEMS, scope=(scope := Scope("den", "ann")))
    with connect() as other, other.transaction():
        assert other.shelves() == {Shelf("file", scope): 4}
        assert set(other.notes(Shelf("file", scope))) == set(notes)
        assert other.notes(Shelf("file")) == []


def test_putting_a_shelf_again_replaces_it_and_no_other(store):
    put(store, ITEMS)
    kept = put(store, ["The lathe is upstairs."], "other")
    new = put(store, ["The kiln is hot.", "The kiln is big."])
    with store.transaction():
        assert (store.notes(Shelf("file")), store.notes(Shelf("other"))) == (new, kept)
    assert reached(store, ALL) == [0, 0, 3, 0]
    put(store, [])
    with store.transaction():
        assert store.shelves() == {Shelf("other"): 1}


@pytest.mark.parametrize("owner", [ALL, Scope("den"), Scope(None, "ann"), Scope("den", "ann")])
def test_no_search_crosses_into_another_room_or_another_speakers_triples(store, owner):
    put(store, ITEMS, scope=owner)
    for reader in (Scope(room, speaker) for room in ("den", "Den", None) for speaker in ("ann", "bob", None)):
        may_see = owner.room in (None, reader.room) and owner.speaker_id in (None, reader.speaker_id)
        assert reached(store, reader) == [may_see] * 4


def test_words_rank_by_their_rarity_in_any_inflection(store):
    put(store, [*(f"The door {number} is shut." for number in range(9)), "Kettles boil.", "The door hides a kettle."])
    with store.transaction():
        both = ["The door hides a kettle."]
        assert set(texts(store.search(ALL, Kind.PASSAGE, ["doors", "kettle"], 2))) == {"Kettles boil.", *both}
        assert texts(store.search(ALL, Kind.PASSAGE, ["doors", "kettle"], 9, every=True)) == both
        assert store.search(ALL, Kind.PASSAGE, [], 9) == store.search(ALL, Kind.ROW, ["door"], 9) == []


def test_the_nearest_passage_comes_first_from_any_shelf(store):
    for shelf in range(3):
        put(store, [f"Locker x{shelf}y{number} holds z{number}" for number in range(200)], f"file {shelf}")
    with store.transaction():
        for wanted in ("Locker x0y0 holds z0", "Locker x1y199 holds z199", "Locker x2y0 holds z0"):
            assert texts(store.nearest(ALL, vector(wanted), 5))[0] == wanted


def test_a_hub_gives_a_few_edges_in_each_of_its_roles(store):
    put(store, [*([f"Film {n}", "genre", "Horror"] for n in range(50)), ["Horror", "genre", "Fiction"], ITEMS[1]])
    with store.transaction():
        found = texts(store.named(ALL, Kind.PATH, ["horror", "fiction", "film"], 3))
    assert (len(found), found.count("Horror genre Fiction")) == (4, 1)


def test_a_failed_transaction_leaves_the_shelf_as_it_was(store):
    put(store, ITEMS)
    with pytest.raises(KeyError), store.transaction(write=True):
        store.put_notes(Shelf("file"), [Note(fact) for fact in facts_of([["a", "b", "c"]])])
        raise KeyError
    assert reached(store, ALL) == [1] * 4


def test_questions_are_found_in_their_room_before_a_position_as_they_now_read(store):
    def asked(word, before=99, room="den"):
        with store.transaction():
            return {entry.utterance.id for entry in store.asked(room, [word], before, 9)}

    ingest(store, [log([said(0, text="Kettles?"), said(1, text="A kettle."), said(2, text="any kettle?")], key="k")])
    ingest(store, [chat("eve: hello", "eve: whose kettle?", name="hall")], into="hall")
    assert (asked("kettle"), asked("kettle", before=2), asked("kettle", room="nowhere")) == (
        {"m0", "m2"},
        {"m0"},
        set(),
    )
    edits = {0: "Kettles.", 1: "A kettle?", 2: "any toaster?"}
    ingest(store, [log((said(number, text=text, edited=True) for number, text in edits.items()), key="k")])
    assert (asked("kettle"), asked("toaster")) == ({"m1"}, {"m2"})
    with store.transaction(write=True):
        store.remove("den", ["m2"])
        store.drop("hall")
    ingest(store, [chat("eve: hello", "eve: goodbye", name="hall")], into="hall")
    assert asked("toaster") == asked("kettle", room="hall") == set()
