"""Reading a stored room: whole, in outline, or just the part that a reply depends on."""

from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter

from hetergraph.conversation import REACH, Room, complete_id, with_threads
from hetergraph.store.entries import Entry
from hetergraph.store.protocol import Alias, Head, Store, by_id, scan

RECENT = 64  # a window holds the stated threads of this many latest messages
SUGGESTED = 10_000  # an unknown id is compared with this many latest ones


def whole(store: Store, head: Head, *, inferred: bool = True) -> Room:
    """The room, with or without what the engine inferred."""
    entries = scan(store, head.name, store.span(head.name))
    said = (entry.utterance if inferred else entry.unlinked().utterance for entry in entries)
    return Room(head.name, tuple(with_threads(said)), head.key)


def outline(store: Store, head: Head) -> Room:
    """The room's first message and the last under each alias: enough to tell its people and its dates."""
    span = store.span(head.name)
    return as_room(head, store.read(head.name, span[:1]) + last_words(store, head.name, span.stop, lambda _: True))


def window(
    store: Store, head: Head, at: str | None = None, reply_to: str | None = None, people: Sequence[str] = ()
) -> Room:
    """What a reply just after `at` depends on. Its size does not grow with the room's."""
    room, span = head.name, store.span(head.name)
    if at is not None:
        span = range(span.start, find(store, room, at, span).position + 1)
    latest = store.read(room, span[-REACH:])
    parent = [] if reply_to is None else [find(store, room, reply_to, span)]
    named = [entry for name in people for entry in _tracing(store, head, name, span.stop)]
    spoken = as_room(head, named)
    persons = {spoken.person(name) for name in people}
    last = {entry.utterance.speaker_id: entry for entry in sorted(named, key=attrgetter("position"))}
    ends = {entry.position for entry in parent + [last[person] for person in persons if person is not None]}
    held, unread = latest + named, span.stop - len(latest)
    for end in sorted(ends, reverse=True):  # each lead-up, as far as no later one has read it
        held += store.read(room, range(end - REACH, min(end + 1, unread)))
        unread = min(unread, end - REACH)
    seeds = latest[-RECENT:] + parent
    held += _ancestors(store, room, seeds, held) + platform_threads(store, room, seeds)
    return as_room(head, (entry for entry in held if entry.position in span))


def find(store: Store, room: str, prefix: str, span: range) -> Entry:
    """The entry up to the end of `span` whose id is `prefix`, or alone starts with it."""
    ids = store.starting(room, prefix, span.stop, SUGGESTED)
    ids = ids or [entry.utterance.id for entry in store.read(room, span[-SUGGESTED:])]
    [entry] = store.where(room, "id", [complete_id(prefix, ids)])
    return entry


def platform_threads(store: Store, room: str, entries: Iterable[Entry]) -> list[Entry]:
    """All the messages of the Slack or Matrix threads that these entries are in, roots included."""
    roots = {entry.utterance.root for entry in entries if entry.utterance.root is not None}
    return store.where(room, "id", roots) + store.where(room, "root", roots)


def last_words(store: Store, room: str, before: int, wanted: Callable[[Alias], bool]) -> list[Entry]:
    """The last entry under each wanted alias."""
    entries = (store.latest(room, alias, before) for alias in store.aliases(room) if wanted(alias))
    return [entry for entry in entries if entry is not None]


def as_room(head: Head, entries: Iterable[Entry]) -> Room:
    """A room of these entries, each once, in order."""
    said = {entry.position: entry.utterance for entry in entries}
    return Room(head.name, tuple(said[position] for position in sorted(said)), head.key)


def _tracing(store: Store, head: Head, name: str, before: int) -> list[Entry]:
    """The messages from which `Room.person` tells who `name` is, and the last of whoever that may be."""
    spellings = {name.casefold(), name.removeprefix("@").casefold()}
    matches = last_words(store, head.name, before, lambda alias: any(part.casefold() in spellings for part in alias))
    persons = {entry.utterance.speaker_id for entry in matches}
    return last_words(store, head.name, before, lambda alias: alias.speaker_id in persons)


def _ancestors(store: Store, room: str, entries: list[Entry], held: list[Entry]) -> list[Entry]:
    """The stated ancestors, at most `REACH` generations up: in a dialogue, the chain is the whole room."""
    known, found = {entry.utterance.id: entry for entry in held}, dict[str, Entry]()
    for _ in range(REACH):
        stated = (entry.unlinked().utterance.reply_to for entry in entries)
        wanted = {parent for parent in stated if parent is not None and parent not in found}
        known |= by_id(store, room, {parent for parent in wanted if parent not in known})
        if not (parents := {parent: known[parent] for parent in wanted if parent in known}):
            break
        found |= parents
        entries = list(parents.values())
    return list(found.values())
