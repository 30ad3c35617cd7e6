"""The neighbourhood of a reply that is yet to be written: what the decoder may read, and the encoder's states."""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

import torch
from msgspec.structs import replace
from torch import Tensor, nn

from hetergraph.casting import Person
from hetergraph.conversation import Utterance
from hetergraph.model.encoder import NEVER, Draft, Encoder, Reading
from hetergraph.model.features import UNKNOWN, Features, code
from hetergraph.model.linking import read

CHAIN = 8  # ancestors followed from the reply

# Relevance. The encoder's own scores are log-probabilities, so all but the last of these outrank them.
PARENT = 60.0
GENERATION = 6  # less for each step up the chain
OPENING = 46
LATEST = (45, 20)  # each of the two people's latest message, and the one before
SAME_THREAD = 5  # added to the encoder's score


class Role(IntEnum):
    REPLY = 0
    PARENT = 1
    SPEAKER = 2
    ADDRESSEE = 3
    OTHER = 4


class Turn(NamedTuple):
    """A reply's place in the graph: the message that it follows in the log, and its three edges."""

    after: int  # a position
    speaker: Person
    to: Person | None
    reply_to: str | None


class Line(NamedTuple):
    position: int
    utterance: Utterance
    body: str
    role: Role
    relevance: float


class Scene(NamedTuple):
    turn: Turn
    lines: list[Line]  # latest first
    states: Tensor  # the reply node's, then one for each line

    def thread(self) -> list[Utterance]:
        """The reply's own conversation: its chain and what the two people said to each other, with the parent last."""
        pair = {self.turn.speaker.name, self.turn.to and self.turn.to.name}
        lines = [
            line
            for line in self.lines
            if line.relevance > SAME_THREAD or (line.role is not Role.OTHER and pair >= set(line.utterance.addressees))
        ]
        lines.sort(key=lambda line: (line.role is Role.PARENT, line.position))
        return [replace(line.utterance, text=line.body) for line in lines]


def relevance(reading: Reading, focus: Features, draft: Draft) -> Tensor:
    """For each slot: the parent first, then its chain and both people's latest, then as the encoder scores them."""
    key, speaker = reading.features.key[draft.rows[:, 1:]], reading.features.speaker[draft.rows[:, 1:]]
    parent, valid = reading.parent[draft.rows[:, 1:]], draft.valid[:, 1:]
    answers = ((parent.unsqueeze(2) == key.unsqueeze(1)) & valid.unsqueeze(1)).float()
    ancestor = ((key == focus.parent.unsqueeze(1)) & valid).float().unsqueeze(1)
    thread, near = ancestor, answers + answers.transpose(1, 2)
    for _ in range(2 * CHAIN):
        thread = (thread + thread @ near).clamp(max=1)
    in_thread = thread.squeeze(1) > 0
    scores = draft.scores[:, 1:] + SAME_THREAD * in_thread
    for person in (focus.speaker, focus.called):
        theirs = (speaker == person.unsqueeze(1)) & valid
        for place, weight in enumerate(LATEST, 1):
            scores = scores.masked_fill(theirs & (theirs.cumsum(1) == place), weight)
    scores = scores.masked_fill(in_thread & (parent == key), OPENING)
    for depth in range(CHAIN):
        scores = scores.maximum(torch.where(ancestor.squeeze(1) > 0, PARENT - GENERATION * depth, NEVER))
        ancestor = ancestor @ answers
    return nn.functional.pad(scores.masked_fill(~valid, NEVER), (1, 0))


@torch.no_grad()
def scenes(
    encoder: Encoder, utterances: Sequence[Utterance], runs: list[list[int]], turns: Sequence[Turn]
) -> Iterator[Scene]:
    """The scene of each turn, from the part of its run that comes before it. The runs must be linked."""
    reading, named = read(encoder, utterances, runs, known=("stated", "inferred", "thread"))
    positions = [position for run in runs for position in run]
    row_of = {position: row for row, position in enumerate(positions)}
    for start in range(0, len(turns), encoder.batch_size):
        batch = turns[start : start + encoder.batch_size]
        columns = [(row_of[t.after], code(t.speaker.id), code(t.to and t.to.id), code(t.reply_to)) for t in batch]
        last, speaker, to, parent = torch.tensor(columns, device=encoder.device).T
        focus = reading.features.take(last).unwritten(speaker, to)
        focus = focus._replace(key=torch.full_like(parent, UNKNOWN), parent=parent)
        draft = encoder.draft(reading.features, reading.nodes, focus, last + 1)
        scores = relevance(reading, focus, draft)
        verdict = encoder.judge(reading, focus, draft, scores)
        kept = scores.gather(1, verdict.slots)
        counts, states = verdict.valid.sum(1).tolist(), verdict.states.half().cpu()
        for turn, rows, weights, count, state in zip(
            batch, verdict.rows.tolist(), kept.tolist(), counts, states, strict=True
        ):
            lines = []
            for row, weight in zip(rows[1:count], weights[1:count], strict=True):
                said = utterances[positions[row]]
                lines.append(Line(positions[row], said, named[row].body, role(said, turn), weight))
            yield Scene(turn, lines, state[:count])


def role(utterance: Utterance, turn: Turn) -> Role:
    if utterance.id == turn.reply_to:
        return Role.PARENT
    if utterance.speaker_id == turn.speaker.id:
        return Role.SPEAKER
    return Role.ADDRESSEE if turn.to and utterance.speaker_id == turn.to.id else Role.OTHER
