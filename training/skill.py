"""Training a skill: to write the true reply, and to tell it from messages that do not fit."""

import math
import random
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from hetergraph.model.bridge import Nodes, gather
from hetergraph.model.decoder import Decoder
from hetergraph.model.encoder import Encoder
from hetergraph.progress import progress
from hetergraph.training.examples import Example
from hetergraph.training.loop import Schedule, Task

MISFITS = 3
FIT_WEIGHT = 0.5
IGNORED = -100


class Batch(NamedTuple):
    """Each row is a prompt, the true reply and any misfits. Each reply is a branch, which sees no other."""

    tokens: Tensor
    positions: Tensor
    visible: Tensor
    labels: Tensor  # the next token of the true reply, else IGNORED
    ends: Tensor  # [rows, branches]: where each branch's line ends


def pack(rows: Sequence[tuple[list[int], list[list[int]]]]) -> Batch:
    """Lay out (prompt, replies) pairs."""
    columns: list[list[Tensor]] = [[], [], [], [], []]
    for prompt, replies in rows:
        tokens, positions, branches, ends = list(prompt), list(range(len(prompt))), [0] * len(prompt), []
        for branch, reply in enumerate(replies, 1):
            tokens += reply
            positions += range(len(prompt), len(prompt) + len(reply))
            branches += [branch] * len(reply)
            ends.append(len(tokens) - 1)
        labels = [IGNORED] * (len(prompt) - 1) + replies[0] + [IGNORED] * (len(tokens) - ends[0])
        for column, values in zip(columns, (tokens, positions, branches, labels, ends), strict=True):
            column.append(torch.tensor(values))
    paddings = (0, 0, -1, IGNORED, 0)
    padded = [nn.utils.rnn.pad_sequence(column, True, pad) for column, pad in zip(columns, paddings, strict=True)]
    seen, own = padded[2].unsqueeze(1), padded[2].unsqueeze(2)
    return Batch(*padded)._replace(visible=((seen == 0) | (seen == own)).tril())


def surprise(decoder: Decoder, states: Tensor, labels: Tensor) -> Tensor:
    """Minus the log-probability of each token of the true replies."""
    scored = labels != IGNORED
    return nn.functional.cross_entropy(
        decoder.backbone.model.head(states[scored]).float(), labels[scored], reduction="none"
    )


@torch.no_grad()
def perplexity(
    encoder: Encoder, decoder: Decoder, examples: Sequence[Example], prompts: Sequence[list[int]] | None = None
) -> float:
    """Of the true replies and their line ends, after the scenes' own prompts or the given ones."""
    prompts = prompts or [decoder.prompter.prompt(example.scene).tokens for example in examples]
    losses, size = [], 16 if decoder.device.type == "cuda" else 1
    mixed = torch.autocast(decoder.device.type, torch.bfloat16, enabled=decoder.dtype == torch.bfloat16)
    with progress("Measuring perplexity", len(examples)) as advance, mixed:
        for start in range(0, len(examples), size):
            some = examples[start : start + size]
            rows = [(p, [decoder.prompter.reply(e.text)]) for p, e in zip(prompts[start:], some, strict=False)]
            batch = Batch(*(column.to(decoder.device) for column in pack(rows)))
            memory = decoder.remember(gather([example.scene for example in some], encoder.text), encoder)
            losses.append(surprise(decoder, decoder(*batch[:3], memory), batch.labels))
            advance(len(some))
    return math.exp(torch.cat(losses).mean())


def arrange(examples: Sequence[Example], size: int, schedule: Schedule) -> list[list[Example]]:
    """A batch for each step: shuffled passes over the examples, with like lengths together to save padding."""
    rng = random.Random(schedule.seed)
    batches: list[list[Example]] = []
    while len(batches) < schedule.steps:
        shuffled = rng.sample(examples, len(examples))
        for start in range(0, len(shuffled), 4 * size):
            group = sorted(shuffled[start : start + 4 * size], key=length)
            batches += [group[first : first + size] for first in range(0, len(group), size)]
    return rng.sample(batches[: schedule.steps], schedule.steps)


def length(example: Example) -> int:
    return sum(len(line.body) + 20 for line in example.scene.lines if line.relevance > -5)


class SkillTask(Task):
    def __init__(
        self, encoder: Encoder, decoder: Decoder, examples: Sequence[Example], size: int, schedule: Schedule
    ) -> None:
        super().__init__(schedule)
        self.decoder = decoder
        self.frozen = (encoder,)  # in a tuple, so that it is neither trained nor put in training mode
        self.batches = arrange(examples, size, schedule)

    def dtype_on(self, device: torch.device) -> torch.dtype:
        return self.decoder.dtype

    def pace(self, name: str) -> float:
        """The backbone's residual stream is large, so what adds to it must grow fast."""
        return 30.0 if ".gates." in name else 4.0 if ".up." in name else 0.5 if ".bridge." in name else 1.0

    def draw(self, step: int, rng: random.Random) -> tuple[Batch, Nodes]:
        examples, prompter = self.batches[step], self.decoder.prompter
        rows = []
        for example in examples:
            wrong = rng.sample(example.misfits, min(len(example.misfits), rng.choice([MISFITS - 1, MISFITS])))
            wrong += [rng.choice(rng.choice(self.batches)).text for _ in range(MISFITS - len(wrong))]
            rows.append((prompter.prompt(example.scene).tokens, [prompter.reply(t) for t in (example.text, *wrong)]))
        return pack(rows), gather([example.scene for example in examples], self.frozen[0].text)

    def loss(self, batch: tuple[Batch, Nodes]) -> Tensor:
        (tokens, positions, visible, labels, ends), nodes = batch
        states = self.decoder(tokens, positions, visible, self.decoder.remember(nodes, self.frozen[0]))
        odds = self.decoder.fit(states.take_along_dim(ends.unsqueeze(2), dim=1))
        misjudged = nn.functional.softplus(-odds[:, 0]).mean() + nn.functional.softplus(odds[:, 1:]).mean()
        return surprise(self.decoder, states, labels).mean() + FIT_WEIGHT * misjudged / 2
