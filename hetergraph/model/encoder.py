"""The HeterMPC encoder and its heads.

Each decision is made for a message in focus, from the messages before it. A cheap scorer drafts every message's
link and shortlists the focus's neighbours; graph layers then run on those, joined by the drafted links.
"""

from enum import IntEnum
from pathlib import Path
from typing import NamedTuple, Self

import torch
from torch import Tensor, nn
from torch_geometric.data import HeteroData

from hetergraph.graph.names import Cue
from hetergraph.graph.schema import REPLY, inverse
from hetergraph.model import checkpoint
from hetergraph.model.config import EncoderConfig
from hetergraph.model.conv import HeterMPCConv
from hetergraph.model.features import TRAITS, UNKNOWN, Features
from hetergraph.model.neighbourhood import neighbourhoods
from hetergraph.model.pairs import PAIR_FEATURES, pair_features
from hetergraph.model.text import TextEncoder

NEVER = -1e4  # the logit of a choice that is not open


class Head(IntEnum):
    """Each head picks a slot. Slot 0, the focus itself, means: a new thread, nobody, or somebody else."""

    PARENT = 0
    ADDRESSEE = 1  # the speaker of the slot
    SPEAKER = 2  # likewise


class Reading(NamedTuple):
    """A run of messages, with a known or drafted link for each."""

    features: Features
    nodes: Tensor
    parent: Tensor  # keys
    to: Tensor
    sureness: Tensor  # [messages, 2]: the probability of the link, and of opening a thread


class Draft(NamedTuple):
    """For each focus, slot 0 and its whole window."""

    rows: Tensor  # [focus, slots] into the reading; meaningless in slot 0
    valid: Tensor
    states: Tensor
    scores: Tensor  # log-probabilities of being the parent


class Verdict(NamedTuple):
    """For each focus, slot 0 and its neighbours."""

    slots: Tensor  # of the draft
    rows: Tensor
    valid: Tensor
    speaker: Tensor
    states: Tensor
    logits: Tensor  # [focus, slots, heads]


def mlp(inputs: int, hidden: int, outputs: int, dropout: float) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.GELU(), nn.Dropout(dropout), nn.Linear(hidden, outputs))


