"""Choosing a table's rows by what a thread asks for."""

import re
from collections.abc import Iterable
from functools import cached_property
from itertools import islice, product
from typing import NamedTuple

from hetergraph.knowledge.facts import Fact, Kind, Query
from hetergraph.knowledge.index import MOST, View
from hetergraph.knowledge.wishes import Force, Vocabulary, Wish
from hetergraph.knowledge.words import keywords, name_of, phrases, words

POOL = 256  # rows of a larger table that are looked at, from each search
RECENT = 30  # messages
FADING = 0.8  # of a wish's weight, with each later message
NAMING = {"name", "title", "id"}  # words of the columns that rows go by
ANOTHER = re.compile(r"\b(?:else|other|another|different|alternatives?)\b", re.IGNORECASE)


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
    wanted = [sorted(wish.values) for wish in wishes if wish.force is Force.STATED and not wish.refused]
    wanted = [values for values in wanted if 0 < len(values) <= 3]  # more than that is a range of numbers
    choices = list(islice(product(*wanted), 4))
    return [row for values in choices for row in view.having(Kind.ROW, words(" ".join(values)), POOL // len(choices))]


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
        self.wants_another = bool(ANOTHER.search(query.thread[-1].text))

    @cached_property
    def standing(self) -> list[Wish]:
        """The wishes that rule rows out and that no later one has overridden, latest first."""
        kept: list[Said] = []
        for said in self.said:
            if said.is_own or said.wish.force is Force.HINT:
                continue
            later = [other.wish for other in kept if other.age < said.age]
            if not any(_overrides(wish, said.wish) for wish in later):
                is_in_doubt = any(_contests(wish, said.wish) or _names_a_row(wish) for wish in later)
                kept.append(said._replace(wish=said.wish._replace(force=Force.LIKELY)) if is_in_doubt else said)
        return [said.wish for said in kept]

    def ranked(self) -> list[Fact]:
        left = list(self.rows)
        for wish in sorted(self.standing, key=lambda wish: -wish.force):
            meeting = [fact for fact in left if wish.suits(self.rows[fact]) is not False]
            left = meeting if meeting or wish.force is Force.STATED else left
        weights = [(said.wish, self._weight(said)) for said in self.said]
        return sorted(left, key=lambda fact: -sum(weight for wish, weight in weights if wish.suits(self.rows[fact])))

    def _weight(self, said: Said) -> float:
        if said.is_own and self.wants_another and _names_a_row(said.wish):
            return -1  # it has been offered already
        return FADING**said.age * (0.3 if said.is_own or said.wish.force is Force.HINT else 1)


def _names_a_row(wish: Wish) -> bool:
    """Somebody who asks about a thing by its name wants that thing, whatever they wished before."""
    return not wish.refused and any(NAMING.intersection(words(column)) for column in wish.columns)


def _overrides(later: Wish, earlier: Wish) -> bool:
    if later.refused:
        return not earlier.refused and earlier.values <= later.values
    if earlier.refused:
        return not earlier.values.isdisjoint(later.values)
    return later.columns == earlier.columns and later.force >= earlier.force


def _contests(later: Wish, earlier: Wish) -> bool:
    return not (later.refused or earlier.refused or later.columns.isdisjoint(earlier.columns))
