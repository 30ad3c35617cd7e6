"""The Transformer that reads each utterance alone."""

from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from hetergraph.model.bert import Bert
from hetergraph.model.config import EncoderConfig
from hetergraph.model.hub import fetch, tokenizer_in

PAD = -1
FEW, MOST_KEPT = 192, 1024  # texts: in a call whose states are kept, and in all
TILE, SIZES = 96, (8, 16, 24, 32, 48)  # tokens: of a batch, and to which its texts are padded


class TextEncoder(nn.Module):
    def __init__(self, config: EncoderConfig) -> None:
        super().__init__()
        folder = fetch(config.text_model)
        self.max_tokens = config.max_tokens
        self.tokenizer, self.model = tokenizer_in(folder), Bert(folder)
        self.tokenizer.enable_truncation(config.max_tokens)
        self.kept: dict[bytes, Tensor] | None = None
        self.width = self.model.shape.hidden_size
        for layer in [*self.model.encoder["layer"].children()][::-1][: config.tuned_layers]:
            layer.requires_grad_(True)

    def keep(self) -> None:
        """Keep recent texts' states, so that a live room's messages are read once. Training ends that."""
        self.kept = {}

    def train(self, mode: bool = True) -> Self:
        self.kept = None
        return super().train(mode)

    def tokenize(self, texts: Sequence[str]) -> Tensor:
        """Token ids, `[texts, max_tokens]`, padded with PAD."""
        tokens = np.full((len(texts), self.max_tokens), PAD, dtype=np.int32)
        encodings = self.tokenizer.encode_batch_fast([text[: 16 * self.max_tokens] for text in texts])
        for row, encoding in zip(tokens, encodings, strict=True):
            row[: len(encoding)] = encoding.ids
        return torch.from_numpy(tokens)

    def states(self, tokens: Tensor) -> Tensor:
        """One state a token, `[texts, tokens, width]`; zero for padding."""
        present = tokens != PAD
        states: Tensor = self.model(tokens.clamp(min=0), present=present) * present.unsqueeze(2)
        return states

    def read(self, tokens: Tensor) -> Iterator[tuple[Tensor | slice, Tensor]]:
        """Rows and their states, a batch at a time."""
        if self.kept is None or not 0 < len(tokens) <= FEW or torch.is_grad_enabled():
            yield from ((rows, self.states(batch)) for rows, batch in by_length(tokens))
            return
        keys = [row[row != PAD].tobytes() for row in tokens.cpu().numpy()]
        texts = {key: number for number, key in enumerate(keys)}
        found = {key: state for key in texts if (state := self.kept.get(key)) is not None}
        new = [key for key in texts if key not in found]
        for numbers, tile in tiles(tokens[[texts[key] for key in new]]):
            for number, row, state in zip(numbers, tile, self.states(tile), strict=False):
                found[new[number]] = state[row != PAD]
        self.kept = found if len(self.kept) > MOST_KEPT else self.kept | found
        yield slice(None), nn.utils.rnn.pad_sequence([found[key] for key in keys], batch_first=True)

    def forward(self, tokens: Tensor) -> Tensor:
        """One unit vector a text, `[texts, width]`."""
        vectors = torch.zeros(len(tokens), self.width, device=tokens.device)
        for rows, states in self.read(tokens):
            vectors[rows] = states.sum(1).float()
        return nn.functional.normalize(vectors, dim=-1)


def by_length(tokens: Tensor) -> Iterator[tuple[Tensor, Tensor]]:
    """Row numbers and their tokens, in batches of like length, so that little of the work goes to padding."""
    lengths, order = (tokens != PAD).sum(1).sort(descending=True, stable=True)
    sizes, start = lengths.tolist(), 0
    budget = 1024 if tokens.is_cpu else 65_536  # on a CPU, a batch should fit the cache
    while start < len(sizes):
        stop = start + max(1, min(budget // sizes[start], sum(2 * size > sizes[start] for size in sizes[start:])))
        yield order[start:stop], tokens[order[start:stop], : sizes[start]]
        start = stop


def tiles(tokens: Tensor) -> Iterator[tuple[list[int], Tensor]]:
    """Likewise, in batches whose shape depends only on a text's own length.

    A state's last digits depend on that shape, and the 8-bit decoder magnifies them. So a reply is the same whatever
    was kept before it.
    """
    lengths = [next((size for size in SIZES if size >= own), own) for own in (tokens != PAD).sum(1).tolist()]
    for length in sorted(set(lengths)):
        count = max(1, TILE // length)
        for rows in (torch.tensor(lengths) == length).nonzero().flatten().split(count):
            tile = tokens[rows[torch.arange(count) % len(rows)]]
            yield rows.tolist(), nn.functional.pad(tile, (0, length - tile.shape[1]), value=PAD)
