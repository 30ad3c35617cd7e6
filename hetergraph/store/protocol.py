"""What a database must offer. Merging, linking, windows and forgetting are written once, on top of it."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Literal, NamedTuple, Protocol

from hetergraph.knowledge.index import Index
from hetergraph.store.entries import Entry

BATCH = 2000  # entries in memory at a time

Field = Literal["id", "reply_to", "root", "awaits"]


class Head(NamedTuple):
    """A room without its messages."""

    name: str  # unique in the store
    key: str | None = None
    forgotten: frozenset[str] = frozenset()  # digests of the ids and names of people who must not come back


class Alias(NamedTuple):
    """An interlocutor, under one of their names."""

    speaker_id: str
    name: str


class Store(Index, Protocol):
    """Rooms of entries, and shelves of facts. `room` is always a name, and entries come back in order of position.

    Every call but `scrub` and `close` is made inside a transaction.
    """

    def transaction(self, *, write: bool = False) -> AbstractContextManager[None]:
        """One unchanging view. Writers take turns, and their changes are durable on leaving, or undone on an error."""

    def heads(self, *, name: str | None = None, key: str | None = None) -> list[Head]:
        """The rooms that have this name and key, where given, oldest first."""

    def put_head(self, head: Head) -> None:
        """Create the room, or update the one of that name."""

    def drop(self, room: str) -> None:
        """Delete a room and all that is in it, and every shelf whose scope names it."""

    def holders(self, ids: Sequence[str], most: int) -> Counter[str]:
        """How many of the ids each room holds, counting at most `most` rooms for any one id."""

    def span(self, room: str) -> range:
        """The positions from the first to the last. They may be negative; callers leave no gaps between them."""

    def read(self, room: str, span: range) -> list[Entry]:
        """The entries at these positions."""

    def where(self, room: str, field: Field, values: Collection[str]) -> list[Entry]:
        """The entries that have one of the values in this field."""

    def starting(self, room: str, prefix: str, before: int, most: int) -> list[str]:
        """The alphabetically first ids that start with `prefix`, at positions under `before`."""

    def first_unlinked(self, room: str, start: int) -> int | None:
        """The first position from `start` on whose entry is not `linked`."""

    def aliases(self, room: str) -> list[Alias]:
        """Each id and name under which an entry of the room is spoken."""

    def latest(self, room: str, alias: Alias, before: int) -> Entry | None:
        """The last entry spoken under this alias at a position under `before`."""

    def asked(self, room: str, words: Sequence[str], before: int, most: int) -> list[Entry]:
        """The entries under `before` that match `QUESTION` and have some of the words; but best first, by BM25."""

    def put(self, room: str, entries: Sequence[Entry]) -> None:
        """Add entries, or replace those that have the same ids."""

    def shift(self, room: str, span: range, by: int) -> None:
        """Move the entries at these positions."""

    def remove(self, room: str, ids: Collection[str]) -> None:
        """Delete entries."""

    def scrub(self) -> None:
        """Make sure that nothing deleted or replaced is left in the database's files."""

    def close(self) -> None: ...


def batches(span: range) -> Iterator[range]:
    return (span[start : start + BATCH] for start in range(0, len(span), BATCH))


def scan(store: Store, room: str, span: range) -> Iterator[Entry]:
    """The entries at these positions, a batch in memory at a time."""
    for batch in batches(span):
        yield from store.read(room, batch)


def by_id(store: Store, room: str, ids: Collection[str]) -> dict[str, Entry]:
    return {entry.utterance.id: entry for entry in store.where(room, "id", ids)}


def entry_at(store: Store, room: str, position: int) -> Entry:
    [entry] = store.read(room, range(position, position + 1))
    return entry
