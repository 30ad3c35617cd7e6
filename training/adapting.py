"""Adapting trained weights to a user's own logs. The last tenth is held back, to show what was gained."""

import copy
import random
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from torch import nn

from hetergraph.conversation import Room
from hetergraph.errors import InputError
from hetergraph.model import checkpoint
from hetergraph.model.decoder import Decoder
from hetergraph.model.encoder import Encoder
from hetergraph.progress import stderr
from hetergraph.training import evaluation, processes
from hetergraph.training.examples import balance, examples
from hetergraph.training.excerpts import Pool, to_sheet
from hetergraph.training.labelled import Labelled, from_room
from hetergraph.training.loop import Schedule, Task, fit
from hetergraph.training.skill import SkillTask, perplexity
from hetergraph.training.structure import StructureTask

LEAST = 10  # replies or links to learn from
MOST_MESSAGES = 50_000
MOST_HELD_BACK = 100


class Change(NamedTuple):
    measure: str
    before: float
    after: float
    held_back: int
    kept: bool  # the new weights; if they are no better, the old ones stay


def latest(rooms: Sequence[Room]) -> list[Room]:
    """At most MOST_MESSAGES in all: each room's latest, in proportion to its size."""
    share = min(1, MOST_MESSAGES / sum(map(len, rooms)))
    return [room.holding(room.utterances[-max(2, round(share * len(room))) :]) for room in rooms]


def improve(task: Task, part: nn.Module, loss: Callable[[], float], snapshot: Path) -> tuple[float, float, bool]:
    """Train, and go back to the old weights unless the held-back `loss` fell."""
    before, old = loss(), copy.deepcopy(checkpoint.learned(part))
    fit(task, snapshot)
    before, after = processes.agreed((before, loss()))  # machines round differently, and must keep the same weights
    if after >= before:
        part.load_state_dict(old, strict=False)
    return before, after, after < before


def adapt_encoder(encoder: Encoder, rooms: Sequence[Room], steps: int | None, seed: int, snapshot: Path) -> Change:
    """On the links that the logs state, and those that the user corrected."""
    labelled = [from_room(room) for room in latest(rooms)]
    children = [(n, u.id) for n, (room, _) in enumerate(labelled) for u in room if u.link == "stated"]
    if len(children) < LEAST:
        raise InputError(
            f"The logs state {len(children)} links; the encoder needs {LEAST}. Add some with `hetergraph correct`."
        )
    held = set(children[-(len(children) // 10) :])

    def part(held_back: bool) -> list[Labelled]:
        links = ({link for link in t.links if ((n, link[0]) in held) == held_back} for n, t in enumerate(labelled))
        return [Labelled(truth.room, kept) for truth, kept in zip(labelled, links, strict=True) if kept]

    steps = steps or min(200, 5 + len(children) // 32)
    schedule = Schedule(steps=steps, rate=2e-4, seed=seed, subject=f"encoder, {len(children)} links")
    task = StructureTask(encoder, [(Pool([to_sheet(truth, encoder.text) for truth in part(False)]), 96)], schedule)
    before, after, kept = improve(task, encoder, lambda: -evaluation.links(encoder, part(True))["link_f1"], snapshot)
    return Change("link F1", -before, -after, len(held), kept)


def adapt_chat(
    encoder: Encoder, decoder: Decoder, rooms: Sequence[Room], steps: int | None, seed: int, snapshot: Path
) -> Change:
    found = balance(examples(encoder, latest(rooms)), random.Random(seed))
    if len(found) < LEAST:
        raise InputError(f"The logs hold {len(found)} replies to learn from, and {LEAST} are needed. Give longer logs.")
    count = min(MOST_HELD_BACK, len(found) // 10)
    learn, held = found[:-count], found[-count:]
    size, most = (32, 500) if encoder.device.type == "cuda" else (4, 100)
    steps = steps or min(most, 1 + 2 * len(learn) // size)
    stderr.print(f"Learning from {len(learn):,} replies, in {steps} steps of {size}.")
    schedule = Schedule(steps=steps, rate=2e-4, seed=seed, subject=f"chat, {len(found)} replies")
    task = SkillTask(encoder, decoder, learn, size, schedule)
    before, after, kept = improve(task, decoder, lambda: perplexity(encoder, decoder, held), snapshot)
    return Change("perplexity", before, after, count, kept)
