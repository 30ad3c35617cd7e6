"""Training the head that chooses knowledge, and measuring it."""

import random
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch_geometric.data import Batch, HeteroData

from hetergraph.knowledge.facts import Embed
from hetergraph.model.encoder import NEVER
from hetergraph.model.evidence import Read, evidence
from hetergraph.model.selector import LACKING, NEEDLESS, Selector, SelectorConfig
from hetergraph.training import choices, grounded
from hetergraph.training.choices import SPEAKER, Case
from hetergraph.training.corpora import some
from hetergraph.training.grounded import Grounded
from hetergraph.training.loop import Schedule, Task, fit
from hetergraph.training.metrics import percent

SCHEDULE = Schedule(steps=900, rate=3e-3, subject="selector")


class Lesson(NamedTuple):
    cases: Sequence[Case]
    share: int  # of each batch
    read: int  # how many of the cases the cross-encoder reads. It is most of the cost, and the rest teach without it


class Example(NamedTuple):
    graph: HeteroData
    right: tuple[int, ...]


class Remembered:
    """Embeds each text once."""

    def __init__(self, embed: Embed) -> None:
        self.embed = embed
        self.vectors: dict[str, NDArray[np.float32]] = {}

    def __call__(self, texts: Sequence[str]) -> NDArray[np.float32]:
        if new := [text for text in dict.fromkeys(texts) if text not in self.vectors]:
            self.vectors.update(zip(new, self.embed(new), strict=True))
        return np.stack([self.vectors[text] for text in texts])


class SelectingTask(Task):
    """`pools` pairs each pool with the number of examples that a batch takes from it."""

    def __init__(self, selector: Selector, pools: Sequence[tuple[list[Example], int]], schedule: Schedule) -> None:
        super().__init__(schedule)
        self.selector, self.pools = selector, pools

    def dtype_on(self, device: torch.device) -> torch.dtype:
        return torch.float32

    def draw(self, step: int, rng: random.Random) -> tuple[Batch, Tensor]:
        drawn = [example for pool, count in self.pools for example in rng.choices(pool, k=count)]
        right = torch.tensor([(example.right[0], example.right[-1]) for example in drawn])
        return Batch.from_data_list([example.graph for example in drawn]), right

    def loss(self, batch: tuple[Batch, Tensor]) -> Tensor:
        graphs, right = batch
        logits: Tensor = self.selector(graphs)
        is_right = torch.zeros_like(logits, dtype=torch.bool).scatter(1, right, True)
        return (logits.logsumexp(1) - logits.masked_fill(~is_right, NEVER).logsumexp(1)).mean()


def examples(lesson: Lesson, embed: Embed, read: Read) -> list[Example]:
    return [
        Example(evidence(case.thread, SPEAKER, case.facts, embed, read if number < lesson.read else None), case.right)
        for number, case in enumerate(lesson.cases)
    ]


def lessons(corpora: Path, embed: Embed) -> list[Lesson]:
    rng = random.Random(0)
    wizard, written = grounded.wizard(corpora), grounded.written()
    asked = list(choices.questions(written, rng))
    talk = list(choices.small_talk(corpora, [case.facts for case in asked], rng))
    return [
        Lesson(some(map(choices.as_given, wizard), len(wizard)), share=14, read=700),
        Lesson(asked, share=18, read=len(asked)),
        Lesson(some(talk, 900), share=5, read=200),
        Lesson(some(choices.off_topic(wizard, rng), 800), share=2, read=60),
        Lesson(some(choices.similar_questions(corpora, embed), 200), share=1, read=200),
    ]


def train_selector(
    corpora: Path, meaning: Embed, snapshot: Path, config: SelectorConfig | None = None, schedule: Schedule = SCHEDULE
) -> Selector:
    torch.manual_seed(schedule.seed)
    embed = Remembered(meaning)
    selector = Selector(config or SelectorConfig(text_width=embed([""]).shape[1]))
    read = cache(selector.read)
    pools = [(examples(lesson, embed, read), lesson.share) for lesson in lessons(corpora, embed) if lesson.cases]
    fit(SelectingTask(selector, pools, schedule), snapshot)
    return selector


def scores(selector: Selector, embed: Embed, turns: Sequence[Grounded]) -> dict[str, float]:
    """In percent. `ranked_first` is among the facts; for `chosen`, their sum must beat both ways of choosing none."""
    hits: dict[str, list[bool]] = {}
    for turn in turns:
        case = choices.as_given(turn)
        ranked, needless, lacking = selector.choose(embed, case.thread, SPEAKER, case.facts)
        best = ranked[0][0]
        none = None if 1 - needless - lacking >= max(needless, lacking) else LACKING if lacking > needless else NEEDLESS
        if turn.fact:
            is_first = best == turn.fact
            found = {"ranked_first": is_first, "chosen": is_first and none is None, "wrongly_lacking": none == LACKING}
        else:
            found = {"lacking" if turn.lacking else "needless": none in case.right}
        for name, hit in found.items():
            hits.setdefault(name, []).append(hit)
    return {"turns": len(turns)} | {name: percent(found) for name, found in hits.items()}


def measure(selector: Selector, meaning: Embed, corpora: Path, count: int = 300) -> dict[str, dict[str, float]]:
    """On up to `count` turns of each set that were kept from training."""
    embed, wizard, walks = Remembered(meaning), grounded.wizard(corpora, held_out=True), grounded.opendialkg(corpora)
    seen = {turn.topic for turn in grounded.wizard(corpora)}
    sets = {
        "Wizard of Wikipedia, seen topics": [turn for turn in wizard if turn.topic in seen],
        "Wizard of Wikipedia, unseen topics": [turn for turn in wizard if turn.topic not in seen],
        "model-written questions": grounded.written(held_out=True),
        "OpenDialKG": walks,
    }
    return {name: scores(selector, embed, some(turns, count)) for name, turns in sets.items()}
