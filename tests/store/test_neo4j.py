"""What only the Neo4j store has: its graph, its address, its locks, and a server that can die."""

import re
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from pathlib import Path
from threading import Event
from uuid import uuid4

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hetergraph.conversation import Room
from hetergraph.errors import InputError
from hetergraph.graph.schema import INVERSE, edges
from hetergraph.knowledge.index import Note, Scope, Shelf
from hetergraph.knowledge.reading import facts_of
from hetergraph.store import open_store
from hetergraph.store.appending import append
from hetergraph.store.forgetting import forget_person
from hetergraph.store.knowing import put_profile
from hetergraph.store.merging import ingest
from hetergraph.store.neo4j import Neo4jStore
from hetergraph.store.protocol import Alias
from tests.store.rooms import ids, link, log, names, quick, said, stored

DOCS = Path(__file__).parents[2] / "docs" / "neo4j.md"
PEOPLE = [("U1", "Ann"), ("U1", "Annie"), ("U2", "Bob"), ("cat", "cat")]


def new_address(neo4j):
    return f"{neo4j.address}?store={uuid4().hex}"


@pytest.fixture
def address(neo4j):
    return new_address(neo4j)


@pytest.fixture
def store(address):
    with open_store(address, create=True) as opened:
        yield opened


def graph(store, room="den"):
    """The ids of a room's interlocutors, and every relationship of its nodes. A triple is shown by its object."""
    people = "MATCH (n:HgInterlocutor {scope: $scope})"
    query = """MATCH (n:HgUtterance|HgInterlocutor {scope: $scope})-[e]-()
        WITH DISTINCT e, startNode(e) AS a, endNode(e) AS b
        RETURN [coalesce(a.id, a.object), toLower(type(e)), coalesce(b.id, b.object)]"""
    with store.transaction():
        found = store.run(query, scope=store.scope(room))
        return set(store.run(f"{people} RETURN n.id", scope=store.scope(room))), sorted(map(tuple, found))


def both_ways(forward):
    return sorted(edge for a, relation, b in forward for edge in [(a, relation, b), (b, INVERSE[relation], a)])


def expected(room):
    forward = {(a, relation, b) for (_, relation, _), a, b in edges(room)}
    return {*room.people(), *(b for _, relation, b in forward if relation == "address")}, both_ways(forward)


@settings(quick, max_examples=12)
@given(st.data())
def test_the_relationships_are_the_rooms_edges_after_any_ingests_linking_and_forgetting(neo4j, data):
    messages = []
    for number in range(8):
        person, name = data.draw(st.sampled_from(PEOPLE))
        to = tuple(data.draw(st.sets(st.sampled_from(["Ann", "Annie", "Bob", "lurker"]), max_size=2)))
        parent = data.draw(st.sampled_from([None, *(one.id for one in messages)]))
        messages.append(said(number, speaker=name, speaker_id=person, addressees=to, reply_to=parent))
    cut = data.draw(st.integers(1, 7))
    with open_store(new_address(neo4j), create=True) as store:
        for part in data.draw(st.permutations([messages[:cut], messages[cut:]])):
            ingest(store, [Room("den", tuple(part), "k")])
            assert graph(store) == expected(stored(store))
        link(store)
        with store.transaction(write=True):
            forget_person(store, store.heads()[0], data.draw(st.sampled_from(PEOPLE))[0])
        assert graph(store) == expected(stored(store))


def test_a_name_addresses_whoever_last_spoke_under_it(store):
    als = [said(number, speaker="Al", speaker_id=f"U{number}") for number in (0, 2)]
    ingest(store, [room := log([als[0], said(1, addressees=("Al",)), als[1], said(4, addressees=("Al",))])])
    assert graph(store) == expected(room)


