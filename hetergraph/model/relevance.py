"""A pretrained cross-encoder, which reads a question and a passage together."""

import torch
from torch.nn.functional import linear

from hetergraph.model.bert import Bert
from hetergraph.model.hub import best_device, fetch, tokenizer_in

MOST_TOKENS = 128  # of the two together


class Relevance:
    def __init__(self, name: str) -> None:
        folder, self.device = fetch(name), best_device()
        self.tokenizer, self.model = tokenizer_in(folder), Bert(folder).to(self.device)
        self.tokenizer.enable_truncation(MOST_TOKENS)

    @torch.no_grad()
    def __call__(self, question: str, passage: str) -> float:
        """The log-odds that the passage answers. One pair at a time: on a CPU, padding costs more than batches save."""
        pair, head = self.tokenizer.encode(question[: 16 * MOST_TOKENS], passage[: 16 * MOST_TOKENS]), self.model.rest
        first = self.model(*torch.tensor([[pair.ids], [pair.type_ids]], device=self.device))[0, 0].cpu()
        pooled = linear(first, head["pooler.dense.weight"], head["pooler.dense.bias"]).tanh()
        return float(linear(pooled, head["classifier.weight"], head["classifier.bias"]))
