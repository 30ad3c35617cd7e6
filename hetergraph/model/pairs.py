"""What names, order and time say about a message and each of the messages before it."""

import torch
from torch import Tensor

from hetergraph.graph.names import Cue
from hetergraph.model.features import UNKNOWN, Features

PAIR_FEATURES = 53


def pair_features(focus: Features, window: Features, valid: Tensor) -> Tensor:
    """`[focus, window, PAIR_FEATURES]`, for a focus of shape `[focus, 1]` and its window, latest message first."""
    columns = [*order(focus, window, valid), *timing(focus, window, valid), *names(focus, window, valid)]
    columns += [*wording(focus, window), focus.speaker == UNKNOWN]
    return torch.stack([column.expand_as(valid).float() for column in columns], dim=-1)


def scale(count: Tensor) -> Tensor:
    return count.float().log1p() / 2


def since(flags: Tensor) -> Tensor:
    """How many of the messages between each one and the focus are flagged."""
    return flags.cumsum(1) - flags.long()


def order(focus: Features, window: Features, valid: Tensor) -> list[Tensor]:
    distance = torch.arange(valid.shape[1], device=valid.device)
    own = (window.speaker == focus.speaker) & valid
    same = (window.speaker.unsqueeze(2) == window.speaker.unsqueeze(1)) & valid.unsqueeze(1)
    later, earlier = same.tril(-1).sum(2), same.triu(1).sum(2)  # messages by the same person
    latest = (later == 0) & valid
    own_since = since(own)
    return [
        *(scale(distance), distance / 32, distance == 0, distance == 1, distance == 2),
        *(own, own_since == 0, own_since == 1, scale(own_since), scale(own.sum(1, keepdim=True))),
        scale(((own_since == 0) & valid).sum(1, keepdim=True)),
        *(latest, later == 1, scale(later), earlier == 0, scale(earlier)),
        *(scale(since(latest)), scale(latest[:, :16].sum(1, keepdim=True)), scale(valid.sum(1, keepdim=True))),
    ]


def timing(focus: Features, window: Features, valid: Tensor) -> list[Tensor]:
    now = focus.minute.where(focus.minute != UNKNOWN, window.minute[:, :1])
    known = (now != UNKNOWN) & (window.minute != UNKNOWN) & valid
    gap = (now - window.minute).clamp(0, 10_000) * known
    pace = gap[:, :16].amax(1, keepdim=True) / known[:, :16].sum(1, keepdim=True).clamp(min=1)
    relative = scale(gap / (pace + 0.1))
    return [known, focus.minute != UNKNOWN, scale(gap), known & (gap == 0), gap > 3, scale(pace), relative]


def names(focus: Features, window: Features, valid: Tensor) -> list[Tensor]:
    forth = (focus.cue * (focus.named == window.speaker.unsqueeze(-1))).sum(-1)  # how the focus names each speaker
    back = (window.cue * (window.named == focus.speaker.unsqueeze(-1))).sum(-1) * valid
    target, first = focus.named[..., 0], window.named[..., 0]
    own = (window.speaker == focus.speaker) & valid
    same = window.speaker.unsqueeze(2) == window.speaker.unsqueeze(1)
    answered = (window.speaker.unsqueeze(2) == first.unsqueeze(1)) & own.unsqueeze(1)  # we named this speaker there
    approached = same & (back > 0).unsqueeze(1)  # this speaker named us there
    taken = (window.speaker.unsqueeze(2) == first.unsqueeze(1)) & (valid & ~own).unsqueeze(1)
    return [
        *(forth == cue for cue in Cue),
        *(back == cue for cue in Cue),
        (first == target) & (target != UNKNOWN),
        (first != UNKNOWN) & (back == 0),
        ((forth > 0) & valid).any(1, keepdim=True),
        scale(since(back > 0)),
        *(scale(part.sum(2)) for there in (answered, approached, taken) for part in (there.tril(-1), there.triu(1))),
    ]


def wording(focus: Features, window: Features) -> list[Tensor]:
    shared = (window.words.unsqueeze(-1) == focus.words.unsqueeze(-2)).any(-1) & (window.words != 0)
    count, rare = shared.sum(-1), (shared & (window.words % 2 == 1)).sum(-1)
    cosine = (window.vector @ focus.vector.transpose(1, 2)).squeeze(-1).float()
    return [
        scale(count),
        scale(rare),
        count / (focus.words != 0).sum(-1).clamp(min=1),
        2 * cosine,
        cosine > 0.9,
        cosine > 0.4,
    ]
