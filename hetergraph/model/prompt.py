"""The chosen messages and facts as a short transcript, and replies as tokens."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from hetergraph.knowledge.facts import Fact
from hetergraph.model.copying import DIALOGUE, FRAME
from hetergraph.model.hub import tokenizer_in
from hetergraph.model.scene import Line, Role, Scene

BUDGET = 224  # tokens of dialogue
LINE = 64  # of one message
PARENT = 112
NOTES = 192
RELEVANT = -5.5  # the least relevance that is worth its tokens
NAME = 32  # characters
ANGLES = str.maketrans("<>", "[]")


class Prompt(NamedTuple):
    tokens: list[int]
    lines: list[Line]  # in the order read
    owners: list[int]  # of each token: FRAME, DIALOGUE, or the number of its triple, from 1


def one_line(text: str) -> str:
    return " ".join(text.encode(errors="replace").decode().split())


def plain(text: str) -> str:
    """One line, in which nothing has the shape of a speaker tag or a special token."""
    text = one_line(text)
    return text.translate(ANGLES) if ">" in text.partition("<")[2] else text


def tag(speaker: str, to: str | None) -> str:
    speaker, to = (plain(name[:NAME]).translate(ANGLES) for name in (speaker, to or ""))
    return f"<{speaker}> {to}:" if to else f"<{speaker}>"


class Prompter:
    def __init__(self, folder: Path) -> None:
        self.tokenizer = tokenizer_in(folder)
        self.special: set[int] = set(self.tokenizer.get_added_tokens_decoder())
        framed = self.tokenizer.encode("a")
        self.start: list[int] = framed.ids[: framed.special_tokens_mask.index(0)]
        self.newline = self.encode("\n")[-1]

    def encode(self, text: str) -> list[int]:
        tokens: list[int] = self.tokenizer.encode(text, add_special_tokens=False).ids
        return tokens

    def decode(self, tokens: list[int]) -> str:
        text: str = self.tokenizer.decode(tokens)
        return text

    @cached_property
    def link_tokens(self) -> list[int]:
        return [token for piece, token in self.tokenizer.get_vocab().items() if re.search("http|www|://", piece)]

    def reply(self, text: str) -> list[int]:
        """The tokens that follow a prompt, to the end of the line."""
        return [*self.encode(f" {one_line(text)}"), self.newline]

    def line(self, line: Line) -> list[int]:
        said, most = line.utterance, PARENT if line.role is Role.PARENT else LINE
        body = plain(f"{said.speaker} {line.body}" if said.action else line.body[: 16 * most])[: 16 * most]
        return [*self.encode(f"{tag(said.speaker, next(iter(said.addressees), None))} {body}")[:most], self.newline]

    def notes(self, facts: Sequence[Fact]) -> tuple[list[int], list[int]]:
        """The facts on one line, and each token's owner. They keep their angle brackets, which commands need."""
        text = "[notes] " + (" | ".join(one_line(fact.text[: 16 * NOTES]) for fact in facts) or "none")
        ends = [len("[notes]") if facts else len(text)]
        for value in (one_line(source.triple.object) for fact in facts for source in fact.sources):
            ends.append(found + len(value) if (found := text.find(value, ends[-1])) >= 0 else len(text))
        encoding = self.tokenizer.encode(text, add_special_tokens=False)
        owners = [min(bisect_right(ends, start), len(ends) - 1) or FRAME for start, _ in encoding.offsets[:NOTES]]
        return [*encoding.ids[:NOTES], self.newline], [*owners, FRAME]

    def prompt(
        self, scene: Scene, budget: int = BUDGET, facts: Sequence[Fact] | None = None, examples: Sequence[str] = ()
    ) -> Prompt:
        """The most relevant lines that fit, in order; any `examples`, as the speaker's; the parent; then any notes."""
        chosen, room = [], budget
        for line in sorted(scene.lines, key=lambda line: -line.relevance):
            if line.relevance < RELEVANT or room < 8:
                break
            if len(tokens := self.line(line)) <= room or line.role is Role.PARENT:
                chosen.append((line, tokens))
                room -= len(tokens)
        chosen.sort(key=lambda pair: (pair[0].role is Role.PARENT, pair[0].position))
        turn = scene.turn
        ending = self.encode(tag(turn.speaker.name, turn.to and turn.to.name))
        said = [tokens for _, tokens in chosen]
        said[-1:-1] = [ending + self.reply(plain(example)) for example in examples]
        dialogue = [token for tokens in said for token in tokens]
        notes, owners = ([], []) if facts is None else self.notes(facts)
        return Prompt(
            [*self.start, *dialogue, *notes, *ending],
            [line for line, _ in chosen],
            [FRAME] * len(self.start) + [DIALOGUE] * len(dialogue) + owners + [FRAME] * len(ending),
        )
