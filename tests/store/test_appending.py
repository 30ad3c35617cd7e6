import pytest
from hypothesis import given
from hypothesis import strategies as st

from hetergraph.store.appending import CATCH_UP, Clash, append
from hetergraph.store.forgetting import forget_person
from hetergraph.store.merging import ingest
from tests.store.rooms import by_length, ids, log, names, quick, said, stored


@quick
@given(st.lists(st.tuples(st.integers(0, 4), st.integers(1, 4)), min_size=1, max_size=5))
def test_overlapping_appends_equal_linking_the_whole_room(databases, batches):
    with databases()() as store:
        end = 0
        for repeated, new in batches:
            sent = [said(number) for number in range(max(0, end - repeated), end + new)]
            done = append(store, "den", sent, by_length)
            end += new
            assert (done.added, done.utterances) == (new, list(stored(store))[-len(sent) :])
        assert stored(store) == by_length(log(range(end)))


def test_a_stated_parent_is_kept_and_an_absent_one_is_inferred(store):
    done = append(store, "den", [said(0), said(1), said(2, reply_to="m0"), said(3, reply_to="lost")], by_length)
    assert [(one.reply_to, one.link) for one in done.utterances[2:]] == [("m0", "stated"), ("m2", "inferred")]


def test_another_message_under_a_used_id_is_refused_with_its_whole_batch(store):
    append(store, "den", [said(0)])
    with pytest.raises(Clash, match="'m0'"):
        append(store, "den", [said(1), said(0, text="something else")])
    with pytest.raises(Clash, match="'m5'"):
        append(store, "attic", [said(5), said(5, speaker="dan")])
    assert (ids(stored(store)), names(store)) == ("m0", ["den"])


def test_messages_outlive_a_failed_linker_and_a_repeat_links_them(store):
    with pytest.raises(ZeroDivisionError):
        append(store, "den", [said(0), said(1)], lambda room, start: 1 / 0)
    done = append(store, "den", [said(0), said(1)], by_length)
    assert (done.added, done.utterances[1].reply_to) == (0, "m0")


def test_a_long_unlinked_backlog_is_left_alone(store):
    ingest(store, [log(range(CATCH_UP + 10))])
    append(store, "den", [said(5000)], by_length)
    assert [one.link for one in stored(store)] == [None] * 10 + ["inferred"] * (CATCH_UP + 1)


def test_forgotten_people_stay_out(store):
    head = append(store, "den", [said(0), said(1)]).head
    with store.transaction(write=True):
        forget_person(store, head, "ann")
    assert append(store, "den", [said(3), said(4)]).added == 1
    assert ids(stored(store)) == "m1 m4"
