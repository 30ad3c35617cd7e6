"""Rooms to store, and short ways to look at what was stored."""

import datetime as dt
from collections.abc import Iterable
from typing import Any

from hypothesis import settings
from msgspec.structs import replace

from hetergraph.conversation import REACH, Room, Utterance, with_threads
from hetergraph.store import links, reading
from hetergraph.store.entries import Correction
from hetergraph.store.protocol import Head, Store

START = dt.datetime(2024, 3, 1, 9)
PEOPLE = ("ann", "bob", "cat")

quick = settings(max_examples=40, derandomize=True, deadline=None, database=None)


def said(number: int, **fields: Any) -> Utterance:
    """Message `m<number>`, that many minutes after the start."""
    speaker = fields.get("speaker", PEOPLE[number % len(PEOPLE)])
    plain = Utterance(f"m{number}", speaker, speaker, f"text {number}", START + dt.timedelta(minutes=number))
    return replace(plain, **{"link": "stated" if fields.get("reply_to") else None} | fields)


def log(messages: Iterable[int | Utterance], name: str = "den", key: str | None = None) -> Room:
    """A room as a connector gives it: a reply to a message that is not there is unlinked."""
    utterances: dict[str, Utterance] = {}
    for message in messages:
        one = said(message) if isinstance(message, int) else message
        if one.reply_to not in utterances:
            parent, link = (one.root, "thread") if one.root in utterances else (None, None)
            one = replace(one, reply_to=parent, link=link)
        utterances[one.id] = one
    return Room(name, tuple(with_threads(utterances.values())), key)


def stored(store: Store, name: str = "den") -> Room:
    """The room as its entries stand, with no threads worked out on the way."""
    with store.transaction():
        [head] = store.heads(name=name)
        entries = store.read(name, span := store.span(name))
    assert [entry.position for entry in entries] == list(span)
    return reading.as_room(head, entries)


def names(store: Store) -> list[str]:
    with store.transaction():
        return [head.name for head in store.heads()]


def ids(room: Room) -> str:
    return " ".join(one.id for one in room)


def correct(store: Store, message: str, correction: Correction | None) -> None:
    with store.transaction(write=True):
        [entry] = store.where("den", "id", [message])
        links.correct(store, "den", entry, correction)


def by_length(room: Room, start: int = 0) -> Room:
    """A linker with the engine's contract. A message answers the last of like length, in reach or in its thread."""
    utterances = list(room)
    for index in range(start, len(room)):
        one = utterances[index]
        if one.link not in (None, "thread"):
            continue
        if one.root is None:
            earlier = utterances[max(0, index - REACH) : index]
        else:
            earlier = [other for other in utterances[:index] if one.root in (other.id, other.root)]
        parent = next((other for other in reversed(earlier) if len(other.text) == len(one.text)), None)
        one = replace(one, reply_to=parent and parent.id, link="inferred", confidence=0.5)
        utterances[index] = replace(one, addressees=(parent.speaker,) if parent else (), addressee_confidence=0.5)
    return room.holding(with_threads(utterances))


def link(store: Store, **options: Any) -> None:
    links.link(store, Head("den"), by_length, **options)
