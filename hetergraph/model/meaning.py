"""MiniLM as published. Retrieval, profiles and routing stand on it, so tuning the linker changes none of them."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from hetergraph.model.config import EncoderConfig
from hetergraph.model.hub import best_device
from hetergraph.model.text import TextEncoder

MOST_TOKENS = 128


class Meaning:
    def __init__(self, text_model: str) -> None:
        config = EncoderConfig(text_model=text_model, tuned_layers=0, max_tokens=MOST_TOKENS)
        self.name, self.device = text_model, best_device()
        self.text = TextEncoder(config).to(self.device).eval()

    @torch.no_grad()
    def __call__(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """One unit vector a text."""
        vectors: NDArray[np.float32] = self.text(self.text.tokenize(texts).to(self.device)).cpu().numpy()
        return vectors
