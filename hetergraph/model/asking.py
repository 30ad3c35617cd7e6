"""A message and a profile, as the profile detector reads them."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from hetergraph.conversation import Utterance
from hetergraph.knowledge.facts import SAYS, Fact
from hetergraph.model.meaning import Meaning
from hetergraph.model.text import PAD, by_length

MOST_SENTENCES = 4  # from the end of a message
LONGEST = 200  # characters of a sentence, a key or a value
BREAK = re.compile(r"(?<=[.!?])\s+|\n")
KEY_BREAK = re.compile(r"[\s_.-]+|(?<=[a-z])(?=[A-Z])")
BOUNCE = re.compile(
    r"\W*(?:(?:and|so|but|ok) )?(?:(?:(?:what|how) ?about )?(?:you|u|yours|yourself)|what'?s yours|[hw]bu)\W*",
    re.IGNORECASE,
)


def key_words(key: str) -> str:
    """`favourite_food`, `favouriteFood` and `Favourite-Food` are one key."""
    return KEY_BREAK.sub(" ", key).strip().lower()


def sentences_of(text: str) -> list[str]:
    return [sentence.strip()[-LONGEST:] for sentence in BREAK.split(text) if sentence.strip()]


def askings(thread: Sequence[Utterance], name: str) -> list[str]:
    """The sentences in which the last message might ask `name` something. "And you?" brings the one before it."""
    called = re.escape(name)
    call = re.compile(rf"^\s*(?:@{called}\b[:,]?|{called}[:,])|(?:, *@?| @){called}(?=[?!.]*$)", re.IGNORECASE)
    said = sentences_of(call.sub("", thread[-1].text))[-MOST_SENTENCES:]
    others = [utterance.text for utterance in thread[-4:-1] if utterance.speaker != name]
    before = ["", *sentences_of(others[-1] if others else "")][-1:] + said
    return [
        f"{earlier} {sentence}".strip() if BOUNCE.fullmatch(sentence) else sentence
        for earlier, sentence in zip(before, said, strict=False)
    ]


class Views(NamedTuple):
    """The texts that stand for a fact. A sentence of a profile is all four."""

    key: str
    question: str
    statement: str
    value: str


def views(fact: Fact) -> Views:
    _, key, value = (part[:LONGEST] for part in fact.sources[0].triple)
    if key == SAYS:
        return Views(value, value, value, value)
    key = key_words(key)
    return Views(key, f"What is your {key}?", f"My {key} is {value}.", value)


class Tokens(NamedTuple):
    ids: Tensor  # [..., tokens], padded with PAD
    states: Tensor  # [..., tokens, width]


class Asked(NamedTuple):
    """Some sentences, each with a profile."""

    sentences: Tokens  # [sentences]
    vectors: Tensor  # [sentences, width]
    keys: Tokens  # [sentences, facts]
    views: Tensor  # [sentences, facts, views, width]; zero past the end of a profile


class Reader:
    """Runs the text model once a text."""

    def __init__(self, meaning: Meaning) -> None:
        self.meaning = meaning
        self.tokens: dict[str, Tokens] = {}
        self.vectors: dict[str, Tensor] = {}

    @torch.no_grad()
    def read(self, texts: Iterable[str]) -> None:
        new = [text for text in dict.fromkeys(texts) if text not in self.tokens]
        for rows, batch in by_length(self.meaning.text.tokenize(new)):
            found = self.meaning.text.states(batch.to(self.meaning.device)).float().cpu()
            for row, ids, states in zip(rows.tolist(), batch, found, strict=True):
                real = ids != PAD
                self.tokens[new[row]] = Tokens(ids[real], states[real].half())
                self.vectors[new[row]] = nn.functional.normalize(states[real].sum(0), dim=0)

    def embed(self, texts: Sequence[str]) -> Tensor:
        """One unit vector a text."""
        self.read(texts)
        return torch.stack([self.vectors[text] for text in texts])

    def padded(self, texts: Sequence[str], *shape: int) -> Tokens:
        ids, states = zip(*(self.tokens[text] for text in texts), strict=True)
        return Tokens(
            pad_sequence(list(ids), batch_first=True, padding_value=PAD).unflatten(0, shape),
            pad_sequence(list(states), batch_first=True).float().unflatten(0, shape),
        )

    def asked(self, sentences: Sequence[str], profiles: Sequence[Sequence[Views]]) -> Asked:
        sizes = torch.tensor([len(profile) for profile in profiles])
        shape = len(profiles), int(sizes.max())
        full = [seen for profile in profiles for seen in [*profile, *[profile[0]] * (shape[1] - len(profile))]]
        vectors, seen = self.embed([*sentences, *(text for seen in full for text in seen)]).tensor_split([shape[0]])
        real = torch.arange(shape[1]) < sizes[:, None]
        keys = self.padded([seen.key for seen in full], *shape)
        return Asked(
            self.padded(sentences, shape[0]), vectors, keys, seen.unflatten(0, (*shape, -1)) * real[..., None, None]
        )
