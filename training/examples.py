"""Replies to learn from: each with its scene, and with real messages that would not have fitted there."""

import random
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from msgspec.structs import replace

from hetergraph.casting import Person
from hetergraph.conversation import Room, Utterance
from hetergraph.graph.names import namings
from hetergraph.model.encoder import Encoder
from hetergraph.model.faults import fault, words
from hetergraph.model.features import is_bot
from hetergraph.model.linking import lanes, link
from hetergraph.model.scene import Scene, Turn, scenes
from hetergraph.training.labelled import hidden

SURE = 0.5  # an inferred link this probable is good enough to learn from
NEARBY = 30
GROUP = 20_000  # messages encoded at a time
PLACEHOLDER = re.compile(r"\b(?:FILEPATH|URL|EMOJI)\b|\[<-\w+->\]|^\[[^\]]+\]$")


class Example(NamedTuple):
    scene: Scene
    text: str
    misfits: list[str]


def merge(rooms: Iterable[Room]) -> list[Utterance]:
    """Many rooms as one, each in a lane of its own, so that small rooms share a batch."""
    return [
        replace(u, id=f"{n}/{u.id}", reply_to=u.reply_to and f"{n}/{u.reply_to}", root=f"{n}/{u.root or ''}")
        for n, room in enumerate(rooms)
        for u in room
    ]


def groups(rooms: Iterable[Room]) -> Iterator[list[Room]]:
    group: list[Room] = []
    size = 0
    for room in rooms:
        group.append(room)
        if (size := size + len(room)) >= GROUP:
            yield group
            group, size = [], 0
    if size:
        yield group


def spoken(utterance: Utterance, body: str, *, bots: bool = False) -> str | None:
    """What a person wrote after the addressee's name; None for a bot, a command, or a text not worth learning."""
    for name in utterance.addressees[:1]:
        if body.casefold().startswith(f"{name.casefold()} "):
            body = body[len(name) :].lstrip()
    fit = 2 <= len(words(body)) <= 36 and len(body) < 240 and not PLACEHOLDER.search(body)
    return body if fit and not ((is_bot(utterance) and not bots) or utterance.action or fault(body, ())) else None


def misfits(said: Utterance, before: Sequence[Utterance], after: Sequence[Utterance]) -> list[Utterance]:
    """One message for each way of being wrong: in role, in thread, in timing, and by saying a thing again."""
    own = [u for u in after if u.speaker_id == said.speaker_id]
    kinds = [
        [u for u in (*after, *before[::-1]) if u.speaker in said.addressees and u.id != said.reply_to],
        [u for u in (*own, *after, *before[::-1]) if u.thread != said.thread],
        [u for u in own if u.thread == said.thread and u.reply_to not in (said.id, said.reply_to)][::-1],
        [u for u in before[::-1] if u.speaker_id == said.speaker_id],
    ]
    return [found[0] for found in kinds if found]


def examples(encoder: Encoder, rooms: Iterable[Room], *, strict: bool = False) -> Iterator[Example]:
    """Link the rooms, and pose each sound reply as one yet to be written.

    `strict`, for evaluation, keeps only the replies with a stated link, and infers every link in their context.
    """
    for group in groups(rooms):
        merged = merge(group)
        utterances = link(encoder, merged, range(len(merged)))
        context = link(encoder, merge(map(hidden, group)), range(len(merged))) if strict else utterances
        named = namings(utterances, range(len(utterances)))
        text = {u.id: body for n, u in enumerate(utterances) if (body := spoken(u, named[n].body))}
        by_id, runs = {u.id: u for u in utterances}, lanes(utterances)
        turns, targets = [], []
        for root, run in runs.items():
            people = {utterances[run[0]].speaker: utterances[run[0]].speaker_id}
            for after, position in pairwise(run):
                said = utterances[position]
                people[said.speaker] = said.speaker_id
                sure = said.link == "stated" or (not strict and (said.confidence or 0) >= SURE)
                if said.root == root and said.id in text and said.reply_to in by_id and sure:
                    to = next((Person(people.get(name, name), name) for name in said.addressees), None)
                    turns.append(Turn(after, Person(said.speaker_id, said.speaker), to, said.reply_to))
                    place = bisect_left(run, position)
                    sides = run[max(0, place - NEARBY) : place], run[place + 1 : place + NEARBY]
                    near = ([u for p in side if (u := utterances[p]).id in text] for side in sides)
                    targets.append((said.id, [text[u.id] for u in misfits(said, *near)]))
        for scene, (target, wrong) in zip(scenes(encoder, context, list(runs.values()), turns), targets, strict=True):
            if any(line.utterance.id == scene.turn.reply_to for line in scene.lines):
                yield Example(scene, text[target], [other for other in wrong if other != text[target]])


def balance(found: Iterable[Example], rng: random.Random) -> list[Example]:
    """Drop repeats, and most of the replies that only continue their speaker's own message."""
    distinct = {(example.scene.turn.speaker, example.text): example for example in found}
    return [example for example in distinct.values() if not continues(example.scene) or rng.random() < 0.3]


def continues(scene: Scene) -> bool:
    return any(u.id == scene.turn.reply_to and u.speaker_id == scene.turn.speaker.id for _, u, *_ in scene.lines)
