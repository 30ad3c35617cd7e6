"""When a bot speaks: on being addressed, on a question left open, and never for long."""

import re
from collections import deque
from typing import NamedTuple

from msgspec.structs import replace

from hetergraph.conversation import Utterance
from hetergraph.graph.names import Cue, Roster
from hetergraph.questions import QUESTION

REST_SECONDS = 300.0
MOST_REPLIES = 20  # to everyone together, in any REST_SECONDS
STALE_SECONDS = 120.0  # a reply that could not be begun this long after it was due is not written
OWN = "the bot"  # its id in the roster: no nick holds a space
GREETING = re.compile(r"^(?:hey|hi|hello|yo|ok|okay|so)[, ]+", re.IGNORECASE)
ASKING = re.compile(
    r"\S+ +(?:how|what|where|when|why|please|tell me|(?:can|could|would|will|do|did|are|have) (?:you|i|we))\b",
    re.IGNORECASE,
)
VOCATIVE = re.compile(r", *@?\S+ *$")


class Due(NamedTuple):
    """A message to answer."""

    said: Utterance
    at: float
    addressed: bool


class Manners:
    """Times are seconds on any steady clock."""

    def __init__(self, turns: int, patience: float | None = None) -> None:
        """One person gets `turns` replies in a row. An open question is left to people for `patience` seconds."""
        self.turns, self.patience = turns, patience
        self.roster = Roster()
        self.waiting: list[Due] = []
        self.streaks: dict[str, tuple[int, float]] = {}  # by speaker id: replies in a row, and when the last was
        self.replies: deque[float] = deque(maxlen=MOST_REPLIES)

    def hear(self, said: Utterance, nick: str, now: float) -> Utterance:
        """Take note of a message. Returns it with the bot among its addressees, if it is."""
        self.roster.add(Utterance("", nick, OWN, ""))
        text = GREETING.sub("", said.text)
        naming = self.roster.read(replace(said, text=text))
        self.roster.add(said)
        if said.bot or said.action:
            return said
        cue = naming.cues.get(OWN) if nick.casefold() in text.casefold() else None  # its short form may be taken
        leading = cue is Cue.LEADING and (ASKING.match(text) or (text != said.text and " " not in text))
        if cue is Cue.CALLED or leading or (cue is Cue.CLOSING and VOCATIVE.search(text)):
            self.waiting.append(Due(said, now, addressed=True))
            return replace(said, addressees=tuple(dict.fromkeys((*naming.called, nick))))
        for_anyone = cue is None and not (naming.called or naming.stranger or text.startswith("!"))
        if self.patience is not None and for_anyone and QUESTION.search(text):
            self.waiting.append(Due(said, now + self.patience, addressed=False))
        return said

    def next(self, now: float) -> Due | None:
        """The message to answer now: those that address the bot first, then the oldest."""
        self.waiting = [due for due in self.waiting if now - due.at < STALE_SECONDS]
        ready = [due for due in self.waiting if due.at <= now]
        if due := min(ready, key=lambda due: (not due.addressed, due.at), default=None):
            self.waiting.remove(due)
        return due

    def objection(self, said: Utterance, now: float) -> str | None:
        """Why a message must go unanswered. This is what ends an exchange with a bot that it took for a person."""
        if self.streak(said.speaker_id, now) >= self.turns:
            return "they have had their turns"
        if len(self.replies) == MOST_REPLIES and now - self.replies[0] < REST_SECONDS:
            return "the bot has said enough for now"
        return None

    def answered(self, said: Utterance, now: float) -> None:
        self.streaks[said.speaker_id] = self.streak(said.speaker_id, now) + 1, now
        self.replies.append(now)

    def streak(self, person: str, now: float) -> int:
        count, last = self.streaks.get(person, (0, now))
        return count if now - last < REST_SECONDS else 0
