"""The store's protocol, in SQL."""

import datetime as dt
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from operator import attrgetter
from typing import Any

from msgspec import json

from hetergraph.conversation import Utterance
from hetergraph.knowledge.fulltext import SECTION
from hetergraph.knowledge.sqlite_index import SqliteIndex
from hetergraph.store import sqlite_questions as questions
from hetergraph.store.entries import Correction, Entry, Links
from hetergraph.store.protocol import Alias, Field, Head, batches
from hetergraph.store.sqlite_file import SqliteFile

COLUMNS = (
    "position, id, text, time, clock, line, reply_to, link, confidence, addressees, addressee_confidence, "
    "thread, root, bot, edited, action, logged, correction, linked, awaits"
)
ROOM = "(SELECT room FROM rooms WHERE name = ?)"
IN_ROOM = f"utterances.room = {ROOM}"
SELECT = f"SELECT speaker, speaker_id, {COLUMNS} FROM utterances CROSS JOIN people USING (person)"
PUT = (
    f"INSERT INTO utterances (room, person, {COLUMNS}) VALUES (?, ?, {', '.join('?' for _ in COLUMNS.split())}) "
    f"ON CONFLICT (id, room) DO UPDATE SET (person, {COLUMNS}) = "
    f"(excluded.person, {' '.join(f'excluded.{column}' for column in COLUMNS.split())})"
)
SPEAKS = "EXISTS (SELECT 1 FROM utterances WHERE utterances.person = people.person)"
LAST_CHARACTER = "\U0010ffff"


class SqliteStore(SqliteFile, SqliteIndex):
    def heads(self, *, name: str | None = None, key: str | None = None) -> list[Head]:
        given = {column: value for column, value in {"name": name, "key": key}.items() if value is not None}
        conditions = "".join(f" AND {column} = :{column}" for column in given)
        rows = self.db.execute(f"SELECT name, key, forgotten FROM rooms WHERE TRUE{conditions} ORDER BY room", given)
        return [Head(name, key, frozenset(json.decode(forgotten))) for name, key, forgotten in rows]

    def put_head(self, head: Head) -> None:
        self.db.execute(
            "INSERT INTO rooms (name, key, forgotten) VALUES (?, ?, ?) "
            "ON CONFLICT (name) DO UPDATE SET key = excluded.key, forgotten = excluded.forgotten",
            (head.name, head.key, _json(sorted(head.forgotten))),
        )

    def drop(self, room: str) -> None:
        for shelf in self.shelves():
            if shelf.scope.room == room:
                self.put_notes(shelf, [])
        if (number := self._value(f"SELECT {ROOM}", room)) is not None:
            questions.clear(self.db, number)
        for table in ("utterances", "people", "rooms"):
            self.db.execute(f"DELETE FROM {table} WHERE room = {ROOM}", (room,))

    def holders(self, ids: Sequence[str], most: int) -> Counter[str]:
        counts = Counter[str]()
        for some in _groups(ids):
            rows = self.db.execute(
                f"SELECT name, count(*) FROM (VALUES {', '.join('(?)' for _ in some)}) AS wanted CROSS JOIN rooms "
                "ON rooms.room IN (SELECT room FROM utterances WHERE id = wanted.column1 LIMIT ?) GROUP BY name",
                (*some, most),
            )
            counts.update(dict(rows))
        return counts

    def span(self, room: str) -> range:
        first, last = (
            self._value(f"SELECT {end}(position) FROM utterances WHERE {IN_ROOM}", room) for end in ("min", "max")
        )
        return range(0) if first is None else range(first, last + 1)

    def read(self, room: str, span: range) -> list[Entry]:
        return self._select(f"{IN_ROOM} AND position >= ? AND position < ?", room, span.start, span.stop)

    def where(self, room: str, field: Field, values: Collection[str]) -> list[Entry]:
        found = []
        for some in _groups(sorted(set(values))):
            condition = f"{IN_ROOM} AND {field} IN ({', '.join('?' * len(some))})"
            found += self._select(condition, room, *some)
        return sorted(found, key=attrgetter("position"))

    def starting(self, room: str, prefix: str, before: int, most: int) -> list[str]:
        rows = self.db.execute(
            "SELECT id FROM utterances INDEXED BY utterances_by_id "
            f"WHERE id >= ? AND id < ? AND {IN_ROOM} AND position < ? ORDER BY id LIMIT ?",
            (prefix, prefix + LAST_CHARACTER, room, before, most),
        )
        return [found for (found,) in rows]

    def first_unlinked(self, room: str, start: int) -> int | None:
        position: int | None = self._value(
            "SELECT min(position) FROM utterances INDEXED BY utterances_unlinked "
            f"WHERE {IN_ROOM} AND position >= ? AND NOT linked",
            room,
            start,
        )
        return position

    def aliases(self, room: str) -> list[Alias]:
        rows = self.db.execute(f"SELECT speaker_id, speaker FROM people WHERE room = {ROOM} AND {SPEAKS}", (room,))
        return [Alias(*row) for row in rows]

    def latest(self, room: str, alias: Alias, before: int) -> Entry | None:
        condition = "utterances.person = ? AND position < ? ORDER BY position DESC LIMIT 1"
        return next(iter(self._select(condition, self._person(room, alias), before)), None)

    def asked(self, room: str, words: Sequence[str], before: int, most: int) -> list[Entry]:
        if (number := self._value(f"SELECT {ROOM}", room)) is None:
            return []
        ranked = questions.section(self.db, number).ranked(words)
        found = (self._select("utterance = ? AND position < ?", row % SECTION, before) for _, row in ranked)
        return [entry for [entry] in islice(filter(None, found), most)]

    def put(self, room: str, entries: Sequence[Entry]) -> None:
        aliases = [(entry.utterance.speaker_id, entry.utterance.speaker) for entry in entries]
        people = {alias: self._person(room, alias) or self._add_person(room, alias) for alias in dict.fromkeys(aliases)}
        number = self._value(f"SELECT {ROOM}", room)
        texts = {entry.utterance.id: entry.utterance.text for entry in entries}
        with questions.updated(self.db, number, texts):
            self.db.executemany(PUT, map(_row, (number for _ in entries), map(people.__getitem__, aliases), entries))

    def shift(self, room: str, span: range, by: int) -> None:
        self.db.execute(
            f"UPDATE utterances SET position = position + ? WHERE {IN_ROOM} AND position >= ? AND position < ?",
            (by, room, span.start, span.stop),
        )

    def remove(self, room: str, ids: Collection[str]) -> None:
        with questions.updated(self.db, self._value(f"SELECT {ROOM}", room), dict.fromkeys(ids, "")):
            self.db.executemany(f"DELETE FROM utterances WHERE {IN_ROOM} AND id = ?", ((room, gone) for gone in ids))

    def scrub(self) -> None:
        with self.transaction(write=True):
            self.db.execute(f"DELETE FROM people WHERE NOT {SPEAKS}")
            for table in ("questions", "wordings"):  # until then, FTS5 only marks a deleted row's words
                self.db.execute(f"INSERT INTO {table} ({table}) VALUES ('rebuild')")
        super().scrub()

    def _person(self, room: str, alias: tuple[str, str]) -> int | None:
        query = f"SELECT max(person) FROM people WHERE room = {ROOM} AND speaker_id = ? AND speaker = ?"
        person: int | None = self._value(query, room, *alias)
        return person

    def _add_person(self, room: str, alias: tuple[str, str]) -> int | None:
        query = f"INSERT INTO people (room, speaker_id, speaker) VALUES ({ROOM}, ?, ?)"
        return self.db.execute(query, (room, *alias)).lastrowid

    def _select(self, condition: str, *values: object) -> list[Entry]:
        rows = self.db.execute(f"{SELECT} WHERE {condition}", values)
        return sorted(map(_entry, rows), key=attrgetter("position"))

    def _value(self, query: str, *values: object) -> Any:
        return self.db.execute(query, values).fetchone()[0]


