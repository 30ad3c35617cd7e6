"""Rooms while they are being read, and the step that puts them in order and settles their ids and links."""

import datetime as dt
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping
from hashlib import blake2s
from itertools import pairwise
from operator import attrgetter
from typing import Any, TypeVar, cast

from msgspec.json import encode
from msgspec.structs import replace

from hetergraph.connectors.dates import CLOCK_CHANGE, DateOrder
from hetergraph.connectors.exports import located
from hetergraph.conversation import Room, Utterance

T = TypeVar("T")

MAX_TEXT = 1_000_000  # characters in one message


class Draft:
    """What the formats have read of one room. An utterance whose `id` is empty gets one made from its content."""

    def __init__(self, name: str, key: str | None) -> None:
        self.name, self.key = name, key
        self.said: list[Utterance] = []
        self.skipped: defaultdict[str, int] = defaultdict(int)
        self.deleted: set[str] = set()  # the ids of messages that a later entry withdraws
        self.unsorted = False  # whether time, and not the order of reading, gives the order
        self._named = 0

    def end_file(self) -> None:
        """Make the missing ids. Repeats are numbered within a file, so that files which overlap agree on them."""
        repeats: dict[str, int] = {}
        for place in range(self._named, len(self.said)):
            utterance = self.said[place]
            if not utterance.id:
                name = _digest(utterance.time or utterance.clock, utterance.speaker, utterance.text)
                repeats[name] = count = repeats.get(name, 0) + 1
                self.said[place] = replace(utterance, id=name if count == 1 else _digest(name, count))
        self._named = len(self.said)

    def finish(self) -> Room:
        self.end_file()
        said = self.said
        if self.unsorted and _needs_sorting([utterance.time for utterance in said]):
            said.sort(key=attrgetter("time"))
        said.reverse()
        settled: dict[str, Utterance] = {}
        while said:  # emptied on the way, so that the room is never in memory twice
            utterance = said.pop()
            if len(utterance.text) > MAX_TEXT:
                problem = f"a message by {utterance.speaker} has over {MAX_TEXT:,} characters. Shorten or remove it."
                raise located(self.name, problem, utterance.line)
            if utterance.id in self.deleted:
                continue
            if utterance.id in settled:
                settled[utterance.id] = self._merged(settled[utterance.id], utterance)
            elif utterance.reply_to is None and utterance.root is None:
                settled[utterance.id] = replace(utterance, thread=utterance.id)
            else:
                settled[utterance.id] = linked = _linked(utterance, settled)
                if utterance.reply_to is not None and linked.reply_to is None:
                    self.skipped["link to a missing message"] += 1
        return Room(self.name, tuple(settled.values()), self.key, dict(self.skipped))

    def _merged(self, first: Utterance, again: Utterance) -> Utterance:
        if first.text != again.text and not (first.time and first.time == again.time):
            problem = f"two different messages have the id {again.id!r}. Give each its own id, or its own room."
            raise located(self.name, problem, again.line)
        self.skipped["duplicate"] += 1
        return replace(first, text=again.text, edited=True) if again.edited else first


def _digest(*content: object) -> str:
    return blake2s(encode(content)).hexdigest()[:14]


def _needs_sorting(stamps: list[dt.datetime | None]) -> bool:
    """Wall time steps back when clocks change, so it overrules the file's order only by more than that."""
    times = [time for time in stamps if time]
    if len(times) < len(stamps) or len({time.tzinfo for time in times}) != 1:
        return False
    return bool(times[0].tzinfo) or times[0] > times[-1] or any(a - b > CLOCK_CHANGE for a, b in pairwise(times))


def _linked(utterance: Utterance, earlier: Mapping[str, Utterance]) -> Utterance:
    """Keep a link only if it leads to an earlier message. A thread's member falls back on its root."""
    root = None if utterance.root == utterance.id else utterance.root
    if parent := earlier.get(utterance.reply_to or ""):
        return replace(utterance, link=utterance.link or "stated", root=root, thread=parent.thread)
    if utterance.reply_to is None and utterance.link:  # already judged to open a thread
        return replace(utterance, thread=utterance.id)
    if parent := earlier.get(root or ""):
        return replace(utterance, reply_to=root, link="thread", confidence=None, thread=parent.thread)
    return replace(utterance, reply_to=None, link=None, confidence=None, root=root, thread=utterance.id)


class Reading:
    """One call of `read`: the user's options, and the rooms found so far."""

    def __init__(self, date_order: DateOrder | None, columns: Mapping[str, str]) -> None:
        self.date_order, self.columns = date_order, columns
        self.drafts: dict[Hashable, Draft] = {}
        self.notes: dict[str, None] = {}
        self._kept: dict[Hashable, Any] = {}

    def room(self, name: str, home: Hashable = None, key: str | None = None) -> Draft:
        """A room's draft. Call it once a file: files that give one `key`, or one name and `home`, share a room."""
        identity = key or (home, name)
        if draft := self.drafts.get(identity):
            draft.end_file()
            draft.unsorted = True
        else:
            draft = self.drafts[identity] = Draft(name, key)
        return draft

    def note(self, remark: str) -> None:
        """Something to tell the user, once, if the reading succeeds."""
        self.notes[remark] = None

    def keep(self, key: Hashable, make: Callable[[], T]) -> T:
        """Something that several files share, such as a list of users, made the first time that it is asked for."""
        if key not in self._kept:
            self._kept[key] = make()
        return cast(T, self._kept[key])

    def finish(self) -> list[Room]:
        """The rooms that have messages, each under a name of its own."""
        rooms: dict[str, Room] = {}
        copies: defaultdict[str, int] = defaultdict(lambda: 1)
        for draft in self.drafts.values():
            if draft.said:
                name = draft.name
                while draft.name in rooms:
                    copies[name] += 1
                    draft.name = f"{name} ({copies[name]})"
                rooms[draft.name] = draft.finish()
        return list(rooms.values())
