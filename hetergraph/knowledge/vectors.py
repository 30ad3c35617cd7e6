"""Passages' vectors: making the missing ones, and finding the nearest among many."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from hetergraph.errors import InputError
from hetergraph.knowledge.facts import Embed, Fact, Kind
from hetergraph.knowledge.index import VECTOR, Note

BATCH = 256  # passages embedded at a time


def noted(
    facts: Iterable[Fact], embed: Embed, known: Iterable[Note] = (), advance: Callable[[float], None] = lambda _: None
) -> list[Note]:
    """Each fact once, and each passage with its vector. A text that is `known` is not embedded again."""
    texts = {fact: fact.text if fact.kind is Kind.PASSAGE else None for fact in facts}
    vectors: dict[str | None, bytes | None] = {note.fact.text: note.vector for note in known if note.vector}
    new = sorted({text for text in texts.values() if text is not None} - vectors.keys(), key=lambda t: (len(t), t))
    for start in range(0, len(new), BATCH):
        batch = new[start : start + BATCH]
        vectors.update(zip(batch, map(packed, embed(batch)), strict=True))
        advance(len(batch))
    return [Note(fact, vectors.get(text)) for fact, text in texts.items()]


def packed(vector: NDArray[np.float32]) -> bytes:
    return vector.astype(VECTOR).tobytes()


def signs(vector: bytes) -> bytes:
    """A bit a dimension, padded to whole 64-bit words."""
    bits = np.packbits(np.frombuffer(vector, VECTOR) > 0).tobytes()
    return bits + bytes(-len(bits) % 8)


def alike(codes: bytes, vector: bytes, most: int) -> list[int]:
    """The places of the `codes` that differ from the vector's signs in the fewest bits."""
    wanted = np.frombuffer(signs(vector), np.uint64)
    columns = np.frombuffer(codes, np.uint64).reshape(-1, len(wanted)).T
    distances = np.zeros(columns.shape[1], np.uint16)
    for column, word in zip(columns, wanted, strict=True):
        distances += np.bitwise_count(column ^ word)
    places: list[int] = np.argsort(distances, kind="stable")[:most].tolist()
    return places


def by_cosine(vectors: Sequence[bytes], vector: bytes) -> list[int]:
    """The places of the vectors, nearest first."""
    wanted = np.frombuffer(vector, VECTOR).astype(np.float32)
    held = np.frombuffer(b"".join(vectors), VECTOR).reshape(-1, len(wanted)).astype(np.float32)
    places: list[int] = np.argsort(-held @ wanted, kind="stable").tolist()
    return places


def check_width(shelf: str, size: int, vector: bytes) -> None:
    """`size` is that of the shelf's vectors, in bytes."""
    if size != len(vector):
        raise InputError(f"{shelf} was learnt with another text model. Unlearn it, and learn it again with this one.")
