"""`ingest` from one store into another, for each pair of kinds."""

from uuid import uuid4

import pytest

from hetergraph.conversation import Room, Source, Triple
from hetergraph.knowledge.facts import Fact, Kind
from hetergraph.knowledge.index import Note, Scope, Shelf
from hetergraph.store import open_store
from hetergraph.store.entries import Correction
from hetergraph.store.forgetting import forget_person
from hetergraph.store.knowing import profile_of, put_profile
from hetergraph.store.merging import ingest
from tests.store.rooms import correct, ids, link, log, names, said, stored

PASSAGE = Note(Fact(Kind.PASSAGE, (Source(Triple("Oven", "says", "It is hot."), "oven.md:1"),)), b"\x00\x3c\x00\x00")
EDGE = Note(Fact(Kind.PATH, (Source(Triple("oven", "made by", "Acme"), "kit.nt:1"),)))


@pytest.fixture(params=["sqlite-sqlite", "sqlite-neo4j", "neo4j-sqlite"])
def addresses(request, tmp_path):
    def new(kind):
        if kind == "sqlite":
            return str(tmp_path / f"{uuid4().hex}.db")
        return f"{request.getfixturevalue('neo4j').address}?store={uuid4().hex}"

    return [new(kind) for kind in request.param.split("-")]


@pytest.fixture
def stores(addresses):
    with open_store(addresses[0], create=True) as source, open_store(addresses[1], create=True) as target:
        yield source, target


@pytest.fixture
def copy(run, addresses):
    def copy(*options):
        done = run("ingest", addresses[0], "--db", addresses[1], "--no-link", *options)
        assert done.code == 0, done.err
        return done.out

    return copy


def contents(store):
    with store.transaction():
        rooms = {head: store.read(head.name, store.span(head.name)) for head in store.heads()}
        return list(rooms.items()), {shelf: set(store.notes(shelf)) for shelf in store.shelves()}


def forget(store, room, person):
    with store.transaction(write=True):
        forget_person(store, store.heads(name=room)[0], person)


def test_a_copy_loses_nothing_and_a_second_changes_nothing(stores, copy):
    source, target = stores
    waiting = Room("den", (said(20, reply_to="lost"), said(21, root="m2")), "k")
    ingest(source, [log(range(1, 12), key="k"), waiting, log([0], key="k"), log([1], "emptied")], into=None)
    for twin in ("hall", "same as hall"):
        ingest(source, [log(range(30, 40))], into=twin)
    forget(source, "den", "bob")
    forget(source, names(source)[1], "bob")
    link(source)
    correct(source, "m8", Correction("m0", ()))
    with source.transaction(write=True):
        source.put_notes(Shelf("oven.md"), [PASSAGE, EDGE])
        source.put_notes(Shelf("plans", Scope("no messages yet", "cat")), [EDGE])
        put_profile(source, Scope("den", "ann"), "ann", {"city": "Tromsø"})
    assert "4 triples of knowledge and profiles copied" in copy()
    assert contents(target) == contents(source)
    copy()
    assert contents(target) == contents(source)


def test_a_later_copy_brings_new_messages_with_their_links_and_corrections(stores, copy):
    source, target = stores
    ingest(source, [log(range(6))])
    copy()
    ingest(source, [log(range(10))])
    correct(source, "m3", Correction(None))
    link(source)
    assert copy() == "den: 4 messages added, 6 already stored, 1 corrected\n"
    assert contents(target) == contents(source)


def test_the_targets_own_corrections_and_forgotten_people_stand(stores, copy):
    source, target = stores
    for store in stores:
        ingest(store, [log(range(9), key="k")])
    forget(target, "den", "bob")
    correct(target, "m5", Correction("m0"))
    correct(source, "m5", Correction("m3", ("ann",)))
    correct(source, "m6", Correction("m4", ("bob", "cat")))
    with source.transaction(write=True):
        put_profile(source, Scope("den", "bob"), "bob", {"city": "Oslo"})
    copy()
    room = stored(target)
    assert ids(room) == "m0 m2 m3 m5 m6 m8"
    assert [(one.reply_to, one.addressees) for one in room.utterances[3:5]] == [("m0", ("ann",)), (None, ("cat",))]
    assert contents(target)[1] == {}


def test_corrections_and_profiles_follow_a_room_that_is_joined_to_another(stores, copy):
    source, target = stores
    ingest(target, [log([said(0, id="1"), said(1, id="2")], "hall")])
    ingest(source, [log([said(3, id="1"), said(4, id="2")]), log(range(50, 55), "private")])
    correct(source, "2", Correction("1"))
    with source.transaction(write=True):
        put_profile(source, Scope("den", "ann"), "ann", {"city": "Tromsø"})
        put_profile(source, Scope("private", "ann"), "ann", {"pin": "1234"})
    copy("--room", "den", "--into", "hall")
    assert [one.reply_to for one in stored(target, "hall")] == [None, None, None, "1~2"]
    with target.transaction():
        assert profile_of(target, Scope("hall", "ann")) == {"city": "Tromsø"}
        assert len(target.shelves()) == 1
