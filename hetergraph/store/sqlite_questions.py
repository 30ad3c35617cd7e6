"""The full-text index of a store's questions. Other messages stay out of it, which keeps an ingest fast."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

from hetergraph.knowledge.fulltext import FTS, SECTION, Section
from hetergraph.questions import QUESTION

ROW = f"room * {SECTION} + utterance"  # each room has a section of the index
MESSAGE = f"SELECT {ROW}, text FROM utterances WHERE id = ? AND room = ?"
ADD = "INSERT INTO questions (rowid, text) VALUES (?, ?)"


def create(db: sqlite3.Connection, schema: str) -> None:
    """Make the index, of the messages that are already stored."""
    db.execute(f"CREATE VIRTUAL TABLE {schema}.questions USING {FTS}")
    messages = db.execute(f"SELECT {ROW}, text FROM utterances ORDER BY utterance")
    db.executemany(ADD, (message for message in messages if QUESTION.search(message[1])))


def section(db: sqlite3.Connection, room: int) -> Section:
    """A room's questions. A read-only file of version 1 has no index, and gets one for as long as it is open."""
    if not db.execute("PRAGMA table_info(questions)").fetchall():
        create(db, "temp")
    return Section(db, "questions", room)


def clear(db: sqlite3.Connection, room: int) -> None:
    db.execute("DELETE FROM questions WHERE rowid >= ? AND rowid < ?", (room * SECTION, (room + 1) * SECTION))


@contextmanager
def updated(db: sqlite3.Connection, room: int, texts: Mapping[str, str]) -> Iterator[None]:
    """Keeps the index right across a write that gives these ids these texts."""
    old = _stored(db, room, texts)
    yield
    changed = [id for id, text in texts.items() if id not in old or old[id][1] != text]
    db.executemany("DELETE FROM questions WHERE rowid = ?", (old[id][:1] for id in changed if id in old))
    db.executemany(ADD, sorted(_stored(db, room, (id for id in changed if QUESTION.search(texts[id]))).values()))


def _stored(db: sqlite3.Connection, room: int, ids: Iterable[str]) -> dict[str, tuple[int, str]]:
    """Each message's row in the index, and its text."""
    return {id: found for id in ids if (found := db.execute(MESSAGE, (id, room)).fetchone())}
