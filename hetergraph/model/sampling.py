"""Writing several candidate replies in one batch."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from hetergraph.model import copying
from hetergraph.model.bridge import Memory
from hetergraph.model.decoder import Decoder
from hetergraph.model.passes import begin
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
    places: list[int] = field(default_factory=list)  # of its tokens, in the cache
    total: float = 0.0
    fit: float = 0.0
    ended: bool = False

    def sample(self, prompter: Prompter) -> Sample:
        text = prompter.decode(self.tokens).partition("\n")[0].strip()
        return Sample(text, self.total / len(self.tokens), self.fit, self.ended, self.spans(prompter))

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


Pick = Callable[[list[Branch], Tensor], Tensor]


def choose(logits: Tensor, temperature: float, generator: torch.Generator) -> Tensor:
    top, tokens = logits.topk(min(TOP, logits.shape[1]))
    chances = (top / temperature).softmax(1)
    chances[chances < LEAST_SHARE * chances[:, :1]] = 0
    return tokens.gather(1, chances.multinomial(1, generator=generator))


class Sampler:
    """Reads the prompt once, for any number of rounds. Candidates that agree so far share their rows."""

    @torch.inference_mode()
    def __init__(self, decoder: Decoder, prompt: Prompt, memory: Memory | None, capacity: int) -> None:
        self.decoder, self.prompt, self.copier = decoder, prompt.tokens, decoder.skill.copier
        self.length = count = len(self.prompt)
        self.run, links = begin(decoder, memory, count + capacity), decoder.prompter.link_tokens
        self.banned = [] if set(self.prompt) & set(links) else links  # a link can only be copied
        places, unadapted = torch.arange(count), count - 1 if decoder.skill.config.grounded else 0
        visible = (places.unsqueeze(1) >= places)[None]
        self.states, self.first = self.run(torch.tensor([self.prompt]), places[None], visible, unadapted, places[-1:])
        if self.copier:
            tokens, owners = torch.tensor([prompt.tokens, prompt.owners], device=decoder.device)
            self.pages = self.copier.read(self.states, tokens, owners)

    def feed(self, branches: list[Branch]) -> tuple[Tensor, Tensor]:
        """Read each branch's last token. Gives its state, and the next token's log-probabilities."""
        newline = self.decoder.prompter.newline
        paths = [(*branch.places, newline if branch.ended else branch.tokens[-1]) for branch in branches]
        rows = {path: row for row, path in enumerate(dict.fromkeys(paths))}
        visible = np.zeros((1, len(rows), self.length + len(rows)), bool)
        visible[..., : len(self.prompt)] = True
        for branch, path in zip(branches, paths, strict=True):
            branch.places.append(self.length + rows[path])
            visible[0, rows[path], branch.places] = True
        self.length += len(rows)
        tokens, own = torch.tensor([[path[-1] for path in rows]]), [rows[path] for path in paths]
        positions = torch.full_like(tokens, len(self.prompt) + len(paths[0]) - 1)
        states, chances = self.run(tokens, positions, torch.from_numpy(visible), 0, torch.arange(len(rows)))
        return states[own], chances[own]

    def step(self, live: list[Branch], states: Tensor, model: Tensor, pick: Pick) -> None:
        """Add one token to each branch."""
        prompter, logits = self.decoder.prompter, model
        if self.copier:
            latest = [(self.prompt + branch.tokens)[: -copying.MATCHED - 1 : -1] for branch in live]
            manager, attention = self.copier(self.pages, states, model, self.pages.tokens.new_tensor(latest))
            logits = copying.mix(self.pages, model, manager.softmax(1), attention)
        logits = logits.cpu()
        allowed = logits.clone()
        allowed[:, self.banned if live[0].tokens else [*self.banned, prompter.newline]] = -torch.inf
        for branch, scores, picked in zip(live, logits, pick(live, allowed).flatten().tolist(), strict=True):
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
        live = branches = [Branch(opening) for opening in openings]
        states, model = self.states[-1:].expand(len(live), -1), self.first.expand(len(live), -1)

        def pick(live: list[Branch], logits: Tensor) -> Tensor:
            return choose(steer([b.tokens for b in live], logits) if steer else logits, temperature, generator)

        with self.run.stepping():
            for left in reversed(range(longest(self.decoder, openings))):
                self.step(live, states, model, pick)
                # A line's end is read only for the head that judges its fit.
                if not (live := [b for b in live if self.decoder.skill.fit or (left and not b.ended)]):
                    break
                states, model = self.feed(live)
                for branch, state in zip(live, states, strict=True):
                    branch.fit = float(self.decoder.fit(state)) if branch.ended or not left else 0.0
                going = [row for row, branch in enumerate(live) if not branch.ended]
                live, states, model = [live[row] for row in going], states[going], model[going]
                if not live:
                    break
        return [branch.sample(self.decoder.prompter) for branch in branches]


def longest(decoder: Decoder, openings: Sequence[Sequence[int]]) -> int:
    """The most tokens in a candidate."""
    return (MOST_GROUNDED if decoder.skill.config.grounded else MOST_TOKENS) + max(map(len, openings))
