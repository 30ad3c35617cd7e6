"""Training the encoder and its heads."""

import random
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from hetergraph.model.encoder import NEVER, Encoder, Head, Reading
from hetergraph.model.features import UNKNOWN, Features, join
from hetergraph.training.excerpts import NOBODY, Labels, Pool, Sheet, stack
from hetergraph.training.loop import Schedule, Task

UNWRITTEN = 0.75  # the share of targets that are also posed as replies yet to be written


class Right(NamedTuple):
    """For each kind of label, which slots agree with that of the focus."""

    parent: Tensor
    thread: Tensor
    addressee: Tensor
    speaker: Tensor


def surprise(logits: Tensor, right: Tensor, may_decline: Tensor) -> Tensor:
    """Minus the log of the probability of all `right` slots, or 0 where none is on offer.

    Labels that exist only for replies say nothing about slot 0, so there it is left out.
    """
    logits = torch.cat([logits[:, :1].where(may_decline.unsqueeze(1), NEVER), logits[:, 1:]], dim=1)
    right = right & (logits > NEVER / 2)
    return (logits.logsumexp(1) - logits.masked_fill(~right, NEVER).logsumexp(1)) * right.any(1)


def right_slots(features: Features, labels: Labels, rows: Tensor, valid: Tensor) -> Right:
    own = torch.arange(rows.shape[1], device=rows.device) == 0
    speaker, to, thread = features.speaker[rows], labels.to[rows], labels.thread[rows]
    parents = labels.parents[rows[:, 0]]
    labelled = parents[:, :1] != UNKNOWN
    parent = (features.key[rows].unsqueeze(2) == parents.unsqueeze(1)).any(2)
    spoke, addressed = (speaker == speaker[:, :1]) & ~own, speaker == to[:, :1]
    hinted = addressed | (spoke & (to == to[:, :1]) & (to != UNKNOWN))  # all that a called name says of the parent
    return Right(
        parent=parent.where(labelled, hinted),
        thread=labelled & (parent | ((thread == thread[:, :1]) & ~own & ~parent[:, :1])),
        addressee=addressed | (own & (to == NOBODY)),
        speaker=spoke | (own & ~(spoke & valid).any(1, keepdim=True)),
    )


def foci(reading: Reading, labels: Labels, targets: Tensor) -> tuple[Features, Tensor]:
    """The targets as written; then some of them unwritten, with their addressee or also their speaker unknown."""
    again = targets[torch.rand(len(targets), device=targets.device) < UNWRITTEN]
    known = torch.rand(len(again), device=targets.device)
    plain = reading.features.take(again)
    to = labels.to[again].clamp(min=UNKNOWN).where(known > 0.88, UNKNOWN)
    unwritten = plain.unwritten(plain.speaker.where(known > 0.7, UNKNOWN), to)
    return join([reading.features.take(targets), unwritten]), torch.cat([targets, again])


class StructureTask(Task):
    """`pools` pairs each pool with the number of targets that a batch takes from it."""

    def __init__(self, encoder: Encoder, pools: Sequence[tuple[Pool, int]], schedule: Schedule) -> None:
        super().__init__(schedule)
        self.encoder, self.pools = encoder, pools

    def pace(self, name: str) -> float:
        return 0.05 if name.startswith("encoder.text.") else 1.0

    def dtype_on(self, device: torch.device) -> torch.dtype:
        """On a CPU these small matrices gain nothing from bfloat16."""
        return super().dtype_on(device) if device.type == "cuda" else torch.float32

    def draw(self, step: int, rng: random.Random) -> Sheet:
        return stack([excerpt for pool, count in self.pools for excerpt in pool.draw(count, rng)])

    def loss(self, batch: Sheet) -> Tensor:
        labels, targets = batch.labels, batch.target.nonzero().flatten()
        reading = self.encoder.read(batch.features, batch.tokens)
        focus, positions = foci(reading, labels, targets)
        draft, verdict = self.encoder(reading, focus, positions)
        right, drafted = (right_slots(reading.features, labels, part.rows, part.valid) for part in (verdict, draft))
        labelled = labels.parents[positions, 0] != UNKNOWN
        complete = labelled & labels.complete[positions]
        told, anonymous = focus.called != UNKNOWN, focus.speaker == UNKNOWN
        parent, addressee, speaker = (verdict.logits[..., head] for head in Head)
        linking = surprise(parent, right.parent, complete) + 0.5 * (
            surprise(parent, right.thread, complete) + surprise(draft.scores, drafted.parent, complete)
        )
        addressing = surprise(addressee, right.addressee, complete)
        # With the speaker unknown, the draft shortlists likely speakers instead of likely parents.
        foreseeing = surprise(speaker, right.speaker, anonymous) + 0.3 * surprise(
            draft.scores, drafted.speaker, anonymous
        )
        losses = foreseeing.where(
            anonymous, linking * torch.where(labelled, 1.0, 0.5 * ~told) + 0.5 * addressing * ~told
        )
        return (losses[: len(targets)].sum() + 0.5 * losses[len(targets) :].sum()) / len(targets)
