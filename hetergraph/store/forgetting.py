"""Deleting a person's messages and knowledge, and keeping them out when the same logs are ingested again."""

from collections.abc import Container
from functools import lru_cache
from hashlib import sha256

from msgspec import UNSET
from msgspec.structs import replace

from hetergraph.conversation import Room, Utterance
from hetergraph.knowledge.index import Scope
from hetergraph.store.entries import Correction, Entry, orphaned
from hetergraph.store.links import put_threaded
from hetergraph.store.packed import packed_room
from hetergraph.store.protocol import Head, Store, batches


def forget_person(store: Store, head: Head, speaker_id: str) -> int:
    """Delete their messages, links, triples and profile, and count the messages. `Store.scrub` must follow."""
    aliases = store.aliases(head.name)
    names = {alias.name for alias in aliases if alias.speaker_id == speaker_id}
    namesakes = {part for alias in aliases if alias.speaker_id != speaker_id for part in alias}
    forgotten = head.forgotten | {_digest(name) for name in {speaker_id} | (names - namesakes)}
    store.put_head(head._replace(forgotten=forgotten))
    gone: set[str] = set()
    for batch in batches(store.span(head.name)):
        kept, removed = [], []
        for entry in store.read(head.name, batch):
            if entry.utterance.speaker_id == speaker_id:
                gone.add(entry.utterance.id)
                removed.append(entry.utterance.id)
            elif (rest := _cleared(entry, gone, forgotten)) is not entry or gone:
                kept.append(replace(rest, position=entry.position - len(gone)))
        store.remove(head.name, removed)
        put_threaded(store, head.name, kept)
    for shelf in store.shelves():
        if shelf.scope.speaker_id == speaker_id and is_forgotten(store, shelf.scope):
            store.put_notes(shelf, [])
    return len(gone)


def is_forgotten(store: Store, scope: Scope) -> bool:
    """Whether it is a forgotten person's. What they know in every room lasts while any room still has them."""
    if scope.speaker_id is None:
        return False
    heads = store.heads(name=scope.room)
    present = (alias.speaker_id for head in heads for alias in store.aliases(head.name))
    return any(_digest(scope.speaker_id) in head.forgotten for head in heads) and scope.speaker_id not in present


def without_forgotten(room: Room, forgotten: frozenset[str]) -> Room:
    """An export as if the forgotten people had never been in it."""
    if not forgotten:
        return room
    gone = {said.id for said in room if _digest(said.speaker_id) in forgotten}
    return packed_room(room, (_without(said, gone, forgotten) for said in room if said.id not in gone))


@lru_cache(maxsize=4096)
def _digest(name: str) -> str:
    return sha256(name.encode()).hexdigest()


def _without(said: Utterance, gone: Container[str], forgotten: frozenset[str]) -> Utterance:
    said = replace(said, addressees=_remaining(said.addressees, forgotten))
    return orphaned(said) if said.reply_to in gone else said


def _remaining(names: tuple[str, ...], forgotten: frozenset[str]) -> tuple[str, ...]:
    return tuple(name for name in names if _digest(name) not in forgotten)


def _cleared(entry: Entry, gone: Container[str], forgotten: frozenset[str]) -> Entry:
    """The entry with no link to what is gone. If it had one, it is left for the engine to link afresh."""
    logged = _without(entry.as_logged(), gone, forgotten)
    if logged == entry.as_logged() and _without(entry.utterance, gone, forgotten) == entry.utterance:
        return entry
    if (correction := entry.correction) is not None:
        correction = Correction(
            UNSET if correction.reply_to in gone else correction.reply_to,
            correction.addressees and _remaining(correction.addressees, forgotten),
        )
    return entry.restated(logged, correction)
