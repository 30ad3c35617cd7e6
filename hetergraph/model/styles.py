"""Styles: a classifier that ranks the candidates, and cue words that steer them until it is satisfied."""

import random
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple, Self

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from hetergraph import data
from hetergraph.casting import STYLES
from hetergraph.errors import InputError, unknown
from hetergraph.knowledge.facts import Embed
from hetergraph.model import checkpoint
from hetergraph.model.config import Config
from hetergraph.model.faults import ABUSE, repeats, words
from hetergraph.model.linear import logistic
from hetergraph.model.prompt import Prompter
from hetergraph.textfile import TextFile

EXAMPLES = range(3, 201)  # in a style's file
LONGEST = 300  # characters of one
SHOWN = 2  # in the prompt
CUES = 60
PUSH = (3.0, 0.4, 8.0)  # added to a cue's log-probability: at first, more with each token, and at most
HOLD = 6.0  # taken from the end of the line
PATIENCE = (3, 24)  # the cues, and the tokens, after which a candidate is left alone
ENOUGH = -0.2  # the log-probability at which a candidate has shown the style
COPIED = -10.0  # for a candidate that repeats an example


class Taste(NamedTuple):
    """What is learned of a style."""

    weight: Tensor
    bias: Tensor
    cues: tuple[str, ...]


class StylesConfig(Config):
    cues: dict[str, tuple[str, ...]]


def read_examples(path: Path) -> list[str]:
    lines = [line.strip() for line in TextFile.at(path).text().split("\n") if line.strip()]
    if len(lines) not in EXAMPLES or max(map(len, lines)) > LONGEST:
        raise InputError(
            f"{path} is not a style. Give {EXAMPLES[0]} to {EXAMPLES[-1]} example messages,"
            f" one a line, each of at most {LONGEST} characters."
        )
    return lines


def shipped(name: str) -> list[str]:
    return read_examples(data.FOLDER / "styles" / f"{name}.txt")


def vocabulary(texts: Iterable[str]) -> list[str]:
    return sorted({word for text in texts for word in words(text) if word.isalpha() and not ABUSE.search(word)})


def learn(meaning: Embed, yes: Sequence[str], no: Sequence[str], known: Sequence[str]) -> Taste:
    """A classifier, and as cues those of the `known` words that it takes for the style when they stand alone."""
    alike, unlike, alone = torch.from_numpy(meaning([*yes, *no, *known])).split([len(yes), len(no), len(known)])
    weight, bias = logistic(alike, unlike)
    scores, best = (alone @ weight + bias).topk(min(CUES, len(known)))
    return Taste(weight, bias, tuple(known[place] for place in best[scores > 0]))


@dataclass(frozen=True)
class Style:
    meaning: Embed
    taste: Taste
    lines: Sequence[str]
    weight: float = 2.0  # of its scores in the ranking

    def examples(self, seed: int) -> list[str]:
        """Lines to show the decoder, as if the speaker had said them."""
        return random.Random(seed).sample(self.lines, SHOWN)

    def scores(self, texts: Sequence[str]) -> list[float]:
        """The log-probability that each text has the style, in words of its own."""
        logits = torch.from_numpy(self.meaning(texts)) @ self.taste.weight + self.taste.bias
        copied = [any(repeats(words(text), words(line)) for line in self.lines) for text in texts]
        return [score + COPIED * copy for score, copy in zip(logsigmoid(logits).tolist(), copied, strict=True)]

    def steer(self, prompter: Prompter) -> Callable[[list[list[int]], Tensor], Tensor]:
        """Favour the cues, more and more, and hold back the line's end, until a candidate has shown the style."""
        spelled = [(cue, prompter.encode(f" {form}")) for cue in self.taste.cues for form in (cue, cue.capitalize())]
        cues = {tokens[0]: cue for cue, tokens in spelled if len(tokens) == 1}
        first, growth, most = PUSH

        @cache
        def done(tokens: tuple[int, ...]) -> bool:
            if not tokens:
                return False
            if done(tokens[:-1]) or sum(token in cues for token in tokens) >= PATIENCE[0] or len(tokens) >= PATIENCE[1]:
                return True
            text = prompter.decode([*tokens])
            return bool(tokens[-1] in cues or re.search(r"[.!?]$", text)) and self.scores([text])[0] > ENOUGH

        def steered(written: list[list[int]], scores: Tensor) -> Tensor:
            scores = scores.clone()
            for row, tokens in zip(scores, written, strict=True):
                if not done(tuple(tokens)):
                    used = {cues.get(token) for token in tokens}
                    fresh = [token for token, cue in cues.items() if cue not in used]
                    row[fresh] += min(most, first + growth * len(tokens))
                    row[prompter.newline] -= HOLD
            return scores

        return steered


@dataclass
class Styles:
    """The trained styles. Any other is learned from its examples when it is asked for."""

    tastes: dict[str, Taste] = field(default_factory=dict)

    @classmethod
    def load(cls, path: Path) -> Self:
        config, tensors = checkpoint.read(path, StylesConfig)
        return cls({name: Taste(tensors[name][:-1], tensors[name][-1], cues) for name, cues in config.cues.items()})

    def save(self, path: Path) -> None:
        config = StylesConfig(cues={name: taste.cues for name, taste in self.tastes.items()})
        checkpoint.write(path, config, {n: torch.cat([t.weight, t.bias[None]]) for n, t in self.tastes.items()})

    def get(self, meaning: Embed, style: str | Path) -> Style:
        """A shipped style by name, or a user's from a file of examples. A string is never taken for a path."""
        if isinstance(style, str) and style not in STYLES:
            raise unknown("style", style, STYLES)
        lines = shipped(style) if isinstance(style, str) else read_examples(style)
        trained = self.tastes.get(style) if isinstance(style, str) else None
        return Style(meaning, trained or learn(meaning, lines, shipped("plain"), vocabulary(lines)), lines)
