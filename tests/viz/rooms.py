"""Rooms to draw, and a browser to open pages in."""

import datetime as dt
import hashlib
import random
import shutil
from importlib.resources import files
from typing import Any

from playwright.sync_api import Browser, Playwright

from hetergraph.conversation import Reply, Room, Source, Triple, Utterance, with_threads

SAMPLE = files("hetergraph.data") / "samples" / "makerspace.log"
START = dt.datetime(2026, 3, 14, 18, 0)
CHROMIUM = shutil.which("chromium")


def launch(playwright: Playwright) -> Browser:
    return playwright.chromium.launch(executable_path=CHROMIUM)


def said(id: str, speaker: str, text: str, **fields: Any) -> Utterance:
    return Utterance(id, speaker, speaker, text, **{"link": "stated", **fields})


def room_of(*utterances: Utterance, name: str = "kitchen") -> Room:
    return Room(name, tuple(with_threads(utterances)))


def minute(number: float) -> dt.datetime:
    return START + dt.timedelta(minutes=number)


KITCHEN = room_of(
    said("soup-1", "ann", "who made the soup?", time=minute(0)),
    said("keys-1", "cai", "I lost my keys", time=minute(1)),
    said("soup-2", "bob", "I did", time=minute(2), reply_to="soup-1", addressees=("ann",)),
    said("keys-2", "dee", "try the hook", time=minute(3), reply_to="keys-1", link="inferred", confidence=0.83),
    said("soup-3", "ann", "lovely Soup (thanks)", time=minute(4), reply_to="soup-2", addressees=("bob",)),
)
REPLY = Reply(
    "it has leeks in it",
    speaker="bob",
    to="ann",
    reply_to="soup-3",
    skill="knowledge",
    context=("soup-2", "soup-3"),
    sources=(Source(Triple("soup", "contains", "three leeks"), "recipes.csv:4"),),
)


def busy_room(size: int) -> Room:
    """A seeded room of the sample's words and some others, whose people come and go, in tangled threads."""
    chance = random.Random(0)
    words = [word for line in SAMPLE.read_text(encoding="utf-8").splitlines() for word in line.split()[3:]]
    words += ["Tromsø", "谢谢", "🍕"]
    utterances: list[Utterance] = []
    for number in range(size):
        parent = chance.choice(utterances[-6:]) if utterances and chance.random() < 0.85 else None
        utterances.append(
            said(
                hashlib.sha1(str(number).encode()).hexdigest()[:12],
                f"user{number // 40 + int(chance.expovariate(0.25))}",
                " ".join(chance.choices(words, k=chance.randint(2, 22))),
                time=minute(number / 3),
                reply_to=parent and parent.id,
                link="inferred",
                confidence=chance.uniform(0.4, 1),
                addressees=(parent.speaker,) if parent else (),
            )
        )
    return room_of(*utterances, name="busy")
