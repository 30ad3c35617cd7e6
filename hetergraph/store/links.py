"""Changing the links of stored messages, by inference or by hand, and keeping their threads right."""

from collections.abc import Callable, Sequence
from heapq import heappop, heappush

from msgspec.structs import replace

from hetergraph.conversation import REACH, Room, Utterance
from hetergraph.errors import InputError
from hetergraph.store.entries import Correction, Entry, orphaned
from hetergraph.store.protocol import Head, Store, by_id, entry_at
from hetergraph.store.reading import as_room, platform_threads

Linker = Callable[[Room, int], Room]  # as `Engine.link`: links the messages from a position on

STRIDE = 10_000  # messages linked at a time, and the most work that a kill can lose


def link(
    store: Store,
    head: Head,
    linker: Linker,
    advance: Callable[[float], None] = lambda _: None,
    stride: int = STRIDE,
    first: int | None = None,
) -> None:
    """Link the messages, from position `first` on, that the engine has not been over.

    Holds no transaction while the engine runs.
    """
    with store.transaction():
        done = store.span(head.name).start if first is None else first
    while True:
        with store.transaction():
            if (start := store.first_unlinked(head.name, done)) is None:
                return
            context, entries = _stretch(store, head.name, range(start, start + stride))
        earlier = as_room(head, context)
        room = linker(earlier.holding([*earlier, *as_room(head, entries)]), len(earlier))
        with store.transaction(write=True):
            _keep(store, head.name, entries, room.utterances[len(earlier) :])
        advance(start + len(entries) - done)
        done = start + len(entries)


def correct(store: Store, room: str, entry: Entry, correction: Correction | None) -> None:
    """Add to what the user has said of a message, or with no correction, take all of it back."""
    if correction is not None:
        parent = correction.reply_to
        if isinstance(parent, str) and by_id(store, room, [parent]).get(parent, entry).position >= entry.position:
            raise InputError(f"{parent!r} does not come before {entry.utterance.id!r}. Name an earlier message.")
        correction = (entry.correction or Correction()).then(correction)
    save(store, room, [entry.restated(entry.as_logged(), correction)])


def save(store: Store, room: str, entries: Sequence[Entry]) -> None:
    """Write entries, given in order, and bring the threads of all their descendants up to date."""
    waiting: list[int] = []  # a heap of positions: taking the earliest first writes each descendant once
    while entries:
        moved = put_threaded(store, room, entries)
        for reply in store.where(room, "reply_to", moved):
            if reply.utterance.thread != moved[reply.utterance.reply_to or ""]:
                heappush(waiting, reply.position)
        entries = [entry_at(store, room, heappop(waiting))] if waiting else []


def put_threaded(store: Store, room: str, entries: Sequence[Entry]) -> dict[str, str | None]:
    """Write entries, given in order, each in its parent's thread. Returns the new thread of each that has moved."""
    parents = {entry.logged.reply_to for entry in entries if entry.logged}
    parents |= {parent for entry in entries for parent in (entry.utterance.reply_to, entry.utterance.root)}
    known, moved = by_id(store, room, {*filter(None, parents)} - {entry.utterance.id for entry in entries}), {}
    for entry in entries:
        settled = known[entry.utterance.id] = _settled(entry, known)
        if settled.utterance.thread != entry.utterance.thread:
            moved[entry.utterance.id] = settled.utterance.thread
    store.put(room, [known[entry.utterance.id] for entry in entries])
    return moved


def _earlier(entry: Entry, message: str | None, known: dict[str, Entry]) -> Utterance | None:
    found = known.get(message or "")
    return found.utterance if found is not None and found.position < entry.position else None


def _settled(entry: Entry, known: dict[str, Entry]) -> Entry:
    """The entry in its parent's thread. A parent must be stored earlier; a `root` may come from another log."""
    if (logged := (entry.logged or entry.utterance).reply_to) and not _earlier(entry, logged, known):
        entry = entry.orphaned()
    said = entry.utterance
    parent = _earlier(entry, said.root if said.link is None and said.reply_to is None else said.reply_to, known)
    if parent is None:
        said, thread = said if said.reply_to is None else orphaned(said), said.id
    else:
        said = replace(said, reply_to=parent.id, link="thread") if said.reply_to is None else said
        thread = parent.thread or parent.id
    if said is entry.utterance and said.thread == thread:
        return entry
    return replace(entry, utterance=replace(said, thread=thread))


def _stretch(store: Store, room: str, span: range) -> tuple[list[Entry], list[Entry]]:
    """The context that a stretch needs, and its entries up to the last unlinked one."""
    entries = store.read(room, span)
    while entries[-1].linked:
        entries.pop()
    parents = store.where(room, "id", {entry.utterance.reply_to for entry in entries if entry.utterance.reply_to})
    context = store.read(room, range(span.start - REACH, span.start)) + parents + platform_threads(store, room, entries)
    return [entry for entry in context if entry.position < span.start], entries


def _keep(store: Store, room: str, entries: list[Entry], linked: Sequence[Utterance]) -> None:
    """Save the engine's links, but not for an entry that another writer has changed meanwhile."""
    pending = [(entry, said) for entry, said in zip(entries, linked, strict=True) if not entry.linked]
    now = by_id(store, room, [said.id for _, said in pending])
    save(store, room, [entry.inferred(said) for entry, said in pending if now.get(said.id) == entry])
