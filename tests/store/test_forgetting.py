from hypothesis import given
from hypothesis import strategies as st

from hetergraph.store.entries import Correction
from hetergraph.store.forgetting import forget_person
from hetergraph.store.merging import ingest
from hetergraph.store.protocol import BATCH
from tests.store.rooms import PEOPLE, by_length, correct, ids, link, log, quick, said, stored


def forget(store, person):
    with store.transaction(write=True):
        deleted = forget_person(store, store.heads(name="den")[0], person)
    store.scrub()
    return deleted


@quick
@given(st.data())
def test_what_is_left_is_the_log_without_the_person(databases, data):
    messages = []
    for number in range(10):
        parent = data.draw(st.sampled_from([None, *(one.id for one in messages)]))
        kind, speaker = data.draw(st.sampled_from(["reply_to", "root"])), data.draw(st.sampled_from(PEOPLE))
        messages.append(said(number, speaker=speaker, **{kind: parent}))
    with databases()() as store:
        ingest(store, [log(messages)])
        forget(store, "bob")
        assert stored(store) == log(one for one in messages if one.speaker != "bob")


def test_inferred_links_to_the_person_are_made_afresh_in_a_long_room(store):
    ingest(store, [room := log(range(BATCH + 400))])
    link(store)
    assert forget(store, "ann") == len(room) // 3
    link(store)
    assert stored(store) == by_length(log(one for one in room if one.speaker != "ann"))


def test_all_their_names_leave_the_addressees_and_the_corrections(store):
    ingest(store, [log([0, 1, said(2, speaker="Bobby", speaker_id="bob"), said(3, addressees=("Bobby", "cat")), 5])])
    correct(store, "m5", Correction("m1", ("bob", "ann")))
    forget(store, "bob")
    assert [(one.reply_to, one.addressees) for one in stored(store)] == [(None, ()), (None, ("cat",)), (None, ("ann",))]


def test_a_namesake_stays(store):
    room = log(
        [said(0, speaker="Al", speaker_id="1"), said(1, speaker="Al", speaker_id="2"), said(2, addressees=("Al",))]
    )
    ingest(store, [room])
    forget(store, "1")
    ingest(store, [room])
    assert stored(store) == log(room.utterances[1:])


def test_a_later_export_does_not_bring_them_back(store):
    messages = [0, 1, said(2, reply_to="m1", addressees=("bob",)), 3, 4, 5, 6, 7]
    ingest(store, [log(messages[:4])])
    forget(store, "bob")
    [report] = ingest(store, [log(messages)])
    assert (report.added, report.changed, report.known, report.forgotten) == (2, 0, 3, 3)
    assert ids(stored(store)) == "m0 m2 m3 m5 m6"
    assert not any(one.addressees or one.reply_to for one in stored(store))
