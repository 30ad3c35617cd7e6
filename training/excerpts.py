"""Batches for training the encoder: excerpts of rooms, altered to resemble rooms of other kinds."""

import random
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from hetergraph.graph.names import Naming, namings
from hetergraph.model.features import UNKNOWN, Features, code, featurise, join
from hetergraph.model.text import TextEncoder
from hetergraph.training.labelled import Labelled

NOBODY = -2
PARENTS = 3
CONTEXT = 96
TARGETS = 48


class Labels(NamedTuple):
    """One row a message; UNKNOWN where there is no label."""

    parents: Tensor  # [messages, PARENTS] keys
    thread: Tensor
    to: Tensor  # a person, or NOBODY
    complete: Tensor  # the room's labels include openings, and are not only those of its replies


class Sheet(NamedTuple):
    """Messages with their labels, and which of them to learn from."""

    features: Features
    tokens: Tensor
    labels: Labels
    target: Tensor

    def take(self, rows: Tensor) -> "Sheet":
        labels = Labels(*(column[rows] for column in self.labels))
        return Sheet(self.features.take(rows), self.tokens[rows], labels, self.target[rows])


def stack(sheets: Sequence[Sheet]) -> Sheet:
    """One sheet, with a lane for each of `sheets`."""
    features = join([s.features._replace(lane=torch.full_like(s.features.lane, n)) for n, s in enumerate(sheets)])
    labels = Labels(*map(torch.cat, zip(*(sheet.labels for sheet in sheets), strict=True)))
    return Sheet(features, torch.cat([s.tokens for s in sheets]), labels, torch.cat([s.target for s in sheets]))


def label(labelled: Labelled, named: Sequence[Naming]) -> Labels:
    """A message is for whom it calls, else for its parent's speaker, else for whomever that parent was for."""
    room, links = labelled
    parents: dict[str, list[int]] = {}
    for child, parent in sorted(links):
        parents.setdefault(child, []).append(code(parent))
    speaker, to = {u.id: u.speaker_id for u in room}, dict[str, int]()
    for u, naming in zip(room, named, strict=True):
        if naming.called:
            to[u.id] = code(next(iter(naming.cues)))
        elif u.link != "stated" or u.reply_to is None:
            to[u.id] = NOBODY if u.link == "stated" else UNKNOWN
        else:
            own = speaker.get(u.reply_to) == u.speaker_id
            to[u.id] = to[u.reply_to] if own else code(speaker.get(u.reply_to))
    return Labels(
        parents=torch.tensor([(parents.get(u.id, []) + [UNKNOWN] * PARENTS)[:PARENTS] for u in room]),
        thread=torch.tensor([code(u.thread if u.link == "stated" else None) for u in room]),
        to=torch.tensor([to[u.id] for u in room]),
        complete=torch.full((len(room),), any(child == parent for child, parent in links)),
    )


def to_sheet(labelled: Labelled, text: TextEncoder) -> Sheet:
    utterances = labelled.room.utterances
    named = list(namings(utterances, range(len(utterances))).values())
    labels = label(labelled, named)
    tokens = text.tokenize([naming.body for naming in named])
    return Sheet(featurise(utterances, named), tokens, labels, labels.parents[:, 0] != UNKNOWN)


class Pool:
    """Rooms to draw excerpts from. An `unlabelled` pool learns from the names that its other messages call."""

    def __init__(self, sheets: Sequence[Sheet], *, unlabelled: bool = False) -> None:
        self.unlabelled = unlabelled
        self.sheets = [sheet._replace(target=~sheet.target) if unlabelled else sheet for sheet in sheets]
        self.sizes = [int(sheet.target.sum()) for sheet in self.sheets]

    def draw(self, count: int, rng: random.Random) -> list[Sheet]:
        """Altered excerpts with about `count` targets in all."""
        excerpts = []
        while count > 0:
            [sheet] = rng.choices(self.sheets, self.sizes)
            if not self.unlabelled and rng.random() < 0.15:
                sheet = thin(sheet, rng)
            excerpt = cut(sheet, rng)
            count -= max(1, int(excerpt.target.sum()))
            nameless = rng.choice([0.5, 0.8, 1.0] if self.unlabelled else [0, 0, 0, 0.5, 1.0])
            features = reveal(retime(drop_names(excerpt.features, nameless), rng), rng)
            excerpts.append(excerpt._replace(features=features))
        return excerpts


def cut(sheet: Sheet, rng: random.Random) -> Sheet:
    """A run of targets and the context before them. Each target is as likely as any other to be in it."""
    targets = sheet.target.nonzero().flatten()
    start = rng.randrange(1 - TARGETS, len(targets)) if len(targets) > 2 * TARGETS else 0
    chosen = targets[max(0, start) : start + TARGETS] if len(targets) > 2 * TARGETS else targets
    rows = torch.arange(max(0, int(chosen[0]) - CONTEXT), int(chosen[-1]) + 1)
    return sheet.take(rows)._replace(target=torch.isin(rows, chosen))


def thin(sheet: Sheet, rng: random.Random) -> Sheet:
    """A quieter room: only some of the threads."""
    threads = sheet.labels.thread[sheet.target].unique().tolist()
    kept = rng.sample(threads, max(1, round(len(threads) * rng.uniform(0.15, 0.6))))
    return sheet.take(torch.isin(sheet.labels.thread, torch.tensor(kept)))


def drop_names(features: Features, share: float) -> Features:
    dropped = torch.rand(len(features.key), 1) < share
    return features._replace(
        named=features.named.masked_fill(dropped, UNKNOWN), cue=features.cue.masked_fill(dropped, 0)
    )


def retime(features: Features, rng: random.Random) -> Features:
    """Keep the times, remove them, or make up those of a slower room, where pauses tend to come before openings."""
    timed, chance = features.minute[0] != UNKNOWN, rng.random()
    if chance < (0.75 if timed else 0.4):
        return features
    if timed and chance < 0.87:
        return features._replace(minute=torch.full_like(features.minute, UNKNOWN))
    count = len(features.key)
    if timed:
        gaps = features.minute.diff(prepend=features.minute[:1]).clamp(min=0) + torch.rand(count) / 2
    else:
        gaps = 1 + 8 * torch.rand(count) * ((features.parent == features.key) & (torch.rand(count) < 0.6))
    gaps = gaps * 10 ** rng.uniform(0.3 if timed else -0.8, 2) * torch.randn(count).mul(1.2).exp()
    return features._replace(minute=gaps.cumsum(0).long())


def reveal(features: Features, rng: random.Random) -> Features:
    """Most logs state no links; some state a part of them."""
    hidden = torch.rand(len(features.key)) >= (rng.random() if rng.random() < 0.15 else 0)
    return features._replace(parent=features.parent.masked_fill(hidden, UNKNOWN))
