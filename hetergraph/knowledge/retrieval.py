"""Finding candidates in an index, each kind of fact in its own way."""

from collections.abc import Iterable
from itertools import zip_longest

import numpy as np

from hetergraph.knowledge.facts import Fact, Kind, Query
from hetergraph.knowledge.hops import paths
from hetergraph.knowledge.index import MOST, View
from hetergraph.knowledge.rows import rows
from hetergraph.knowledge.vectors import packed
from hetergraph.knowledge.words import keywords

LEAD_UP = 2  # messages before the one answered that help a follow-up
DAMPING = 10  # of reciprocal rank fusion


def find(view: View, query: Query) -> list[Fact]:
    """The best of each kind, taking turns."""
    if not query.thread:
        return []
    return in_turns(search(view, query) for search in (passages, rows, paths))[:MOST]


def in_turns(rankings: Iterable[list[Fact]]) -> list[Fact]:
    """Each ranking's first, then each one's second, and so on, without repeats."""
    return list(dict.fromkeys(fact for turn in zip_longest(*rankings) for fact in turn if fact is not None))


def passages(view: View, query: Query) -> list[Fact]:
    """By BM25 and by meaning, fused. The less that the message says by itself, the more its thread counts."""
    message, lead_up = query.thread[-1].text, " ".join(said.text for said in query.thread[-2 : -2 - LEAD_UP : -1])
    own = keywords(message)
    rankings = [(1.0, view.search(Kind.PASSAGE, own, MOST))]
    if len(few := view.having(Kind.PASSAGE, (), MOST + 1)) <= MOST:
        return list(dict.fromkeys(rankings[0][1] + few))
    leaning = 1.5 / (1 + len(own))
    vectors = query.embed([message, lead_up] if lead_up else [message])
    vector = np.array([1, leaning], np.float32)[: len(vectors)] @ vectors
    rankings.append((1.0, view.nearest(packed(vector / (np.linalg.norm(vector) or 1)), MOST)))
    if lead_up:
        rankings.append((leaning, view.search(Kind.PASSAGE, keywords(f"{message} {lead_up}"), MOST)))
    scores: dict[Fact, float] = {}
    for weight, ranking in rankings:
        for rank, fact in enumerate(ranking):
            scores[fact] = scores.get(fact, 0) + weight / (DAMPING + rank)
    return sorted(scores, key=scores.__getitem__, reverse=True)[:MOST]
