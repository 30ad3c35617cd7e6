"""Rooms while they are being read, and the step that puts them in order and settles their ids and links."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from hashlib import blake2s
from operator import attrgetter
from typing import Literal

from msgspec.structs import replace

from hetergraph.conversation import Room, Utterance, with_threads
from hetergraph.errors import InputError

DateOrder = Literal["dmy", "mdy"]

MAX_TEXT = 1_000_000  # characters in one message


@dataclass
class Draft:
    """What a format has read of one room. An utterance whose `id` is empty gets one made from its content."""

    name: str
    key: str | None = None
    said: list[Utterance] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)
    unsorted: bool = False  # whether time, and not the order of reading, gives the order
    names: dict[str, str] = field(default_factory=dict)  # for the format to carry names from one file to the next

    def finish(self) -> Room:
        said = self.said
        if self.unsorted and all(utterance.time for utterance in said):
            said.sort(key=attrgetter("time"))
        utterances = tuple(with_threads(self._settled()))
        return Room(self.name, utterances, self.key, dict(self.skipped))

    def _settled(self) -> Iterator[Utterance]:
        """Give each utterance its id, and keep only links to earlier ones. Empties `said` on the way, for memory."""
        said, seen, repeats = self.said, set[str](), Counter[str]()
        said.reverse()
        while said:
            utterance = said.pop()
            if len(utterance.text) > MAX_TEXT:
                raise self._too_long(utterance)
            if not (name := utterance.id):
                name = digest(f"{utterance.time or utterance.clock}\n{utterance.speaker}\n{utterance.text}")
                if name in seen:
                    repeats[name] += 1
                    name = digest(f"{name}\n{repeats[name]}")
            elif name in seen:
                self.skipped["duplicate"] += 1
                continue
            if utterance.reply_to is not None or utterance.root is not None:
                utterance = _linked(utterance, seen)
            seen.add(name)
            yield replace(utterance, id=name, thread=name)

    def _too_long(self, utterance: Utterance) -> InputError:
        place = f"line {utterance.line}" if utterance.line else f"at {utterance.time}"
        return InputError(
            f"{self.name}, {place}: {utterance.speaker}'s message is longer than {MAX_TEXT:,} characters. "
            "Shorten it or take it out."
        )


def digest(text: str) -> str:
    return blake2s(text.encode(errors="replace")).hexdigest()[:14]


def _linked(utterance: Utterance, earlier: set[str]) -> Utterance:
    if utterance.reply_to in earlier:
        return utterance if utterance.link else replace(utterance, link="stated")
    if utterance.root in earlier:
        return replace(utterance, reply_to=utterance.root, link="thread", confidence=None)
    return replace(utterance, reply_to=None, link=None, confidence=None)


@dataclass
class Reading:
    """One call of `read`: the user's options, and the rooms found so far."""

    date_order: DateOrder | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    drafts: dict[Hashable, Draft] = field(default_factory=dict)

    def room(self, name: str, home: Hashable, key: str | None = None) -> Draft:
        """The draft of a room. Files add to the same one if they give the same `key`, or else the same `home`."""
        identity = key or (home, name)
        if identity not in self.drafts:
            self.drafts[identity] = Draft(name, key)
        return self.drafts[identity]

    def finish(self) -> list[Room]:
        """The rooms that have messages, each under a name of its own."""
        rooms, taken = [], Counter[str]()
        for draft in self.drafts.values():
            if draft.said:
                taken[draft.name] += 1
                if taken[draft.name] > 1:
                    draft.name = f"{draft.name} ({taken[draft.name]})"
                rooms.append(draft.finish())
        return rooms
