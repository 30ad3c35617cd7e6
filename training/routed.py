"""Threads whose skill is known, for training and measuring the dialogue manager."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from hetergraph.casting import GOALS
from hetergraph.conversation import Room, Utterance
from hetergraph.model.manager import ASKER, CHAT, DEPTH, SPEAKER, roles, texts
from hetergraph.training import feelings, sgd
from hetergraph.training.corpora import corpus, files, some
from hetergraph.training.goals import blocks

EMPATHY = "empathy"
DOMAINS = {**{goal: goal for goal in GOALS}, "media": "movies"}  # the other services of SGD are left to `chat`
INTENTS = {  # of CLINC150
    "weather": "weather",
    "restaurant_suggestion": "restaurants",
    "restaurant_reservation": "restaurants",
    "restaurant_reviews": "restaurants",
    "book_hotel": "hotels",
    "book_flight": "flights",
    "play_music": "music",
}
UNCLEAR = ("reservation", "how_busy", "meal_", "song", "playlist", "flight_", "travel_s", "directions")
CRISIS = "I think I'm going to overdose"  # a scenario of Personality Chat


class Routed(NamedTuple):
    texts: tuple[str, ...]  # as the manager reads them
    roles: tuple[int, ...]
    skill: str
    opens: bool  # its first message needs none before it, so it could follow any other thread


def between_two(turns: Sequence[str], skill: str) -> Routed:
    """Alternating turns, of which the last is to be answered."""
    kept = tuple(turns[-DEPTH:])
    who = tuple(ASKER if (len(kept) - place) % 2 else SPEAKER for place in range(len(kept)))
    return Routed(kept, who, skill, len(turns) <= DEPTH and len(kept[0].split()) > 2)


def exchange(turns: Sequence[str], skill: str) -> Iterator[Routed]:
    return (between_two(turns[:end], skill) for end in range(1, len(turns) + 1, 2))


def replies(room: Room) -> Iterator[Routed]:
    """The chain of messages above each reply in a linked room."""
    chains: dict[str | None, list[Utterance]] = {}
    for said in room:
        chain = chains.get(said.reply_to, [])
        chains[said.id] = [*chain, said][-DEPTH:]
        if chain:
            yield Routed(tuple(texts(chain)), tuple(roles(chain, said.speaker_id)), CHAT, chain[0].reply_to is None)


def chatter(rooms: Iterable[Room], count: int) -> list[Routed]:
    """About `count` replies, in stretches, which share their messages."""
    found = [routed for room in rooms for routed in replies(room)]
    starts = some(range(0, len(found), 20), count // 20 + 1)
    return [r for at in starts for r in found[at : at + 20]]


def tasks(dialogue: sgd.Dialogue) -> Iterator[tuple[Routed, sgd.Frame]]:
    """Each of the system's turns, with what it did."""
    said = [turn.utterance for turn in dialogue.turns]
    for place in range(1, len(said), 2):
        frame = dialogue.turns[place].frames[0]
        yield between_two(said[:place], DOMAINS.get(frame.domain, CHAT)), frame


def guided(folder: Path, whole: int, openings: int) -> Iterator[Routed]:
    """For each mix of services, so many dialogues whole and so many more first turns."""
    seen: Counter[frozenset[str]] = Counter()
    dialogues = sgd.dialogues(folder, False)
    for dialogue in some(dialogues, len(dialogues)):
        domains = frozenset(turn.frames[0].domain for turn in dialogue.turns)
        seen[domains] += 1
        share = 1 / 8 if domains.isdisjoint(GOALS) else 1 if len(domains) == 1 else 1 / 3
        turns = [routed for routed, _ in tasks(dialogue)]
        if seen[domains] <= share * (whole + openings):
            yield from turns if seen[domains] <= share * whole else turns[:1]


def intents(folder: Path) -> Iterator[Routed]:
    [path] = files(folder, "clinc150/data/data_full.json")
    asked = [pair for part in ("train", "oos_train") for pair in json.loads(path.read_bytes())[part]]
    yield from (between_two([text], INTENTS[intent]) for text, intent in asked if intent in INTENTS)
    rest = (text for text, intent in asked if intent not in INTENTS and not any(part in intent for part in UNCLEAR))
    yield from some((between_two([text], CHAT) for text in rest), 1200)


def small_talk(folder: Path) -> Iterator[Routed]:
    for wordings, _ in feelings.scenarios(folder):
        felt = wordings[0] in (*feelings.MOODS, CRISIS)
        yield from some((between_two([text], EMPATHY if felt else CHAT) for text in wordings), 70 if felt else 12)


def written() -> list[Routed]:
    """Model-written: casual requests, small talk on the same subjects, and feelings."""
    lines = [(line.split(" | "), skill) for skill in (CHAT, *GOALS) for line in blocks("routes")[skill]]
    lines += [(turns, EMPATHY) for turns in feelings.exchanges()]
    return [routed for turns, skill in lines for routed in exchange(turns, skill)]


def follow_ups() -> list[Routed]:
    """Model-written: a question and its short answer, which keep to any subject."""
    return [between_two(line.split(" | "), CHAT) for line in blocks("routes")["any"]]


def rooms(name: str, folder: Path, held_out: bool = False) -> list[Room]:
    return [labelled.room for labelled in corpus(name, folder, held_out=held_out)]


def sources(folder: Path) -> list[tuple[list[Routed], int]]:
    """Each kind of training thread, and how many of it go into a batch."""
    pairs = [room.holding(room.utterances[:6]) for room in rooms("two-party", folder)]
    return [
        ([*guided(folder, 70, 150)], 80),
        ([*intents(folder)], 16),
        ([*small_talk(folder)], 14),
        (written(), 26),
        (chatter(rooms("written", folder), 7000), 60),
        (chatter(rooms("irc", folder), 2000), 25),
        (chatter(pairs, 3000), 35),
    ]


def offers(folder: Path, each: int = 50) -> list[Routed]:
    """Held-out turns at which the system looked something up and offered it."""
    turns = (turn for dialogue in sgd.dialogues(folder, True) for turn in tasks(dialogue))
    found = [(routed, frame.domain) for routed, frame in turns if frame.service_results and "OFFER" in frame.acts]
    return [routed for goal in GOALS for routed in some((r for r, domain in found if domain == goal), each)]
