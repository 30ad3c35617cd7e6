import datetime as dt
import sqlite3
from functools import partial
from urllib.parse import quote

import networkx as nx

from hetergraph.conversation import Utterance
from hetergraph.knowledge.index import Scope
from hetergraph.store import open_store, reading
from hetergraph.store.knowing import Stored, put_profile
from hetergraph.store.merging import ingest
from hetergraph.store.protocol import Head
from hetergraph.store.sqlite import SqliteStore
from tests.app.server.running import TALK, refused, running
from tests.tiny import chatter

DEN = "/v1/rooms/den"


def post(client, *messages, room=DEN):
    return client.post(f"{room}/messages", json={"messages": messages})


def ids(response):
    return [said["id"] for said in response.json()["messages"]]


def test_appended_messages_are_linked_and_a_repeat_adds_nothing(client):
    first, again = post(client, *TALK[:3]).json(), post(client, *TALK).json()
    assert (first["added"], again["added"], first["messages"]) == (3, 1, again["messages"][:3])
    assert [said["link"] for said in again["messages"]] == ["inferred", "inferred", "stated", "stated"]
    assert client.get(f"{DEN}/messages").json()["messages"] == again["messages"]
    assert client.get("/v1/rooms").json() == {"rooms": [{"room": "den", "messages": 4}]}


def test_a_refused_batch_stores_nothing(client):
    post(client, TALK[0])
    assert refused(post(client, TALK[1], TALK[0] | {"text": "other words"}), 409, "'1'")
    assert refused(post(client, TALK[1], {"speaker": "ann", "text": "no id"}), 400, "messages.1.id")
    assert refused(post(client, TALK[1], room="/v1/rooms/%20"), 400, "room")
    assert client.get("/v1/rooms").json() == {"rooms": [{"room": "den", "messages": 1}]}


def test_a_name_keeps_its_stored_identity_and_times_go_to_utc(client):
    post(client, TALK[0] | {"speaker_id": "U1"})
    [said] = post(client, TALK[3] | {"time": "2024-03-01T12:00+02:00"}).json()["messages"]
    assert (said["speaker_id"], said["time"]) == ("U1", "2024-03-01T10:00:00+00:00")


def test_live_messages_can_follow_wall_times_and_bare_clocks(client, db):
    log = chatter(3)
    with open_store(db) as store:
        ingest(store, [log.holding([*log, Utterance("c", "ann", "ann", "hello", clock=dt.time(9))])], into="den")
    assert post(client, *TALK).json()["added"] == 4
    assert client.post(f"{DEN}/reply", json={"speaker": "bob"}).is_success
    assert client.get("/rooms/den").is_success


def test_any_name_is_a_room_of_its_own(client):
    names = ["#den", "#Den", "a/messages", "100% café?", "'; DROP TABLE rooms; --"]
    for name in names:
        post(client, TALK[0] | {"id": name}, room=f"/v1/rooms/{quote(name, safe='')}")
    assert [ids(client.get(f"/v1/rooms/{quote(name, safe='')}/messages")) for name in names] == [[n] for n in names]
    assert refused(client.get(f"{DEN}/threads"), 404, "no room 'den'")
    assert refused(client.post(f"{DEN}/reply", json={"speaker": "bob"}), 404)


def test_last_and_at_page_through_a_room(client):
    post(client, *TALK)
    assert ids(client.get(f"{DEN}/messages?last=2")) == ["3", "4"]
    assert ids(client.get(f"{DEN}/messages?last=2&at=3")) == ["2", "3"]
    assert refused(client.get(f"{DEN}/messages?at=9"), 400, "no message '9'")
    assert refused(client.get(f"{DEN}/messages?last=5001"), 400, "last")


def test_threads_and_the_graph_follow_the_links(client):
    post(client, TALK[0], *TALK[2:])
    [thread] = client.get(f"{DEN}/threads").json()["threads"]
    assert thread == {"thread": "1", "people": ["ann", "bob"], "opening": TALK[0]["text"], "messages": ["1", "3", "4"]}
    graph = nx.node_link_graph(client.get(f"{DEN}/graph").json(), edges="edges")
    assert set(graph["utterance:3"]["utterance:1"]) == {"reply"}
    assert set(graph["interlocutor:bob"]["utterance:3"]) == {"speak"}
    assert graph.nodes["utterance:3"]["text"] == TALK[2]["text"]


def test_a_reply_reads_the_rooms_window_and_is_not_stored(client, watched, db):
    with open_store(db) as store:
        ingest(store, [chatter(1500)], into="den")
        with store.transaction():
            window = reading.window(store, Head("den"), "m01400", "m01390", ["zed"])
    reply = client.post(f"{DEN}/reply", json={"speaker": "zed", "at": "m01400", "reply_to": "m01390"}).json()
    assert (reply["speaker"], reply["reply_to"], watched.calls[0]["room"]) == ("zed", "m01390", window)
    assert client.get("/v1/rooms").json()["rooms"][0]["messages"] == 1500


def test_a_reply_is_given_its_own_rooms_knowledge_and_its_speakers_stored_profile(watched, db):
    with running(watched, db, profile={"city": "Oslo"}) as client:
        for room in ("den", "attic"):
            post(client, TALK[0], TALK[2] | {"speaker_id": "U2"}, room=f"/v1/rooms/{room}")
        with open_store(db) as store, store.transaction(write=True):
            put_profile(store, Scope("den", "U2"), "bob", {"city": "Tromsø"})
        for room, speaker in (("den", "Bob"), ("den", "ann"), ("attic", "bob")):
            client.post(f"/v1/rooms/{room}/reply", json={"speaker": speaker}).raise_for_status()
    assert [call["profile"]["city"] for call in watched.calls] == ["Tromsø", "Oslo", "Oslo"]
    given = [(type(known), known.room_name) for call in watched.calls for known in call["knowledge"]]
    assert given == [(Stored, "den"), (Stored, "den"), (Stored, "attic")]


def test_a_busy_store_is_a_503_that_names_no_path(engine, db, monkeypatch):
    monkeypatch.setattr("hetergraph.store.SqliteStore", partial(SqliteStore, patience=0.05))
    with running(engine, db) as client:
        (other := sqlite3.connect(db, isolation_level=None)).execute("BEGIN IMMEDIATE")
        response = post(client, *TALK)
        other.close()
        assert refused(response, 503, "again") and db.name not in response.text
        assert post(client, *TALK).json()["added"] == 4
