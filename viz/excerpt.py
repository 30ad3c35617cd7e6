"""Which messages a drawing shows, and the words that say so."""

from dataclasses import dataclass
from functools import cached_property

from hetergraph.conversation import Reply, Room, Utterance, with_threads
from hetergraph.errors import InputError
from hetergraph.graph.schema import ADDRESS, edges
from hetergraph.viz.palette import person_colours
from hetergraph.wording import counted


@dataclass(frozen=True)
class Excerpt:
    """Some of a room's utterances. Names and colours come from the whole room, so all excerpts agree on them."""

    room: Room
    shown: Room
    extent: str  # how `shown` relates to `room`, in words
    reply: Reply | None = None

    @cached_property
    def colours(self) -> dict[str, str]:
        return person_colours(self.room)

    @cached_property
    def by_id(self) -> dict[str, Utterance]:
        return {utterance.id: utterance for utterance in self.room}

    @cached_property
    def addressees(self) -> dict[str, list[str]]:
        """The ids of the people whom each shown utterance is for."""
        found: dict[str, list[str]] = {utterance.id: [] for utterance in self.shown}
        for edge_type, utterance, person in edges(self.room):
            if edge_type == ADDRESS and utterance in found and person not in found[utterance]:
                found[utterance].append(person)
        return found

    @cached_property
    def _names(self) -> dict[str, str]:
        return self.room.people() | self.shown.people()

    def name(self, person: str) -> str:
        return self._names.get(person, person)

    def person(self, name: str) -> str:
        """The id behind a name. Someone who never speaks has their name as their id."""
        return self.room.person(name) or name

    def caption(self, *details: str) -> str:
        unlinked = sum(utterance.link is None and utterance.reply_to is None for utterance in self.shown)
        warning = f"{counted(unlinked, 'message')} not linked yet." if unlinked else ""
        return " ".join(filter(None, [f"{self.extent}{_period(self.shown)}.", *details, warning]))


def window(room: Room, last: int, at: str | None, thread: str | None) -> Excerpt:
    """The `last` messages up to `at`, of the room or of the thread that holds the message `thread`."""
    if not len(room):
        raise InputError(f"The room {room.name!r} has no messages to draw.")
    room = room.holding(with_threads(room))
    pool = (room if at is None else room.until(at)).utterances
    whole, end = counted(len(room), "message"), len(pool)
    if thread is not None:
        root = room.utterances[room.index(thread)].thread
        pool = tuple(utterance for utterance in pool if utterance.thread == root)
        if not pool:
            raise InputError(f"The thread of {thread!r} starts after {at!r}. End at a later message.")
        whole = f"thread of {counted(len(pool), 'message')}"
        extent = f"One {whole}" if len(pool) <= last else f"The last {last:,} of a {whole}"
    elif end < len(room):
        extent = f"Messages {max(0, end - last) + 1:,} to {end:,} of {len(room):,}"
    else:
        extent = f"The whole room: {whole}" if end <= last else f"The last {last:,} of {whole}"
    return Excerpt(room, room.holding(pool[-last:]), extent)


def behind(room: Room, reply: Reply) -> Excerpt:
    """The messages that a reply read, and the one that it answers."""
    wanted = {*reply.context, reply.reply_to} - {None}
    shown = room.holding(utterance for utterance in room if utterance.id in wanted)
    if absent := wanted - {utterance.id for utterance in shown}:
        raise InputError(
            f"The reply read message {min(map(str, absent))!r}, which is not in {room.name!r}. "
            "Draw it with the room that it was written for."
        )
    return Excerpt(room, shown, f"A generated reply, with the {counted(len(shown), 'message')} that it read", reply)


def time_of(utterance: Utterance) -> str:
    moment = utterance.time or utterance.clock
    return "" if moment is None else f"{moment:%H:%M}"


def day_of(utterance: Utterance) -> str:
    return "" if utterance.time is None else f"{utterance.time.day} {utterance.time:%b %Y}"


def words_of(utterance: Utterance) -> str:
    return f"* {utterance.speaker} {utterance.text}" if utterance.action else utterance.text


def _period(room: Room) -> str:
    timed = [utterance for utterance in room if time_of(utterance)]
    if not timed:
        return ""
    first, last = timed[0], timed[-1]
    start, end = (f"{day_of(utterance)} {time_of(utterance)}".strip() for utterance in (first, last))
    zone = " UTC" if first.time and first.time.tzinfo else ""
    if start == end:
        return f", {start}{zone}"
    return f", {start} to {time_of(last) if day_of(first) == day_of(last) else end}{zone}"
