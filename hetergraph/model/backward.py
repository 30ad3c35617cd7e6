"""The backward decoder (Qian et al., IJCAI 2018): the words before a profile's value, written last word first."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

import torch
from torch import Tensor, nn

from hetergraph.knowledge.facts import Embed, Fact
from hetergraph.knowledge.words import stems
from hetergraph.model import checkpoint
from hetergraph.model.asking import LONGEST, key_words
from hetergraph.model.config import Config
from hetergraph.model.encoder import NEVER

EDGE, KEY = "<edge>", "<key>"  # the value at one end and the reply's start at the other; the key's own words
MOST_WORDS = 10  # before the value
DRAWS = 16  # for each half that is asked for
CONSONANT_SOUND = re.compile(r"uni|us[eu]|uk|eu|one\b", re.IGNORECASE)
VOWEL_SOUND = re.compile(r"(?i:[aeiou]|hour|honest|heir)|8|1[18]\b|[FHLMNRSX](?:[A-Z]{1,2}|\d*)\b")
TWO_DETERMINERS = re.compile(r"(?:^| )(?:an?|the|my) (?:an?|the|my) ", re.IGNORECASE)
OWNED = re.compile(r"\b[Mm]y (.+?)(?:'s| is| are) ")
# What grammar depends on, and a sentence vector hardly shows.
SHAPES = [
    re.compile(shape)
    for shape in (
        r"^(?:an?|the|my|no|some) ",
        r"^(?:\d+|one|two|three|four|five|six)\b",
        r"^[\d.]+$",
        r"^[A-Z]",
        r"^\S+ing\b",
        r"[^s]s$",
        r",| and ",
        r"^\S+$",
        r"(?i)^(?:yes|no)$",
    )
]


class BackwardConfig(Config):
    words: tuple[str, ...] = ()  # all that it can write
    text_width: int = 384  # of the untouched text model's vectors
    embedding: int = 64
    width: int = 192
    dropout: float = 0.3


class Prompt(NamedTuple):
    message: str
    key: str
    value: str


def with_article(word: str, following: str) -> str:
    """`a` as `an` where the next word calls for it."""
    needs_n = word in ("a", "A") and VOWEL_SOUND.match(following) and not CONSONANT_SOUND.match(following)
    return f"{word}n" if needs_n else word


def tokens_of(opening: str, key: str) -> list[str]:
    """The words before a value, as the decoder writes them."""
    keyed = re.sub(rf"(?<!\S){re.escape(key)}(?!\S)", KEY, opening)
    return [{"an": "a", "An": "A"}.get(word, word) for word in reversed(keyed.split())]


def capitalised(text: str) -> str:
    """Unless it starts with something like "iPhone" or an address."""
    return text[0].upper() + text[1:] if re.match(r"[a-z'-]+[.,!?]?(?: |$)", text) else text


def is_sound(half: str, value: str, asked: str) -> bool:
    """Not "I have a the", nor "My father is" where nobody spoke of a father."""
    owned = OWNED.search(half.removesuffix(value))
    return not TWO_DETERMINERS.search(half, 0, len(half) - len(value) + 4) and not (
        owned and stems(owned[1]) - stems(asked)
    )


def conditions(embed: Embed, prompts: Sequence[Prompt]) -> tuple[Tensor, Tensor]:
    """Vectors, `[prompts, 3, width]`, and the values' shapes."""
    vectors = torch.from_numpy(embed([text for prompt in prompts for text in prompt])).unflatten(0, (len(prompts), -1))
    return vectors, torch.tensor([[float(bool(shape.search(p.value))) for shape in SHAPES] for p in prompts])


class Backward(nn.Module):
    def __init__(self, config: BackwardConfig) -> None:
        super().__init__()
        self.config = config
        self.words = (EDGE, KEY, *config.words)
        self.embedding = nn.Embedding(len(self.words), config.embedding)
        self.blur = nn.Sequential(nn.Dropout1d(config.dropout), nn.Dropout(config.dropout), nn.Flatten())
        self.condition = nn.Linear(len(Prompt._fields) * config.text_width + len(SHAPES), 2 * config.embedding)
        self.gru = nn.GRU(3 * config.embedding, config.width, batch_first=True)
        self.out = nn.Sequential(
            nn.Dropout(config.dropout),
            nn.Linear(config.width, config.embedding),
            nn.Linear(config.embedding, len(self.words)),
        )

    @classmethod
    def load(cls, path: Path) -> Self:
        return checkpoint.load(path, BackwardConfig, cls)

    def given(self, vectors: Tensor, shapes: Tensor) -> Tensor:
        return torch.tanh(self.condition(torch.cat([4 * self.blur(vectors), shapes], dim=1)))

    def forward(self, given: Tensor, tokens: Tensor, state: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """For each token, the logits of the word before it; and the state to go on from."""
        inputs = torch.cat([self.embedding(tokens), given[:, None].expand(-1, tokens.shape[1], -1)], dim=-1)
        outputs, last = self.gru(inputs, state)
        return self.out(outputs), last

    def sample(self, given: Tensor, generator: torch.Generator) -> dict[tuple[str, ...], float]:
        """Each distinct opening that reached the reply's start, in reading order, with its log-probability."""
        tokens, state = torch.zeros(len(given), 1, dtype=torch.long), None
        totals, ended = torch.zeros(len(given)), torch.zeros(len(given), dtype=torch.bool)
        capitals = torch.tensor([word[0].isupper() or word == EDGE for word in self.words])
        for _ in range(MOST_WORDS + 1):
            logits, state = self(given, tokens[:, -1:], state)
            logits = logits[:, 0]
            logits[~capitals[tokens[:, -1]], 0] = NEVER  # a reply starts with a capital
            drawn = torch.multinomial(logits.softmax(1).to(generator.device), 1, generator=generator).cpu()
            totals += logits.log_softmax(1).gather(1, drawn)[:, 0] * ~ended
            ended |= drawn[:, 0] == 0
            tokens = torch.cat([tokens, drawn * ~ended[:, None]], dim=1)
        rows = zip(tokens[ended].tolist(), totals[ended].tolist(), strict=True)
        return {tuple(self.words[token] for token in reversed(row) if token): total for row, total in rows}

    @torch.no_grad()
    def halves(self, meaning: Embed, message: str, fact: Fact, count: int, generator: torch.Generator) -> list[str]:
        """From one to `count` distinct openings that end with the value, the likeliest first."""
        _, key, value = fact.sources[0].triple
        key = key_words(key)
        given = self.given(*conditions(meaning, [Prompt(message[-LONGEST:], key, value)]))
        drawn = self.sample(given.expand(DRAWS * count, -1), generator)
        found = []
        for opening in sorted(drawn, key=lambda opening: -drawn[opening]):
            words = [*(key if word == KEY else word for word in opening), value]
            if is_sound(half := " ".join(map(with_article, words, [*words[1:], ""])), value, f"{key} {message}"):
                found.append(capitalised(half))
        return [*dict.fromkeys(found)][:count] or [capitalised(value)]
