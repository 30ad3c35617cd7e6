"""The small graph in which knowledge is chosen: a reply yet to be written, its thread, and the facts on offer.

A fact's node holds only how it compares with the messages, never its words, so that unseen subjects work as well.
"""

import math
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch_geometric.data import HeteroData

from hetergraph.conversation import Utterance
from hetergraph.graph.hetero import connect
from hetergraph.graph.schema import ADDRESS, DRAW_ON, KNOW, REPLY, SPEAK
from hetergraph.knowledge.answers import body
from hetergraph.knowledge.facts import Embed, Fact, Kind
from hetergraph.knowledge.words import keywords, stem, stems
from hetergraph.questions import QUESTION

Read = Callable[[str, str], float]  # the log-odds that a passage answers a question

RECENT = 10  # messages
ASKED = 16  # keywords of the message answered
READ = 6  # facts that the cross-encoder reads
MESSAGE_TRAITS = 7
FACT_TRAITS = 58
SHAPES = [
    re.compile(pattern)
    for pattern in (
        r"^(?:\S+ ){1,12}(?:is|are|was|were|refers to) (?:an?|the|any|one)\b",  # a definition
        r"^(?:\S+ ){1,4}(?:\(|or |also known)",  # with the subject's other names
        r"^(?:It|Its|They|Their|This|These|He|His|She|Her|However|Some|Many|Most|Other)\b",  # the middle of a text
        r"\d",
    )
]


class Texts(NamedTuple):
    vectors: Tensor
    stems: list[set[str]]

    @classmethod
    def of(cls, texts: Sequence[str], embed: Embed) -> "Texts":
        return cls(torch.from_numpy(embed(texts)), [stems(text) for text in texts])


def table(rows: Sequence[Sequence[float]]) -> Tensor:
    return torch.from_numpy(np.array(rows, dtype=np.float32))


def comparisons(said: Texts, known: Texts) -> Tensor:
    """Each message, latest first, against each fact: `[messages, facts, 6]`. Words that many facts have count less."""
    words = sorted(set[str]().union(*said.stems))
    says, has = (table([[word in held for word in words] for held in texts.stems]) for texts in (said, known))
    weights = 1 - has.sum(0) / (len(has) + 2)
    is_new = says.flip(0).cumsum(0).flip(0) == 1  # nobody had said it before
    shared, introduced = ((part * weights) @ has.T for part in (says, says * is_new))
    cosines = said.vectors @ known.vectors.T
    columns = [
        cosines,
        cosines - cosines.amax(1, keepdim=True),
        shared / (says @ weights + 0.1).unsqueeze(1),
        shared / torch.tensor([len(held) + 1 for held in known.stems]),
        shared.log1p() / 2,
        introduced.log1p() / 2,
    ]
    return torch.stack(columns, dim=2)


def drawn_on(compared: Tensor) -> Tensor:
    """`[messages, facts]`: the fact that a message is nearest, if it brought up some of that fact's words."""
    cosines, introduced = compared[..., 0], compared[..., 5]
    strength = cosines + introduced
    return (strength == strength.amax(1, keepdim=True)) & (strength > 0.7) & (introduced > 0)


def strongest(values: Tensor, rows: Tensor) -> Tensor:
    """The greatest values in the chosen rows, or zeros if there are none."""
    return values[rows].amax(0) if rows.any() else torch.zeros_like(values[0])


def coverage(message: str, known: Texts, embed: Embed) -> Tensor:
    """`[facts, 4]`: how near each fact comes to the message's keywords. One that it misses marks a near miss."""
    asked = keywords(message)[:ASKED] or [message]
    found = table([[stem(word) in held for held in known.stems] for word in asked])
    near = torch.from_numpy(embed(asked)) @ known.vectors.T
    closeness = near.maximum(0.6 * found)
    nowhere = 1 - found.amax(1, keepdim=True)
    unexplained = (nowhere * (0.6 - closeness)).sum(0)
    return torch.stack([near.mean(0), closeness.amin(0), (1 - found).sum(0).log1p() / 2, unexplained.tanh()], dim=1)


def sameness(message: str, fact: Fact, embed: Embed) -> list[float]:
    """Of an earlier answer: whether its question is this one, and the likeness of the words in which they differ."""
    if fact.kind is not Kind.ANSWER:
        return [0.0] * 5
    question = fact.sources[0].triple.subject
    ours, theirs = stems(message), stems(question)
    added = [word for word in keywords(message) if stem(word) not in theirs]
    dropped = [word for word in keywords(question) if stem(word) not in ours]
    vectors = embed([message, question, " ".join(added), " ".join(dropped)])
    shares = [len(added) / (len(ours) + 1), len(dropped) / (len(theirs) + 1)]
    return [vectors[0] @ vectors[1], vectors[2] @ vectors[3], *shares, bool(added and dropped)]


