"""Choosing a reply's skill and style, and the fact that it draws on, or none."""

import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import torch

from hetergraph.casting import GOALS, STYLES, check_name
from hetergraph.knowledge.facts import Fact, Kind, Knowledge, Query
from hetergraph.knowledge.retrieval import in_turns
from hetergraph.model.backward import Backward
from hetergraph.model.detector import Detector
from hetergraph.model.grounding import Grounds
from hetergraph.model.manager import Manager
from hetergraph.model.meaning import Meaning
from hetergraph.model.selector import Selector
from hetergraph.model.styles import Style, Styles
from hetergraph.model.weights import Weights

HALVES = 8
BACKGROUND = 3  # facts of a profile, read when it lacks what was asked
ABOUT, MARGIN = 0.25, 0.12  # a table's least cosine with a goal, and how far it may fall short of another goal's
FILE_NAME = re.compile(r"([\w-]+)\.\w+\b(?![/\\])")


class Router:
    """Each head is loaded when a reply first needs it."""

    def __init__(self, weights: Weights, meaning: Meaning) -> None:
        self.weights, self.meaning = weights, meaning

    @cached_property
    def selector(self) -> Selector:
        return Selector.load(self.weights.part("selector"))

    @cached_property
    def detector(self) -> Detector:
        return Detector.load(self.weights.part("detector"))

    @cached_property
    def backward(self) -> Backward:
        return Backward.load(self.weights.part("backward"))

    @cached_property
    def manager(self) -> Manager:
        return Manager.load([self.weights.part("manager"), *sorted(self.weights.folder.glob("routes/*.safetensors"))])

    @cached_property
    def styles(self) -> Styles:
        return Styles.load(self.weights.part("styles"))

    def style(self, asked: str | Path | None) -> Style | None:
        """Only a `Path` is ever read as a file."""
        if not isinstance(asked, Path):
            check_name("style", asked, STYLES)
        return None if asked is None else self.styles.get(self.meaning, asked)

    def route(
        self,
        query: Query,
        knowledge: Sequence[Knowledge],
        profile: Sequence[Fact],
        asked: str | None,
        generator: torch.Generator,
    ) -> Grounds:
        """The speaker's profile comes first, then a goal's table, then other knowledge. `asked` forces a skill."""
        about = self.about_speaker(query, profile, generator) if profile and asked in (None, "persona") else None
        if about and (about.fact or asked):
            return about
        if asked not in (None, "knowledge", *GOALS):
            return Grounds(asked or "chat")
        skill, forced = asked or self.manager.route(self.meaning, query.thread, query.speaker.id), asked is not None
        facts = in_turns(source.find(query) for source in knowledge)
        if skill in GOALS and ((row := self.row_for(skill, facts, forced=forced)) or forced):
            return Grounds(skill, row)
        known = self.known(query, facts, forced=forced) if facts else None
        if known and known.fact:
            return known
        return about or (known if known and skill == "chat" else Grounds(skill))

    def about_speaker(self, query: Query, profile: Sequence[Fact], generator: torch.Generator) -> Grounds | None:
        found, message = self.detector.detect(self.meaning, query.thread, profile), query.thread[-1].text
        if found.fact:
            grounds = Grounds("persona", found.fact)
            halves = self.backward.halves(self.meaning, message, found.fact, HALVES, generator) if grounds.value else ()
            return grounds._replace(openings=halves)
        if not found.personal:
            return None
        vectors = self.meaning([message, *(fact.text for fact in profile)])
        nearest = (vectors[1:] @ vectors[0]).argsort()[::-1][:BACKGROUND]
        return Grounds("persona", background=[profile[place] for place in nearest])

    def row_for(self, skill: str, facts: Sequence[Fact], *, forced: bool) -> Fact | None:
        """Retrieval's best row, from the table whose file name and columns are most about this goal."""
        tables: dict[str, Fact] = {}
        for row in (fact for fact in facts if fact.kind is Kind.ROW):
            names = [*FILE_NAME.findall(row.sources[0].origin)[:1], *(s.triple.relation for s in row.sources)]
            tables.setdefault(", ".join(names).replace("_", " "), row)
        if not tables:
            return None
        vectors = self.meaning([*GOALS, *tables])
        cosines = vectors[len(GOALS) :] @ vectors[: len(GOALS)].T
        own = cosines[:, GOALS.index(skill)]
        suits = forced | ((own >= ABOUT) & (own >= cosines.max(1) - MARGIN))
        return list(tables.values())[int((own + 2 * suits).argmax())] if suits.any() else None

    def known(self, query: Query, facts: Sequence[Fact], *, forced: bool) -> Grounds | None:
        """The chosen fact; no fact, if the message asks for one that the knowledge lacks; None, if it needs none."""
        choice = self.selector.choose(self.meaning, query.thread, query.speaker.id, facts)
        found = sum(chance for _, chance in choice.ranked)
        if not forced and choice.needless > found + choice.lacking:
            return None
        if found >= choice.lacking:
            return Grounds("knowledge", choice.ranked[0][0])
        # A room's earlier answers alone are no ground for saying that nothing is known.
        return Grounds("knowledge") if any(fact.kind is not Kind.ANSWER for fact in facts) else None