class Encoder(nn.Module):
    def __init__(self, config: EncoderConfig) -> None:
        super().__init__()
        width, dropout = config.width, config.dropout
        self.config = config
        self.text = TextEncoder(config)
        self.dropout = nn.Dropout(2 * dropout)
        self.node = mlp(self.text.width + TRAITS + len(Cue) + 1, 2 * width, 3 * width, dropout)
        self.pair = nn.Linear(PAIR_FEATURES, width)
        self.mix = nn.Sequential(nn.GELU(), mlp(width, width, width, dropout), nn.LayerNorm(width))
        self.alone = nn.Sequential(mlp(2 * width, width, width, dropout), nn.LayerNorm(width))
        self.draft_head = mlp(width, width // 2, 1, 0)
        self.hint = nn.Linear(4, width)
        self.people = nn.Embedding(config.neighbours + 1, width)
        self.layers = nn.ModuleList(HeterMPCConv(config) for _ in range(config.layers))
        self.norm = nn.LayerNorm(width)
        self.heads = mlp(3 * width, width, len(Head), dropout)

    @classmethod
    def load(cls, path: Path) -> Self:
        return checkpoint.load(path, EncoderConfig, cls)

    @property
    def device(self) -> torch.device:
        return self.pair.weight.device

    def embed(self, features: Features) -> Tensor:
        """`[messages, 3, width]`: each message as a focus, as a candidate, and in their product."""
        cue = nn.functional.one_hot(features.cue[:, 0], len(Cue) + 1)
        nodes: Tensor = self.node(torch.cat([self.dropout(8 * features.vector), features.traits, cue], dim=1))
        return nodes.view(len(nodes), 3, self.config.width)

    def read(self, features: Features, tokens: Tensor) -> Reading:
        """Encode each message once, and draft the links that are not known."""
        features = features.map(lambda column: column.to(self.device))
        features = features._replace(vector=self.text(tokens.to(self.device)))
        nodes, everything = self.embed(features), torch.arange(len(tokens), device=self.device)
        parents, surenesses = [], []
        with torch.no_grad():
            for rows in everything.split(self.batch_size):
                draft = self.draft(features, nodes, features.take(rows), rows)
                best, slot = draft.scores.max(1, keepdim=True)
                parents.append(draft.rows.gather(1, slot).squeeze(1))
                surenesses.append(torch.cat([best, draft.scores[:, :1]], dim=1).exp())
        known = features.parent != UNKNOWN
        parent = features.parent.where(known, features.key[torch.cat(parents)])
        certain = torch.stack([known, parent == features.key], dim=1).float()
        sureness = certain.where(known.unsqueeze(1), torch.cat(surenesses))
        rows, valid = self.window(features, everything, features.lane)
        answered = features.speaker[rows].where(valid & (features.key[rows] == parent.unsqueeze(1)), UNKNOWN).amax(1)
        return Reading(features, nodes, parent, features.called.where(features.called != UNKNOWN, answered), sureness)

    @property
    def batch_size(self) -> int:
        return 1024 if self.device.type == "cuda" else 64

    def window(self, features: Features, positions: Tensor, lane: Tensor) -> tuple[Tensor, Tensor]:
        """The rows just before each position, latest first, and which of them are in its lane."""
        rows = positions.unsqueeze(1) - torch.arange(1, self.config.window + 1, device=self.device)
        return rows.clamp(min=0), (rows >= 0) & (features.lane[rows.clamp(min=0)] == lane.unsqueeze(1))

    def draft(self, features: Features, nodes: Tensor, focus: Features, positions: Tensor) -> Draft:
        rows, valid = self.window(features, positions, focus.lane)
        with torch.no_grad():
            pairs = pair_features(focus.map(lambda column: column.unsqueeze(1)), features.take(rows), valid)
        own, _, own_factor = self.embed(focus).unsqueeze(1).unbind(2)
        other, other_factor = nodes[:, 1:].float().index_select(0, rows.flatten()).unflatten(0, rows.shape).unbind(2)
        states = self.mix(self.pair(pairs) + own + other + own_factor * other_factor)
        strongest = states.masked_fill(~valid.unsqueeze(2), -3).amax(1, keepdim=True)
        states = torch.cat([self.alone(torch.cat([own, strongest], dim=2)), states], dim=1)
        valid = nn.functional.pad(valid, (1, 0), value=True)
        scores = self.draft_head(states).squeeze(2).float().masked_fill(~valid, NEVER).log_softmax(1)
        return Draft(torch.cat([positions.unsqueeze(1), rows], dim=1), valid, states, scores)

    def propagate(self, graph: HeteroData) -> Tensor:
        """Run the graph layers, and return the utterances' states."""
        x, edges = graph.x_dict, graph.edge_index_dict
        x["interlocutor"] = self.people(x["interlocutor"])
        if not self.config.interlocutors:
            edges = {kind: edges[kind] for kind in (REPLY, inverse(REPLY))}
        for layer in self.layers:
            x = layer(x, edges)
        states: Tensor = self.norm(x["utterance"])
        return states

    def judge(self, reading: Reading, focus: Features, draft: Draft, priority: Tensor) -> Verdict:
        """Run the graph on each focus and the slots of highest `priority`, and score the heads."""
        count = min(self.config.neighbours, self.config.window)
        slots = nn.functional.pad(priority[:, 1:].topk(count).indices.sort().values + 1, (1, 0))
        rows, valid, scores = (column.gather(1, slots) for column in (draft.rows, draft.valid, draft.scores))
        earlier = rows[:, 1:]

        def slotted(own: Tensor, column: Tensor) -> Tensor:
            return torch.cat([own.unsqueeze(1), column[earlier]], dim=1)

        hints = torch.stack([scores.exp(), scores.clamp(min=-12) / 6], dim=2).detach()
        hints = torch.cat([hints, slotted(hints.new_zeros(len(rows), 2), reading.sureness)], dim=2)
        x = draft.states.take_along_dim(slots.unsqueeze(2), dim=1) + self.hint(hints)
        speaker = slotted(focus.speaker, reading.features.speaker)
        key, parent = slotted(focus.key, reading.features.key), slotted(focus.parent, reading.parent)
        graph = neighbourhoods(x, valid, key, parent, speaker, slotted(focus.called, reading.to))
        states = self.propagate(graph).view_as(x)
        own = states[:, :1].expand_as(states)
        logits = self.heads(torch.cat([states, own, states * own], dim=2)).float() + scores.clamp(min=-12).unsqueeze(2)
        oneself = nn.functional.pad(speaker[:, 1:] == speaker[:, :1], (1, 0))
        closed = torch.stack([~valid, ~valid | oneself, ~valid], dim=2)
        return Verdict(slots, rows, valid, speaker, states, logits.masked_fill(closed, NEVER))

    def forward(self, reading: Reading, focus: Features, positions: Tensor) -> tuple[Draft, Verdict]:
        """Decide for each focus, placed at its position in the reading. Its own link is withheld."""
        focus = focus._replace(parent=torch.full_like(focus.parent, UNKNOWN))
        draft = self.draft(reading.features, reading.nodes, focus, positions)
        return draft, self.judge(reading, focus, draft, draft.scores)

    def chances(self, verdict: Verdict, head: Head) -> Tensor:
        """A head's calibrated probabilities, `[focus, slots]`. Each slot of a person has that person's total."""
        chances = (verdict.logits[..., head] / self.config.temperatures[head]).softmax(1)
        if head is Head.PARENT:
            return chances
        people = verdict.speaker[:, 1:]
        totals = ((people.unsqueeze(2) == people.unsqueeze(1)) * chances[:, None, 1:]).sum(2) * verdict.valid[:, 1:]
        return torch.cat([chances[:, :1], totals], dim=1)
