"""Writing several candidate replies in one batch."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

import torch
from torch import Tensor

from hetergraph.model import copying
from hetergraph.model.bridge import Memory
from hetergraph.model.decoder import Decoder
from hetergraph.model.prompt import Prompt, Prompter

MOST_TOKENS = 48
MOST_GROUNDED = 64  # a copied command or link is long
TOP = 40
LEAST_SHARE = 0.08  # of the likeliest token's probability

Steer = Callable[[list[list[int]], Tensor], Tensor]  # each candidate's tokens so far, and its next one's scores


class Sample(NamedTuple):
    text: str
    likelihood: float  # mean log-probability of its tokens, the line's end among them
    fit: float  # log-odds
    finished: bool
    spans: tuple[tuple[str, str], ...] = ()


@dataclass
class Branch:
    """A candidate that is being written."""

    opening: Sequence[int]
    tokens: list[int] = field(default_factory=list)
    parts: list[int] = field(default_factory=list)  # of the copy heads, that wrote each token
    total: float = 0.0
    ended: bool = False

    def spans(self, prompter: Prompter) -> tuple[tuple[str, str], ...]:
        """The text in stretches of one origin. A word counts as copied if any piece of it was."""
        words: list[list[tuple[int, int]]] = []
        for token, part in zip(self.tokens[: -1 if self.ended else None], self.parts, strict=False):
            if not words or prompter.decode([token]).startswith(" "):
                words.append([])
            words[-1].append((token, part))
        runs = groupby(words, key=lambda word: max(part for _, part in word))
        return tuple(
            (prompter.decode([token for word in run for token, _ in word]).strip(), copying.PARTS[part])
            for part, run in runs
        )


def choose(logits: Tensor, temperature: float, generator: torch.Generator) -> Tensor:
    top, tokens = logits.topk(min(TOP, logits.shape[1]))
    chances = (top / temperature).softmax(1)
    chances[chances < LEAST_SHARE * chances[:, :1]] = 0
    return tokens.gather(1, chances.multinomial(1, generator=generator))


class Sampler:
    """Reads the prompt once, for any number of rounds."""

    @torch.inference_mode()
    def __init__(self, decoder: Decoder, prompt: Prompt, memory: Memory | None, capacity: int) -> None:
        self.decoder, self.prompt, self.memory = decoder, prompt.tokens, memory
        self.cache = decoder.backbone.new_cache(len(self.prompt) + capacity)
        self.branches: list[int] = []
        count, links = len(self.prompt), decoder.prompter.link_tokens
        self.banned = [] if set(self.prompt) & set(links) else links  # a link can only be copied
        self.states = self.feed(self.prompt, list(range(count)), [0] * count, count - 1)
        self.copier = decoder.skill.copier
        if self.copier:
            tokens, owners = torch.tensor([prompt.tokens, prompt.owners], device=decoder.device)
            self.pages = self.copier.read(self.states, tokens, owners)

    def feed(self, tokens: list[int], positions: list[int], branches: list[int], prompt: int = 0) -> Tensor:
        self.branches += branches
        inputs = (torch.tensor([row], device=self.decoder.device) for row in (tokens, positions, self.branches))
        states: Tensor = self.decoder(*inputs, self.memory, self.cache, prompt)
        return states[0]

    def step(self, live: list[Branch], states: Tensor, pick: Callable[[Tensor], Tensor]) -> None:
        """Add one token to each branch."""
        prompter, logits = self.decoder.prompter, self.decoder.backbone.head(states).float().log_softmax(1)
        if self.copier:
            latest = [(self.prompt + branch.tokens)[: -copying.MATCHED - 1 : -1] for branch in live]
            model = logits
            manager, attention = self.copier(self.pages, states, model, self.pages.tokens.new_tensor(latest))
            logits = copying.mix(self.pages, model, manager.softmax(1), attention)
        logits = logits.cpu()
        allowed = logits.clone()
        allowed[:, self.banned if live[0].tokens else [*self.banned, prompter.newline]] = -torch.inf
        for branch, scores, picked in zip(live, logits, pick(allowed).flatten().tolist(), strict=True):
            token = next(iter(branch.opening[len(branch.tokens) :]), picked)
            branch.tokens.append(token)
            branch.total += float(scores[token])
            branch.ended = token in prompter.special or "\n" in prompter.decode([token])
        if self.copier:
            written = self.pages.tokens.new_tensor([branch.tokens[-1] for branch in live])
            parts = (manager.softmax(1) * copying.chances(self.pages, model, attention, written)).argmax(1)
            for branch, part in zip(live, parts.tolist(), strict=True):
                branch.parts.append(part)

    @torch.inference_mode()
    def sample(
        self, openings: Sequence[Sequence[int]], temperature: float, generator: torch.Generator, steer: Steer | None
    ) -> list[Sample]:
        """One candidate from each opening, which may be empty. One that has ended its line is judged, and dropped."""
        prompter, samples = self.decoder.prompter, []
        live = {number: Branch(opening) for number, opening in enumerate(openings, max(self.branches) + 1)}
        states, most = self.states[-1:].expand(len(live), -1), longest(self.decoder, openings)

        def pick(logits: Tensor) -> Tensor:
            steered = steer([branch.tokens for branch in live.values()], logits) if steer else logits
            return choose(steered, temperature, generator)

        for step in range(most):
            self.step(list(live.values()), states, pick)
            tokens = [prompter.newline if branch.ended else branch.tokens[-1] for branch in live.values()]
            states = self.feed(tokens, [len(self.prompt) + step] * len(live), list(live))
            going = [not branch.ended and step < most - 1 for branch in live.values()]
            for number, state, goes_on in zip(list(live), states, going, strict=True):
                if not goes_on:
                    branch = live.pop(number)
                    text, fit = prompter.decode(branch.tokens).partition("\n")[0].strip(), self.decoder.fit(state)
                    samples.append(
                        Sample(text, branch.total / (step + 1), float(fit), branch.ended, branch.spans(prompter))
                    )
            if not live:
                break
            states = states[going]
        return samples


def longest(decoder: Decoder, openings: Sequence[Sequence[int]]) -> int:
    """The most tokens in a candidate."""
    return (MOST_GROUNDED if decoder.skill.config.grounded else MOST_TOKENS) + max(map(len, openings))
