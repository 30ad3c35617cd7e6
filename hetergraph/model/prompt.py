"""The chosen messages as a short transcript, and replies as tokens."""

import re
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from transformers import AutoTokenizer

from hetergraph.model.scene import Line, Role, Scene

BUDGET = 224  # tokens of context
LINE = 64  # of one message
PARENT = 112
RELEVANT = -5.5  # the least relevance that is worth its tokens
NAME = 32  # characters
ANGLES = str.maketrans("<>", "[]")


class Prompt(NamedTuple):
    tokens: list[int]
    lines: list[Line]  # in the order read


def plain(text: str) -> str:
    """One line, in which nothing has the shape of a speaker tag or a special token."""
    text = " ".join(text.encode(errors="replace").decode().split())
    return text.translate(ANGLES) if ">" in text.partition("<")[2] else text


def tag(speaker: str, to: str | None) -> str:
    speaker, to = (plain(name[:NAME]).translate(ANGLES) for name in (speaker, to or ""))
    return f"<{speaker}> {to}:" if to else f"<{speaker}>"


class Prompter:
    def __init__(self, folder: Path) -> None:
        tokenizer = AutoTokenizer.from_pretrained(folder, split_special_tokens=True)
        self.tokenizer = tokenizer.backend_tokenizer
        self.tokenizer.no_truncation()
        self.special: set[int] = set(self.tokenizer.get_added_tokens_decoder())
        self.start: list[int] = [token for token in tokenizer("")["input_ids"] if token == tokenizer.bos_token_id]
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
        return [*self.encode(f" {plain(text)}"), self.newline]

    def line(self, line: Line) -> list[int]:
        said, most = line.utterance, PARENT if line.role is Role.PARENT else LINE
        body = plain(f"{said.speaker} {line.body}" if said.action else line.body[: 16 * most])[: 16 * most]
        return [*self.encode(f"{tag(said.speaker, next(iter(said.addressees), None))} {body}")[:most], self.newline]

    def prompt(self, scene: Scene) -> Prompt:
        """The most relevant lines that fit, in order, except that the parent comes last."""
        chosen, room = [], BUDGET
        for line in sorted(scene.lines, key=lambda line: -line.relevance):
            if line.relevance < RELEVANT or room < 8:
                break
            if len(tokens := self.line(line)) <= room:
                chosen.append((line, tokens))
                room -= len(tokens)
        chosen.sort(key=lambda pair: (pair[0].role is Role.PARENT, pair[0].position))
        turn = scene.turn
        ending = self.encode(tag(turn.speaker.name, turn.to and turn.to.name))
        return Prompt(
            [*self.start, *(t for _, tokens in chosen for t in tokens), *ending], [line for line, _ in chosen]
        )
