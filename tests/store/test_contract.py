"""What every implementation of the protocol must do."""

import datetime as dt
from concurrent.futures import ThreadPoolExecutor, wait

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import UNSET

from hetergraph.conversation import Utterance
from hetergraph.store.entries import Correction, Entry, Links
from hetergraph.store.merging import ingest
from hetergraph.store.protocol import BATCH, Alias, Head
from tests.store.rooms import ids, log, names, quick, said, stored

texts = st.text() | st.sampled_from(["007", "1e3", "null", "a\0b", "'); DROP TABLE rooms; --", "%_*"])
shares = st.none() | st.floats(0, 1)
kinds = st.sampled_from([None, "stated", "thread", "inferred"])
lists = st.lists(texts, max_size=2).map(tuple)
optional = st.none() | texts
utterances = st.builds(
    Utterance,
    *(texts, texts, texts, texts),
    *(st.none() | st.datetimes(timezones=st.sampled_from([None, dt.UTC])), st.none() | st.times()),
    *(st.none() | st.integers(1, 10**9), optional, kinds, shares, lists, shares, optional, optional),
    *(st.booleans(), st.booleans(), st.booleans()),
)
entries = st.builds(
    Entry,
    st.integers(-(10**9), 10**9),
    utterances,
    st.none() | st.builds(Links, optional, kinds, shares, lists, shares),
    st.none() | st.builds(Correction, st.just(UNSET) | optional, st.just(UNSET) | lists),
    st.booleans(),
)


@pytest.fixture
def filled(store):
    """Inside a transaction, on two rooms whose messages share ids."""
    with store.transaction(write=True):
        for name in ("den", "hall"):
            store.put_head(Head(name))
            store.put(name, [Entry(number - 2, said(number, text=name)) for number in range(12)])
        yield store


def positions(found):
    return [entry.position for entry in found]


@quick
@given(entries, texts, optional)
def test_any_entry_comes_back_unchanged(databases, entry, name, key):
    connect, head = databases(), Head(name, key, frozenset({"a", "b"}))
    with connect() as store, store.transaction(write=True):
        store.put_head(head)
        store.put(name, [entry])
    with connect() as store, store.transaction():
        assert store.heads() == [head]
        assert store.read(name, store.span(name)) == store.where(name, "id", [entry.utterance.id]) == [entry]


def test_rooms_are_found_by_name_or_key_and_listed_oldest_first(store):
    with store.transaction(write=True):
        for head in (Head("z"), Head("a", "1"), Head("z", "2")):
            store.put_head(head)
        assert store.heads() == [Head("z", "2"), Head("a", "1")]
        assert store.heads(key="1") == store.heads(name="a") == [Head("a", "1")]
        assert store.heads(name="A") == store.heads(name="a", key="2") == []
        assert not store.span("z")


def test_a_span_is_read_in_order_from_one_room(filled):
    assert filled.span("den") == range(-2, 10)
    assert filled.read("den", range(-9, 0)) == [Entry(-2, said(0, text="den")), Entry(-1, said(1, text="den"))]
    assert filled.read("den", range(3, 3)) == []


def test_putting_a_known_id_replaces_its_entry(filled):
    filled.put("den", [entry := Entry(1, said(3, speaker="dan"), linked=True)])
    assert filled.read("den", range(1, 2)) == [entry]
    assert filled.read("hall", range(1, 2)) == [Entry(1, said(3, text="hall"))]


def test_entries_are_found_by_id_parent_or_root_however_many_values_are_asked(filled):
    filled.put("den", [Entry(3, said(5, reply_to="m1")), Entry(4, said(6, root="m1"))])
    wanted = [f"m{number}" for number in range(1, 20 * BATCH)]
    assert positions(filled.where("den", "id", wanted)) == list(range(-1, 10))
    assert positions(filled.where("den", "reply_to", wanted)) == [3]
    assert positions(filled.where("den", "root", wanted)) == [4]
    assert filled.where("hall", "root", wanted) == filled.where("den", "id", []) == []


def test_a_prefix_is_matched_literally_and_only_before_a_position(filled):
    assert filled.starting("den", "m1", 10, 5) == ["m1", "m10", "m11"]
    assert filled.starting("den", "m1", 9, 5) == filled.starting("den", "m1", 10, 2) == ["m1", "m10"]
    assert [filled.starting("den", pattern, 10, 5) for pattern in ("M", "%", "m_", "m*")] == [[]] * 4


def test_holders_are_counted_up_to_a_limit_for_each_id(filled):
    filled.remove("hall", ["m1"])
    assert filled.holders(["m1", "m2", "other"], 5) == {"den": 2, "hall": 1}
    assert filled.holders(["m2"], 1).total() == 1


def test_the_first_unlinked_position_is_found(filled):
    filled.put("den", [Entry(number - 2, said(number), linked=True) for number in range(12) if number != 7])
    assert [filled.first_unlinked("den", start) for start in (-2, 5, 6)] == [5, 5, None]


def test_an_alias_is_listed_while_it_has_entries_and_leads_to_the_latest(filled):
    filled.put("den", [Entry(10, said(12, speaker="Annie", speaker_id="ann"))])
    filled.remove("den", ["m2", "m5", "m8", "m11"])
    assert sorted(filled.aliases("den")) == [("ann", "Annie"), ("ann", "ann"), ("bob", "bob")]
    assert positions([filled.latest("den", Alias("ann", "ann"), before) for before in (99, 7)]) == [7, 4]
    assert filled.latest("den", Alias("ann", "Annie"), 10) is filled.latest("den", Alias("x", "y"), 99) is None


def test_shifting_moves_a_span_of_one_room_once(filled):
    filled.shift("den", range(7, 10), 2)
    assert positions(filled.where("den", "id", ["m8", "m9", "m10", "m11"])) == [6, 9, 10, 11]
    assert filled.span("hall") == range(-2, 10)


def test_a_dropped_room_leaves_nothing_for_its_successor(filled):
    filled.drop("hall")
    assert filled.heads() == [Head("den")]
    filled.put_head(Head("hall"))
    assert (filled.span("hall"), filled.aliases("hall"), len(filled.span("den"))) == (range(0), [], 12)


def test_an_error_undoes_the_transaction(store):
    with pytest.raises(KeyboardInterrupt), store.transaction(write=True):
        store.put_head(Head("den"))
        store.put("den", [Entry(0, said(0))])
        raise KeyboardInterrupt
    assert names(store) == []


def test_a_reader_works_during_a_write_and_sees_none_of_it(store, connect):
    ingest(store, [log(range(3))])
    with store.transaction(write=True):
        store.put("den", [Entry(3, said(3))])
        with connect() as reader:
            assert ids(stored(reader)) == "m0 m1 m2"


def test_a_readers_view_does_not_change_under_it(store, connect):
    ingest(store, [log(range(3))])

    def write():
        with connect() as writer:
            ingest(writer, [log(range(6))])

    with ThreadPoolExecutor(1) as pool, store.transaction():
        before = store.span("den")
        wait([writing := pool.submit(write)], timeout=3)  # a commit may wait for the reader
        assert store.span("den") == before
    writing.result()
    assert len(stored(store)) == 6


def test_writers_take_turns_and_add_nothing_twice(store, connect):
    def write(start):
        with connect() as writer:
            ingest(writer, [log(range(start, start + 500), key="k")])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, (600, 0, 300, 300)))
    assert stored(store) == log(range(1100), key="k")
