"""Who speaks next, to whom, and in answer to what."""

from collections.abc import Sequence

import torch

from hetergraph.casting import Person, cast
from hetergraph.conversation import Forecast, Room, Utterance
from hetergraph.model.encoder import Encoder, Head, Reading, Verdict
from hetergraph.model.features import UNKNOWN, code
from hetergraph.model.linking import link, read
from hetergraph.model.scene import CHAIN, Scene, Turn, scenes


def latest(encoder: Encoder, utterances: Sequence[Utterance]) -> tuple[Reading, list[Utterance]]:
    """The end of a room, as far back as a decision there depends on."""
    run = list(range(len(utterances))[-2 * encoder.config.window :])
    return read(encoder, utterances, [run])[0], [utterances[position] for position in run]


def imagine(encoder: Encoder, reading: Reading, speakers: Sequence[str | None], to: str | None = None) -> Verdict:
    """The heads' verdict on an unwritten message by each of `speakers`, after the last one read."""
    speaker = torch.tensor([code(person) for person in speakers], device=encoder.device)
    end = torch.full_like(speaker, len(reading.nodes))
    focus = reading.features.take(end - 1).unwritten(speaker, torch.full_like(speaker, code(to)))
    verdict: Verdict = encoder(reading, focus._replace(key=torch.full_like(speaker, UNKNOWN)), end)[1]
    return verdict


def ranked(
    encoder: Encoder, verdict: Verdict, head: Head, read: list[Utterance], focus: int = 0
) -> list[tuple[Utterance, float]]:
    """The neighbours of one focus, likeliest first."""
    valid = verdict.valid[focus, 1:]
    rows, chances = verdict.rows[focus, 1:][valid], encoder.chances(verdict, head)[focus, 1:][valid]
    return sorted(zip((read[row] for row in rows.tolist()), chances.tolist(), strict=True), key=lambda pair: -pair[1])


@torch.inference_mode()
def forecast(encoder: Encoder, utterances: Sequence[Utterance], count: int) -> list[Forecast]:
    """The likeliest next speakers. What their probabilities leave over goes to somebody who has not spoken lately."""
    reading, recent = latest(encoder, utterances)
    people: dict[str, tuple[str, float]] = {}
    for said, chance in ranked(encoder, imagine(encoder, reading, [None]), Head.SPEAKER, recent):
        people.setdefault(said.speaker_id, (said.speaker, chance))
    speakers = list(people)[:count]
    verdict, forecasts = imagine(encoder, reading, speakers), []
    for focus, person in enumerate(speakers):
        parents = (
            (said.speaker, said.id)
            for said, _ in ranked(encoder, verdict, Head.PARENT, recent, focus)
            if said.speaker_id != person
        )
        forecasts.append(Forecast(*people[person], *next(parents, (None, None))))
    return forecasts


@torch.inference_mode()
def likeliest_parent(encoder: Encoder, room: Room, speaker: Person, to: str | None) -> Utterance:
    """The message that `speaker` would answer: one by `to` if given, else one by anybody else."""
    reading, recent = latest(encoder, room.utterances)
    likely = [said for said, _ in ranked(encoder, imagine(encoder, reading, [speaker.id], to), Head.PARENT, recent)]
    options = (
        u for u in (*likely, *room.utterances[::-1]) if (u.speaker_id == to if to else u.speaker_id != speaker.id)
    )
    return next(options, room.utterances[-1])


def plan(encoder: Encoder, room: Room, speaker: str, to: str | None, reply_to: str | None) -> Turn:
    """Settle the three edges of a reply at the end of `room`, choosing those that are not given."""
    who, addressee = cast(room, speaker, to)
    if reply_to is None:
        parent = likeliest_parent(encoder, room, who, addressee and addressee.id)
    else:
        parent = room.utterances[room.index(reply_to)]
    if addressee is None and parent.speaker_id != who.id:
        addressee = Person(parent.speaker_id, room.people()[parent.speaker_id])
    return Turn(len(room) - 1, who, addressee, parent.id)


def stage(encoder: Encoder, room: Room, turn: Turn) -> Scene:
    """Link the end of the room and the parent's surroundings, and encode the reply's neighbourhood."""
    window, position = encoder.config.window, {utterance.id: place for place, utterance in enumerate(room)}
    recent, parent = range(len(room))[-window:], position[turn.reply_to or ""]
    around = range(0) if parent in recent else range(parent + 1)[-window:]
    utterances = room.utterances
    for positions in (around, recent):
        utterances = tuple(link(encoder, utterances, positions))
    chain = [parent]
    while len(chain) < CHAIN and (earlier := position.get(utterances[chain[-1]].reply_to or "")) is not None:
        if earlier not in recent and earlier not in around:
            break
        chain.append(earlier)
    run = sorted(list(dict.fromkeys([*chain, *reversed(recent)]))[:window])
    return next(scenes(encoder, utterances, [run], [turn]))
