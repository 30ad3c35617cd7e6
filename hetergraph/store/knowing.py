"""What a store knows: the facts that it has learnt, each person's profile, and its rooms' earlier answers."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path

from hetergraph.conversation import Room, Utterance
from hetergraph.knowledge import past, retrieval
from hetergraph.knowledge.facts import SAYS, Embed, Fact, Query
from hetergraph.knowledge.index import MOST, PROFILE, Note, Scope, Shelf, View
from hetergraph.knowledge.profiles import Profile, profile_facts
from hetergraph.knowledge.vectors import noted
from hetergraph.store import open_store
from hetergraph.store.forgetting import is_forgotten
from hetergraph.store.protocol import Store, batches


class Stored(past.Past):
    """The knowledge of a store, as one of its rooms sees it. It opens the store for each search."""

    def __init__(self, address: str | Path, room_name: str) -> None:
        self.address, self.room_name = address, room_name

    def find(self, query: Query) -> list[Fact]:
        with open_store(self.address) as store:
            view = View(store, Scope(self.room_name, query.speaker.id), store.transaction)
            answers = past.recall(_History(store, self.room_name, query.room), query)
            return [*answers, *retrieval.find(view, query)][:MOST]

    def profile(self, speaker_id: str) -> Profile | None:
        with open_store(self.address) as store, store.transaction():
            return profile_of(store, Scope(self.room_name, speaker_id))


def learn(
    store: Store, shelf: Shelf, facts: Iterable[Fact], embed: Embed, advance: Callable[[float], None] = lambda _: None
) -> bool:
    """Put facts in place of a shelf's, and say whether that changed it. Holds no transaction while it embeds."""
    with store.transaction():
        old = store.notes(shelf)
    new = noted(facts, embed, old, advance)
    if is_changed := set(new) != set(old):
        with store.transaction(write=True):
            store.put_notes(shelf, new)
    return is_changed


def put_profile(store: Store, scope: Scope, name: str, profile: Profile) -> None:
    """An empty profile removes the stored one."""
    store.put_notes(Shelf(PROFILE, scope), [Note(fact) for fact in profile_facts(name, profile)])


def profile_of(store: Store, scope: Scope) -> Profile | None:
    """The person's profile in this room, or else their profile for every room."""
    notes = store.notes(Shelf(PROFILE, scope)) or store.notes(Shelf(PROFILE, scope._replace(room=None)))
    triples = [source.triple for note in notes for source in note.fact.sources]
    if all(triple.relation == SAYS for triple in triples):
        return [triple.object for triple in triples] or None
    return {key: value for _, key, value in triples}


def copy_knowledge(source: Store, target: Store, rooms: Mapping[str, str]) -> int:
    """Copy the shared shelves and those of `rooms`, which maps names to the target's. Returns the triples copied."""
    copied = 0
    with source.transaction():
        shelves = source.shelves()
    for shelf, triples in shelves.items():
        if (room := shelf.scope.room) is None or room in rooms:
            with source.transaction():
                notes = source.notes(shelf)
            scope = Scope(room and rooms[room], shelf.scope.speaker_id)
            with target.transaction(write=True):
                if not is_forgotten(target, scope):
                    target.put_notes(Shelf(shelf.name, scope), notes)
                    copied += triples
    return copied


class _History:
    """A stored room, up to the last of the window's messages that it holds."""

    def __init__(self, store: Store, name: str, window: Room) -> None:
        self.store, self.name, self.window = store, name, window

    def asked(self, words: Sequence[str]) -> list[Utterance]:
        with self.store.transaction():
            return [entry.utterance for entry in self.store.asked(self.name, words, self._stop(), past.RANKED)]

    def around(self, message: str) -> list[Utterance]:
        with self.store.transaction():
            positions = [entry.position for entry in self.store.where(self.name, "id", [message])]
            spans = [range(at - past.BEFORE, min(at + past.AFTER + 1, self._stop())) for at in positions]
            return [entry.utterance for span in spans for entry in self.store.read(self.name, span)]

    def replies(self, messages: Collection[str]) -> list[Utterance]:
        with self.store.transaction():
            stop, entries = self._stop(), self.store.where(self.name, "reply_to", messages)
        return [entry.utterance for entry in entries if entry.position < stop]

    def short_id(self, message: str) -> str:
        with self.store.transaction():
            stop, prefixes = self.store.span(self.name).stop, (message[:length] for length in range(6, len(message)))
            return next((one for one in prefixes if len(self.store.starting(self.name, one, stop, 2)) == 1), message)

    def _stop(self) -> int:
        """The first position that is after the window. Another writer may move it between transactions."""
        ids = [said.id for said in reversed(self.window.utterances)]
        for batch in (range(1), *batches(range(1, len(ids)))):
            if held := self.store.where(self.name, "id", ids[batch.start : batch.stop]):
                return held[-1].position + 1
        return self.store.span(self.name).start
