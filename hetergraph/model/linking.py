"""Giving a room the reply links and addressees that its log leaves unsaid."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch
from msgspec.structs import replace
from torch import Tensor

from hetergraph.conversation import Link, Utterance, with_threads
from hetergraph.graph.names import Naming, namings
from hetergraph.model.encoder import Encoder, Head, Reading
from hetergraph.model.features import featurise
from hetergraph.progress import progress

BLOCK = 4096  # messages linked at a time


class Guess(NamedTuple):
    position: int | None  # of the parent, or of a message by the addressee
    confidence: float


def lacks_parent(utterance: Utterance) -> bool:
    return utterance.link in (None, "thread")


def lacks_addressee(utterance: Utterance) -> bool:
    return not utterance.addressees and utterance.addressee_confidence is None


def lanes(utterances: Sequence[Utterance]) -> dict[str | None, list[int]]:
    """The positions of the channel's own messages, and of each platform thread's, after its root."""
    roots = {utterance.root for utterance in utterances}
    found: dict[str | None, list[int]] = {}
    for position, utterance in enumerate(utterances):
        found.setdefault(utterance.root, []).append(position)
        if utterance.id in roots and utterance.id != utterance.root:
            found.setdefault(utterance.id, []).append(position)
    return found


def read(encoder: Encoder, utterances: Sequence[Utterance], runs: list[list[int]], known: Sequence[Link] = ("stated",)) -> tuple[Reading, list[Naming]]:
    """Encode runs of positions, one after another, each in a lane of its own."""
    positions = [position for run in runs for position in run]
    found = namings(utterances, positions)
    named = [found[position] for position in positions]
    features = featurise([utterances[position] for position in positions], named, known)
    lane = torch.tensor([number for number, run in enumerate(runs) for _ in run])
    return encoder.read(features._replace(lane=lane), encoder.text.tokenize([n.body for n in named])), named


def pick(chances: Tensor, rows: Tensor, bias: Tensor | float) -> Iterator[tuple[int, float]]:
    """The likeliest slot's row (-1 for slot 0) and its probability, once slot 0's log-odds have moved by `bias`."""
    scores = chances.clamp(min=1e-30).log()
    scores[:, 0] += bias
    slot = scores.argmax(1, keepdim=True)
    chosen = rows.gather(1, slot).where(slot > 0, -1)
    return zip(chosen.flatten().tolist(), chances.gather(1, slot).flatten().tolist(), strict=True)


def guesses(
    encoder: Encoder, utterances: Sequence[Utterance], lanes: dict[str | None, list[int]], block: list[int]
) -> Iterator[tuple[int, Naming, Guess, Guess]]:
    """The parent and addressee of each position in `block`."""
    wanted: dict[str | None, list[int]] = {}
    for position in block:
        wanted.setdefault(utterances[position].root, []).append(position)
    runs, targets, offset = [], [], 0
    for root, positions in wanted.items():
        places = [bisect_left(lanes[root], position) for position in positions]
        first = max(0, places[0] - 2 * encoder.config.window)  # the window, and the windows of its drafts
        runs.append(lanes[root][first : places[-1] + 1])
        targets += [offset + place - first for place in places]
        offset += len(runs[-1])
    reading, named = read(encoder, utterances, runs)
    position_of = [*(position for run in runs for position in run), None]
    order = [position for positions in wanted.values() for position in positions]
    threaded = torch.tensor([utterances[position].link == "thread" for position in order], device=encoder.device)
    parents, addressees = [], []
    batches = torch.tensor(targets, device=encoder.device).split(encoder.batch_size)
    for rows, inside in zip(batches, threaded.split(encoder.batch_size), strict=True):
        _, verdict = encoder(reading, reading.features.take(rows), rows)
        verdict.logits[:, 0, Head.PARENT].masked_fill_(inside & verdict.valid[:, 1], -math.inf)
        parents += pick(encoder.chances(verdict, Head.PARENT), verdict.rows, encoder.config.opening_bias)
        addressees += pick(encoder.chances(verdict, Head.ADDRESSEE), verdict.rows, encoder.config.nobody_bias)
    for position, row, *picks in zip(order, targets, parents, addressees, strict=True):
        parent, addressee = (Guess(position_of[picked], round(chance, 3)) for picked, chance in picks)
        yield position, named[row], parent, addressee


@torch.inference_mode()
def link(encoder: Encoder, utterances: Sequence[Utterance], positions: Sequence[int]) -> list[Utterance]:
    """Fill in what the messages at `positions` lack. What is stated, or was inferred before, stays."""
    linked = list(utterances)
    pending = [p for p in positions if lacks_parent(linked[p]) or lacks_addressee(linked[p])]
    by_lane = lanes(utterances) if pending else {}
    answered = {linked[p].reply_to for p in pending if linked[p].link == "stated"}
    parents = {utterance.id: utterance for utterance in utterances if utterance.id in answered}
    with progress("Linking", len(pending)) as advance:
        for start in range(0, len(pending), BLOCK):
            block = pending[start : start + BLOCK]
            for position, naming, parent, addressee in guesses(encoder, utterances, by_lane, block):
                said = utterances[position]
                stated = parents.get(said.reply_to or "") if said.link == "stated" else None
                if lacks_addressee(said):
                    names = () if addressee.position is None else (utterances[addressee.position].speaker,)
                    sure = naming.called or ((stated.speaker,) if stated and stated.speaker_id != said.speaker_id else ())
                    said = replace(said, addressees=sure or names, addressee_confidence=1.0 if sure else addressee.confidence)
                if lacks_parent(said) and (parent.position is not None or said.link is None):
                    reply_to = None if parent.position is None else utterances[parent.position].id
                    said = replace(said, reply_to=reply_to, link="inferred", confidence=parent.confidence)
                linked[position] = said
            advance(len(block))
    return list(with_threads(linked))
