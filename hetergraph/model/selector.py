"""The head that chooses knowledge, by predicting the reply node's `reply` edge to a triple node, or to none."""

import re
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
from hetergraph.knowledge.words import keywords
from hetergraph.model import checkpoint
from hetergraph.model.config import Config, EncoderConfig
from hetergraph.model.conv import HeterMPCConv
from hetergraph.model.encoder import NEVER, mlp
from hetergraph.model.evidence import FACT_TRAITS, MESSAGE_TRAITS, evidence
from hetergraph.model.relevance import Relevance

NEEDLESS, LACKING, FIRST_FACT = range(3)  # columns of the logits
REREAD = 16  # passages of a full search
RELATED, DOUBT = -5.0, 0.5  # a passage with such log-odds of answering cuts the odds of `LACKING` by this factor
CHANGELOG = re.compile(r"change_?(?:log|s)\b|release[-_ ]?(?:notes|\d)", re.IGNORECASE)
CHANGES = re.compile(r"\b(?:version|release|new|added|removed|changed|deprecated|since|upgrad)|\d\.\d", re.IGNORECASE)
DATED = 2.5  # log-odds against a changelog's passage, unless the question is about changes


class SelectorConfig(Config):
    reader: str = "cross-encoder/ms-marco-MiniLM-L6-v2"
    text_width: int = 384  # of the untouched text model's vectors
    width: int = 48
    heads: int = 3
    layers: int = 2
    dropout: float = 0.1
    order: float = 0.3  # how much a search's own order counts; chosen on real documentation


class Choice(NamedTuple):
    """Probabilities, which sum to 1."""

    ranked: list[tuple[Fact, float]]  # best first
    needless: float  # the message needs no knowledge
    lacking: float  # it asks for a fact that none of these gives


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
        return checkpoint.load(path, SelectorConfig, cls)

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
        chances = logits.cpu().softmax(0)
        passages = [place for place, fact in enumerate(facts, FIRST_FACT) if fact.kind is Kind.PASSAGE]
        if len(passages) > REREAD and len(facts) >= MOST and chances[NEEDLESS] < 0.5:
            chances = self.reread(chances, asked(thread), {place: facts[place - FIRST_FACT] for place in passages})
        needless, lacking, *edges = chances.tolist()
        return Choice(sorted(zip(facts, edges, strict=True), key=lambda pair: -pair[1]), needless, lacking)

    def reread(self, chances: Tensor, question: str, passages: dict[int, Fact]) -> Tensor:
        """Share out the passages' probability again, by the cross-encoder and the search's own order.

        The best of a large base are all on the subject, unlike those that the head learned from.
        """
        best = list(passages)[:REREAD]
        odds = torch.tensor([self.read(question, passages[place].text) for place in best])
        dated = torch.tensor([bool(CHANGELOG.search(passages[place].sources[0].origin)) for place in best])
        odds -= DATED * dated * (not CHANGES.search(question))
        shares = (odds - self.config.order * torch.arange(1.0, REREAD + 1).log()).softmax(0)
        total, chances = chances[list(passages)].sum(), chances.clone()
        chances[list(passages)] = 0
        chances[best] = total * shares
        chances[LACKING] *= DOUBT if odds.max() > RELATED else 1
        return chances / chances.sum()


def asked(thread: Sequence[Utterance]) -> str:
    """The message answered; after its speaker's one before, if it says too little by itself."""
    own = [said.text for said in thread if said.speaker_id == thread[-1].speaker_id]
    return " ".join(own[-1 if len(keywords(own[-1])) > 1 else -2 :])
