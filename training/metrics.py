"""Measures of inferred links against labelled ones (Kummerfeld et al., ACL 2019), in percent."""

import re
from collections.abc import Sequence

import networkx as nx
import numpy as np
from scipy.optimize import linear_sum_assignment

from hetergraph.conversation import Room
from hetergraph.training.labelled import Labelled

Message = tuple[int, str]  # a room's number and an id in it
Pairs = set[tuple[Message, Message]]


def percent(hits: Sequence[bool]) -> float:
    return 100 * sum(hits) / len(hits) if hits else float("nan")


def f1(guess: set[object], truth: set[object]) -> float:
    return 200 * len(guess & truth) / max(1, len(guess) + len(truth))


def conversations(links: Pairs, labelled: set[Message]) -> list[frozenset[Message]]:
    return [frozenset(part & labelled) for part in nx.connected_components(nx.Graph(list(links)))]


def one_to_one(ours: list[frozenset[Message]], theirs: list[frozenset[Message]]) -> float:
    """The share of messages in agreement under the best pairing of conversations."""
    column = {message: number for number, part in enumerate(theirs) for message in part}
    overlap = np.zeros((len(ours), len(theirs)))
    for row, part in enumerate(ours):
        np.add.at(overlap[row], [column[message] for message in part], 1)
    return float(100 * overlap[linear_sum_assignment(overlap, maximize=True)].sum() / len(column))


def addressee_hits(truth: Labelled, linked: Room) -> list[bool]:
    """For each reply to somebody else that names nobody: is its first addressee a parent's speaker?"""
    said = {utterance.id: utterance for utterance in linked}
    names = {utterance.speaker.lower() for utterance in linked}
    answered: dict[str, set[str]] = {}
    for child, parent in truth.links:
        if child in said and parent in said and said[child].speaker != said[parent].speaker:
            answered.setdefault(child, set()).add(said[parent].speaker)
    unnamed = [child for child in answered if names.isdisjoint(re.split(r"[\s:,.?!@]+", said[child].text.lower()))]
    return [not answered[child].isdisjoint(said[child].addressees[:1]) for child in unnamed]


def calibration_error(judged: Sequence[tuple[float, bool]]) -> float:
    """The mean gap between confidence and accuracy, over ten bins of confidence."""
    gaps = np.zeros(11)
    for confidence, right in judged:
        gaps[int(10 * confidence)] += confidence - right
    return float(100 * np.abs(gaps).sum() / max(1, len(judged)))


def link_scores(truths: Sequence[Labelled], rooms: Sequence[Room]) -> dict[str, float]:
    """A labelled line that is no message, such as a join, counts as opening its own conversation."""
    guess: Pairs = set()
    gold: Pairs = set()
    hits, judged = [], []
    for number, (truth, room) in enumerate(zip(truths, rooms, strict=True)):
        parents = {u.id: u.reply_to for u in room if u.reply_to}
        gold |= {((number, child), (number, parent)) for child, parent in truth.links}
        children = {child for child, _ in truth.links}
        guess |= {((number, child), (number, parents.get(child, child))) for child in children}
        hits += addressee_hits(truth, room)
        judged += [(u.confidence or 0, (u.id, u.reply_to or u.id) in truth.links) for u in room if u.id in children]
    labelled = {child for child, _ in gold}
    ours, theirs = conversations(guess, labelled), conversations(gold, labelled)
    return {
        "link_f1": f1(set(guess), set(gold)),
        "conversation_f1": f1({c for c in ours if len(c) > 1}, {c for c in theirs if len(c) > 1}),
        "one_to_one": one_to_one(ours, theirs),
        "addressee": percent(hits),
        "calibration_error": calibration_error(judged),
    }
