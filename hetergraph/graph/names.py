"""Finding people's names in messages, and telling a call ("Ann: hi") from a mention ("ask Ann")."""

import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from enum import IntEnum
from itertools import islice
from typing import NamedTuple

from hetergraph.conversation import Utterance

MEMORY = 1000  # a name is forgotten this many messages after its holder last spoke
MOST_WORDS = 200  # names are sought among this many words of a message
WORD = re.compile(r"[\w\[\]\\`^{|}-]+")
DECORATION = re.compile(r"\|.*|\[\w+\]$|^[\W_]+|[\W_\d]+$")
AFTER_CALL = re.compile(r"\s*(?:[:,;]+(?![/)(])|-+ |>)\s*")
# A name after or before one of these words is talked about, not to. Nothing of such a mention reaches the model.
BEFORE_THIRD_PERSON = re.compile(
    r"\b(?:ask|asked|asking|tell|told|telling|ping|call|text|email|see|seen|saw|met|invite|remind|let|give|gave|send|sent"
    r"|about|with|for|from|to|by|at|of|like|than|is|was|has|does|did|where's) +@?$",
    re.IGNORECASE,
)
AFTER_THIRD_PERSON = re.compile(r"['’]s\b| +(?:said|says|told|asked|knows|thinks|wants|needs|likes|mentioned)\b")
STRANGER = re.compile(r"@\w|[^\s:]{3,24}: ")


class Cue(IntEnum):
    """How a message names a person, strongest first. Only a call settles who is addressed."""

    CALLED = 1  # "Ann: hi", "@Ann hi", or a mention that the platform marks
    LEADING = 2  # "Ann try this"
    CLOSING = 3  # "thanks Ann"
    MENTIONED = 4  # anywhere else
    SHORTENED = 5  # the first or last word starts a name, or nearly spells it


class Naming(NamedTuple):
    body: str  # the text after its opening calls
    cues: dict[str, Cue]  # by speaker id
    called: tuple[str, ...]  # the called people's current names
    stranger: bool  # it seems to call somebody who has not spoken
    silence: int  # messages since its speaker last spoke, at most MEMORY


class Roster:
    """Who went by which name lately."""

    def __init__(self) -> None:
        self.now = 0
        self.spoke: dict[str, int] = {}  # by speaker id, latest last
        self.shown: dict[str, str] = {}
        self.names: dict[str, tuple[str, int]] = {}
        self.aliases: dict[str, dict[str, int]] = {}  # first names, and nicks without their decoration
        self.longest: dict[str, int] = {}  # by first word, the most words in a name

    def add(self, utterance: Utterance) -> None:
        person, words = utterance.speaker_id, WORD.findall(utterance.speaker.casefold())
        self.spoke.pop(person, None)
        self.spoke[person], self.shown[person] = self.now, utterance.speaker
        self.names[" ".join(words) or utterance.speaker] = person, self.now
        if words:
            self.longest[words[0]] = max(len(words), self.longest.get(words[0], 0))
            if len(alias := DECORATION.sub("", words[0])) > 1:
                self.aliases.setdefault(alias, {})[person] = self.now
        self.now += 1

    def find(self, words: list[str], start: int = 0) -> tuple[str | None, int]:
        """Whose name begins at `words[start]`, and how many words it takes."""
        first = words[start]
        for length in range(min(self.longest.get(first, 0), len(words) - start), 0, -1):
            person, when = self.names.get(" ".join(words[start : start + length]), (None, 0))
            if person and self.now - when < MEMORY:
                return person, length
        holders = [person for person, when in self.aliases.get(first, {}).items() if self.now - when < MEMORY]
        return holders[0] if len(holders) == 1 else None, 1

    def guess(self, word: str, misspelt: bool) -> str | None:
        """The latest speaker whose name starts with `word` or, if it may be `misspelt`, is close to it."""
        if len(word) < 3:
            return None
        latest = [person for person in islice(reversed(self.spoke), 20) if self.now - self.spoke[person] < MEMORY]
        names = {self.shown[person].casefold(): person for person in latest}
        found = [name for name in names if name.startswith(word)]
        if not found and misspelt:
            found = get_close_matches(word, names, n=1, cutoff=0.75)
        return names[found[0]] if found else None

    def read(self, utterance: Utterance) -> Naming:
        text = utterance.text
        spans = list(islice(WORD.finditer(text), MOST_WORDS))
        words = [span[0].casefold() for span in spans]
        found: list[tuple[Cue, str | None]] = []
        if utterance.addressee_confidence is None:
            for name in utterance.addressees:
                found.append((Cue.CALLED, self.find(WORD.findall(name.casefold()) or [name])[0]))
        body = place = 0
        while place < len(words):
            person, length = self.find(words, place)
            if person and person != utterance.speaker_id:
                start, end = spans[place].start(), spans[place + length - 1].end()
                pinged, leading = text[start - 1 : start] == "@", text[body:start].strip() in ("", "@")
                mark = AFTER_CALL.match(text, end)
                if leading and (mark or pinged) and not utterance.action:
                    cue, body = Cue.CALLED, mark.end() if mark else end
                elif leading:
                    cue = Cue.LEADING
                else:
                    cue = Cue.CLOSING if place + length == len(words) else Cue.MENTIONED
                about = BEFORE_THIRD_PERSON.search(text, max(0, start - 12), start) or AFTER_THIRD_PERSON.match(
                    text, end
                )
                found.append((cue, None if about else person))
            place += length
        stranger = not body and bool(STRANGER.match(text))
        if words and not found:
            found += [(Cue.SHORTENED, self.guess(words[0], stranger)), (Cue.SHORTENED, self.guess(words[-1], False))]
        cues: dict[str, Cue] = {}
        for cue, person in sorted(found, key=lambda pair: pair[0]):
            if person and person != utterance.speaker_id:
                cues.setdefault(person, cue)
        called = tuple(self.shown[person] for person, cue in cues.items() if cue is Cue.CALLED)
        silence = min(MEMORY, self.now - self.spoke.get(utterance.speaker_id, -MEMORY))
        return Naming(text[body:].strip(), cues, called, stranger, silence)


def namings(utterances: Sequence[Utterance], positions: Iterable[int]) -> dict[int, Naming]:
    """Whom the message at each position names, among the people who spoke before it."""
    roster, found = Roster(), {}
    for position in sorted(set(positions)):
        roster.now = max(roster.now, position - MEMORY)
        for earlier in utterances[roster.now : position]:
            roster.add(earlier)
        found[position] = roster.read(utterances[position])
    return found