def test_triples_are_joined_to_who_knows_them_whichever_comes_first(store):
    with store.transaction(write=True):
        put_profile(store, Scope(None, "ann"), "ann", {"city": "Oslo"})
    ingest(store, [room := log(range(2))])
    with store.transaction(write=True):
        store.put_notes(Shelf("notes", Scope("den", "bob")), [*map(Note, facts_of([["oven", "made by", "Acme"]]))])
        put_profile(store, Scope("hall", "bob"), "bob", {"city": "Rome"})
    known = [("ann", "speak", "Oslo"), ("Oslo", "address", "ann"), ("bob", "speak", "Acme")]
    assert graph(store)[1] == sorted(expected(room)[1] + both_ways(known))


def test_appending_and_looking_up_read_little_of_a_long_room(store, monkeypatch):
    def hits(plan):
        return plan["dbHits"] + sum(map(hits, plan.get("children", [])))

    def profiled(query, **parameters):
        result = store._transaction.run(f"PROFILE {query}", parameters, store=store.address.store)
        values, costs[query] = result.value(), hits(result.consume().profile)
        return values

    ingest(store, [log(range(1000))])
    costs = {}
    monkeypatch.setattr(store, "run", profiled)
    append(store, "den", [said(1000, speaker="Annie", speaker_id="ann", reply_to="m5", addressees=("bob",))])
    with store.transaction():
        assert store.starting("den", "m99", 2000, 2) == ["m99", "m990"]
        assert store.first_unlinked("den", 900) == 900
        assert store.latest("den", Alias("bob", "bob"), 500).position == 499
    assert {query: cost for query, cost in costs.items() if cost > 100} == {}


def test_the_documented_queries_answer(neo4j, store):
    messages = [said(0, text="why are the ovens cold?"), said(1, reply_to="m0"), said(3, reply_to="m1")]
    ingest(store, [log([*messages, said(4, reply_to="m3"), said(5, text="lunch?")], room := uuid4().hex)])
    with store.transaction(write=True):
        put_profile(store, Scope(room, "cat"), "cat", {"city": "Oslo"})
    queries = re.findall(r"```cypher\n(.*?)```", DOCS.read_text("utf-8"), re.DOTALL)
    pairs, questions, threads, helpers, profiles = (neo4j.run(query, room=room) for query in queries)
    assert [tuple(row.values()) for row in pairs] == [("bob", "ann", 2), ("ann", "bob", 1)]
    assert questions == [{"speaker": "cat", "question": "lunch?"}]
    assert [(row["opening"], row["messages"]) for row in threads] == [("why are the ovens cold?", 4), ("lunch?", 1)]
    assert helpers == [{"helper": "bob", "answers": 1}]
    assert profiles == [{"person": "cat", "key": "city", "value": "Oslo"}]


def test_other_data_is_left_alone(neo4j, store, address, run):
    ingest(store, [log(range(3))])
    values = {"scope": store.scope("den")}
    neo4j.run(
        """MATCH (u:HgUtterance {scope: $scope, id: 'm1'})
        CREATE (u)-[:REPLY]->(:Utterance:Mine {scope: $scope, id: 'm1', position: 1})-[:SPEAK]->(u)""",
        **values,
    )
    mine = "MATCH (n:Mine {scope: $scope}) RETURN n.position AS position, COUNT { (n)--() } AS edges"
    link(store)
    assert neo4j.run(mine, **values) == [{"position": 1, "edges": 2}]
    done = run("forget", address, "--room", "den", "--yes")
    assert done.out == "den: 3 messages deleted\n"
    assert neo4j.run(mine, **values) == [{"position": 1, "edges": 0}]
    assert neo4j.run("MATCH (n:Hetergraph {scope: $scope}) RETURN n", **values) == []
    neo4j.run("MATCH (n:Mine) DELETE n")


def test_the_commands_take_an_address_as_they_take_a_file(run, address, tmp_path):
    (tmp_path / "den.log").write_text("[10:00] <ann> hello\n[10:01] <bob> ann: hi\n")
    (output := tmp_path / "out.jsonl").write_text("old")
    assert run("ingest", "den.log", "--db", address, "--no-link").out == "den: 2 messages added\n"
    assert run("rooms", address).out == run("rooms", "den.log").out
    assert run("export", address, "--room", "den", "--no-link", "-o", output).code == 0
    assert output.read_text() == run("export", "den.log", "--no-link").out


