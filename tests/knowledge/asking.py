"""Queries, with stand-ins for the models that record their use."""

from zlib import crc32

import numpy as np
from msgspec.structs import replace

from hetergraph.casting import Person
from hetergraph.conversation import Room, Utterance, with_threads
from hetergraph.knowledge.facts import Query
from hetergraph.knowledge.words import stems

SYNONYMS = {"automobil": "car", "wrot": "author", "bik": "bicycl"}


class Bag:
    """Embeds a text as the sum of a fixed random vector for each of its words. Synonyms share one."""

    def __init__(self, width=128):
        self.width, self.texts = width, []

    def __call__(self, texts):
        self.texts += texts
        sums = np.array([sum(map(self._vector, sorted(stems(text)) or [""])) for text in texts], np.float32)
        return sums / np.linalg.norm(sums, axis=1, keepdims=True)

    def _vector(self, stem):
        return np.random.default_rng(crc32(SYNONYMS.get(stem, stem).encode())).standard_normal(self.width)


def unused(*_):
    raise AssertionError("no model should be needed")


def chat(*lines, name="den", link="stated"):
    """A room of `"speaker: text"` or `("speaker: text", parent's number)`. Message n has the id `m<n>`."""
    utterances = []
    for number, line in enumerate(lines):
        said, parent = (line, None) if isinstance(line, str) else line
        speaker, text = said.split(": ", 1)
        one = Utterance(f"m{number}", speaker, speaker, text, link=link, bot=speaker == "bot")
        utterances.append(one if parent is None else replace(one, reply_to=f"m{parent}", link="stated"))
    return Room(name, tuple(with_threads(utterances)))


def query(room, speaker="bot", embed=None, link=unused):
    """For a reply to the room's last message."""
    thread = [said for said in room if said.thread == room.utterances[-1].thread]
    return Query(room, Person(speaker, speaker), thread, embed or Bag(), link)


def dialogue(*turns, **options):
    """The turns alternate, and end with the user's."""
    lines = [
        (f"{'user' if (len(turns) - n) % 2 else 'bot'}: {text}", n - 1 if n else None) for n, text in enumerate(turns)
    ]
    return query(chat(*lines), **options)


def texts(facts):
    return [fact.text for fact in facts]