def readings(message: str, texts: Sequence[str], promise: Tensor, read: Read | None) -> Tensor:
    """`[facts, 5]`: the cross-encoder's verdict on the facts of most promise, and zeros for the rest."""
    verdicts = torch.zeros(len(texts), 5)
    if read:
        best = promise.argsort(descending=True, stable=True)[:READ]
        odds = torch.tensor([read(message, texts[place]) for place in best.tolist()])
        columns = [odds / 6, (odds / 2).sigmoid(), (odds - odds.max()) / 6, (odds / 2).softmax(0)]
        verdicts[best] = torch.stack([torch.ones_like(odds), *columns], dim=1)
    return verdicts


def shape(fact: Fact) -> list[float]:
    opening = fact.sources[0].triple.object
    kinds = [fact.kind is Kind.PASSAGE, fact.kind is Kind.ANSWER]
    return [*kinds, *(bool(pattern.search(opening)) for pattern in SHAPES)]


def fact_traits(
    texts: Sequence[str], said: Texts, own: Tensor, facts: Sequence[Fact], embed: Embed, read: Read | None
) -> tuple[Tensor, Tensor]:
    """`[facts, FACT_TRAITS]`, and which messages drew on which facts. `own` marks the speaker's messages."""
    passages = [fact.text for fact in facts]
    known = Texts.of(passages, embed)
    compared = comparisons(said, known)
    drawn, age = drawn_on(compared), torch.arange(len(own))
    lately = (compared * (0.7**age).view(-1, 1, 1)).sum(0) / (0.7**age).sum()
    promise = compared[0, :, 0] + 0.3 * compared[0, :, 2] + 0.5 * lately[:, 0]
    kinship = (known.vectors @ known.vectors.T).fill_diagonal_(0)
    used = drawn[own].any(0)
    columns = [
        compared[0],
        lately,
        *(strongest(compared, rows) for rows in (age == 1, own, ~own & (age > 0))),
        torch.stack([used, drawn[0], drawn[~own].any(0)], dim=1),
        torch.stack([strongest(kinship, used), kinship[promise.argmax()], kinship.amax(0)], dim=1),
        torch.stack([promise - promise.max(), (10 * promise).softmax(0)], dim=1),
        coverage(texts[0], known, embed),
        readings(texts[0], passages, promise, read),
        table([shape(fact) + sameness(texts[0], fact, embed) for fact in facts]),
    ]
    return torch.cat(columns, dim=1), drawn


def message_traits(text: str, age: int, is_own: bool) -> list[float]:
    size = math.log1p(len(keywords(text))) / 2
    return [
        1.0,
        age == 0,
        math.log1p(age) / 2,
        is_own,
        bool(QUESTION.search(text)),
        "you" in text.lower().split(),
        size,
    ]


def evidence(
    thread: Sequence[Utterance], speaker_id: str, facts: Sequence[Fact], embed: Embed, read: Read | None
) -> HeteroData:
    """Utterance 0 is the reply, and the thread follows, latest first. Interlocutor 0 is the speaker."""
    recent = list(thread[-RECENT:])[::-1]
    texts = [body(message, {said.speaker.lower() for said in recent}) for message in recent]
    people = list(dict.fromkeys([speaker_id, *(message.speaker_id for message in recent)]))
    speakers = torch.tensor([0, *(people.index(message.speaker_id) for message in recent)])
    own, said = speakers[1:] == 0, Texts.of(texts, embed)
    if facts:
        triples, drawn = fact_traits(texts, said, own, facts, embed, read)
    else:
        triples, drawn = torch.zeros(0, FACT_TRAITS), torch.zeros(0, 0)
    traits = table([message_traits(text, age, bool(own[age])) for age, text in enumerate(texts)])
    messages = torch.cat([traits, said.vectors], dim=1)
    nodes, offered = torch.arange(len(speakers)), torch.arange(len(facts))
    x = {
        "utterance": torch.cat([torch.zeros_like(messages[:1]), messages]),
        "interlocutor": torch.arange(len(people)).clamp(max=1),
        "triple": triples,
    }
    forward = {
        REPLY: torch.stack([nodes[:-1], nodes[1:]]),
        SPEAK: torch.stack([speakers, nodes]),
        ADDRESS: torch.stack([nodes[:-1], speakers[1:]]),
        KNOW: torch.stack([torch.zeros_like(offered), offered]),
        DRAW_ON: (drawn.nonzero() + torch.tensor([1, 0])).T,
    }
    return connect(x, forward)
