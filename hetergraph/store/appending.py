"""Adding live messages to the end of a stored room, so that sending them again adds nothing."""

from collections.abc import Sequence
from typing import NamedTuple

from hetergraph.conversation import Room, Utterance
from hetergraph.errors import InputError
from hetergraph.store.entries import Entry
from hetergraph.store.forgetting import without_forgotten
from hetergraph.store.links import Linker, link, save
from hetergraph.store.protocol import Head, Store, by_id

CATCH_UP = 200  # earlier messages that are linked too, if they are not yet; a longer backlog is left to `ingest`


class Clash(InputError):
    """One id for two different messages."""


class Appended(NamedTuple):
    head: Head
    utterances: list[Utterance]  # as stored now, in order; without those of forgotten people
    added: int  # how many of them are new


def append(store: Store, name: str, messages: Sequence[Utterance], linker: Linker | None = None) -> Appended:
    """Add all the messages that the room lacks, or none, and then link them. Creates the room if need be.

    Call it outside a transaction. The messages are durable before the linker runs.
    """
    with store.transaction(write=True):
        head = next(iter(store.heads(name=name)), Head(name))
        kept = without_forgotten(Room(name, tuple(messages)), head.forgotten)
        ids, end = {said.id for said in kept}, store.span(name).stop
        if new := _unseen(kept, by_id(store, name, ids)):
            store.put_head(head)
            save(store, name, [Entry(position, said) for position, said in enumerate(new, end)])
    if linker is not None:
        link(store, head, linker, first=end - CATCH_UP)
    with store.transaction():
        return Appended(head, [entry.utterance for entry in store.where(name, "id", ids)], len(new))


def _unseen(messages: Room, stored: dict[str, Entry]) -> list[Utterance]:
    seen = {key: entry.utterance for key, entry in stored.items()}
    for said in messages:
        first = seen.setdefault(said.id, said)
        if (first.speaker, first.text) != (said.speaker, said.text):
            raise Clash(f"In {messages.name!r}, another message has the id {said.id!r}. Give each its own.")
    return [said for key, said in seen.items() if key not in stored]
