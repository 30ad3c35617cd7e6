"""The index, in SQL. A base keeps it in memory, and a store in its file."""

import sqlite3
from bisect import bisect_right
from collections.abc import Collection, Iterable, Sequence
from heapq import merge
from itertools import accumulate, chain, islice

from msgspec import json

from hetergraph.knowledge.facts import Fact, Kind
from hetergraph.knowledge.fulltext import FTS, SECTION, Section
from hetergraph.knowledge.index import Note, Scope, Shelf, roles

RESCORED = 512  # passages, of those whose signs are most alike

# Part of the store file: a change here needs a new version and a migration.
TABLES = f"""
CREATE TABLE {{schema}}.sections (  -- the facts of one scope and kind, which have a run of ids to themselves
    section INTEGER PRIMARY KEY,
    room TEXT,                      -- a room's name, or null for every room
    speaker_id TEXT,                -- or null for every speaker
    kind TEXT NOT NULL
);
CREATE INDEX {{schema}}.sections_by_scope ON sections (room, speaker_id, kind);
CREATE TABLE {{schema}}.shelves (
    section INTEGER NOT NULL REFERENCES sections,
    name TEXT NOT NULL,
    first INTEGER NOT NULL,         -- its facts' ids are consecutive
    last INTEGER NOT NULL,
    triples INTEGER NOT NULL,
    width INTEGER NOT NULL,         -- of a vector, in bytes
    signs BLOB NOT NULL,            -- of each fact's vector, a bit a dimension
    UNIQUE (section, name)
);
CREATE TABLE {{schema}}.facts (
    fact INTEGER PRIMARY KEY,
    json TEXT NOT NULL,             -- its kind, and its triples with their origins
    vector BLOB                     -- 16-bit floats, little-endian
);
CREATE TABLE {{schema}}.names (     -- entities and cells' values
    section INTEGER NOT NULL,
    name TEXT NOT NULL,
    role TEXT NOT NULL,
    fact INTEGER NOT NULL REFERENCES facts,
    PRIMARY KEY (section, name, role, fact)
) WITHOUT ROWID;
CREATE INDEX {{schema}}.names_by_fact ON names (fact);
CREATE VIRTUAL TABLE {{schema}}.wordings USING {FTS};
"""
IN_SCOPE = "room IS ? AND speaker_id IS ?"
OF_NAME = "FROM names WHERE section = :section AND name = wanted"
NAMED = f"""
WITH RECURSIVE held (wanted, next) AS (  -- steps from role to role, so that a hub's edges are not all read
    SELECT wanted, (SELECT min(role) {OF_NAME}) FROM (SELECT value AS wanted FROM json_each(:names))
    UNION ALL
    SELECT wanted, (SELECT min(role) {OF_NAME} AND role > next) FROM held WHERE next IS NOT NULL
)
SELECT fact FROM held CROSS JOIN facts ON fact IN (SELECT fact {OF_NAME} AND role = next ORDER BY fact LIMIT :most)
"""

_decode = json.Decoder(Fact).decode


