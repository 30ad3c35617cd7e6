"""The unit of knowledge, and what any source of it must offer."""

from collections.abc import Callable, Sequence
from enum import StrEnum
from typing import TYPE_CHECKING, NamedTuple, Protocol, runtime_checkable

import msgspec

from hetergraph.casting import Person
from hetergraph.conversation import Room, Source, Utterance

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Embed = Callable[[Sequence[str]], "NDArray[np.float32]"]  # one unit vector a text


class Kind(StrEnum):
    PASSAGE = "passage"  # (title, says, sentence), for each sentence of a short passage; the title may be empty
    ROW = "row"  # (row, column, value), for each cell
    PATH = "path"  # one edge of a knowledge graph, or two that meet
    ANSWER = "answer"  # (question, answered, answer), from the room's own past
    PROFILE = "profile"  # (speaker, key, value), or (speaker, says, sentence)


SAYS = "says"


class Fact(msgspec.Struct, frozen=True):
    """Triples that are found, chosen and read together."""

    kind: Kind
    sources: tuple[Source, ...]

    @property
    def text(self) -> str:
        """As the models read it."""
        triples = [source.triple for source in self.sources]
        if self.kind is Kind.PATH:
            return "; ".join(" ".join(triple) for triple in triples)
        if self.kind in (Kind.ROW, Kind.PROFILE):
            return "; ".join(value if key == SAYS else f"{key}: {value}" for _, key, value in triples)
        body = " ".join(triple.object for triple in triples)
        return f"{triples[0].subject}: {body}" if triples[0].subject else body


class Query(NamedTuple):
    """A reply that is looking for knowledge, and the models that a search may use."""

    room: Room  # nothing in it comes after the reply; from a store, it is only a window
    speaker: Person
    thread: Sequence[Utterance]  # the latest of the reply's own conversation, with the message answered last
    embed: Embed
    link: Callable[[Room], Room]


@runtime_checkable
class Knowledge(Protocol):
    """Documents, a database or an API."""

    def find(self, query: Query) -> list[Fact]:
        """A few candidates, best first. The engine chooses among them, or chooses none."""
