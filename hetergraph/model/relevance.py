"""A pretrained cross-encoder, which reads a question and a passage together."""

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from hetergraph.model.hub import best_device, fetch, quietly

MOST_TOKENS = 128  # of the two together


class Relevance:
    def __init__(self, name: str) -> None:
        folder, self.device = fetch(name), best_device()
        self.tokenizer = AutoTokenizer.from_pretrained(folder, split_special_tokens=True).backend_tokenizer
        self.tokenizer.enable_truncation(MOST_TOKENS)
        with quietly():
            self.model = AutoModelForSequenceClassification.from_pretrained(folder, dtype=torch.float32)
        self.model.to(self.device).eval()

    @torch.no_grad()
    def __call__(self, question: str, passage: str) -> float:
        """The log-odds that the passage answers. One pair at a time: on a CPU, padding costs more than batches save."""
        pair = self.tokenizer.encode(question[: 16 * MOST_TOKENS], passage[: 16 * MOST_TOKENS])
        ids, types = torch.tensor([[pair.ids], [pair.type_ids]], device=self.device)
        return float(self.model(input_ids=ids, token_type_ids=types).logits[0, 0])
