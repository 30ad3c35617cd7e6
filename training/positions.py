"""The position detector (Qian et al., IJCAI 2018), and the backward decoder's training, which it serves."""

import random
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from hetergraph.knowledge.facts import Embed
from hetergraph.model.asking import key_words, sentences_of
from hetergraph.model.backward import KEY, MOST_WORDS, Backward, Prompt, conditions, tokens_of
from hetergraph.training import personas
from hetergraph.training.attributes import Attribute, attribute_of, attributes, marked, opening, text_of
from hetergraph.training.loop import Schedule, Task

SAME_QUESTION = 0.72  # the cosine at which a message counts as asking what a written question asks
IGNORED = -100
WRITTEN, ORDINARY = 48, 24  # halves in a batch
PUNCTUATION = '.,!?;:"'


class Half(NamedTuple):
    prompt: Prompt
    tokens: list[str]  # last word first


def position(embed: Embed, words: Sequence[str], value: str) -> int:
    """The place of the word that is most like the value."""
    vectors = embed([value, *(word.strip(PUNCTUATION).lower() for word in words)])
    return int((vectors[1:] @ vectors[0]).argmax())


def written_halves(known: Sequence[Attribute]) -> Iterator[Half]:
    """Each reply under each spelling of its key. One in three answers another of the key's questions, for variety."""
    rng = random.Random(0)
    for attribute in known:
        for asked, reply in attribute.exchanges:
            for key in map(key_words, (attribute.key, *attribute.spellings)):
                value, question = (
                    rng.choice(attribute.values),
                    rng.choice([asked, asked, rng.choice(attribute.exchanges)[0]]),
                )
                if not (before := opening(reply, value)).endswith('"'):
                    yield Half(Prompt(question, key, value), tokens_of(before, key))


def general_halves() -> Iterator[Half]:
    """Openings that suit any key, for the sake of unfamiliar ones; and those for a value of yes or no."""
    rng, (replies, yes_or_no) = random.Random(0), text_of("general").split("\n\n")
    for attribute in attributes():
        for question, _ in attribute.exchanges:
            reply, value = rng.choice(marked(replies, "A")), rng.choice(attribute.values)
            yield Half(Prompt(question, attribute.key, value), tokens_of(opening(reply, value), attribute.key))
    yield from written_halves([attribute_of(yes_or_no)])


def exchanges(folder: Path, embed: Embed, most: int) -> Iterator[tuple[str, Attribute, list[str]]]:
    """From ordinary dialogue: a question about a key, that key, and the words of the answer's first sentence."""
    pairs = [
        (sentences_of(asked)[-1], sentences_of(reply)[0])
        for turns, _ in personas.conversations(folder, held_out=False)
        for asked, reply in pairwise(turns)
        if asked.endswith("?") and re.match(r"(?:\w+, )?(?:I|My)\b[^\[]*$", reply)
    ]
    pairs = [*dict.fromkeys(pair for pair in pairs if "you" in pair[0] and len(pair[0]) < 60)][:most]
    written = [(question, attribute) for attribute in attributes() for question, _ in attribute.exchanges]
    likeness = embed([question for question, _ in pairs]) @ embed([question for question, _ in written]).T
    for (question, answer), row in zip(pairs, likeness, strict=True):
        if row.max() >= SAME_QUESTION:
            yield question, written[int(np.argmax(row))][1], answer.split()


def ordinary_halves(folder: Path, embed: Embed, *, positions: bool, most: int = 5000) -> Iterator[Half]:
    """These answers hold no profile's value, so another word stands in for it: without `positions`, a random one."""
    rng, found = random.Random(0), list(exchanges(folder, embed, most))
    embed([word.strip(PUNCTUATION).lower() for _, _, words in found for word in words])
    for question, attribute, words in found:
        place = position(embed, words, ", ".join(attribute.values)) if positions else rng.randrange(len(words))
        prompt = Prompt(question, attribute.key, words[place].strip(PUNCTUATION))
        if place and words[place - 1] not in ("I", "My"):  # a verb or a subject is no value
            yield Half(prompt, tokens_of(" ".join(words[:place]), attribute.key))


def vocabulary(written: Sequence[Half]) -> tuple[str, ...]:
    """Ordinary answers add no words, since theirs would tell their own speakers' facts."""
    return tuple(sorted({word for half in written for word in half.tokens} - {KEY}))


def writable(backward: Backward, halves: Sequence[Half]) -> list[Half]:
    words = set(backward.words)
    return [half for half in halves if len(half.tokens) <= MOST_WORDS and words.issuperset(half.tokens)]


def batch_of(backward: Backward, embed: Embed, halves: Sequence[Half]) -> tuple[Tensor, Tensor, Tensor]:
    number = {word: place for place, word in enumerate(backward.words)}
    rows = [torch.tensor([0, *(number[word] for word in half.tokens), 0]) for half in halves]
    return *conditions(embed, [half.prompt for half in halves]), pad_sequence(rows, True, IGNORED)


def surprise(backward: Backward, vectors: Tensor, shapes: Tensor, tokens: Tensor) -> Tensor:
    """The mean cross-entropy of a word, the reply's start included."""
    logits, _ = backward(backward.given(vectors, shapes), tokens[:, :-1].clamp(min=0))
    return torch.nn.functional.cross_entropy(logits.mT, tokens[:, 1:], ignore_index=IGNORED)


class BackwardTask(Task):
    def __init__(
        self, backward: Backward, embed: Embed, written: Sequence[Half], ordinary: Sequence[Half], schedule: Schedule
    ) -> None:
        super().__init__(schedule)
        self.decoder, self.embed = backward, embed
        self.pools = [(writable(backward, written), WRITTEN), (writable(backward, ordinary), ORDINARY)]
        embed([text for pool, _ in self.pools for half in pool for text in half.prompt])

    def dtype_on(self, device: torch.device) -> torch.dtype:
        return torch.float32

    def draw(self, step: int, rng: random.Random) -> tuple[Tensor, Tensor, Tensor]:
        halves = [half for pool, count in self.pools if pool for half in rng.choices(pool, k=count)]
        return batch_of(self.decoder, self.embed, halves)

    def loss(self, batch: tuple[Tensor, Tensor, Tensor]) -> Tensor:
        return surprise(self.decoder, *batch)