class SqliteIndex:
    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db

    def shelves(self) -> dict[Shelf, int]:
        rows = self.db.execute(
            "SELECT name, room, speaker_id, sum(triples) FROM shelves JOIN sections USING (section) GROUP BY 1, 2, 3"
        )
        return {Shelf(name, Scope(room, speaker_id)): triples for name, room, speaker_id, triples in rows}

    def notes(self, shelf: Shelf) -> list[Note]:
        query = "SELECT json, vector FROM facts WHERE fact BETWEEN ? AND ?"
        rows = chain.from_iterable(self.db.execute(query, run) for run in self._runs(shelf))
        return [Note(_decode(fact), vector) for fact, vector in rows]

    def put_notes(self, shelf: Shelf, notes: Sequence[Note]) -> None:
        for run in self._runs(shelf):
            for table, column in {"facts": "fact", "names": "fact", "wordings": "rowid"}.items():
                self.db.execute(f"DELETE FROM {table} WHERE {column} BETWEEN ? AND ?", run)
            self.db.execute("DELETE FROM shelves WHERE section = ? AND name = ?", (run[0] // SECTION, shelf.name))
        for kind in Kind:
            if some := [note for note in notes if note.fact.kind is kind]:
                self._add(self._section(shelf.scope, kind) or self._add_section(shelf.scope, kind), shelf.name, some)
        is_empty = "NOT EXISTS (SELECT 1 FROM shelves WHERE shelves.section = sections.section)"
        self.db.execute(f"DELETE FROM sections WHERE {IN_SCOPE} AND {is_empty}", shelf.scope)

    def search(self, scope: Scope, kind: Kind, words: Sequence[str], most: int, *, every: bool = False) -> list[Fact]:
        sections = [Section(self.db, "wordings", number) for number in self._seen(scope, kind)]
        if every:
            return self._facts([fact for section in sections for fact in section.having(words, most)][:most])
        return self._facts(fact for _, fact in islice(merge(*(section.ranked(words) for section in sections)), most))

    def nearest(self, scope: Scope, vector: bytes, most: int) -> list[Fact]:
        from hetergraph.knowledge import vectors  # numpy would slow the start of every command

        query = "SELECT name, width, first, last - first + 1, signs FROM shelves WHERE section = ? AND width"
        shelves = [row for section in self._seen(scope, Kind.PASSAGE) for row in self.db.execute(query, (section,))]
        for name, width, *_ in shelves:
            vectors.check_width(name, width, vector)
        starts, close = [0, *accumulate(size for *_, size, _ in shelves)], []
        for place in vectors.alike(b"".join(signs for *_, signs in shelves), vector, max(most, RESCORED)):
            shelf = bisect_right(starts, place) - 1
            close.append(shelves[shelf][2] + place - starts[shelf])
        order = vectors.by_cosine(self._column("vector", close), vector)
        return self._facts(close[place] for place in order[:most])

    def named(self, scope: Scope, kind: Kind, names: Collection[str], most: int) -> list[Fact]:
        values = {"names": json.encode(sorted(names)).decode(), "most": most}
        rows = (self.db.execute(NAMED, values | {"section": section}) for section in self._seen(scope, kind))
        return self._facts(sorted({fact for (fact,) in chain.from_iterable(rows)}))

    def _add(self, section: int, name: str, notes: list[Note]) -> None:
        from hetergraph.knowledge.vectors import signs

        query = "SELECT fact FROM facts WHERE fact >= ? AND fact < ? ORDER BY fact DESC LIMIT 1"
        (end,) = self.db.execute(query, (section * SECTION, (section + 1) * SECTION)).fetchone() or (section * SECTION,)
        facts = dict(enumerate((note.fact for note in notes), end + 1))
        rows = ((n, json.encode(note.fact).decode(), note.vector) for n, note in enumerate(notes, end + 1))
        self.db.executemany("INSERT INTO facts VALUES (?, ?, ?)", rows)
        self.db.executemany("INSERT INTO wordings (rowid, text) VALUES (?, ?)", ((n, facts[n].text) for n in facts))
        names = ((section, *role, n) for n, fact in facts.items() for role in roles(fact))
        self.db.executemany("INSERT INTO names VALUES (?, ?, ?, ?)", names)
        triples, width = sum(len(fact.sources) for fact in facts.values()), len(notes[0].vector or b"")
        codes = b"".join(signs(note.vector or bytes(width)) for note in notes) if width else b""
        shelf = (section, name, end + 1, end + len(notes), triples, width, codes)
        self.db.execute("INSERT INTO shelves VALUES (?, ?, ?, ?, ?, ?, ?)", shelf)

    def _runs(self, shelf: Shelf) -> list[tuple[int, int]]:
        query = f"SELECT first, last FROM sections CROSS JOIN shelves USING (section) WHERE {IN_SCOPE} AND name = ?"
        return self.db.execute(query, (*shelf.scope, shelf.name)).fetchall()

    def _section(self, scope: Scope, kind: Kind) -> int | None:
        query = f"SELECT max(section) FROM sections WHERE {IN_SCOPE} AND kind = ?"
        section: int | None = self.db.execute(query, (*scope, kind.value)).fetchone()[0]
        return section

    def _add_section(self, scope: Scope, kind: Kind) -> int:
        return self.db.execute("INSERT INTO sections VALUES (NULL, ?, ?, ?)", (*scope, kind.value)).lastrowid or 0

    def _seen(self, scope: Scope, kind: Kind) -> list[int]:
        return [section for seen in scope.seen() if (section := self._section(seen, kind))]

    def _facts(self, ids: Iterable[int]) -> list[Fact]:
        return list(map(_decode, self._column("CAST(json AS BLOB)", ids)))

    def _column(self, column: str, ids: Iterable[int]) -> list[bytes]:
        return [self.db.execute(f"SELECT {column} FROM facts WHERE fact = ?", (n,)).fetchone()[0] for n in list(ids)]
