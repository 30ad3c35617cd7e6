"""Giving a room the reply links and addressees that its log leaves unsaid."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch
from msgspec.structs import replace
from torch import Tensor

from hetergraph.conversation import REACH, Link, Utterance, with_threads
from hetergraph.graph.names import Naming, namings
from hetergraph.model.encoder import NEVER, Encoder, Head, Reading, Verdict
from hetergraph.model.features import featurise
from hetergraph.progress import progress

BLOCK = 2048  # messages linked at a time

Lanes = dict[str | None, list[int]]  # positions, by the root of their platform thread


class Guess(NamedTuple):
    row: int | None  # of the parent, or of a message by the addressee
    confidence: float


def lanes(utterances: Sequence[Utterance]) -> Lanes:
    """The positions of the channel's own messages, and of each platform thread's, after its root."""
    roots = {utterance.root for utterance in utterances}
    found: Lanes = {}
    for position, utterance in enumerate(utterances):
        found.setdefault(utterance.root, []).append(position)
        if utterance.id in roots and utterance.id != utterance.root:
            found.setdefault(utterance.id, []).append(position)
    return found


def read(
    encoder: Encoder, utterances: Sequence[Utterance], runs: list[list[int]], known: Sequence[Link] = ("stated",)
) -> tuple[Reading, list[Naming]]:
    """Encode runs of positions, one after another, each in a lane of its own."""
    positions = [position for run in runs for position in run]
    found = namings(utterances, positions)
    named = [found[position] for position in positions]
    features = featurise([utterances[position] for position in positions], named, known)
    lane = torch.tensor([number for number, run in enumerate(runs) for _ in run])
    return encoder.read(features._replace(lane=lane), encoder.text.tokenize([n.body for n in named])), named


def decide(encoder: Encoder, verdict: Verdict, inside: Tensor) -> list[tuple[Guess, Guess]]:
    """Each focus's parent and addressee, as rows. A message `inside` a platform thread cannot open a new one."""
    verdict.logits[:, 0, Head.PARENT].masked_fill_(inside & verdict.valid[:, 1], NEVER)
    parents, people = encoder.chances(verdict, Head.PARENT), encoder.chances(verdict, Head.ADDRESSEE)
    opening = parents[:, :1] * math.exp(encoder.config.opening_bias)
    parent = torch.cat([opening, parents[:, 1:]], dim=1).argmax(1, keepdim=True)
    # First whether it is for anybody, as it is if it answers another person; then for whom.
    for_somebody = (people[:, :1] < 0.5) | (verdict.speaker.gather(1, parent) != verdict.speaker[:, :1])
    person = (people[:, 1:].argmax(1, keepdim=True) + 1) * for_somebody

    def picked(slot: Tensor, chances: Tensor) -> Iterator[Guess]:
        rows, sure = verdict.rows.gather(1, slot).where(slot > 0, -1), chances.gather(1, slot)
        for row, confidence in zip(rows.flatten().tolist(), sure.flatten().tolist(), strict=True):
            yield Guess(None if row < 0 else row, round(confidence, 3))

    return list(zip(picked(parent, parents), picked(person, people), strict=True))


def infer(
    encoder: Encoder, utterances: Sequence[Utterance], by_lane: Lanes, block: list[int], stated: dict[str, Utterance]
) -> Iterator[tuple[int, Utterance]]:
    """Each position of `block`, with its message completed. `stated` holds the parents that the log names."""
    wanted: Lanes = {}
    for position in block:
        wanted.setdefault(utterances[position].root, []).append(position)
    runs, targets, offset = [], [], 0
    for root, positions in wanted.items():
        lane = by_lane[root]
        places = [bisect_left(lane, position) for position in positions]
        first = max(0, places[0] - 2 * encoder.config.window)  # the window, and the windows of its drafts
        if root is None:
            first = max(first, bisect_left(lane, positions[0] - REACH))
        runs.append(lane[first : places[-1] + 1])
        targets += [offset + place - first for place in places]
        offset += len(runs[-1])
    reading, named = read(encoder, utterances, runs)
    order = [position for run in runs for position in run]
    for rows in torch.tensor(targets, device=encoder.device).split(encoder.batch_size):
        batch = rows.tolist()
        inside = rows.new_tensor([utterances[order[row]].link == "thread" for row in batch]).bool()
        _, verdict = encoder(reading, reading.features.take(rows), rows)
        for row, guesses in zip(batch, decide(encoder, verdict, inside), strict=True):
            said = utterances[order[row]]
            parent, person = (None if guess.row is None else utterances[order[guess.row]] for guess in guesses)
            if said.lacks_addressee:
                answered = stated.get(said.reply_to or "", said) if said.link == "stated" else said
                sure = named[row].called or ((answered.speaker,) if answered.speaker_id != said.speaker_id else ())
                likely = (person.speaker,) if person else ()
                said = replace(
                    said, addressees=sure or likely, addressee_confidence=1.0 if sure else guesses[1].confidence
                )
            if said.link is None or (said.link == "thread" and parent):
                said = replace(said, reply_to=parent and parent.id, link="inferred", confidence=guesses[0].confidence)
            yield order[row], said


def blocks(positions: list[int], window: int) -> Iterator[list[int]]:
    """Runs of positions that are near enough to share their context, and few enough to keep memory flat."""
    start = 0
    for stop in range(1, len(positions) + 1):
        if (
            stop == len(positions)
            or positions[stop] - positions[start] >= BLOCK
            or positions[stop] - positions[stop - 1] > 2 * window
        ):
            yield positions[start:stop]
            start = stop


@torch.inference_mode()
def link(encoder: Encoder, utterances: Sequence[Utterance], positions: Sequence[int]) -> list[Utterance]:
    """Fill in what the messages at `positions` lack. What is stated, or was inferred before, stays."""
    linked = list(utterances)
    pending = [p for p in positions if linked[p].needs_linking]
    by_lane = lanes(utterances) if pending else {}
    answered = {linked[position].reply_to for position in pending}
    stated = {utterance.id: utterance for utterance in utterances if utterance.id in answered}
    with progress("Linking", len(pending)) as advance:
        for block in blocks(pending, encoder.config.window):
            for position, said in infer(encoder, utterances, by_lane, block, stated):
                linked[position] = said
            advance(len(block))
    return list(with_threads(linked))
