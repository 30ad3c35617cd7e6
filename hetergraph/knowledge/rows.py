"""Choosing a table's rows by what a thread asks for."""

import re
from collections.abc import Iterable
from functools import cached_property
from itertools import islice, product
from typing import NamedTuple

from hetergraph.knowledge.facts import Fact, Kind, Query
from hetergraph.knowledge.index import MOST, View
from hetergraph.knowledge.wishes import Force, Vocabulary, Wish
from hetergraph.knowledge.words import keywords, name_of, phrases, stem, stems, words

POOL = 256  # rows of a larger table that are looked at, from each search
RECENT = 30  # messages
STALE = 12  # messages, after which a wish gives way if no row can meet it
FADING = 0.8  # of a wish's weight, with each later message
ANOTHER = re.compile(r"\b(?:else|other|another|different|alternatives?)\b ?(\w*)")


class Said(NamedTuple):
    wish: Wish
    age: int  # in messages
    is_own: bool  # the replying speaker's words are offers and echoes, which rule nothing out


def rows(view: View, query: Query) -> list[Fact]:
    """The rows that break no standing wish, those that meet the most and the latest first."""
    if not (pool := view.having(Kind.ROW, (), POOL + 1)):
        return []
    worded = view.search(Kind.ROW, keywords(query.thread[-1].text), MOST)
    if len(pool) > POOL:
        names = {name for said in query.thread[-RECENT:] for name in phrases(words(said.text)).values()}
        pool = worded + view.named(Kind.ROW, names, 4) + pool
        pool = _holding(view, Table(pool, query).standing) + pool
    return Table(worded + pool, query).ranked()[:MOST]


def _holding(view: View, wishes: list[Wish]) -> list[Fact]:
    """The rows of a large table that have the words of these wishes. Alternatives are tried in turn."""
    wanted = [sorted(wish.values) for wish in wishes if wish.force >= Force.DOUBTED and not wish.refused]
    wanted = [values for values in wanted if 0 < len(values) <= 3][:6]  # more than that is a range of numbers
    while wanted:  # latest first, so the wish that is let go is the oldest
        choices = [words(" ".join(values)) for values in islice(product(*wanted), 4)]
        if found := [row for choice in choices for row in view.having(Kind.ROW, choice, POOL // len(choices))]:
            return found
        wanted.pop()
    return []


class Table:
    """Some rows, and what a thread has said of their values."""

    def __init__(self, facts: Iterable[Fact], query: Query) -> None:
        cells = {fact: [source.triple[1:] for source in fact.sources] for fact in facts}
        names = {value: name_of(value) for value in {value for row in cells.values() for _, value in row}}
        self.rows = {fact: {column: names[value] for column, value in row} for fact, row in cells.items()}
        vocabulary = Vocabulary(cell for row in cells.values() for cell in row)
        self.said = [
            Said(wish, age, message.speaker_id == query.speaker.id)
            for age, message in enumerate(query.thread[: -RECENT - 1 : -1])
            for wish in vocabulary.wishes(message.text)
        ]
        self.topics = [
            set() if said.speaker_id == query.speaker.id else stems(said.text)
            for said in query.thread[: -RECENT - 1 : -1]
        ]
        columns = [words(column) for column in set().union(*vocabulary.columns.values())]
        details = {stem(parts[-1]) for parts in columns if parts}  # "other dates" are of the same thing
        self.wants_another = any(stem(noun) not in details for noun in ANOTHER.findall(query.thread[-1].text.lower()))

    @cached_property
    def standing(self) -> list[Wish]:
        """The wishes that rule rows out and that no later one has overridden, latest first."""
        kept: list[Said] = []
        standing = []
        for said in self.said:
            later = [other.wish for other in kept if other.age < said.age]
            if not (said.is_own or said.wish.force is Force.HINT or any(_overrides(one, said.wish) for one in later)):
                kept.append(said)
                limit = Force.DOUBTED if self._is_in_doubt(said, later) else Force.STATED
                standing.append(said.wish._replace(force=min(said.wish.force, limit)))
        return standing

    def ranked(self) -> list[Fact]:
        left = list(self.rows)
        for wish in sorted(self.standing, key=lambda wish: -wish.force):
            meeting = [fact for fact in left if wish.suits(self.rows[fact]) is not False]
            left = meeting if meeting or wish.force is Force.STATED else left
        weights = [(said.wish, self._weight(said)) for said in self.said]
        return sorted(left, key=lambda fact: -sum(weight for wish, weight in weights if wish.suits(self.rows[fact])))

    def _is_in_doubt(self, said: Said, later: list[Wish]) -> bool:
        """A wish may have lapsed if it is old, if its column has come up since, or if a row was asked for by name."""
        column = stems(" ".join(said.wish.columns))
        is_reopened = any(column & topics for topics in self.topics[: said.age])
        return said.age >= STALE or is_reopened or any(wish.names_a_row or _contests(wish, said.wish) for wish in later)

    def _weight(self, said: Said) -> float:
        if said.is_own and self.wants_another and said.wish.names_a_row:
            return -1  # it has been offered already
        return FADING**said.age * (0.3 if said.is_own or said.wish.force is Force.HINT else 1)


def _overrides(later: Wish, earlier: Wish) -> bool:
    if later.refused:
        return not earlier.refused and earlier.values <= later.values
    if earlier.refused:
        return not earlier.values.isdisjoint(later.values)
    return later.columns == earlier.columns and later.force >= earlier.force


def _contests(later: Wish, earlier: Wish) -> bool:
    return not (later.refused or earlier.refused or later.columns.isdisjoint(earlier.columns))
