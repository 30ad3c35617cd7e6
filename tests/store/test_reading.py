import pytest

from hetergraph.conversation import REACH
from hetergraph.errors import InputError
from hetergraph.store import reading
from hetergraph.store.merging import ingest
from hetergraph.store.protocol import Head
from tests.store.rooms import log, said

SIZE = 5 * REACH
ODD = {
    10: said(10, root="m5"),
    30: said(30, reply_to="m20"),
    40: said(40, speaker="Dan", speaker_id="U4"),
    2000: said(2000, speaker="Daniel", speaker_id="U4"),
    3000: said(3000, reply_to="m30"),
    4000: said(4000, root="m5"),
    SIZE - 2: said(SIZE - 2, root="m5"),
    SIZE - 1: said(SIZE - 1, reply_to="m30"),
}
ROOM = log(ODD.get(number, number) for number in range(SIZE))
THREADS = {5, 10, 4000, 20, 30}


@pytest.fixture(scope="module")
def window(databases):
    with databases()() as store:
        ingest(store, [ROOM])
        with store.transaction():
            yield lambda **options: reading.window(store, Head("den"), **options)


def up_to(number, count=REACH + 1):
    return set(range(max(0, number + 1 - count), number + 1))


@pytest.mark.parametrize(
    ("options", "numbers"),
    [
        ({}, up_to(SIZE - 1, REACH) | THREADS),
        ({"at": "m7"}, up_to(7)),
        ({"at": "m4000"}, up_to(4000, REACH) | {5, 10}),
        ({"reply_to": "m3000"}, up_to(SIZE - 1, REACH) | THREADS | up_to(3000)),
        ({"people": ["@dan", "stranger"]}, up_to(SIZE - 1, REACH) | THREADS | up_to(2000) | {40}),
        ({"people": ["U4"], "at": "m1999"}, up_to(1999, REACH) | up_to(40)),
    ],
)
def test_a_window_holds_what_a_reply_depends_on_and_nothing_else(window, options, numbers):
    assert window(**options) == ROOM.holding(ROOM.utterances[number] for number in sorted(numbers))


def test_a_window_tells_people_as_the_room_does(window):
    for name in ("Dan", "daniel", "u4", "@ANN", "stranger"):
        assert window(people=[name]).person(name) == ROOM.person(name)


def test_an_id_is_completed_among_the_messages_up_to_the_end_of_the_window(window):
    assert window(at="m0", reply_to="m").utterances == ROOM.utterances[:1]
    with pytest.raises(InputError, match="There is no message 'm8'"):
        window(at="m7", reply_to="m8")


@pytest.mark.parametrize("at", ["m", "n4000"], ids=["ambiguous", "unknown"])
def test_a_bad_id_is_refused_as_the_room_refuses_it(window, at):
    with pytest.raises(InputError) as on_store:
        window(at=at)
    with pytest.raises(InputError) as on_room:
        ROOM.until(at)
    assert str(on_store.value).partition("such as")[0] == str(on_room.value).partition("such as")[0]


def test_a_chain_of_stated_replies_is_not_followed_through_the_whole_room(store):
    ingest(store, [log(said(number, reply_to=f"m{number - 1}") for number in range(3 * REACH))])
    with store.transaction():
        assert len(reading.window(store, Head("den"))) <= REACH + reading.RECENT


def test_an_outline_has_the_rooms_people_and_ends(store):
    ingest(store, [ROOM])
    with store.transaction():
        outline = reading.outline(store, Head("den"))
    assert outline.people() == ROOM.people()
    assert (outline.utterances[0], outline.utterances[-1], len(outline)) == (ROOM.utterances[0], ROOM.utterances[-1], 6)
