"""One self-contained page to explore a room. The room goes in as JSON, and the scripts show it only as text."""

import base64
import hashlib
import json
from importlib.resources import files
from string import Template
from typing import Any

from hetergraph.conversation import Reply, Room, Utterance, short_ids
from hetergraph.viz.excerpt import Excerpt, words_of
from hetergraph.viz.network import BAND, network

SCRIPTS = ("dom.js", "search.js", "room.js", "rail.js", "transcript.js", "details.js", "ring.js", "page.js")
LANES = 8


def asset(name: str) -> str:
    return (files("hetergraph.viz") / name).read_text(encoding="utf-8")


def page(excerpt: Excerpt, view: str, live: dict[str, Any] | None = None) -> str:
    """With `live`, which `live.js` reads, the page may call the server that it came from."""
    script = "\n".join(map(asset, (*SCRIPTS, "live.js") if live else SCRIPTS))
    data = contents(excerpt, view) | {"live": live}
    return Template(asset("page.html")).substitute(
        style=asset("page.css"),
        script=script,
        digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        connect="self" if live else "none",
        composer=asset("live.html") if live else "",
        data=json.dumps(data, separators=(",", ":")).replace("<", r"\u003c"),  # cannot end its tag
    )


def contents(excerpt: Excerpt, view: str) -> dict[str, Any]:
    """What `room.js` reads. People and messages refer to each other by position."""
    reply, ring = excerpt.reply, network(excerpt)
    said = [(utterance, excerpt.addressees[utterance.id]) for utterance in excerpt.shown]
    if reply:
        said.append((as_utterance(reply, excerpt), [excerpt.person(reply.to)] if reply.to else []))
    everyone = [person for utterance, hearers in said for person in (utterance.speaker_id, *hearers)]
    people = {person: number for number, person in enumerate(dict.fromkeys(everyone + [s.person for s in ring.seats]))}
    place = {utterance.id: number for number, (utterance, _) in enumerate(said)}
    short = short_ids(excerpt.by_id)  # unique in the whole room, so that commands accept them
    lane = lanes(excerpt.room.holding(utterance for utterance, _ in said))
    first: dict[str, int] = {}
    messages = [
        [
            short.get(utterance.id, "generated"),
            people[utterance.speaker_id],
            utterance.speaker,
            words_of(utterance),
            moment(utterance),
            None if utterance.reply_to is None else place.get(utterance.reply_to, -1),
            utterance.link,
            rounded(utterance.confidence),
            [people[hearer] for hearer in hearers],
            rounded(utterance.addressee_confidence),
            first.setdefault(utterance.thread or utterance.id, place[utterance.id]),
            lane[utterance.thread or utterance.id],
        ]
        for utterance, hearers in said
    ]
    return {
        "name": excerpt.room.name,
        "caption": excerpt.caption(),
        "view": view,
        "people": [{"name": excerpt.name(person), "colour": excerpt.colours.get(person)} for person in people],
        "messages": messages,
        "sources": reply and [[*source.triple, source.origin] for source in reply.sources],
        "ring": {
            **ring._asdict(),
            "band": BAND,
            "seats": [{**seat._asdict(), "person": people[seat.person]} for seat in ring.seats],
            "ties": [{**t._asdict(), "source": people[t.source], "target": people[t.target]} for t in ring.ties],
        },
    }


def as_utterance(reply: Reply, excerpt: Excerpt) -> Utterance:
    parent = excerpt.by_id.get(reply.reply_to or "")
    thread = (parent.thread or parent.id) if parent else None
    return Utterance(
        "", reply.speaker, excerpt.person(reply.speaker), reply.text, reply_to=reply.reply_to, thread=thread
    )


def lanes(room: Room) -> dict[str, int]:
    """Each thread's lane: the first that is free when it starts, or else the one with least left to draw."""
    place = {utterance.id: number for number, utterance in enumerate(room)}
    busy_until = [-2] * LANES
    lane = {}
    for root, thread in room.threads().items():
        start = place[thread[0].id]
        lane[root] = min(range(LANES), key=lambda number: max(busy_until[number], start - 2))
        busy_until[lane[root]] = max(busy_until[lane[root]], place[thread[-1].id])
    return lane


def moment(utterance: Utterance) -> str:
    """The time as a browser's time fields write it."""
    when = utterance.time or utterance.clock
    return "" if when is None else when.replace(tzinfo=None).isoformat(timespec="minutes")


def rounded(confidence: float | None) -> float | None:
    return None if confidence is None else round(confidence, 2)
