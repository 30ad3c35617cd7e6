import datetime as dt
from itertools import compress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hetergraph.conversation import Room
from hetergraph.store import reading
from hetergraph.store.entries import Correction
from hetergraph.store.merging import ingest
from hetergraph.store.protocol import BATCH, Head
from tests.store.rooms import START, correct, ids, link, log, names, quick, said, stored


def counts(store, room, into=None):
    [report] = ingest(store, [room], into)
    return report.added, report.changed, report.known


def test_the_same_export_twice_adds_nothing(store):
    room = log(range(BATCH + 5))
    assert [counts(store, room), counts(store, room)] == [(BATCH + 5, 0, 0), (0, 0, BATCH + 5)]
    assert stored(store) == room


@pytest.mark.parametrize(
    "parts",
    [
        [range(6), range(3, 30)],
        [range(20, 30), range(21)],
        [range(10, 12), range(30)],
        [range(0, 30, 2), range(30)],
        [[*range(10), *range(20, 30)], range(10, 25)],
    ],
    ids=["later", "older", "around", "between", "gap"],
)
def test_overlapping_exports_make_one_room_whatever_the_files_are_called(store, parts):
    ingest(store, [log(parts[0])])
    ingest(store, [log(parts[1], "den copy")])
    assert names(store) == ["den"]
    assert stored(store) == log(range(30))


@quick
@given(st.data())
def test_parts_of_a_room_in_any_order_add_up_to_the_room(databases, data):
    messages = []
    for number in range(14):
        earlier = st.sampled_from([None, *(one.id for one in messages)])
        messages.append(said(number, **{data.draw(st.sampled_from(["reply_to", "root"])): data.draw(earlier)}))
    parts = data.draw(st.lists(st.sets(st.integers(0, 13), min_size=1), min_size=1, max_size=4))
    with databases()() as store:
        for part in parts:
            ingest(store, [log((messages[number] for number in sorted(part)), key="k")])
        assert ids(so_far := stored(store)) == ids(log(sorted(set().union(*parts))))
        assert so_far == log(so_far, key="k")
        ingest(store, [log(messages, key="k")])
        assert stored(store) == log(messages, key="k")


def test_an_export_keeps_its_order_where_the_clock_steps_back(store):
    messages = [said(0), said(1), said(2, time=START - dt.timedelta(hours=1)), said(3)]
    ingest(store, [log(messages[:2])])
    ingest(store, [log(messages)])
    assert stored(store) == log(messages)


def test_exports_that_disagree_on_the_order_never_put_a_reply_before_its_parent(store):
    ingest(store, [log([said(1, time=START), said(0), 3], key="k")])
    ingest(store, [log([0, 2, said(1, time=START, reply_to="m2"), 3], key="k")])
    room = stored(store)
    assert sorted(ids(room).split()) == ["m0", "m1", "m2", "m3"]
    assert room == log(room, key="k")


def test_a_log_with_no_times_grows_at_either_end(store):
    for part in (range(3, 6), range(4, 9), range(5)):
        ingest(store, [log(said(number, time=None) for number in part)])
    assert ids(stored(store)) == ids(log(range(9)))


@pytest.mark.parametrize("order", [1, -1], ids=["edit last", "edit first"])
@pytest.mark.parametrize("new_id", ["m1", "hash"], ids=["platform id", "id from content"])
def test_an_edit_replaces_the_text_and_an_older_export_does_not_bring_it_back(store, order, new_id):
    for room in 2 * [log(range(3)), log([0, said(1, id=new_id, text="better", edited=True), 2])][::order]:
        ingest(store, [room])
    assert [one.text for one in stored(store)] == ["text 0", "better", "text 2"]


def test_of_two_edits_the_one_in_the_export_that_runs_later_wins(store):
    first, second = (said(1, text=text, edited=True) for text in ("first", "second"))
    assert counts(store, log([0, first, 2])) == (3, 0, 0)
    assert counts(store, log([0, second, 2, 3])) == (1, 1, 2)
    assert counts(store, log([0, first, 2])) == (0, 0, 3)
    assert stored(store).utterances[1].text == "second"


def test_a_renamed_contact_is_not_stored_twice(store):
    ingest(store, [log(range(9))])
    renamed = [said(n, id=f"x{n}", speaker="Robert") if n % 3 == 1 else said(n) for n in range(3, 12)]
    assert counts(store, log(renamed)) == (3, 2, 4)
    assert stored(store).people() == {"ann": "ann", "bob": "Robert", "cat": "cat"}


def test_a_log_that_starts_after_a_rename_keeps_the_identity(store):
    ingest(store, [log([0, 1, said(2, speaker="ann_", speaker_id="ann")])])
    ingest(store, [log([said(2, speaker="ann_"), said(3, speaker="ann_")])])
    assert [one.speaker_id for one in stored(store)] == ["ann", "bob", "ann", "ann"]


def test_a_stated_reply_outlives_an_export_that_lacks_its_parent(store):
    messages = [0, 1, said(2, reply_to="m0"), 3]
    ingest(store, [log(messages[:3])])
    ingest(store, [log(messages[1:])])
    assert stored(store) == log(messages)


