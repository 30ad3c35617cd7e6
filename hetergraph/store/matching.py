"""Telling whether an export and a stored room are the same room, from the messages that they share."""

from array import array
from collections import Counter
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from itertools import count

from hetergraph.conversation import Room, Utterance
from hetergraph.store.protocol import Head, Store, batches, by_id

NEW = -1  # the offset of a message that the store lacks
STREAK = 5  # this many shared messages in a row, from two people or more, are no coincidence
HOLDERS = 16  # an id such as "1" is in many rooms; only this many of them are considered
CANDIDATES = 4


@dataclass
class Overlap:
    """How an export lies on a stored room."""

    stored: int  # the stored room's length
    offsets: "array[int]" = field(default_factory=lambda: array("i"))  # where each message's id is in the stored room
    shared: int = 0
    clashes: int = 0  # ids that stand for another message in the store
    differences: int = 0  # places where both sides have a message, and it is not the same
    has_streak: bool = False

    def is_convincing(self, room: Room) -> bool:
        """Whether the two are one room. A message posted to two rooms, or a common greeting, does not make them so."""
        if not is_timed(room):
            return self.shared > STREAK * self.differences
        return self.shared > self.differences or self.has_streak


def overlap(store: Store, name: str, room: Room) -> Overlap:
    span = store.span(name)
    found = Overlap(len(span))
    last_index, last_offset, streak, speakers = -1, -1, 0, set[str]()
    for batch in batches(range(len(room))):
        utterances = room.utterances[batch.start : batch.stop]
        entries = by_id(store, name, [said.id for said in utterances] if span else [])
        for index, said in zip(batch, utterances, strict=True):
            entry = entries.get(said.id)
            found.offsets.append(offset := NEW if entry is None else entry.position - span.start)
            if entry is None:
                continue
            if not _is_same(entry.utterance, said):
                found.clashes += 1
                continue
            if (index, offset) != (last_index + 1, last_offset + 1):
                found.differences += max(0, min(index - last_index, offset - last_offset) - 1)
                streak, speakers = 0, set()
            speakers.add(said.speaker)
            found.shared, streak, last_index, last_offset = found.shared + 1, streak + 1, index, offset
            found.has_streak |= streak >= STREAK and len(speakers) > 1
    found.differences += min(len(room) - last_index, len(span) - last_offset) - 1
    return found


def home(store: Store, room: Room, filled: Container[str]) -> Head | None:
    """The stored room that an export continues, if any. `filled` names those that this same ingest has written."""
    if room.key is not None and (keyed := store.heads(key=room.key)):
        return keyed[0]
    namesakes = list(_namesakes(store, room.name))
    holders = Counter[str]()
    for batch in batches(range(len(room))):
        holders += store.holders([said.id for said in room.utterances[batch.start : batch.stop]], HOLDERS)
    likeliest = sorted(holders, key=lambda name: -holders[name])[:CANDIDATES]
    for head in dict.fromkeys(namesakes + [head for name in likeliest for head in store.heads(name=name)]):
        if room.key is not None and head.key is not None:
            continue
        found = overlap(store, head.name, room)
        # In a file of dialogues with no times, one may well repeat another, or begin as it does.
        is_plausible = head in namesakes or found.shared >= STREAK or found.shared == len(room) == found.stored
        if found.is_convincing(room) and (is_timed(room) or (is_plausible and head.name not in filled)):
            return head
    return None


def free_name(store: Store, name: str) -> str:
    return next(numbered for numbered in _numbered(name) if not store.heads(name=numbered))


def is_timed(room: Room) -> bool:
    return any(said.time or said.clock for said in room)


def _numbered(name: str) -> Iterator[str]:
    return (name if number == 1 else f"{name} ({number})" for number in count(1))


def _namesakes(store: Store, name: str) -> Iterator[Head]:
    for numbered in _numbered(name):
        if not (heads := store.heads(name=numbered)):
            return
        yield from heads


def _is_same(stored: Utterance, said: Utterance) -> bool:
    """Whether two messages of one id are one message, perhaps edited, or from someone since renamed."""
    if (stored.time, stored.clock) != (said.time, said.clock):
        return False
    same_speaker = stored.speaker_id == said.speaker_id or stored.speaker == said.speaker
    if said.time is None:
        return same_speaker and (stored.text == said.text or stored.edited or said.edited)
    return same_speaker or stored.text == said.text