def _groups(values: Sequence[str]) -> Iterator[Sequence[str]]:
    """Few enough at a time to be one query's parameters."""
    return (values[batch.start : batch.stop] for batch in batches(range(len(values))))


def _json(value: object) -> str | None:
    return None if value is None else json.encode(value).decode()


@lru_cache(maxsize=4096)
def _names(text: str) -> tuple[str, ...]:
    return tuple(json.decode(text))


def _row(room: int, person: int | None, entry: Entry) -> tuple[object, ...]:
    said = entry.utterance
    return (
        *(room, person, entry.position, said.id, said.text),
        *(said.time and said.time.isoformat(), said.clock and said.clock.isoformat(), said.line),
        *(said.reply_to, said.link, said.confidence, _json(said.addressees), said.addressee_confidence),
        *(said.thread, said.root, int(said.bot), int(said.edited), int(said.action)),
        *(_json(entry.logged), _json(entry.correction), int(entry.linked), entry.awaits),
    )


def _entry(row: tuple[Any, ...]) -> Entry:
    speaker, speaker_id, position, id, text, time, clock, line, reply_to, link, confidence = row[:11]
    addressees, addressee_confidence, thread, root, bot, edited, action, logged, correction, linked, awaits = row[11:]
    said = Utterance(
        id=id,
        speaker=speaker,
        speaker_id=speaker_id,
        text=text,
        time=time and dt.datetime.fromisoformat(time),
        clock=clock and dt.time.fromisoformat(clock),
        line=line,
        reply_to=reply_to,
        link=link,
        confidence=confidence,
        addressees=_names(addressees),
        addressee_confidence=addressee_confidence,
        thread=thread,
        root=root,
        bot=bool(bot),
        edited=bool(edited),
        action=bool(action),
    )
    logged, correction = (
        logged and json.decode(logged, type=Links),
        correction and json.decode(correction, type=Correction),
    )
    return Entry(position, said, logged, correction, bool(linked), awaits)
