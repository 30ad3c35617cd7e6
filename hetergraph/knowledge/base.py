"""Knowledge held in memory."""

import sqlite3
from collections.abc import Iterable
from threading import Lock
from weakref import finalize

from hetergraph.knowledge import retrieval
from hetergraph.knowledge.facts import Embed, Fact, Kind, Query
from hetergraph.knowledge.index import MOST, Note, Shelf, View
from hetergraph.knowledge.sqlite_index import TABLES, SqliteIndex
from hetergraph.knowledge.vectors import noted


class Base:
    """Facts that are indexed on first use. Keep it between replies, so that they are embedded only once."""

    def __init__(self, facts: Iterable[Fact]) -> None:
        self.facts = tuple(dict.fromkeys(facts))
        self._index: SqliteIndex | None = None
        self._lock = Lock()

    def find(self, query: Query) -> list[Fact]:
        if not self.facts:
            return []
        with self._lock:
            self._index = self._index or self._indexed(query.embed)
            return retrieval.find(View(self._index), query)

    def _indexed(self, embed: Embed) -> SqliteIndex:
        is_small = sum(fact.kind is Kind.PASSAGE for fact in self.facts) <= MOST
        notes = [Note(fact) for fact in self.facts] if is_small else noted(self.facts, embed)
        index = SqliteIndex(sqlite3.connect(":memory:", check_same_thread=False))
        finalize(self, index.db.close)
        with index.db:
            index.db.executescript(TABLES.format(schema="main"))
            index.put_notes(Shelf("base"), notes)
        return index
