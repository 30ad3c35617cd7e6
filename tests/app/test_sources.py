import pytest

from hetergraph.app.sources import Origin
from hetergraph.connectors.writers import write
from hetergraph.errors import InputError
from hetergraph.store import open_store
from hetergraph.store.merging import ingest
from tests.store.rooms import ids, log, said


@pytest.fixture(params=["export", "store"])
def source(request, tmp_path):
    """The same two rooms, in a file of each kind."""
    rooms = [log([*range(11), said(11, reply_to="m2")], "#Den"), log(range(20, 23), "hall")]
    write(rooms, "jsonl", export := tmp_path / "rooms.jsonl")
    with open_store(tmp_path / "store", create=True) as store:
        ingest(store, Origin(str(export)).rooms())
    return str(export if request.param == "export" else tmp_path / "store")


def test_a_store_gives_the_rooms_of_its_export(source, tmp_path):
    expected = Origin(str(tmp_path / "rooms.jsonl")).rooms()
    assert [(room.name, room.utterances) for room in Origin(source).rooms()] == [
        (room.name, room.utterances) for room in expected
    ]


def test_a_room_is_picked_by_name_in_any_case(source):
    assert [room.name for room in Origin(source, "hall").rooms()] == ["hall"]
    assert Origin(source, "#den").one().name == "#Den"


def test_where_one_room_is_needed_the_error_lists_them(source):
    for read in (Origin(source).one, Origin(source).window):
        with pytest.raises(InputError, match="--room: '#Den', 'hall'"):
            read()


def test_an_unknown_room_is_refused_with_the_nearest(source):
    with pytest.raises(InputError, match="nearest are: hall"):
        Origin(source, "hal").rooms()


def test_a_window_ends_at_the_message_given(source):
    assert ids(Origin(source, "#Den").window(at="m1", reply_to="m0", people=["bob", "new"])) == "m0 m1"
    assert len(Origin(source, "#Den").window()) == 12


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"at": "n3"}, "no message 'n3'. The nearest are: m3"),
        ({"at": "m"}, "12 message ids start with 'm'"),
        ({"at": "m3", "reply_to": "m4"}, "no message 'm4'"),
    ],
)
def test_a_window_refuses_ids_that_it_cannot_place(source, options, complaint):
    with pytest.raises(InputError, match=complaint):
        Origin(source, "#Den").window(**options)


@pytest.mark.parametrize("scheme", ["neo4j", "bolt", "neo4j+s"])
def test_a_neo4j_address_with_a_password_is_refused_without_repeating_it(scheme):
    with pytest.raises(InputError, match="NEO4J_PASSWORD") as refusal:
        Origin(f"{scheme}://me:hunter2@").rooms()
    assert "hunter2" not in str(refusal.value)


def test_columns_and_date_order_reach_the_reader(tmp_path):
    (table := tmp_path / "t.csv").write_text("a,b,time\nann,hello,03/04/2024 10:00\n")
    [first] = Origin(str(table), date_order="mdy", columns=["speaker=a", "text=b"]).one()
    assert (first.speaker, first.text, first.time.month) == ("ann", "hello", 3)
    with pytest.raises(InputError, match="FIELD=NAME"):
        Origin(str(table), columns=["text"]).one()
