"""The profile detector (Qian et al., IJCAI 2018): does a message ask about the speaker, and for which of their facts?

Whose attribute is asked for is learned from the message's tokens. A fact is judged by similarities alone, and no
weight belongs to a key, so that any key works.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from hetergraph.conversation import Utterance
from hetergraph.knowledge.facts import Fact
from hetergraph.model import checkpoint
from hetergraph.model.asking import Asked, Reader, askings, views
from hetergraph.model.config import Config
from hetergraph.model.encoder import NEVER, mlp
from hetergraph.model.meaning import Meaning
from hetergraph.model.text import PAD

ORDINARY, LACKING, FIRST_FACT = range(3)  # columns of the logits
MOST_FACTS = 32  # of a longer profile, those nearest to the message are judged
FOCI = 3  # ways of weighing a text's tokens
GIST = 6  # numbers through which a message's wording bears on the judging of facts
SHARPNESS = 25.0  # of the softmax that likens a key to the familiar ones
TRAITS = 4 * (1 + FOCI) + 4 * FOCI + 7 + 1 + GIST


class DetectorConfig(Config):
    text_width: int = 384  # of the untouched text model's states
    width: int = 64
    heads: int = 4
    dropout: float = 0.15
    # For each key that it was trained on, how many questions and how many spellings it remembers.
    familiar: tuple[tuple[int, int], ...] = ((1, 1),)


class Detection(NamedTuple):
    fact: Fact | None
    personal: bool  # the message asks about the speaker, whether or not their profile has the answer


class Familiar(nn.Module):
    """The vectors of the training keys and of their questions: "what do you do?" is far from "job", but near these."""

    def __init__(self, config: DetectorConfig) -> None:
        super().__init__()
        self.asks, self.spells = (
            torch.repeat_interleave(torch.tensor(sizes)) for sizes in zip(*config.familiar, strict=True)
        )
        # Parameters only so as to be saved: they are set once, and no gradient reaches them.
        self.questions = nn.Parameter(torch.zeros(len(self.asks), config.text_width))
        self.spellings = nn.Parameter(torch.zeros(len(self.spells), config.text_width))
        self.count = len(config.familiar)

    def by_key(self, values: Tensor, owners: Tensor, reduce: str) -> Tensor:
        empty = values.new_zeros(*values.shape[:-1], self.count)
        return empty.scatter_reduce(-1, owners.to(values.device).expand_as(values), values, reduce, include_self=False)

    @torch.no_grad()
    def forward(self, sentences: Tensor, keys: Tensor, recalled: Tensor | None) -> Tensor:
        """How like the questions for each fact's key a sentence is, and how like those for any key."""
        near = sentences @ self.questions.T
        kept = torch.ones_like(near) if recalled is None else recalled.float()
        counts = self.by_key(kept, self.asks, "sum")
        mean = self.by_key(near * kept, self.asks, "sum") / counts.clamp(min=1)
        fits = torch.stack([mean, self.by_key(near * kept, self.asks, "amax")], dim=-1)  # [sentences, familiar, 2]
        likeness = self.by_key(keys @ self.spellings.T, self.spells, "amax") * (counts > 0)[:, None]
        own = (SHARPNESS * likeness).softmax(-1) @ fits
        best = fits.amax(1, keepdim=True).expand_as(own)
        return torch.cat([own, best, 2 * (own - best), likeness.amax(-1, keepdim=True)], dim=-1)


def weights(logits: Tensor, ids: Tensor) -> Tensor:
    """A softmax over the real tokens, `[..., tokens, FOCI]`."""
    return logits.masked_fill(ids[..., None] == PAD, NEVER).softmax(-2)


