"""Walking a knowledge graph: one or two edges from the entities that a thread names."""

from collections.abc import Iterable
from typing import NamedTuple

from hetergraph.conversation import Source
from hetergraph.knowledge.facts import Fact, Kind, Query
from hetergraph.knowledge.index import MOST, View
from hetergraph.knowledge.words import keywords, mentions, name_of, phrases, stems, words

RECENT = 4  # messages whose entities count
FADING = 0.7  # of an entity's weight, with each later message
ENTITIES = 8  # that are walked from; the less likely half by one edge for each relation
FIRST_EDGES, SECOND_EDGES = 6, 2  # for each relation of an entity
BRIDGES = 6  # first edges that are walked on from
DETOUR = 0.35  # what a second edge costs
MOST_RELATIONS = 48  # embedded for one hop


class Walk(NamedTuple):
    score: float
    edges: tuple[Source, ...]
    end: str


def paths(view: View, query: Query) -> list[Fact]:
    """Ranked by how lately their entities were named, and by how well their relations fit the message."""
    if not (few := view.having(Kind.PATH, (), MOST + 1)):
        return []
    message, recent = query.thread[-1].text, [words(said.text) for said in query.thread[: -RECENT - 1 : -1]]
    found = view.named(Kind.PATH, {name for said in recent for name in phrases(said).values()}, 1)
    found += view.search(Kind.PATH, keywords(message), MOST)
    names = {name for fact in found for name in _ends(fact.sources[0])}
    weights = _weights(recent, names, stems(message))
    weights = {name: weights[name] for name in sorted(weights, key=lambda name: (-weights[name], name))[:ENTITIES]}
    found += view.named(Kind.PATH, list(weights)[: ENTITIES // 2], FIRST_EDGES)
    fit = Fit(query)
    first = _best(_first_steps(found, weights, fit))
    bridges = [walk for walk in first if walk.end not in weights][:BRIDGES]
    onward = view.named(Kind.PATH, {walk.end for walk in bridges}, SECOND_EDGES)
    walks = _best([*first, *_second_steps(bridges, onward, weights, fit)])
    facts = [Fact(Kind.PATH, walk.edges) for walk in walks]
    return list(dict.fromkeys(facts + few if len(few) <= MOST else facts))[:MOST]


class Fit:
    """How well relations suit the message, by their words and by their meaning."""

    def __init__(self, query: Query) -> None:
        self.embed, self.message = query.embed, query.thread[-1].text
        self.stems = stems(self.message)
        self.scores: dict[str, float] = {}

    def __call__(self, facts: Iterable[Fact]) -> dict[str, float]:
        relations = dict.fromkeys(fact.sources[0].triple.relation for fact in facts)
        shared = {
            new: len(stems(new) & self.stems) / (len(stems(new)) or 1) for new in relations if new not in self.scores
        }
        self.scores |= {relation: share / 2 for relation, share in shared.items()}
        if likeliest := sorted(shared, key=shared.__getitem__, reverse=True)[:MOST_RELATIONS]:
            vectors = self.embed([self.message, *map(name_of, likeliest)])
            for relation, cosine in zip(likeliest, (vectors[1:] @ vectors[0]).tolist(), strict=True):
                self.scores[relation] += cosine
        return self.scores


def _weights(recent: list[list[str]], names: set[str], asked: set[str]) -> dict[str, float]:
    """How surely, and how lately, each entity was named. `recent` starts with the latest message."""
    weights: dict[str, float] = {}
    for age, said in enumerate(recent):
        for name in mentions(said, names).values():
            weights.setdefault(name, FADING**age * (1 if " " in name else 0.85))
    whole = {stem for name in weights for stem in stems(name)}
    for name in names - weights.keys():  # named in part, as by a surname
        if shared := len(stems(name) & asked - whole):
            weights[name] = 0.7 * shared / len(stems(name))
    return weights


def _first_steps(found: list[Fact], weights: dict[str, float], fit: Fit) -> Iterable[Walk]:
    near = {fact: sorted(_ends(fact.sources[0]), key=lambda name: weights.get(name, 0)) for fact in found}
    near = {fact: ends for fact, ends in near.items() if ends[1] in weights}
    scores = fit(sorted(near, key=lambda fact: -weights[near[fact][1]]))
    for fact, (end, start) in near.items():
        yield Walk(weights[start] + scores[fact.sources[0].triple.relation], fact.sources, end)


def _second_steps(bridges: list[Walk], onward: list[Fact], weights: dict[str, float], fit: Fit) -> Iterable[Walk]:
    scores = fit(onward)
    for walk in bridges:
        for fact in onward:
            ends = _ends(edge := fact.sources[0])
            if walk.end in ends and len(fact.sources) == 1 and set(ends) != set(_ends(walk.edges[0])):
                end = ends[ends[0] == walk.end]
                gain = scores[edge.triple.relation] / 2 + weights.get(end, 0) / 4 - DETOUR
                yield Walk(walk.score + gain, (*walk.edges, edge), end)


def _ends(edge: Source) -> tuple[str, str]:
    return name_of(edge.triple.subject), name_of(edge.triple.object)


def _best(walks: Iterable[Walk]) -> list[Walk]:
    return sorted(walks, key=lambda walk: -walk.score)
