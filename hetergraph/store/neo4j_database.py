"""A store's place in a Neo4j database: creating it, and transactions that keep to one view.

Neo4j shows a transaction whatever others commit meanwhile, so two locks make up the rest. Writers take turns on the
store's node. Readers share its gate, which a writer takes for itself only while it commits.
"""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from itertools import islice
from threading import Timer
from typing import Any, TypeVar
from uuid import uuid4

from msgspec import json
from neo4j import Transaction
from neo4j.exceptions import ClientError, DriverError, Neo4jError

from hetergraph.errors import InputError
from hetergraph.store.neo4j_address import PATIENCE, Address
from hetergraph.store.protocol import BATCH

T = TypeVar("T")

VERSION = 1  # a change to the nodes or to the indexes needs a new one, and a migration

UNIQUE = {
    "HgStore": ["name"],
    "HgGate": ["store"],
    "HgRoom": ["scope"],
    "HgInterlocutor": ["scope", "id"],
    "HgUtterance": ["id", "scope"],
    "HgShelf": ["key"],
    "HgTriple": ["shelf", "note", "part"],
}
INDEXED = [
    ("HgRoom", ["store"]),
    ("HgRoom", ["store", "key"]),
    ("HgUtterance", ["scope", "position"]),
    ("HgUtterance", ["scope", "linked", "position"]),
    ("HgUtterance", ["scope", "speaker_id", "speaker", "position"]),
    *(("HgUtterance", ["scope", field]) for field in ("reply_to", "root", "awaits")),
    ("HgShelf", ["scope"]),
    ("HgName", ["key"]),
    ("HgName", ["shelf"]),
]
SEARCHED = {
    "hg_utterances": ("HgUtterance", ["text", "question", "asked_in"]),
    "hg_facts": ("HgTriple", ["words", "tag"]),
}

TAKE_TURN = "MATCH (s:HgStore {name: $store}) SET s.writing = true REMOVE s.writing"
# MERGE holds a shared lock on the unique value that it finds, and setting that value takes the lock exclusively.
SHARE_GATE = "MERGE (:Hetergraph:HgGate {store: $store})"
TAKE_GATE = "MATCH (g:HgGate {store: $store}) REMOVE g.store SET g.store = $store"
GIVE_UP = """SHOW TRANSACTIONS YIELD transactionId AS id, metaData WHERE metaData.hetergraph = $ticket
    TERMINATE TRANSACTIONS id YIELD message RETURN message"""


class Neo4jDatabase:
    """One store, for one thread. `patience` is how many seconds a transaction waits for a lock."""

    _transaction: Transaction

    def __init__(self, address: str, *, create: bool = False, patience: float = PATIENCE) -> None:
        self.address, self.patience = Address.of(address), patience
        self.tag = tag(self.address.store)
        with self.address.explained():
            versions = self._alone("MATCH (s:HgStore {name: $store}) RETURN s.version")
            if not (versions or create):
                raise InputError(f"{address} holds no rooms. Add some with `hetergraph ingest`.")
            [version] = versions or self._create()
        if version > VERSION:
            raise InputError(
                f"{address} is a store of version {version}, and this hetergraph reads up to version {VERSION}. "
                "Upgrade hetergraph."
            )

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[None]:
        ticket = uuid4().hex
        with (
            self.address.explained(),
            self.address.session(write=True) as session,  # even a reader locks, which only a cluster's leader can do
            session.begin_transaction({"hetergraph": ticket}) as self._transaction,
        ):
            self._lock(TAKE_TURN if write else SHARE_GATE, ticket)
            yield
            if write:
                self._lock(TAKE_GATE, ticket)

    def scrub(self) -> None:
        logging.getLogger(__name__).warning(
            "Neo4j keeps deleted text in its own files and logs. To erase it, copy the store into a new Neo4j with "
            "`hetergraph ingest`, and delete the old one's data."
        )

    def close(self) -> None:
        """The connections stay in the process's pool."""

    def scope(self, *names: str | None) -> str:
        """What stands in the indexes for a room, or for whose knowledge it is. It starts with the store's tag."""
        return self.tag + tag(*names)

    def run(self, query: str, **parameters: object) -> list[Any]:
        """The first column of the result."""
        return self._transaction.run(query, parameters, store=self.address.store).value()

    def _alone(self, query: str, **parameters: object) -> list[Any]:
        """As `run`, in a transaction of its own."""
        with self.address.session(write=True) as session:
            return session.run(query, parameters, store=self.address.store).value()

    def _lock(self, query: str, ticket: str) -> None:
        """Neo4j would wait for ever, unless its administrator has set a limit."""
        timer = Timer(self.patience, self._give_up, [ticket])
        timer.start()
        try:
            self.run(query)
        finally:
            timer.cancel()

    def _give_up(self, ticket: str) -> None:
        with suppress(Neo4jError, DriverError):  # the transaction that waits reports a lost server
            self._alone(GIVE_UP, ticket=ticket)

    def _create(self) -> list[int]:
        ready = self._alone("SHOW INDEXES YIELD name, state WHERE state = 'ONLINE' RETURN name")
        for name, statement in _schema():
            if name not in ready:
                self._declare(statement)
                self._alone("CALL db.awaitIndex($name)", name=name)
        creation = "MERGE (s:Hetergraph:HgStore {name: $store}) ON CREATE SET s.version = $version"
        return self._alone(f"{creation} {SHARE_GATE} RETURN s.version", version=VERSION)

    def _declare(self, statement: str) -> None:
        """Another program may be declaring the same. The driver retries if the two deadlock."""
        with self.address.session(write=True) as session:
            try:
                session.execute_write(lambda transaction: transaction.run(statement).consume())
            except ClientError as error:
                if "AlreadyExists" not in (error.code or ""):
                    raise


def groups(items: Iterable[T]) -> Iterator[list[T]]:
    """Few enough at a time to be one query's parameters."""
    rest = iter(items)
    while some := list(islice(rest, BATCH)):
        yield some


def tag(*names: str | None) -> str:
    """Short whatever the names, and one word to a full-text index: the last digit keeps a stemmer off it."""
    return sha256(json.encode(names)).hexdigest()[:23] + "0"


def _schema() -> Iterator[tuple[str, str]]:
    """The name of each constraint and index, and the statement that makes it."""

    def listed(properties: list[str]) -> str:
        return ", ".join(f"n.{name}" for name in properties)

    for label, properties in UNIQUE.items():
        name = f"hg_{label[2:].lower()}"
        yield name, f"CREATE CONSTRAINT {name} FOR (n:{label}) REQUIRE ({listed(properties)}) IS UNIQUE"
    for label, properties in INDEXED:
        name = f"hg_{label[2:].lower()}_by_{'_'.join(properties)}"
        yield name, f"CREATE INDEX {name} FOR (n:{label}) ON ({listed(properties)})"
    for name, (label, properties) in SEARCHED.items():
        options = "{indexConfig: {`fulltext.analyzer`: 'english', `fulltext.eventually_consistent`: false}}"
        yield name, f"CREATE FULLTEXT INDEX {name} FOR (n:{label}) ON EACH [{listed(properties)}] OPTIONS {options}"
