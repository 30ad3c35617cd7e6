"""Finding where an export's new messages belong among the stored ones."""

import datetime as dt
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from hetergraph.conversation import Room, Utterance
from hetergraph.store.matching import NEW, Overlap
from hetergraph.store.protocol import Store, entry_at, scan


@dataclass
class Placement:
    inserted: dict[int, int] = field(default_factory=dict)  # how many new messages go before each offset, in order
    twins: dict[str, str] = field(default_factory=dict)  # for a stored message that came with a new id, its old one


def place(store: Store, name: str, room: Room, found: Overlap) -> Placement:
    """Keep the export's order around the messages that both sides have; between those, merge by time.

    Fills in the offsets of twins.
    """
    span, placement, names = store.span(name), Placement(), {said.speaker for said in room}
    for run, gap in _runs(found.offsets, len(span)):
        if gap and (first := room.utterances[run.start].time) is not None:
            gap = gap[bisect_left(span[gap.start : gap.stop], _wall(first), key=lambda at: _time(store, name, at)) :]
        stored = (entry.utterance for entry in scan(store, name, span[gap.start : gap.stop]))
        offset, other = gap.start, next(stored, None)
        for index in run:
            said = room.utterances[index]
            while other is not None and _wall(other.time) <= _wall(said.time or dt.datetime.max):
                is_twin = found.shared > 0 and _is_twin(other, said, names)
                if is_twin:
                    placement.twins[said.id], found.offsets[index] = other.id, offset
                offset, other = offset + 1, next(stored, None)
                if is_twin:
                    break
            if found.offsets[index] == NEW:
                placement.inserted[offset] = placement.inserted.get(offset, 0) + 1
    return placement


def _runs(offsets: Sequence[int], stored: int) -> Iterator[tuple[range, range]]:
    """Each run of new messages, with the stored offsets that lie between its neighbours."""
    start, floor = 0, 0
    for is_new, group in groupby(offsets, key=lambda offset: offset == NEW):
        stop = start + sum(1 for _ in group)
        if is_new:
            ceiling = offsets[stop] if stop < len(offsets) else stored
            yield range(start, stop), range(floor, max(floor, ceiling))
        else:
            floor = max(floor, max(offsets[index] for index in range(start, stop)) + 1)
        start = stop


def _wall(time: dt.datetime | None) -> dt.datetime:
    return dt.datetime.min if time is None else time.replace(tzinfo=None)


def _time(store: Store, name: str, position: int) -> dt.datetime:
    return _wall(entry_at(store, name, position).utterance.time)


def _is_twin(stored: Utterance, said: Utterance, names: set[str]) -> bool:
    """Where ids are made from content, as for WhatsApp, an edit or a contact's new name gives a message another."""
    if said.time is None or stored.time != said.time:
        return False
    if stored.speaker == said.speaker:
        return stored.edited or said.edited or stored.text == said.text
    return stored.text == said.text and stored.speaker not in names
