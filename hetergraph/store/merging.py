"""Adding an export to a store, so that nothing is there twice and all is in order."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, count
from operator import attrgetter

from msgspec.structs import replace

from hetergraph.conversation import REACH, Room, Utterance
from hetergraph.store.copying import Copy, Renaming, carry, fill
from hetergraph.store.entries import Entry
from hetergraph.store.forgetting import without_forgotten
from hetergraph.store.links import save
from hetergraph.store.matching import NEW, Overlap, free_name, home, overlap
from hetergraph.store.packed import packed_room
from hetergraph.store.placing import Placement, place
from hetergraph.store.protocol import Head, Store, batches, by_id

Advance = Callable[[float], None]

STRENGTH = {None: 0, "inferred": 1, "thread": 2, "stated": 3}


@dataclass
class Ingested:
    """What became of one room's messages."""

    head: Head
    is_new: bool
    added: int = 0
    changed: int = 0
    known: int = 0
    forgotten: int = 0
    corrected: int = 0  # by the corrections of a copy


def ingest(
    store: Store, rooms: Iterable[Room], into: str | None = None, advance: Advance = lambda _: None
) -> list[Ingested]:
    """Add all the rooms or none: each to the stored room that it continues, or to the one named `into`."""
    reports, filled, copied = [], set[str](), set[tuple[str, str]]()
    with store.transaction(write=True):
        for export in rooms:
            known = _home(store, export, filled, copied) if into is None else next(iter(store.heads(name=into)), None)
            head = known or Head(free_name(store, export.name) if into is None else into)
            if head.key is None and export.key is not None and not store.heads(key=export.key):
                head = head._replace(key=export.key)
            room = without_forgotten(export, head.forgotten)
            if isinstance(export, Copy):
                head = head._replace(forgotten=head.forgotten | export.forgotten)
                copied.add((export.source, head.name))
            store.put_head(head)
            filled.add(head.name)
            reports.append(report := Ingested(head, is_new=known is None, forgotten=len(export) - len(room)))
            if isinstance(export, Copy) and known is None:
                fill(store, head.name, export, advance)
                report.added = len(export)
                continue
            renamed = _merge(store, room, report, advance)
            if isinstance(export, Copy):
                is_same = len(store.span(head.name)) == len(export) and head.forgotten == export.forgotten
                report.corrected = carry(store, head, export, renamed, inferences=is_same)
    return reports


def _home(store: Store, export: Room, filled: set[str], copied: set[tuple[str, str]]) -> Head | None:
    """Rooms that their store keeps apart stay apart. One with no messages left is known only by its key or name."""
    known = home(store, export, filled)
    if not isinstance(export, Copy):
        return known
    if known is None and not export:
        known = next((head for head in store.heads(name=export.name) if head.key is None), None)
    return None if known is None or (export.source, known.name) in copied else known


def _merge(store: Store, room: Room, report: Ingested, advance: Advance) -> Renaming:
    name = report.head.name
    room, found, suffix = _aligned(store, report.head, room)
    placement = place(store, name, room, found)
    is_recent = found.stored in placement.inserted or found.stored - 1 in found.offsets
    is_complete = found.shared + len(placement.twins) == found.stored
    identities = {} if is_complete else _identities(store, name, room, found, placement.twins)
    holes = _make_space(store, name, placement)
    free = chain.from_iterable(holes)
    disturbed = [hole.stop for hole in holes]  # the positions from which messages have a new context
    for batch in batches(range(len(room))):
        new, repeated = list[Utterance](), list[Utterance]()
        for index in batch:
            said = _adopted(room.utterances[index], placement.twins, identities)
            (new if found.offsets[index] == NEW else repeated).append(said)
        added = [Entry(next(free), said) for said in new]
        changed, renumbered = _revisions(store, name, repeated, is_recent)
        report.known += len(repeated) - len(changed)
        save(store, name, sorted(added + changed + renumbered, key=attrgetter("position")))
        if found.stored:
            changed += _reunite(store, name, new)
            _unlink_platform_threads(store, name, added + changed)
        disturbed += [entry.position + 1 for entry in changed]
        report.added += len(added)
        report.changed += len(changed)
        advance(len(batch))
    _unlink_following(store, name, disturbed)
    return lambda message: placement.twins.get(message + suffix, message + suffix)


def _aligned(store: Store, head: Head, room: Room) -> tuple[Room, Overlap, str]:
    """The export and its overlap. If its ids mean other messages in the store, all of them get the suffix.

    That happens when a user joins logs that each count from 1, or that give no dates.
    """
    for generation in count(1):
        suffix = "" if generation == 1 else f"~{generation}"
        renamed = packed_room(room, _suffixed(room, suffix)) if suffix else room
        found = overlap(store, head.name, renamed)
        is_sure = not found.clashes and (not found.shared or all(said.time for said in room))
        if is_sure or found.is_convincing(room) or (room.key is not None and room.key == head.key):
            break
    return renamed, found, suffix


