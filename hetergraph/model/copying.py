"""The disentangled output (Zhao et al., ICLR 2020).

A token comes from the language model, from the context processor, which copies from the dialogue, or from the knowledge
processor, which attends over triples and then over their words. The decoding manager weighs the three.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

PARTS = ("model", "dialogue", "source")
FRAME, DIALOGUE = -1, 0  # owners of a prompt's token; a triple's number is above them
NEVER = -1e4
MATCHED = 3  # of the latest tokens, that are compared with those before each token of the prompt


class Pages(NamedTuple):
    """A prompt, as the processors see it."""

    tokens: Tensor
    before: Tensor  # [tokens, MATCHED]
    owners: Tensor
    context: Tensor  # a key for each token
    knowledge: Tensor


class Pointer(nn.Module):
    """Scores each token of a prompt as the next one to write."""

    def __init__(self, width: int, size: int) -> None:
        super().__init__()
        self.query = nn.Linear(width, size)
        self.cues = nn.Parameter(torch.tensor([0.5, 2.0, 1.0, 1.0]))  # the model's own belief, and each match
        nn.init.zeros_(self.query.weight)

    def forward(self, h: Tensor, keys: Tensor, cues: Tensor) -> Tensor:
        scores: Tensor = self.query(h) @ keys.T / keys.shape[1] + cues @ self.cues
        return scores.float()


class Copier(nn.Module):
    def __init__(self, width: int, size: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width, elementwise_affine=False)
        self.context_keys = nn.Linear(2 * width, size)
        self.context = Pointer(width, size)
        self.knowledge_encoder = nn.Sequential(
            nn.Linear(2 * width, size), nn.TransformerEncoderLayer(size, 2, 2 * size, 0.1, batch_first=True)
        )
        self.knowledge = Pointer(width, size)
        self.triples = nn.Linear(width, size)
        self.manager = nn.Linear(width, len(PARTS))
        self.confidence = nn.Linear(2 * (MATCHED + 1), len(PARTS))
        for layer in (self.triples, self.manager, self.confidence):
            nn.init.zeros_(layer.weight)

    def read(self, states: Tensor, tokens: Tensor, owners: Tensor) -> Pages:
        """A token is known by its own state, and by the one that predicted it."""
        states = self.norm(states)
        pairs = torch.cat([states, states.roll(1, 0)], dim=1)
        context, known = self.context_keys(pairs), owners > DIALOGUE
        knowledge = torch.zeros_like(context)
        if known.any():
            knowledge[known] = self.knowledge_encoder(pairs[known].unsqueeze(0))[0].to(context.dtype)
        before = torch.stack([tokens.roll(back) for back in range(1, MATCHED + 1)], dim=1)
        return Pages(tokens, before, owners, context, knowledge)

    def forward(self, pages: Pages, h: Tensor, model: Tensor, latest: Tensor) -> tuple[Tensor, Tensor]:
        """The manager's logits, `[rows, parts]`, and each processor's attention, `[rows, 2, tokens]`.

        `model` is the language model's log-probabilities, and `latest` each row's last tokens, the very last first.
        """
        h, owners = self.norm(h), pages.owners
        matches = (latest.unsqueeze(1) == pages.before).cumprod(2)
        cues = torch.cat([model[:, pages.tokens].clamp(min=-12).detach().unsqueeze(2), matches], dim=2).to(h.dtype)
        context = self.context(h, pages.context, cues).masked_fill(owners != DIALOGUE, NEVER).softmax(1)
        member = owners == torch.arange(1, max(1, int(owners.max())) + 1, device=h.device).unsqueeze(1)
        words = self.knowledge(h, pages.knowledge, cues).unsqueeze(1).masked_fill(~member, NEVER)
        gist = member.to(h.dtype) @ pages.knowledge / member.sum(1, keepdim=True).clamp(min=1)
        triples = (self.triples(h) @ gist.T / gist.shape[1] + words.logsumexp(2)).softmax(1)
        attention = torch.stack([context, (triples.unsqueeze(2) * words.softmax(2)).sum(1)], dim=1)
        logits = self.manager(h) / 8 + self.confidence((attention.detach().to(h.dtype) @ cues).flatten(1))
        closed = torch.tensor([False, not (owners == DIALOGUE).any(), not member.any()], device=h.device)
        return logits.float().masked_fill(closed, NEVER), attention


def mix(pages: Pages, model: Tensor, shares: Tensor, attention: Tensor) -> Tensor:
    """The log-probabilities of the next token, with the parts in these `shares`."""
    copied = (shares[:, 1:, None] * attention).sum(1)
    return (shares[:, :1] * model.exp()).index_add(1, pages.tokens, copied).log()


def chances(pages: Pages, model: Tensor, attention: Tensor, tokens: Tensor) -> Tensor:
    """Each part's own probability of one token a row, `[rows, parts]`."""
    copied = (attention * (pages.tokens == tokens[:, None, None])).sum(2)
    return torch.cat([model.gather(1, tokens.unsqueeze(1)).exp(), copied], dim=1)
