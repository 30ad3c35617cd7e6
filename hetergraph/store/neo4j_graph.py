"""A user's own Neo4j knowledge graph, as knowledge. It is only read, and hetergraph's own nodes are not."""

import re
import time
from collections.abc import Collection, Iterable, Sequence
from itertools import islice
from threading import Lock
from typing import Any, cast

from neo4j import Query as Cypher

from hetergraph.conversation import Source, Triple
from hetergraph.errors import InputError
from hetergraph.knowledge.facts import Fact, Kind, Query
from hetergraph.knowledge.hops import FIRST_EDGES, paths
from hetergraph.knowledge.index import LONGEST_NAME, Index, Scope, View
from hetergraph.knowledge.words import name_of, stem, stems
from hetergraph.store.neo4j_address import PATIENCE, Address

NAMES = ["name", "title", "label", "id"]  # the first of these properties that a node has is its name
MOST_ENTITIES = 1_000_000
MOST_NAMESAKES = 8  # nodes read for one name, and names for one word
HUMP = re.compile("(?<=[a-z])(?=[A-Z])")  # as in releaseYear
LONGEST_VALUE = 500  # characters
FRESH = 600  # seconds for which the list of names is kept


def _name(node: str) -> str:
    return f"coalesce({', '.join(f'toStringOrNull({node}.{key})' for key in NAMES)})"


def _entity(node: str) -> str:
    return f"NOT {node}:Hetergraph AND size({_name(node)}) <= {LONGEST_NAME}"


EDGE = f"[{_name('startNode(r)')}, type(r), {_name('endNode(r)')}]"
ENTITIES = f"MATCH (n) WHERE {_entity('n')} WITH n LIMIT $most RETURN collect([elementId(n), {_name('n')}])"
AROUND = f"""UNWIND $nodes AS node MATCH (n) WHERE elementId(n) = node AND {_entity("n")}
    CALL (n) {{
        MATCH (n)-[r]-(m) WHERE {_entity("m")}
        WITH type(r) AS relation, startNode(r) = n AS outward, collect(r)[..$most] AS some
        UNWIND some AS r RETURN {EDGE} AS triple
        UNION
        UNWIND keys(n) AS key WITH key, toStringOrNull(n[key]) AS value
        WHERE size(value) <= {LONGEST_VALUE} AND value <> {_name("n")} RETURN [{_name("n")}, key, value] AS triple
    }}
    RETURN collect(triple)"""


class Graph:
    """Finds entities by name, and walks one or two relationships or properties from them. Threads may share it."""

    def __init__(self, address: str) -> None:
        self.address, self._lock = Address.of(address), Lock()
        self._entities = Entities(self.address)

    def find(self, query: Query) -> list[Fact]:
        with self._lock:
            if time.monotonic() - self._entities.listed > FRESH:
                self._entities = Entities(self.address)
        index = cast(Index, self._entities)  # a walk needs only `search` and `named`
        return paths(View(index), query) if query.thread else []


class Entities:
    """The graph's names, which are kept here since indexing them there would be a write. Edges are read when asked."""

    def __init__(self, address: Address) -> None:
        self.address, self.listed = address, time.monotonic()
        self.nodes: dict[str, list[str]] = {}
        self.names: dict[str, list[str]] = {}  # by the stem of each of their words
        found = self._read(ENTITIES, most=MOST_ENTITIES + 1)
        if not found:
            raise InputError(f"{address.server} has no entities. Give its nodes one of {', '.join(NAMES)}.")
        if len(found) > MOST_ENTITIES:
            raise InputError(f"{address.server} has over {MOST_ENTITIES:,} entities. Use a database with part of them.")
        for node, name in found:
            self.nodes.setdefault(name_of(name), []).append(node)
        for name in self.nodes:
            for word in stems(name):
                self.names.setdefault(word, []).append(name)

    def search(self, scope: Scope, kind: Kind, words: Sequence[str], most: int, *, every: bool = False) -> list[Fact]:
        """Looks only at names, and at those words that few names have. With no words, it gives any facts."""
        if every:
            return self.named(scope, kind, [*islice(self.nodes, most)], most)[:most]
        holders = sorted((self.names.get(stem(word), []) for word in words), key=len)
        rare = [name for names in holders if len(names) <= MOST_NAMESAKES for name in names]
        return self.named(scope, kind, rare[:MOST_NAMESAKES], FIRST_EDGES)

    def named(self, scope: Scope, kind: Kind, names: Collection[str], most: int) -> list[Fact]:
        nodes = [node for name in sorted(names) for node in self.nodes.get(name, [])[:MOST_NAMESAKES]]
        return list(dict.fromkeys(self._facts(self._read(AROUND, nodes=nodes, most=most)))) if nodes else []

    def _facts(self, triples: Iterable[list[str]]) -> Iterable[Fact]:
        origin = f"neo4j/{self.address.database}" if self.address.database else "neo4j"
        for subject, relation, value in triples:
            yield Fact(Kind.PATH, (Source(Triple(subject, name_of(HUMP.sub(" ", relation)), value), origin),))

    def _read(self, query: Any, **parameters: object) -> list[list[str]]:
        with self.address.explained(), self.address.session(write=False) as session:
            rows: list[list[str]] = session.run(Cypher(query, timeout=PATIENCE), parameters).value()[0]
        return rows