class Detector(nn.Module):
    def __init__(self, config: DetectorConfig) -> None:
        super().__init__()
        width, dropout = config.width, config.dropout
        self.config = config
        self.familiar = Familiar(config)
        self.narrow = nn.Sequential(nn.Dropout(2 * dropout), nn.Linear(config.text_width, width))
        self.layer = nn.TransformerEncoderLayer(width, config.heads, 2 * width, dropout, "gelu", batch_first=True)
        self.pool, self.focus = nn.Linear(width, FOCI), nn.Linear(width, FOCI)
        self.key_focus = nn.Linear(width, FOCI)
        self.gate = mlp(FOCI * width, width, 1 + GIST, dropout)
        self.match = mlp(TRAITS, width, 1, dropout / 2)

    @classmethod
    def load(cls, path: Path) -> Self:
        return checkpoint.load(path, DetectorConfig, cls)

    def alignment(self, asked: Asked, focus: Tensor) -> Tensor:
        """How much of each key the sentence holds, and the reverse: in sense, and to the letter."""
        said, keys = asked.sentences, asked.keys
        alike = torch.einsum("bfkw,btw->bfkt", normalize(keys.states, dim=-1), normalize(said.states, dim=-1))
        pairs = torch.stack(
            [alike, (keys.ids[..., None] == said.ids[:, None, None]) & (keys.ids != PAD)[..., None]], -1
        )
        key_focus = weights(self.key_focus(self.narrow[1](keys.states)), keys.ids)
        of_key = torch.einsum("bfkc,bfkh->bfch", pairs.amax(3), key_focus)
        of_sentence = torch.einsum("bftc,bth->bfch", pairs.amax(2), focus)
        return torch.cat([of_key, of_sentence], dim=2).flatten(2)

    def forward(self, asked: Asked, recalled: Tensor | None = None) -> Tensor:
        """Logits, `[sentences, FIRST_FACT + facts]`. In training, `recalled` says which familiar questions count."""
        ids, states = asked.sentences
        read = self.layer(self.narrow(states), src_key_padding_mask=ids == PAD)
        personal, gist = self.gate((weights(self.pool(read), ids).mT @ read).flatten(1)).tensor_split([1], dim=1)
        focus = weights(self.focus(read), ids)
        topics = torch.cat([asked.vectors[:, None], normalize(focus.mT @ states, dim=-1)], dim=1)
        keys, values = asked.views[:, :, 0], asked.views[:, :, -1]
        traits = [
            torch.einsum("bfvw,bhw->bfvh", asked.views, topics).flatten(2),
            self.alignment(asked, focus),
            self.familiar(asked.vectors, keys, recalled),
            (keys == values).all(-1, keepdim=True),  # a sentence, not a key
            gist.tanh()[:, None].expand(-1, keys.shape[1], -1) / 2,
        ]
        matches = 3 * self.match(4 * torch.cat(traits, dim=-1) - 1).squeeze(-1)
        facts = (personal + matches).masked_fill(~keys.any(-1), NEVER)
        return torch.cat([torch.zeros_like(personal), personal, facts], dim=1)

    @torch.no_grad()
    def detect(self, meaning: Meaning, thread: Sequence[Utterance], facts: Sequence[Fact]) -> Detection:
        """What the last message of `thread` asks of the speaker whose profile is `facts`."""
        return self.judge(
            Reader(meaning), askings(thread, facts[0].sources[0].triple.subject) if thread and facts else [], facts
        )

    @torch.no_grad()
    def judge(self, reader: Reader, sentences: Sequence[str], facts: Sequence[Fact]) -> Detection:
        """Of several sentences, the one most likely to ask for a fact decides."""
        if not sentences:
            return Detection(None, personal=False)
        if len(facts) > MOST_FACTS:
            near = (reader.embed([views(fact).statement for fact in facts]) @ reader.embed(sentences).T).amax(1)
            facts = [facts[place] for place in near.topk(MOST_FACTS).indices]
        asked = reader.asked(sentences, [[views(fact) for fact in facts]] * len(sentences))
        chances = self(asked).softmax(1)
        best = chances[chances[:, FIRST_FACT:].sum(1).argmax()]
        if best[ORDINARY] < 0.5 and best[FIRST_FACT:].sum() > best[LACKING]:
            return Detection(facts[best[FIRST_FACT:].argmax()], personal=True)
        return Detection(None, personal=bool(chances[:, ORDINARY].min() < 0.5))