def test_forgetting_says_what_neo4j_keeps(store, caplog):
    store.scrub()
    assert "keeps deleted text" in caplog.text


def test_a_routing_address_with_a_database_reaches_the_same_store(store, address):
    ingest(store, [log(range(3))])
    with open_store(address.replace("bolt", "neo4j").replace("?", "/neo4j?")) as routed:
        assert names(routed) == ["den"]


def test_a_missing_store_or_database_and_a_newer_version_are_refused(neo4j, address, run):
    assert run("rooms", address).refused("holds no rooms")
    assert run("rooms", f"{neo4j.address}/missing").refused("missing", "Check the name")
    Neo4jStore(address, create=True)
    neo4j.run("MATCH (s:HgStore {name: $name}) SET s.version = 2", name=address.partition("=")[2])
    assert run("rooms", address).refused("version 2", "Upgrade")


@pytest.mark.parametrize("password", ["hunter2", ""])
def test_wrong_credentials_are_refused_without_being_printed(address, run, monkeypatch, password):
    monkeypatch.setenv("NEO4J_PASSWORD", password)
    done = run("rooms", address)
    assert done.refused("NEO4J_PASSWORD") and "hunter2" not in done.err


@pytest.mark.parametrize("form", ["me:hunter2@{}", "me:a/hunter2@{}", "{}?password=hunter2", "{}:hunter2", "{}99999"])
def test_an_address_that_may_hold_a_password_is_refused_without_being_printed(run, form):
    with socket.create_server(("127.0.0.1", 0)) as own:
        done = run("rooms", "bolt://" + form.format(f"127.0.0.1:{own.getsockname()[1]}"))
    assert done.refused("A Neo4j address") and "hunter2" not in done.err


@pytest.mark.parametrize("scheme", ["bolt", "neo4j"])
def test_a_server_that_is_not_running_is_told_in_one_line(run, scheme):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        done = run("rooms", f"{scheme}://127.0.0.1:{deaf.getsockname()[1]}")
    assert done.refused("Neo4j is running") and done.err.count("\n") == 1


def test_an_id_too_long_for_the_index_is_refused_and_nothing_is_stored(store):
    with pytest.raises(InputError, match="too large"):
        ingest(store, [log([0, said(1, id="x" * 9000)])])
    assert names(store) == []


@pytest.mark.parametrize("write", [True, False], ids=["behind a writer", "behind a reader"])
def test_a_writer_gives_up_after_its_patience_and_can_try_again(store, address, write):
    hasty = Neo4jStore(address, patience=0.3)
    with store.transaction(write=write), pytest.raises(InputError, match="Another program is using"):
        ingest(hasty, [log(range(3))])
    assert names(store) == []
    hasty.patience = 60
    assert ingest(hasty, [log(range(3))])[0].added == 3


def test_killing_neo4j_amid_writes_loses_nothing_acknowledged_and_a_repeat_adds_nothing_twice(neo4j, store, address):
    acknowledged, sent, busy = [], [], Event()

    def write(writer):
        with open_store(address) as own, suppress(InputError):
            for number in count(writer, 3):
                sent.append(number)
                append(own, "den", [said(number)])
                acknowledged.append(number)
                if len(acknowledged) >= 30:
                    busy.set()

    with ThreadPoolExecutor(3) as pool:
        writers = pool.map(write, range(3))
        busy.wait(120)
        neo4j.kill()
    neo4j.start()
    list(writers)
    assert 30 <= len(acknowledged) < len(sent)
    assert {f"m{number}" for number in acknowledged} <= set(ids(stored(store)).split())
    append(store, "den", [*map(said, sent)])
    assert sorted(ids(room := stored(store)).split()) == sorted(f"m{number}" for number in sent)
    assert graph(store) == expected(room)
