"""Rooms while they are being read, and the step that puts them in order and settles their ids and links."""

import datetime as dt
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from hashlib import blake2s
from itertools import pairwise
from operator import attrgetter
from typing import Any, TypeVar, cast

from msgspec.json import encode
from msgspec.structs import replace

from hetergraph.connectors.dates import CLOCK_CHANGE, DateOrder
from hetergraph.conversation import Room, Utterance
from hetergraph.store.packed import Packed, drained, packed, packed_room
from hetergraph.textfile import located

T = TypeVar("T")

MAX_TEXT = 1_000_000  # characters in one message


class Draft:
    """What the formats have read of one room. An utterance whose `id` is empty gets one made from its content."""

    def __init__(self, name: str, key: str | None, for_store: bool) -> None:
        self.name, self.key, self._for_store = name, key, for_store
        self.said = self.new_list()
        self.skipped: defaultdict[str, int] = defaultdict(int)
        self.deleted: set[str] = set()  # the ids of messages that a later entry withdraws
        self.unsorted = False  # whether time, and not the order of reading, gives the order
        self._named = 0

    def new_list(self) -> list[Utterance] | Packed[Utterance]:
        return packed() if self._for_store else []

    def end_file(self) -> None:
        """Make the missing ids. Repeats are numbered within a file, so that files which overlap agree on them."""
        fresh = map(self.said.__getitem__, range(self._named, len(self.said)))
        names = ["" if said.id else _digest(said.time or said.clock, said.speaker, said.text) for said in fresh]
        repeats = dict.fromkeys(_maybe_repeated(names, len(names)), 0)
        for place, name in enumerate(names, self._named):
            if not name:
                continue
            if name in repeats:
                repeats[name] += 1
                name = name if repeats[name] == 1 else _digest(name, repeats[name])
            self.said[place] = replace(self.said[place], id=name)
        self._named = len(self.said)

    def finish(self) -> Room:
        self.end_file()
        said = self.said
        if self.unsorted and _needs_sorting([*map(attrgetter("time"), said)]):
            said.sort(key=attrgetter("time"))
        watched: set[str | None] = {*map(attrgetter("reply_to"), said), *map(attrgetter("root"), said)}
        watched |= _maybe_repeated(map(attrgetter("id"), said), len(said))
        settled = self.new_list()
        places: dict[str | None, int] = {}  # of the watched ids only: to hold all of them would cost too much memory
        for utterance in drained(said):
            if len(utterance.text) > MAX_TEXT:
                problem = f"a message by {utterance.speaker} has over {MAX_TEXT:,} characters. Shorten or remove it."
                raise located(self.name, problem, utterance.line)
            if (place := places.get(utterance.id)) is not None:
                settled[place] = self._merged(settled[place], utterance)
            elif utterance.id not in self.deleted:
                if utterance.reply_to is None and utterance.root is None:
                    settled.append(replace(utterance, thread=utterance.id))
                else:
                    settled.append(self._linked(utterance, settled, places))
                if utterance.id in watched:
                    places[utterance.id] = len(settled) - 1
        room = Room(self.name, (), self.key, dict(self.skipped))
        return packed_room(room, settled) if self._for_store else room.holding(settled)

    def _linked(self, utterance: Utterance, earlier: Sequence[Utterance], places: dict[str | None, int]) -> Utterance:
        """Keep a link only if it leads to an earlier message. A thread's member falls back on its root."""
        parent, root = (None if target == utterance.id else target for target in (utterance.reply_to, utterance.root))
        if parent in places:
            return replace(utterance, link=utterance.link or "stated", root=root, thread=earlier[places[parent]].thread)
        if parent is None and utterance.link:  # already judged to open a thread
            return replace(utterance, reply_to=None, thread=utterance.id)
        if parent is not None and self._for_store and utterance.link in (None, "stated"):  # the store may have it
            return replace(utterance, link="stated", root=root, thread=utterance.id)
        if root in places:
            return replace(
                utterance, reply_to=root, link="thread", confidence=None, thread=earlier[places[root]].thread
            )
        if parent is not None:
            self.skipped["link to a missing message"] += 1
        return replace(utterance, reply_to=None, link=None, confidence=None, root=root, thread=utterance.id)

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


def _maybe_repeated(names: Iterable[str], count: int) -> set[str]:
    """Every name that occurs twice, and a few that do not. A set of all the names would take far more memory."""
    size = 8 * count
    seen, suspects = bytearray(size), set()
    for name in filter(None, names):
        if seen[slot := hash(name) % size]:
            suspects.add(name)
        seen[slot] = True
    return suspects


class Reading:
    """One call of `read`: the user's options, and the rooms found so far."""

    def __init__(self, date_order: DateOrder | None, columns: Mapping[str, str], for_store: bool) -> None:
        self.date_order, self.columns, self._for_store = date_order, columns, for_store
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
            draft = self.drafts[identity] = Draft(name, key, self._for_store)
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
