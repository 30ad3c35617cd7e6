"""The Transformer that reads each utterance alone."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor, nn
from transformers import AutoModel, AutoTokenizer

from hetergraph.model.config import EncoderConfig
from hetergraph.model.hub import fetch, quietly

PAD = -1


class TextEncoder(nn.Module):
    def __init__(self, config: EncoderConfig) -> None:
        super().__init__()
        folder = fetch(config.text_model)
        self.max_tokens = config.max_tokens
        self.tokenizer = AutoTokenizer.from_pretrained(folder, split_special_tokens=True).backend_tokenizer
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(config.max_tokens)
        with quietly():
            self.model = AutoModel.from_pretrained(folder, dtype=torch.float32).requires_grad_(False)
        self.model.pooler = None
        self.known: dict[bytes, Tensor] | None = None
        self.width: int = self.model.config.hidden_size
        for layer in self.model.encoder.layer[::-1][: config.tuned_layers]:
            layer.requires_grad_(True)

    def tokenize(self, texts: Sequence[str]) -> Tensor:
        """Token ids, `[texts, max_tokens]`, padded with PAD."""
        tokens = np.full((len(texts), self.max_tokens), PAD, dtype=np.int32)
        encodings = self.tokenizer.encode_batch_fast([text[: 16 * self.max_tokens] for text in texts])
        for row, encoding in zip(tokens, encodings, strict=True):
            row[: len(encoding)] = encoding.ids
        return torch.from_numpy(tokens)

    def states(self, tokens: Tensor) -> Tensor:
        """One state a token, `[texts, tokens, width]`."""
        states: Tensor = self.model(input_ids=tokens.clamp(min=0), attention_mask=tokens != PAD).last_hidden_state
        return states

    @contextmanager
    def remembering(self) -> Iterator[None]:
        """Inside, a text is read only once. No longer than that: a vector's last digits depend on its batch."""
        self.known = {}
        try:
            yield
        finally:
            self.known = None

    def forward(self, tokens: Tensor) -> Tensor:
        """One unit vector a text, `[texts, width]`."""
        if self.known is None or not len(tokens):
            return self.vectors(tokens)
        keys = [row.tobytes() for row in tokens.cpu().numpy()]
        new = {key: row for row, key in enumerate(keys) if key not in self.known}
        self.known |= zip(new, self.vectors(tokens[list(new.values())]), strict=True)
        return torch.stack([self.known[key] for key in keys])

    def vectors(self, tokens: Tensor) -> Tensor:
        vectors = torch.zeros(len(tokens), self.width, device=tokens.device)
        for rows, batch in by_length(tokens):
            vectors[rows] = (self.states(batch) * (batch != PAD).unsqueeze(-1)).sum(1).float()
        return nn.functional.normalize(vectors, dim=-1)


def by_length(tokens: Tensor) -> Iterator[tuple[Tensor, Tensor]]:
    """Row numbers and their tokens, in batches of like length, so that little of the work goes to padding."""
    lengths, order = (tokens != PAD).sum(1).sort(descending=True, stable=True)
    sizes, start = lengths.tolist(), 0
    budget = 65_536 if tokens.is_cuda else 1024  # on a CPU, a batch should fit the cache
    while start < len(sizes):
        stop = start + max(1, min(budget // sizes[start], sum(2 * size > sizes[start] for size in sizes[start:])))
        yield order[start:stop], tokens[order[start:stop], : sizes[start]]
        start = stop