def _suffixed(room: Room, suffix: str) -> Iterator[Utterance]:
    for said in room:
        ids = {field: getattr(said, field) for field in ("id", "reply_to", "thread", "root")}
        yield replace(said, **{field: value + suffix for field, value in ids.items() if value is not None})


def _identities(store: Store, name: str, room: Room, found: Overlap, twins: dict[str, str]) -> dict[str, str]:
    """The store's id for each of the export's people. A log that starts after a rename has them under the new nick."""
    shared = (said for said, offset in zip(room, found.offsets, strict=True) if offset != NEW)
    last = {said.speaker_id: twins.get(said.id, said.id) for said in shared}
    stored = by_id(store, name, last.values())
    return {person: stored[message].utterance.speaker_id for person, message in last.items()}


def _adopted(said: Utterance, twins: dict[str, str], identities: dict[str, str]) -> Utterance:
    """The utterance with the ids that the store already uses."""
    if not (twins or identities):
        return said
    return replace(
        said,
        id=twins.get(said.id, said.id),
        reply_to=said.reply_to and twins.get(said.reply_to, said.reply_to),
        speaker_id=identities.get(said.speaker_id, said.speaker_id),
    )


def _make_space(store: Store, name: str, placement: Placement) -> list[range]:
    """Move stored messages apart, and return the holes in order. Adding at either end of a room moves nothing."""
    span, holes = store.span(name), []
    stop, by = len(span), sum(size for offset, size in placement.inserted.items() if offset)
    for offset, size in reversed(placement.inserted.items()):
        if by:
            store.shift(name, span[offset:stop], by)
        holes.append(range(span.start + offset + by - size, span.start + offset + by) if span else range(size))
        stop, by = offset, by - size
    return holes[::-1]


def _revisions(store: Store, name: str, copies: list[Utterance], is_recent: bool) -> tuple[list[Entry], list[Entry]]:
    """The entries that these copies change, and those that they only give a new line number."""
    stored = by_id(store, name, [said.id for said in copies])
    changed, renumbered = [], []
    for said in copies:
        entry = stored[said.id]
        if said == (old := entry.as_stated()) or (best := _better(old, said, is_recent)) == old:
            continue
        if replace(best, line=old.line) == old:
            renumbered.append(replace(entry, utterance=replace(entry.utterance, line=best.line)))
        else:
            changed.append(entry.restated(best, entry.correction))
    return changed, renumbered


def _better(old: Utterance, said: Utterance, is_recent: bool) -> Utterance:
    """The newer wording and the firmer link of two copies. A recent export reaches the end of the stored room."""
    newer, older = (said, old) if (said.edited, is_recent) > (old.edited, False) else (old, said)
    firmer = max(newer, older, key=lambda copy: STRENGTH[copy.link])
    addressed = older if not newer.addressees and older.text == newer.text else newer
    return replace(
        newer,
        reply_to=firmer.reply_to,
        link=firmer.link,
        confidence=firmer.confidence,
        addressees=addressed.addressees,
        addressee_confidence=addressed.addressee_confidence,
        root=newer.root or older.root,
        thread=old.thread,
    )


def _reunite(store: Store, name: str, arrivals: list[Utterance]) -> list[Entry]:
    """Link the stored replies that were waiting for these messages, and return them."""
    waiting = store.where(name, "awaits", [said.id for said in arrivals])
    save(store, name, replies := [entry.restated(entry.as_stated(), entry.correction) for entry in waiting])
    return replies


def _unlink_platform_threads(store: Store, name: str, entries: list[Entry]) -> None:
    """Leave the later messages of these entries' Slack or Matrix threads to be linked afresh."""
    latest_first = sorted(entries, key=attrgetter("position"), reverse=True)
    first = {root: e.position for e in latest_first for root in (e.utterance.root, e.utterance.id) if root is not None}
    later = (entry for entry in store.where(name, "root", first) if entry.position > first[entry.utterance.root or ""])
    save(store, name, [entry.unlinked() for entry in later if entry.linked or entry.utterance.link is None])


def _unlink_following(store: Store, name: str, starts: list[int]) -> None:
    """Drop what was inferred for the `REACH` messages from each start."""
    done = store.span(name).start
    for start in sorted(starts):
        entries = store.read(name, range(max(start, done), start + REACH))
        save(store, name, [entry.unlinked() for entry in entries if entry.linked])
        done = start + REACH
