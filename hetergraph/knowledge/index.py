"""What retrieval needs of a database. A base in memory and every store offer it."""

from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple, Protocol

from hetergraph.knowledge.facts import Fact, Kind
from hetergraph.knowledge.words import name_of

MOST = 32  # candidates that a search offers
VECTOR = "<f2"  # the numpy type of a vector's bytes
PROFILE = "profile"  # the name of the shelf that holds a person's profile
LONGEST_NAME = 200  # characters; nobody mentions a longer value word for word


class Scope(NamedTuple):
    """Whose knowledge it is. `None` stands for every room, or for every speaker."""

    room: str | None = None
    speaker_id: str | None = None

    def seen(self) -> list["Scope"]:
        """The scopes that a reply in this one may draw on, narrowest first."""
        scopes = (Scope(room, speaker) for speaker in (self.speaker_id, None) for room in (self.room, None))
        return list(dict.fromkeys(scopes))


class Shelf(NamedTuple):
    """Facts that are added, replaced and removed together: those of one file, or a profile."""

    name: str
    scope: Scope = Scope()


class Note(NamedTuple):
    """A fact as it is kept. Only a passage has a vector."""

    fact: Fact
    vector: bytes | None = None


class Index(Protocol):
    """Shelves of facts. A search covers the shelves of `scope.seen()`, and no others."""

    def shelves(self) -> dict[Shelf, int]:
        """Each shelf, and how many triples it holds."""

    def notes(self, shelf: Shelf) -> list[Note]:
        """What a shelf holds, each kind's in the order given; nothing if there is no such shelf."""

    def put_notes(self, shelf: Shelf, notes: Sequence[Note]) -> None:
        """Replace all that a shelf holds. With no notes, the shelf goes."""

    def search(self, scope: Scope, kind: Kind, words: Sequence[str], most: int, *, every: bool = False) -> list[Fact]:
        """The facts whose `text` has some of the words, in any inflection, best first by BM25.

        With `every`, those that have them all, in any order: so with no words, any facts of the kind.
        """

    def nearest(self, scope: Scope, vector: bytes, most: int) -> list[Fact]:
        """The passages whose vectors are nearest by cosine, nearest first. The search may be approximate."""

    def named(self, scope: Scope, kind: Kind, names: Collection[str], most: int) -> list[Fact]:
        """The facts whose `roles` have one of the names, each once: up to `most` for each name in each of its roles."""


class View(NamedTuple):
    """An index as one reply sees it. Each search has its own transaction, so none is held while a model runs."""

    held: Index
    scope: Scope = Scope()
    transaction: Callable[[], AbstractContextManager[None]] = nullcontext

    def search(self, kind: Kind, words: Sequence[str], most: int) -> list[Fact]:
        with self.transaction():
            return self.held.search(self.scope, kind, words, most)

    def having(self, kind: Kind, words: Sequence[str], most: int) -> list[Fact]:
        with self.transaction():
            return self.held.search(self.scope, kind, words, most, every=True)

    def nearest(self, vector: bytes, most: int) -> list[Fact]:
        with self.transaction():
            return self.held.nearest(self.scope, vector, most)

    def named(self, kind: Kind, names: Collection[str], most: int) -> list[Fact]:
        with self.transaction():
            return self.held.named(self.scope, kind, names, most)


def roles(fact: Fact) -> set[tuple[str, str]]:
    """The `(name, role)` pairs that a fact is found by: a row's values and columns, an edge's ends and relation."""
    triples = [source.triple for source in fact.sources] if fact.kind in (Kind.ROW, Kind.PATH) else []
    pairs = {(name_of(triple.object), triple.relation) for triple in triples}
    if fact.kind is Kind.PATH:
        pairs |= {(name_of(triple.subject), f"{triple.relation} of") for triple in triples}
    return {(name, role) for name, role in pairs if 0 < len(name) <= LONGEST_NAME}
