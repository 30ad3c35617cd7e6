"""The plain types of a conversation. All are immutable, and none needs torch."""

import datetime as dt
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from hetergraph.errors import InputError, unknown

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd

Link = Literal["stated", "thread", "inferred"]

REACH = 1200  # no link or prompt depends on a message further back than this; older answers are found as knowledge


class Utterance(msgspec.Struct, frozen=True, gc=False):
    """One message. `docs/formats.md` describes each field."""

    id: str
    speaker: str
    speaker_id: str
    text: str
    time: dt.datetime | None = None  # in UTC if the log states absolute time; naive if it states wall time
    clock: dt.time | None = None  # only where the log gives a time of day and no date
    line: int | None = None
    reply_to: str | None = None  # always an earlier message of the same room
    link: Link | None = None  # with no `reply_to`: the message opens a thread
    confidence: float | None = None
    addressees: tuple[str, ...] = ()
    addressee_confidence: float | None = None  # null where the log states the addressees
    thread: str | None = None
    root: str | None = None  # the root of the platform thread (Slack, Matrix) that the log puts this message in
    bot: bool = False
    edited: bool = False
    action: bool = False  # "/me waves": the text follows the speaker's name

    @property
    def lacks_addressee(self) -> bool:
        return not self.addressees and self.addressee_confidence is None

    @property
    def needs_linking(self) -> bool:
        return self.link in (None, "thread") or self.lacks_addressee

    def record(self, room: str) -> dict[str, Any]:
        """The utterance record, ready for JSON."""
        time, clock = (moment.isoformat() if moment is not None else None for moment in (self.time, self.clock))
        fields = msgspec.structs.asdict(self)
        return {"id": self.id, "room": room, **fields, "time": time, "clock": clock, "addressees": [*self.addressees]}


class Triple(NamedTuple):
    subject: str
    relation: str
    object: str


class Source(msgspec.Struct, frozen=True):
    """A triple, and where it came from."""

    triple: Triple
    origin: str


class Candidate(msgspec.Struct, frozen=True):
    """One sampled reply. Those with a `fault` rank below all that have none."""

    text: str
    score: float
    fit: float  # for `chat`, the probability that it belongs here; else the share of its words that it was given
    likelihood: float  # mean log-probability of its tokens
    fault: str | None = None
    spans: tuple[tuple[str, str], ...] = ()  # its text, each stretch with its origin: model, dialogue or source


class Reply(msgspec.Struct, frozen=True):
    """A written reply, with what it answers and what it stands on."""

    text: str
    speaker: str
    to: str | None
    reply_to: str | None
    skill: str
    context: tuple[str, ...]  # the ids of the messages that the decoder read
    sources: tuple[Source, ...] = ()
    candidates: tuple[Candidate, ...] = ()  # best first


class Forecast(msgspec.Struct, frozen=True):
    """Somebody who may speak next, and whom they would answer."""

    speaker: str
    probability: float
    to: str | None
    reply_to: str | None


class Room(msgspec.Struct, frozen=True):
    """The utterances of one channel, group or dialogue, oldest first."""

    name: str
    utterances: tuple[Utterance, ...]
    key: str | None = None  # the platform's own id for the room, where the log states one
    skipped: dict[str, int] = {}  # what the reader left out, by reason

    def __len__(self) -> int:
        return len(self.utterances)

    def __iter__(self) -> Iterator[Utterance]:
        return iter(self.utterances)

    def __repr__(self) -> str:
        return f"Room({self.name!r}, {len(self)} utterances)"

    def holding(self, utterances: Iterable[Utterance]) -> "Room":
        """The same room with other utterances."""
        return replace(self, utterances=tuple(utterances))

    def answered(self, reply: Reply) -> "Room":
        """The room with the reply as its last utterance."""
        who, to = self.person(reply.speaker) or reply.speaker, () if reply.to is None else (reply.to,)
        said = Utterance(f"reply {len(self)}", reply.speaker, who, reply.text, reply_to=reply.reply_to, addressees=to)
        return self.holding(with_threads([*self, replace(said, link="stated")]))

    def people(self) -> dict[str, str]:
        """Each interlocutor's id and latest name, in order of first speaking."""
        return {utterance.speaker_id: utterance.speaker for utterance in self}

    def person(self, name: str) -> str | None:
        """The id of whoever last went by `name`, or has it as their id. Case counts only to break a tie."""
        ids = {known: known for known in self.people()} | {said.speaker: said.speaker_id for said in self}
        folded = {known.casefold(): person for known, person in ids.items()}
        return ids.get(name) or folded.get(name.removeprefix("@").casefold())

    def index(self, prefix: str) -> int:
        """The position of the message whose id is `prefix`, or alone starts with it."""
        ids = [utterance.id for utterance in self]
        return ids.index(complete_id(prefix, ids))

    def until(self, prefix: str) -> "Room":
        """The room as it stood just after one message."""
        return self.holding(self.utterances[: self.index(prefix) + 1])

    def threads(self) -> dict[str, list[Utterance]]:
        """The utterances of each thread, by the id of its first message."""
        threads: dict[str, list[Utterance]] = {}
        for utterance in self:
            threads.setdefault(utterance.thread or utterance.id, []).append(utterance)
        return threads

    def to_networkx(self) -> "nx.MultiDiGraph[tuple[str, str]]":
        """The graph, with nodes `(type, id)` and each edge keyed by its relation."""
        from hetergraph.graph.forms import to_networkx

        return to_networkx(self)

    def to_pandas(self) -> "pd.DataFrame":
        """One row an utterance, with the columns of the utterance record."""
        from hetergraph.graph.forms import to_pandas

        return to_pandas(self)


def complete_id(prefix: str, ids: list[str]) -> str:
    """The id that equals `prefix`, or else the only one that starts with it."""
    matches = [known for known in ids if known.startswith(prefix)]
    if prefix in matches:
        return prefix
    if not matches:
        raise unknown("message", prefix, ids[-10_000:])
    if len(matches) > 1:
        raise InputError(f"{len(matches)} message ids start with {prefix!r}, such as {', '.join(matches[:5])}.")
    return matches[0]


def short_ids(ids: Iterable[str], least: int = 6) -> dict[str, str]:
    """For each id, its shortest unique prefix of at least `least` characters."""
    ordered = sorted(ids)
    short = {}
    for place, whole in enumerate(ordered):
        neighbours = ordered[max(0, place - 1) : place] + ordered[place + 1 : place + 2]
        length = least
        while length < len(whole) and any(other.startswith(whole[:length]) for other in neighbours):
            length += 1
        short[whole] = whole[:length]
    return short


def with_threads(utterances: Iterable[Utterance]) -> Iterator[Utterance]:
    """Set each `thread` from the reply links. A message whose parent is not given keeps the thread that it has."""
    thread_of: dict[str, str] = {}
    for utterance in utterances:
        if utterance.reply_to is None:
            thread = utterance.id
        else:
            thread = thread_of.get(utterance.reply_to) or utterance.thread or utterance.reply_to
        thread_of[utterance.id] = thread
        yield utterance if utterance.thread == thread else replace(utterance, thread=thread)
