"""The room's own past: what was answered when somebody asked the same before."""

import sqlite3
from collections.abc import Collection, Sequence
from contextlib import closing
from functools import cached_property
from itertools import islice
from typing import Protocol

from hetergraph.conversation import Room, Source, Triple, Utterance, short_ids
from hetergraph.knowledge.answers import best_answer, body
from hetergraph.knowledge.facts import Fact, Kind, Query
from hetergraph.knowledge.fulltext import FTS, Section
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
    if not (query.thread and QUESTION.search(message := body(query.thread[-1]))):
        return []
    own, wanted = {name for said in query.thread for name in (said.id, said.thread) if name}, stems(message)
    earlier = [said for said in history.asked(keywords(message)) if own.isdisjoint((said.id, said.thread))]
    if not (earlier := [said for said in earlier if _overlaps(wanted, stems(body(said)))][:COMPARED]):
        return []
    vectors = query.embed([message, *map(body, earlier)])
    cosines = dict(zip(earlier, (vectors[1:] @ vectors[0]).tolist(), strict=True))
    close = sorted((said for said in earlier if cosines[said] >= CLOSE), key=lambda said: -cosines[said])
    facts = (_answered(history, query, question, own) for question in close)
    return list(islice(filter(None, facts), OFFERED))


def _overlaps(wanted: set[str], held: set[str]) -> bool:
    return len(wanted & held) >= (1 if min(len(wanted), len(held)) <= 3 else 2)


def _answered(history: History, query: Query, question: Utterance, own: set[str]) -> Fact | None:
    near = history.around(question.id)
    start = next((place + 1 for place, said in enumerate(near) if said.id == question.id), len(near))
    if any(said.link is None for said in near[start:]):
        near = list(query.link(query.room.holding(near)))
    family = {question.id: question}
    for said in near[start:]:
        if said.reply_to in family:
            family[said.id] = said
    parents = list(family)
    for _ in range(DEEPEST):
        later = [said for said in history.replies(parents) if said.id not in family][:AFTER]
        family |= {said.id: said for said in later}
        if not (parents := [said.id for said in later]):
            break
    # A bot that cited its own words would turn a guess into a source.
    usable = (said for said in family.values() if not (said.bot and said.speaker_id == query.speaker.id))
    if (answer := best_answer(question, (said for said in usable if said.id not in own))) is None:
        return None
    triple = Triple(body(question), "answered", body(family[answer.id]))
    return Fact(Kind.ANSWER, (Source(triple, f"{answer.speaker}, message {history.short_id(answer.id)}"),))


class _Held:
    """The history of a room in memory."""

    def __init__(self, room: Room) -> None:
        self.said = room.utterances

    @cached_property
    def positions(self) -> dict[str, int]:
        return {said.id: position for position, said in enumerate(self.said)}

    def asked(self, words: Sequence[str]) -> list[Utterance]:
        starts = {stem(word) for word in words}
        texts = (
            (n, said.text.lower() if said.text.isascii() else name_of(said.text)) for n, said in enumerate(self.said)
        )
        found = [
            (n, text) for n, text in texts if any(map(text.__contains__, starts)) and QUESTION.search(self.said[n].text)
        ]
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
