"""The dialogue manager: which skill answers a thread."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, Self

import torch
from torch import Tensor, nn

from hetergraph.conversation import Utterance
from hetergraph.errors import InputError
from hetergraph.knowledge.facts import Embed
from hetergraph.model import checkpoint
from hetergraph.model.config import Config

CHAT = "chat"
DEPTH = 8  # messages read
FADING = 0.75  # of a message's weight in a thread's gist, with each later one
CALL = re.compile(r"^\S+: |(?<!\S)@\S+")  # a name says nothing of the subject
NOBODY, SPEAKER, ASKER, OTHER = range(4)  # who wrote a message; nobody pads a short thread


class ManagerConfig(Config):
    skills: tuple[str, ...] = (CHAT,)
    width: int = 384  # of a message's vector
    hidden: int = 96
    anchors: int = 40  # kept for each skill
    sure: float = 0.5  # the least probability at which a skill takes a turn from `chat`


class RouteConfig(Config):
    skill: str


class Route(NamedTuple):
    """A user's skill against all the rest: one linear head on a thread's gist."""

    skill: str
    weight: Tensor
    bias: Tensor
    anchors: Tensor

    def save(self, path: Path) -> None:
        tensors = {"weight": self.weight, "bias": self.bias, "anchors": self.anchors.half()}
        checkpoint.write(path, RouteConfig(skill=self.skill), tensors)

    @classmethod
    def load(cls, path: Path) -> Self:
        config, tensors = checkpoint.read(path, RouteConfig)
        return cls(config.skill, tensors["weight"], tensors["bias"], tensors["anchors"].float())


def texts(thread: Sequence[Utterance]) -> list[str]:
    return [CALL.sub("", said.text).strip() for said in thread[-DEPTH:]]


def roles(thread: Sequence[Utterance], speaker_id: str) -> list[int]:
    known = {thread[-1].speaker_id: ASKER, speaker_id: SPEAKER}
    return [known.get(said.speaker_id, OTHER) for said in thread[-DEPTH:]]


def gist(vectors: Tensor) -> Tensor:
    """From `[messages, width]` to `[2, width]`: the last message, and the direction of those before it."""
    before = FADING ** torch.arange(len(vectors) - 1.0).flip(0) @ vectors[:-1]
    return torch.stack([vectors[-1], nn.functional.normalize(before, dim=0)])


class Manager(nn.Module):
    """A recurrent classifier for the shipped skills. Taught skills have a head each, and are asked first."""

    def __init__(self, config: ManagerConfig) -> None:
        super().__init__()
        self.config = config
        self.routes: dict[str, Route] = {}
        self.read = nn.Sequential(nn.Dropout(0.2), nn.Linear(config.width, config.hidden), nn.GELU())
        self.role = nn.Embedding(OTHER + 1, 8)
        self.follow = nn.GRU(config.hidden + 8, config.hidden, batch_first=True)
        self.head = nn.Sequential(nn.Dropout(0.1), nn.Linear(config.hidden, len(config.skills)))
        # Gists of each skill's threads. No gradient reaches them: they are what a new skill must leave alone.
        self.anchors = nn.Parameter(torch.zeros(len(config.skills), config.anchors, 2, config.width))
        self.eval()

    @classmethod
    def load(cls, paths: Iterable[Path]) -> Self:
        """From the manager's own file, then one for each taught skill."""
        own, *taught = paths
        manager = checkpoint.load(own, ManagerConfig, cls)
        for path in taught:
            route = Route.load(path)
            if route.weight.shape != (2, manager.config.width):
                raise InputError(f"{path} was made for another text model than {own}. Train its skill again.")
            manager.routes[route.skill] = route
        return manager

    def save(self, path: Path) -> None:
        checkpoint.save(path, self.config, self)

    @property
    def skills(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*self.config.skills, *self.routes]))

    def forward(self, vectors: Tensor, roles: Tensor) -> Tensor:
        """Logits `[threads, skills]`, from `[threads, messages, width]` and each message's role, padded at the end."""
        read = self.read(vectors * self.config.width**0.5)
        states, _ = self.follow(torch.cat([read, self.role(roles)], dim=-1))
        logits: Tensor = self.head(states[torch.arange(len(states)), (roles != NOBODY).sum(1) - 1])
        return logits

    @torch.no_grad()
    def choose(self, vectors: Tensor, roles: Sequence[int]) -> str:
        claims = {name: float((r.weight * gist(vectors)).sum() + r.bias) for name, r in self.routes.items()}
        if max(claims.values(), default=0) > 0:
            return max(claims, key=claims.__getitem__)
        chance, best = self(vectors[None], torch.tensor([roles]))[0].softmax(0).max(0)
        return self.config.skills[int(best)] if chance >= self.config.sure else CHAT

    def route(self, meaning: Embed, thread: Sequence[Utterance], speaker_id: str) -> str:
        """The skill with which `speaker_id` should answer the last message of `thread`."""
        return self.choose(torch.from_numpy(meaning(texts(thread))), roles(thread, speaker_id)) if thread else CHAT
