"""What a stored room takes with it into another store, beyond its log: corrections, inferences and forgotten people."""

from collections.abc import Callable, Sequence

from msgspec import UNSET
from msgspec.structs import replace

from hetergraph.conversation import Room
from hetergraph.store.entries import Correction, Entry
from hetergraph.store.forgetting import without_forgotten
from hetergraph.store.links import save
from hetergraph.store.packed import packed_entries, packed_room
from hetergraph.store.protocol import Head, Store, batches, by_id, scan

Renaming = Callable[[str], str]  # a message's id in the target, from its id in the source


class Copy(Room, frozen=True, kw_only=True):
    """A stored room for `merging.ingest`. Its utterances are as the log states them, and keep replies that wait."""

    source: str  # the store that it is from
    forgotten: frozenset[str]
    entries: Sequence[Entry]


def copy_of(store: Store, head: Head, source: str) -> Copy:
    entries = packed_entries(scan(store, head.name, store.span(head.name)))
    copy = Copy(head.name, (), head.key, source=source, forgotten=head.forgotten, entries=entries)
    return packed_room(copy, entries.view(Entry.as_stated))


def fill(store: Store, name: str, copy: Copy, advance: Callable[[float], None]) -> None:
    """Write the entries as they are, into an empty room."""
    for batch in batches(range(len(copy))):
        store.put(name, copy.entries[batch.start : batch.stop])
        advance(len(batch))


def carry(store: Store, head: Head, copy: Copy, renamed: Renaming, *, inferences: bool) -> int:
    """Add to a room that the copy's log was merged into, and return how many messages gained a correction.

    The room's own corrections and inferences stay. The copy's inferences hold only if it has the same messages.
    """
    corrected = 0
    for batch in batches(range(len(copy))):
        offered = copy.entries[batch.start : batch.stop]
        wanted = {renamed(e.utterance.id): e for e in offered if e.correction or (inferences and e.linked)}
        parents = {renamed(entry.utterance.reply_to) for entry in wanted.values() if entry.utterance.reply_to}
        stored, changed = by_id(store, head.name, wanted.keys() | parents), []
        for own in (entry for message, entry in stored.items() if message in wanted):
            theirs = wanted[own.utterance.id]
            parent = theirs.utterance.reply_to and renamed(theirs.utterance.reply_to)
            fits = parent is None or stored.get(parent, own).position < own.position
            entry = _corrected(own, theirs.correction, parent, fits, head.forgotten)
            corrected += entry is not own
            if inferences and fits and theirs.linked and not entry.linked and _is_alike(entry, theirs):
                entry = entry.inferred(replace(theirs.utterance, reply_to=parent))
            if entry is not own:
                changed.append(entry)
        save(store, head.name, changed)
    return corrected


def _is_alike(own: Entry, theirs: Entry) -> bool:
    """Whether the engine would be shown the same of both."""
    ours, other = own.unlinked().utterance, theirs.unlinked().utterance
    return (ours.text, ours.link, ours.addressees) == (other.text, other.link, other.addressees)


def _corrected(own: Entry, offered: Correction | None, parent: str | None, fits: bool, gone: frozenset[str]) -> Entry:
    """The entry with as much of the correction as its room allows. `parent` is the corrected one, if it `fits`."""
    if offered is None:
        return own
    addressees = offered.addressees
    if addressees:
        addressed = Room("", (replace(own.utterance, addressees=addressees, speaker_id=""),))
        addressees = without_forgotten(addressed, gone).utterances[0].addressees
    offered = Correction(parent if fits and offered.reply_to is not UNSET else UNSET, addressees)
    joined = offered.then(own.correction or Correction())
    return own if joined == (own.correction or Correction()) else own.restated(own.as_logged(), joined)
