"""The head that chooses knowledge, by predicting the reply node's `reply` edge to a triple node, or to none."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import torch
from torch import Tensor, nn
from torch_geometric.data import Batch
from torch_geometric.utils import to_dense_batch

from hetergraph.conversation import Utterance
from hetergraph.knowledge.facts import Embed, Fact, Kind
from hetergraph.knowledge.index import MOST
from hetergraph.model import checkpoint
from hetergraph.model.config import Config, EncoderConfig
from hetergraph.model.conv import HeterMPCConv
from hetergraph.model.encoder import NEVER, mlp
from hetergraph.model.evidence import FACT_TRAITS, MESSAGE_TRAITS, evidence
from hetergraph.model.relevance import Relevance

NEEDLESS, LACKING, FIRST_FACT = range(3)  # columns of the logits


class SelectorConfig(Config):
    reader: str = "cross-encoder/ms-marco-MiniLM-L6-v2"
    text_width: int = 384  # of the untouched text model's vectors
    width: int = 48
    heads: int = 3
    layers: int = 2
    dropout: float = 0.1
    order: float = 1.5  # how much a search's own order counts; chosen on real documentation


class Choice(NamedTuple):
    """Probabilities, which sum to 1."""

    ranked: list[tuple[Fact, float]]  # best first
    needless: float  # the message needs no knowledge
    lacking: float  # it asks for a fact that none of these gives


def with_order(chances: Tensor, facts: Sequence[Fact], weight: float) -> Tensor:
    """Share the passages' probability out again, in favour of the earlier ones, if they fill a search.

    They are then the best of a larger base, and their order tells how rare each word is there, which nothing else does.
    """
    is_passage = torch.tensor([fact.kind is Kind.PASSAGE for fact in facts], dtype=torch.bool)
    if len(own := chances[is_passage]) < MOST:
        return chances
    weighted = nn.functional.normalize(own / torch.arange(1, len(own) + 1) ** weight, p=1, dim=0, eps=1e-30)
    return chances.masked_scatter(is_passage, own.sum() * weighted)


class Selector(nn.Module):
    def __init__(self, config: SelectorConfig) -> None:
        super().__init__()
        width, dropout = config.width, config.dropout
        self.config = config
        self.wording = nn.Sequential(nn.Dropout(3 * dropout), nn.Linear(config.text_width, width))
        self.message = nn.Linear(MESSAGE_TRAITS, width)
        self.fact = mlp(FACT_TRAITS, 2 * width, width, dropout)
        self.people = nn.Embedding(2, width)
        graph = EncoderConfig(width=width, heads=config.heads, dropout=dropout)
        self.layers = nn.ModuleList(HeterMPCConv(graph) for _ in range(config.layers))
        self.norm = nn.LayerNorm(width)
        self.edge = mlp(3 * width, width, 1, dropout)
        self.no_edge = mlp(width, width, FIRST_FACT, dropout)

    @classmethod
    def load(cls, path: Path) -> Self:
        config, tensors = checkpoint.read(path, SelectorConfig)
        selector = cls(config)
        checkpoint.restore(selector, tensors, path)
        return selector.eval()

    def save(self, path: Path) -> None:
        checkpoint.save(path, self.config, self)

    @cached_property
    def read(self) -> Relevance:
        """Loaded when a fact is first on offer."""
        return Relevance(self.config.reader)

    def forward(self, graphs: Batch) -> Tensor:
        """Logits, `[graphs, FIRST_FACT + facts]`, of graphs that `evidence` built."""
        traits, vectors = graphs["utterance"].x.tensor_split([MESSAGE_TRAITS], dim=1)
        x = {
            "utterance": self.message(traits) + self.wording(vectors),
            "interlocutor": self.people(graphs["interlocutor"].x),
            "triple": self.fact(graphs["triple"].x),
        }
        for layer in self.layers:
            x = layer(x, graphs.edge_index_dict)
        replies, triples = self.norm(x["utterance"][graphs["utterance"].ptr[:-1]]), self.norm(x["triple"])
        owner = graphs["triple"].batch
        edges = self.edge(torch.cat([triples, replies[owner], triples * replies[owner]], dim=1)).squeeze(1)
        offered, _ = to_dense_batch(edges, owner, fill_value=NEVER, batch_size=len(replies))
        return torch.cat([self.no_edge(replies), offered], dim=1)

    @torch.no_grad()
    def choose(self, meaning: Embed, thread: Sequence[Utterance], speaker_id: str, facts: Sequence[Fact]) -> Choice:
        """What `speaker_id` should draw on, in reply to the last message of `thread`. `facts` come best first."""
        if not thread:
            return Choice([(fact, 0.0) for fact in facts], needless=1.0, lacking=0.0)
        graph = evidence(thread, speaker_id, facts, meaning, lambda question, text: self.read(question, text))
        [logits] = self(Batch.from_data_list([graph]).to(self.norm.weight.device))
        none, edges = logits.cpu().softmax(0).tensor_split([FIRST_FACT])
        (needless, lacking), chances = none.tolist(), with_order(edges, facts, self.config.order).tolist()
        return Choice(sorted(zip(facts, chances, strict=True), key=lambda pair: -pair[1]), needless, lacking)
