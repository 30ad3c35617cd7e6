"""The facts that a reply stands on, and how far it keeps to them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from rapidfuzz.distance import LCSseq

from hetergraph.casting import GOALS
from hetergraph.conversation import Source, Utterance
from hetergraph.knowledge.facts import SAYS, Fact, Kind
from hetergraph.knowledge.words import stem, stems, words
from hetergraph.model.faults import LINK, NEGATION, NUMBER, fault, gravest, states
from hetergraph.model.offers import goal_fault, is_vague
from hetergraph.model.scene import Role, Scene
from hetergraph.questions import QUESTION

THOUSANDS = re.compile(r"(?<=\d),(?=\d{3})")
CODE = re.compile(  # in backticks; or an option, an identifier, a path or a file's name
    r"`([^`]+)`|(?<![\w-])(--?[a-zA-Z][\w-]*|[\w~.-]*\w[_=@][\w./@=-]*\w|[~.]?/[\w./-]*\w|\w\w+\.[a-z]{2,}\b(?!/))"
)
NAME = re.compile(r"(?<=[\w,;] )(?!I\b|I['’]|OK\b)[A-Z][^\W\d_]+")
YES = re.compile(r"(?:yes|yeah|yep|sure)\b", re.IGNORECASE)

LONGEST_VALUE = 120  # characters; a longer one is read like a sentence
SUPPORT = 1.5  # in a candidate's score, of the share of its words that the notes or the dialogue hold
NEWS = 0.8  # of telling what the notes hold and the dialogue does not
ENOUGH_NEWS = 5  # words
PASTING = 1.6
ASKING = 0.4  # of a question in return to a vague request


def numbers(text: str) -> set[str]:
    """Without leading zeros, so that 9:05 is 09:05."""
    return {number.lstrip("0") for number in NUMBER.findall(THOUSANDS.sub("", text))}


def quotes(piece: str, known: str) -> bool:
    """Whether `known` has it letter for letter, and not as the mere start of a longer word or path."""
    return bool(re.search(rf"{re.escape(piece)}(?!(?<=[\w/])[/-]?\w)", known))


def invention(text: str, known: str) -> str | None:
    """The kind of exact thing that `text` states and `known` lacks."""
    figures = numbers(known)
    figures |= {str(int(hour) % 12 or 12) for hour in re.findall(r"\b(\d\d):\d\d", known)}
    if not numbers(text) <= figures:
        return "invented number"
    if not all(quotes(link, known) for link in LINK.findall(text)):
        return "invented link"
    if text.count("`") % 2 or not all(quotes(quoted or bare, known) for quoted, bare in CODE.findall(text)):
        return "invented command"
    if not stems(" ".join(NAME.findall(text))) <= set(map(stem, words(known))):
        return "invented name"
    return None


def pasted(text: str, source: str) -> bool:
    """Whether nearly all of a reply stands in the source, in order."""
    said = words(text)
    return len(said) >= 4 and LCSseq.similarity(said, words(source)) >= 0.88 * len(said)


def roots(text: str) -> set[str]:
    """Rougher than stems, so that "gardening" is "gardener"."""
    return {word[:5] for word in stems(text)}


class Grounds(NamedTuple):
    """The skill that writes a reply, and the notes that it reads."""

    skill: str
    fact: Fact | None = None  # the one to draw on
    background: Sequence[Fact] = ()  # in its place, those not to contradict
    openings: Sequence[str] = ()  # backward halves, each of which ends with a profile's value

    @property
    def notes(self) -> Sequence[Fact]:
        return [self.fact] if self.fact else self.background

    @property
    def value(self) -> str | None:
        """The profile's value that the reply must hold, word for word."""
        if self.fact is None or self.fact.kind is not Kind.PROFILE:
            return None
        _, key, value = self.fact.sources[0].triple
        return None if key == SAYS or len(value) > LONGEST_VALUE else value

    def attempts(self) -> list["Grounds"]:
        """If no sound reply comes of the background, as when each gives it as the answer, it is left out."""
        return [self, self._replace(background=())] if self.background else [self]

    def within(self, scene: Scene) -> Scene:
        """What to read. With no fact to tell, earlier answers would only be mistaken for one."""
        lacking = self.skill == "knowledge" and self.fact is None
        return scene._replace(lines=[line for line in scene.lines if line.role is Role.PARENT]) if lacking else scene

    def denies(self, question: str) -> bool:
        """Whether the fact's sentence that is most about the question says no."""
        if self.fact is None or self.fact.kind not in (Kind.PASSAGE, Kind.ANSWER):
            return False
        sentences, asked = [source.triple.object for source in self.fact.sources], stems(question)
        return bool(
            NEGATION.search(max(sentences, key=lambda said: (len(asked & stems(said)), bool(NEGATION.search(said)))))
        )

    def fault(self, text: str, read: Sequence[Utterance], earlier: Sequence[Utterance]) -> str | None:
        """A fact may well be told twice, so only the message answered counts as parroted."""
        notes = " ".join(" ".join(fact.text for fact in self.notes).split())
        # An earlier offer was of another row, and its values must not be given out as this one's.
        heard = [said for said in read if self.skill not in GOALS or said.speaker_id == read[-1].speaker_id]
        known = " ".join([notes, *(said.speaker for said in read), *(said.text for said in heard)])
        if YES.match(text) and not NEGATION.search(text) and self.denies(read[-1].text):
            return "drops a negation"
        if self.value and not states(text, self.value):
            return "misstates the value"
        unasked = roots(" ".join(source.triple.object for fact in self.background for source in fact.sources))
        if roots(text) & unasked - roots(read[-1].text):
            return "tells an unasked fact"
        unrepeated = [] if self.fact and self.fact.kind in (Kind.PROFILE, Kind.ROW) else read[-1:]
        return gravest(
            goal_fault(text, read[-1].text, self.fact) if self.skill in GOALS else None,
            invention(text, known) or fault(text, earlier, notes=notes, unrepeated=unrepeated),
        )

    def fit(self, text: str, read: Sequence[Utterance]) -> tuple[float, float]:
        """The share of the reply's words of substance that it was given, and what the facts add to its score."""
        said, noted = stems(text), {word for fact in self.notes for word in stems(fact.text)}
        heard = {word for utterance in read for word in stems(utterance.text)}
        support = len(said & (noted | heard)) / len(said) if said else 0.0
        if self.fact is None:
            return support, 0.0
        if self.value:
            return support, SUPPORT * support / 2
        if self.skill in GOALS and is_vague(self.fact, read):
            return support, ASKING * ("?" in text and not said & noted - heard)
        news = min(len(said & noted - heard), ENOUGH_NEWS) / ENOUGH_NEWS
        if self.fact.kind in (Kind.ROW, Kind.PATH):
            return support, SUPPORT * support + NEWS * news
        if self.fact.sources[0].triple.subject and QUESTION.search(read[-1].text):
            return support, SUPPORT * support / 2 + NEWS * news / 4  # a document's own words are surer than a rewording
        return support, SUPPORT * support + NEWS * news - PASTING * pasted(text, self.fact.text)

    def sources(self, text: str) -> tuple[Source, ...]:
        """The fact's triples that the reply tells something of, the most first."""
        said = stems(text)
        shared = {
            source: len(said & stems(source.triple.object)) + states(text, source.triple.object)
            for source in (self.fact.sources if self.fact else ())
        }
        ranked = sorted(shared, key=lambda source: -shared[source])
        return tuple([source for source in ranked if shared[source]] or ranked[: self.skill not in GOALS])