@pytest.mark.parametrize("order", [1, -1])
def test_a_platform_thread_is_joined_across_exports(store, order):
    messages = [said(0), said(1, root="m0"), said(2, reply_to="m1")]
    for part in [messages[:1], messages[1:]][::order]:
        ingest(store, [log(part, key="k")])
    assert stored(store) == log(messages, key="k")


def test_a_root_that_is_itself_in_a_thread_gathers_the_replies_that_came_before_it(store):
    messages = [said(0), said(1, root="m0"), said(2, root="m1")]
    for part in (messages[2:], messages[:2]):
        ingest(store, [log(part, key="k")])
    assert stored(store) == log(messages, key="k")


@pytest.mark.parametrize(
    "other",
    [
        log(range(20, 30)),
        log(said(number, text="other", speaker="zed") for number in range(10)),
        log(said(number) if number == 4 else said(number, id=f"x{number}", text="other") for number in range(10)),
    ],
    ids=["nothing shared", "same ids", "one message posted to both"],
)
def test_different_rooms_of_one_name_stay_apart_and_each_is_found_again(store, other):
    for room in 2 * [log(range(10)), other]:
        ingest(store, [room])
    assert names(store) == ["den", "den (2)"]
    assert (stored(store), stored(store, "den (2)").utterances) == (log(range(10)), other.utterances)


def test_a_key_decides_over_names_and_shared_messages(store):
    ingest(store, [log(range(5), key="1"), log(range(5), key="2"), log(range(9, 12), "renamed", key="1")])
    assert {name: len(stored(store, name)) for name in names(store)} == {"den": 8, "den (2)": 5}


def test_a_room_gains_the_key_of_an_export_that_continues_it(store):
    ingest(store, [log(range(5))])
    ingest(store, [log(range(3, 8), key="k"), log([9], key="k")])
    assert (names(store), stored(store).key) == (["den"], "k")


def test_dialogues_that_begin_alike_stay_apart(store):
    def dialogue(name, *numbers):
        return log((said(number, time=None) for number in numbers), name)

    rooms = [dialogue("1", *range(6)), dialogue("2", *range(8)), dialogue("3", *range(6)), dialogue("4", 0, 1, 9)]
    for _ in range(2):
        ingest(store, rooms)
    ingest(store, [dialogue("5", 0, 1)])
    assert [stored(store, name) for name in names(store)] == [*rooms, dialogue("5", 0, 1)]


def test_days_given_in_any_order_join_the_named_room(store):
    ingest(store, [log(range(20, 30), "wed"), log(range(10), "mon")], into="den")
    ingest(store, [log(range(10, 20), "tue")], into="den")
    assert stored(store) == log(range(30))


def test_joined_logs_that_each_count_from_one_lose_nothing(store):
    days = [log([said(n, id="1"), said(n + 1, id="2", reply_to="1")]) for n in (0, 10, 20)]
    for day in 2 * days:
        ingest(store, [day], into="den")
    assert ids(stored(store)) == "1 2 1~2 2~2 1~3 2~3"
    assert [one.reply_to for one in stored(store)] == [None, "1", None, "1~2", None, "1~3"]


def test_joined_days_with_no_dates_each_keep_a_greeting_that_recurs(store):
    def day(*numbers):
        return log(said(number, time=None, clock=dt.time(9, number)) for number in numbers)

    for room in 2 * [day(0, 1, 2), day(0, 3, 4)]:
        ingest(store, [room], into="den")
    assert [one.text[-1] for one in stored(store)] == [*"012034"]


def test_a_failure_in_one_room_stores_none(store):
    with pytest.raises(ValueError, match="not valid Unicode"):
        ingest(store, [log(range(3)), log([said(9, text="\ud800")], "hall")])
    assert names(store) == []


@quick
@given(st.data())
def test_stated_replies_hold_however_a_room_is_split_and_linked_meanwhile(databases, data):
    messages = []
    for number in range(10):
        earlier = st.sampled_from([None, *(one.id for one in messages)])
        messages.append(said(number, reply_to=data.draw(earlier), root=data.draw(earlier)))
    turns = data.draw(st.lists(st.integers(0, 3), min_size=10, max_size=10))
    with databases()() as store:
        for turn in sorted(set(turns)):
            ingest(store, [Room("den", tuple(compress(messages, (each == turn for each in turns))), "k")])
            link(store)
        with store.transaction():
            assert reading.whole(store, Head("den", "k"), inferred=False) == log(messages, key="k")


def test_a_correction_outranks_a_parent_that_arrives_later_until_it_is_undone(store):
    ingest(store, [Room("den", (said(1), said(2, reply_to="m0")), "k")])
    assert stored(store) == log([1, 2], key="k")
    correct(store, "m2", Correction("m1"))
    ingest(store, [log([0], key="k")])
    assert stored(store).utterances[2].reply_to == "m1"
    correct(store, "m2", None)
    assert stored(store) == log([0, 1, said(2, reply_to="m0")], key="k")
