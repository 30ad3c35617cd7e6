"""A ConvoKit corpus. Each conversation is a room, unless the corpus is our own export and names its rooms."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import field

from hetergraph.connectors import cells
from hetergraph.connectors.cells import Times, identifier, reference
from hetergraph.connectors.documents import Entry, entries
from hetergraph.connectors.drafts import Draft, Reading
from hetergraph.connectors.exports import File
from hetergraph.conversation import Utterance
from hetergraph.store.packed import Packed

UTTERANCES = ("utterances.jsonl", "utterances.json")
METADATA = {"speakers.json", "users.json", "conversations.json", "corpus.json", "index.json"}
DELETED = ("[deleted]", "[removed]")

Name = str | int | float | None


class Row(Entry):
    id: Name
    text: str | None = None
    speaker: Name = None
    user: Name = None
    conversation_id: Name = None
    root: Name = None
    reply_to: Name = None
    hyphenated: Name = field(default=None, name="reply-to")
    timestamp: Name = None
    meta: dict[str, Any] | None = None


def recognises(file: File) -> bool:
    if file.path.name in METADATA:
        return any(file.path.with_name(name) in file.neighbours for name in UTTERANCES)
    has_marks = any(file.has_keys("id", "text", key) for key in ("meta", "conversation_id", "user"))
    return (file.path.name in UTTERANCES and has_marks) or file.has_keys("id", "text", "reply-to", "meta")


def read(file: File, into: Reading) -> None:
    if file.path.name in METADATA:
        return
    times = Times(lambda: ((line, row.timestamp) for line, row in entries(file, Row)), into.date_order, file.path)
    rooms: dict[str, Draft] = {}
    turns: defaultdict[str, list[Any]] = defaultdict(list)  # each utterance's time, or else its turn's number
    for line, row in entries(file, Row):
        record = row.meta if row.meta and "speaker_id" in row.meta and "room" in row.meta else None
        name = str(record["room"]) if record else identifier(row.conversation_id) or identifier(row.root)
        if (name := name or file.path.parent.name) not in rooms:
            rooms[name] = into.room(name, file.path)
        if record:
            try:
                rooms[name].said.append(msgspec.convert({**record, "text": row.text}, Utterance))
            except msgspec.ValidationError as error:
                raise file.error(f"{error} in `meta`. Correct that entry.", line) from error
        elif row.text in DELETED:
            rooms[name].skipped["deleted"] += 1
        else:
            rooms[name].said.append(utterance := _utterance(row, times, line))
            turns[name].append(utterance.time or row.timestamp)
    while turns:
        name, stamps = turns.popitem()
        if len(stamps) == len(rooms[name].said):
            _put_in_order(rooms[name].said, stamps)


def _utterance(row: Row, times: Times, line: int | None) -> Utterance:
    name, own_id = cells.name(row.speaker) or cells.name(row.user) or "unknown", identifier(row.id)
    person = f"{name}#{own_id}" if name in DELETED else name  # on Reddit, one name for everyone who has left
    parent = reference(row.reply_to) or reference(row.hyphenated)
    return Utterance(own_id, name, person, row.text or "", *times.read(row.timestamp, line), reply_to=parent)


def _put_in_order(said: list[Utterance] | Packed[Utterance], turns: list[Any]) -> None:
    """By time or by turn number, where every row has the same kind of one, but with parents first."""
    order: Sequence[int] = range(len(said))
    with suppress(TypeError, ValueError):
        order = array("i", sorted(order, key=lambda at: float(turns[at]) if isinstance(turns[at], str) else turns[at]))
    turns.clear()
    ranks = array("i", order)
    for rank, place in enumerate(_parents_first(said, order)):
        ranks[place] = rank
    each_rank = iter(ranks)
    said.sort(key=lambda _: next(each_rank))  # `sort` asks for the keys in order


def _parents_first(said: Sequence[Utterance], order: Iterable[int]) -> Iterator[int]:
    parents = [utterance.reply_to for utterance in said]
    wanted = set(parents)
    places: dict[str | None, int] = {each.id: place for place, each in enumerate(said) if each.id in wanted}
    done = bytearray(len(said))
    for start in order:
        chain: list[int] = []
        place: int | None = start
        while place is not None and not done[place]:
            done[place] = True
            chain.append(place)
            place = places.get(parents[place])
        yield from reversed(chain)
