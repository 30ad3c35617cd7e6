import pytest
from hypothesis import given
from hypothesis import strategies as st

from hetergraph.conversation import REACH, with_threads
from hetergraph.errors import InputError
from hetergraph.store import links, reading
from hetergraph.store.entries import Correction
from hetergraph.store.merging import ingest
from hetergraph.store.protocol import Head
from tests.store.rooms import by_length, correct, link, log, quick, said, stored


def varied(number):
    """Some answer the message just before, some one far back, and some are in a platform thread."""
    return said(number, text="x" * (number * 7919 % 97), root="m3" if number % 500 == 103 else None)


def test_linking_a_stretch_at_a_time_equals_linking_the_whole_room(store):
    room = log(map(varied, range(2 * REACH + 500)))
    ingest(store, [room])
    link(store, stride=700)
    assert stored(store) == by_length(room)


def test_appending_links_only_the_new_messages_and_reads_only_their_context(store):
    ingest(store, [log(range(3 * REACH))])
    link(store)
    ingest(store, [log(range(3 * REACH - 5, 3 * REACH + 2))])
    calls = []
    for _ in range(2):
        links.link(store, Head("den"), lambda room, start: calls.append((len(room), start)) or by_length(room, start))
    assert calls == [(REACH + 2, REACH)]


def test_the_engine_is_shown_a_stated_parent_however_far_back(store):
    ingest(store, [log([*range(REACH + 5), said(REACH + 5, reply_to="m0")])])
    shown = []
    links.link(store, Head("den"), lambda room, _: shown.append(room.utterances[0].id) or room, stride=REACH + 5)
    assert shown == ["m0", "m0"]


def test_an_older_export_relinks_what_it_could_change_and_no_more(store):
    messages = [*map(varied, range(REACH + 1000))]
    ingest(store, [log(messages[200:])])
    link(store)
    ingest(store, [log(messages[:210])])
    assert [one.id for one in stored(store).utterances[200 + REACH :] if one.link != "inferred"] == ["m1603", "m2103"]
    link(store)
    assert stored(store) == by_length(log(messages))


def test_an_edit_relinks_the_messages_after_it(store):
    ingest(store, [log(range(5))])
    link(store)
    ingest(store, [edited := log([0, 1, said(2, text="longer now", edited=True), 3, 4])])
    link(store)
    assert stored(store) == by_length(edited)


def test_the_logs_own_links_can_be_read_back_from_a_linked_room(store):
    ingest(store, [room := log([0, said(1, root="m0"), said(2, root="m0"), said(3, reply_to="m1"), 4])])
    link(store)
    with store.transaction():
        assert reading.whole(store, Head("den"), inferred=False) == room != reading.whole(store, Head("den"))


def test_interrupted_linking_keeps_its_work_and_resumes(store):
    def tiring(room, start):
        if start >= 20:
            raise KeyboardInterrupt
        return by_length(room, start)

    ingest(store, [room := log(range(35))])
    with pytest.raises(KeyboardInterrupt):
        links.link(store, Head("den"), tiring, stride=10)
    assert [one.link for one in stored(store)] == 20 * ["inferred"] + 15 * [None]
    link(store)
    assert stored(store) == by_length(room)


def test_a_correction_made_while_the_engine_runs_stands(store, connect):
    def meanwhile(room, start):
        with connect() as other:
            correct(other, "m3", Correction("m0"))
        return by_length(room, start)

    ingest(store, [log(range(5))])
    links.link(store, Head("den"), meanwhile)
    assert [one.reply_to for one in stored(store)] == [None, "m0", "m1", "m0", "m3"]


def test_a_correction_moves_the_replies_to_the_new_thread(store):
    ingest(store, [log(range(6))])
    link(store)
    correct(store, "m2", Correction(None))
    assert [one.thread for one in stored(store)] == ["m0", "m0", "m2", "m2", "m2", "m2"]
    correct(store, "m4", Correction("m1"))
    assert [one.thread for one in stored(store)] == ["m0", "m0", "m2", "m2", "m0", "m0"]
    assert [(one.link, one.confidence) for one in stored(store).utterances[3:5]] == [
        ("inferred", 0.5),
        ("stated", None),
    ]


def test_corrections_add_up_and_outlive_edits_older_logs_and_the_logs_own_link(store):
    ingest(store, [log(range(2, 6))])
    correct(store, "m4", Correction("m2"))
    correct(store, "m4", Correction(addressees=("ann",)))
    ingest(store, [log([*range(4), said(4, text="new", edited=True, reply_to="m0", addressees=("cat",)), 5])])
    link(store)
    assert stored(store).utterances[4] == said(
        4, text="new", edited=True, reply_to="m2", addressees=("ann",), thread="m0"
    )


def test_a_message_said_to_be_for_nobody_stays_so(store):
    ingest(store, [log(range(3))])
    correct(store, "m2", Correction(addressees=()))
    link(store)
    assert (stored(store).utterances[2].reply_to, stored(store).utterances[2].addressees) == ("m1", ())


def test_taking_a_correction_back_restores_the_logs_link(store):
    ingest(store, [room := log([0, 1, said(2, reply_to="m0", addressees=("ann",)), said(3, reply_to="m2")])])
    correct(store, "m2", Correction("m1", ()))
    correct(store, "m2", None)
    assert stored(store) == room


@pytest.mark.parametrize("parent", ["m1", "m2", "missing"])
def test_a_parent_must_come_earlier(store, parent):
    ingest(store, [room := log(range(3))])
    with pytest.raises(InputError, match="Name an earlier message"):
        correct(store, "m1", Correction(parent))
    assert stored(store) == room


@quick
@given(st.lists(st.tuples(st.integers(0, 11), st.integers(0, 11), st.booleans()), max_size=8))
def test_threads_follow_the_links_after_any_corrections(databases, steps):
    with databases()() as store:
        ingest(store, [log(range(12))])
        for one, other, relink in steps:
            correct(store, f"m{max(one, other)}", Correction(None if one == other else f"m{min(one, other)}"))
            if relink:
                link(store, stride=5)
            room = stored(store)
            assert tuple(with_threads(room)) == room.utterances


def test_threads_follow_links_that_lead_in_and_out_of_what_is_saved(store):
    ingest(store, [log([0, 1, said(2, reply_to="m1"), 3, said(4, reply_to="m3")])])
    ingest(store, [chain := log(said(number, reply_to=f"m{number - 1}") for number in range(5))])
    assert stored(store) == chain
