"""Styles: a classifier that ranks the candidates, and cue words that steer them until it is satisfied."""

import random
from collections import Counter
from collections.abc import Callable, Sequence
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
from hetergraph.model.faults import repeats, words
from hetergraph.model.linear import logistic
from hetergraph.model.prompt import Prompter
from hetergraph.textfile import TextFile

EXAMPLES = range(3, 201)  # in a style's file
LONGEST = 300  # characters of one
SHOWN = 2  # in the prompt
CUES = (8, 24)  # the fewest and the most
TELLING = 6  # how many times commoner a cue is in the style than elsewhere
PUSH = (3.0, 0.4, 8.0)  # added to a cue's log-probability: at first, more with each token, and at most
EASING = 0.7  # of the push, with each cue said: a string of them is no sentence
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
    text = TextFile.at(path).head  # more than the largest style, so a huge file is refused unread
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    if "\0" in text or len(lines) not in EXAMPLES or max(map(len, lines)) > LONGEST:
        raise InputError(
            f"{path} is not a style. Give {EXAMPLES[0]} to {EXAMPLES[-1]} example messages,"
            f" one a line, each of at most {LONGEST} characters."
        )
    return lines


def shipped(name: str) -> list[str]:
    return read_examples(data.FOLDER / "styles" / f"{name}.txt")


def learn(meaning: Embed, lines: Sequence[str], no: Sequence[str], more: Sequence[str] = ()) -> Taste:
    """A classifier of `lines` and `more`, which count alike, against `no`.

    Its cues come from `lines` alone: of the words that tell them from `no`, those that it rates highest.
    """
    ours, theirs = (Counter(word for text in texts for word in set(words(text))) for texts in (lines, no))
    known = sorted(w for w in ours if len(w) > 2 and ours[w] / len(lines) > TELLING * theirs[w] / len(no))
    yes = [*more, *list(lines) * max(1, len(more) // len(lines))]
    alike, unlike, alone = torch.from_numpy(meaning([*yes, *no, *known])).split([len(yes), len(no), len(known)])
    weight, bias = logistic(alike, unlike)
    best = (alone @ weight).argsort(descending=True)[: min(max(CUES[0], len(known) // 2), CUES[1])]
    return Taste(weight, bias, tuple(known[place] for place in best))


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
        cues, (first, growth, most) = set(self.taste.cues), PUSH
        spelled = [(cue, prompter.encode(f" {form}")) for cue in self.taste.cues for form in (cue, cue.capitalize())]

        @cache
        def done(tokens: tuple[int, ...]) -> bool:
            text = prompter.decode([*tokens])
            if not (said := words(text)):
                return False
            if done(tokens[:-1]) or len(cues & set(said)) >= PATIENCE[0] or len(tokens) >= PATIENCE[1]:
                return True
            return (said[-1] in cues or text.endswith((".", "!", "?"))) and self.scores([text])[0] > ENOUGH

        def pushes(tokens: list[int]) -> dict[int, float]:
            """A cue of several tokens is begun with half a push, since other words begin so too, and then finished."""
            said = cues.intersection(words(prompter.decode(tokens)))
            push = min(most, first + growth * len(tokens)) * EASING ** len(said)
            fresh = [pieces for cue, pieces in spelled if cue not in said]
            return {
                **{pieces[0]: push / 2 for pieces in fresh},
                **{pieces[0]: push for pieces in fresh if len(pieces) == 1},
                **{pieces[n]: most for pieces in fresh for n in range(1, len(pieces)) if tokens[-n:] == pieces[:n]},
                prompter.newline: -HOLD,
            }

        def steered(written: list[list[int]], scores: Tensor) -> Tensor:
            scores = scores.clone()
            for row, tokens in zip(scores, written, strict=True):
                if not done(tuple(tokens)):
                    added = pushes(tokens)
                    row[[*added]] += torch.tensor([*added.values()])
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
        return Style(meaning, trained or learn(meaning, lines, shipped("plain")), lines)
