"""The room's own past: what was answered when somebody asked the same before."""

import sqlite3
from collections.abc import Collection, Sequence
from contextlib import closing
from functools import cached_property
from itertools import islice
from typing import Protocol

from msgspec.structs import replace

from hetergraph.conversation import REACH, Room, Source, Triple, Utterance, short_ids
from hetergraph.knowledge.answers import best_answer, body, is_general
from hetergraph.knowledge.facts import Fact, Kind, Query
from hetergraph.knowledge.fulltext import FTS, MOST_TERMS, Section
from hetergraph.knowledge.words import keywords, name_of, stem, stems
from hetergraph.questions import QUESTION

RANKED = 32  # earlier questions, by BM25
COMPARED = 6  # of those, by meaning
OFFERED = 3
CLOSE = 0.7  # the least cosine of two wordings of one question
BEFORE, AFTER = 10, 40  # messages around a question that are linked, if the log leaves them unlinked
DEEPEST = 6  # replies to replies


class History(Protocol):
    """A room's messages, up to the reply."""

    def asked(self, words: Sequence[str]) -> list[Utterance]:
        """Up to `RANKED` questions that have some of the words, best first."""

    def around(self, message: str) -> list[Utterance]:
        """A message, with up to `BEFORE` before it and `AFTER` after."""

    def replies(self, messages: Collection[str]) -> list[Utterance]:
        """The messages that are linked to these, in order."""

    def short_id(self, message: str) -> str: ...


class Past:
    """The earlier answers in `query.room`."""

    def find(self, query: Query) -> list[Fact]:
        return recall(_Held(query.room), query)


def recall(history: History, query: Query) -> list[Fact]:
    """The answers to earlier questions that mean the same as the message answered. The cheapest tests come first."""
    if not (query.thread and QUESTION.search(query.thread[-1].text)):
        return []
    names = {said.speaker.lower() for said in query.room.utterances[-REACH:]} | {query.speaker.name.lower()}
    message = _bare(query.thread[-1], names)
    own = {name for said in query.thread for name in (said.id, said.thread) if name}
    asked = [_bare(said, names) for said in history.asked(keywords(message.text))] if is_general(message.text) else []
    earlier = [said for said in asked if own.isdisjoint((said.id, said.thread)) and _is_alike(said, message)][:COMPARED]
    if not earlier:
        return []
    vectors = query.embed([said.text for said in (message, *earlier)])
    cosines = dict(zip(earlier, (vectors[1:] @ vectors[0]).tolist(), strict=True))
    close = sorted((said for said in earlier if cosines[said] >= CLOSE), key=lambda said: -cosines[said])
    facts = (_answered(history, query, question, own) for question in close)
    return list(islice(filter(None, facts), OFFERED))


def _bare(said: Utterance, names: set[str]) -> Utterance:
    return replace(said, text=body(said, names))


def _is_alike(earlier: Utterance, message: Utterance) -> bool:
    """One shared word will do for short questions that open threads, but not for "is it working?" inside one."""
    first, second = stems(earlier.text), stems(message.text)
    stand_alone = earlier.reply_to is None and message.reply_to is None and min(len(first), len(second)) <= 3
    return is_general(earlier.text) and len(first & second) >= (1 if stand_alone else 2)


def _answered(history: History, query: Query, question: Utterance, own: set[str]) -> Fact | None:
    near = history.around(question.id)
    start = next((place + 1 for place, said in enumerate(near) if said.id == question.id), len(near))
    if any(said.link is None for said in near[start:]):
        near = list(query.link(query.room.holding(near)))
    family = _descendants(history, question, near[start:])
    if not own.isdisjoint(said.id for said in family):
        return None
    names = {said.speaker.lower() for said in (*near, *family)}
    # A bot that cited its own words would turn a guess into a source.
    usable = (_bare(said, names) for said in family if not (said.bot and said.speaker_id == query.speaker.id))
    if (answer := best_answer(question, usable)) is None:
        return None
    triple = Triple(question.text, "answered", answer.text)
    return Fact(Kind.ANSWER, (Source(triple, f"{answer.speaker}, message {history.short_id(answer.id)}"),))


def _descendants(history: History, question: Utterance, following: list[Utterance]) -> list[Utterance]:
    """Those among the messages that follow it, then those linked to it from further on. Parents come first."""
    family = {question.id: question}
    for said in following:
        if said.reply_to in family:
            family[said.id] = said
    latest = list(family.values())
    for _ in range(DEEPEST):
        latest = [said for said in history.replies([one.id for one in latest]) if said.id not in family][:AFTER]
        if not latest:
            break
        family |= {said.id: said for said in latest}
    return list(family.values())[1:]


class _Held:
    """The history of a room in memory."""

    def __init__(self, room: Room) -> None:
        self.said = room.utterances

    @cached_property
    def positions(self) -> dict[str, int]:
        return {said.id: position for position, said in enumerate(self.said)}

    def asked(self, words: Sequence[str]) -> list[Utterance]:
        texts = [said.text.lower() if said.text.isascii() else name_of(said.text) for said in self.said]
        starts = {stem(word) for word in words[:MOST_TERMS]}
        sharing = {place for start in starts for place, text in enumerate(texts) if start in text}
        found = [(place, texts[place]) for place in sorted(sharing) if QUESTION.search(self.said[place].text)]
        with closing(sqlite3.connect(":memory:")) as db:
            db.execute(f"CREATE VIRTUAL TABLE questions USING {FTS}")
            db.executemany("INSERT INTO questions (rowid, text) VALUES (?, ?)", found)
            return [self.said[n] for _, n in islice(Section(db, "questions").ranked(words), RANKED)]

    def around(self, message: str) -> list[Utterance]:
        position = self.positions[message]
        return list(self.said[max(0, position - BEFORE) : position + AFTER + 1])

    def replies(self, messages: Collection[str]) -> list[Utterance]:
        wanted = set(messages)
        return [said for said in self.said if said.reply_to in wanted]

    def short_id(self, message: str) -> str:
        return short_ids(known for known in self.positions if known[:6] == message[:6])[message]
