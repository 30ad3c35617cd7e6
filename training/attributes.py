"""The model-written keys of profiles, each with its values, its questions and their replies."""

from functools import cache
from typing import NamedTuple

from hetergraph import data
from hetergraph.conversation import Source, Triple
from hetergraph.knowledge.facts import Fact, Kind
from hetergraph.model.backward import capitalised, with_article
from hetergraph.training.corpora import files

SPEAKER = "speaker"
HELD_OUT = 6  # one key in six is kept from training, but none of the everyday ones
SLOT = "{}"


class Attribute(NamedTuple):
    spellings: tuple[str, ...]
    values: tuple[str, ...]
    exchanges: tuple[tuple[str, str], ...]  # a question, and a reply with a slot for the value
    decoys: tuple[str, ...]  # messages that look like its questions
    kin: tuple[str, ...]  # other keys that would answer some of its questions

    @property
    def key(self) -> str:
        return self.spellings[0]

    def overlaps(self, other: "Attribute") -> bool:
        return self.key in other.kin or other.key in self.kin or not {*self.spellings}.isdisjoint(other.spellings)


def fact(key: str, value: str) -> Fact:
    return Fact(Kind.PROFILE, (Source(Triple(SPEAKER, key, value), "profile"),))


def opening(reply: str, value: str) -> str:
    """What comes before the value."""
    *words, last = ["", *reply.partition(SLOT)[0].split(" ")]
    return " ".join([*words[:-1], with_article(words[-1], value), last]).lstrip()


def filled(reply: str, value: str) -> str:
    return capitalised(opening(reply, value) + value + reply.partition(SLOT)[2])


def marked(text: str, mark: str) -> list[str]:
    return [line[2:] for line in text.split("\n") if line.startswith(f"{mark} ")]


def listed(text: str, mark: str) -> tuple[str, ...]:
    return tuple(item for line in marked(text, mark) for item in line.split(" | "))


def text_of(name: str) -> str:
    [path] = files(data.FOLDER, f"profiles/{name}.txt")
    return path.read_text("utf-8")


def attribute_of(block: str) -> Attribute:
    spellings, values, kin = (listed(block, mark) for mark in "#=~")
    exchanges = tuple(zip(marked(block, "Q"), marked(block, "A"), strict=True))
    return Attribute(spellings, values, exchanges, tuple(marked(block, "N")), kin)


@cache
def attributes(held_out: bool = False) -> list[Attribute]:
    return [
        attribute_of(block)
        for name in ("everyday", "favourites", "particulars")
        for number, block in enumerate(text_of(name).split("\n\n"), 1)
        if (name != "everyday" and number % HELD_OUT == 0) == held_out
    ]


def unanswerable() -> list[tuple[str, str]]:
    """Personal questions, each with a reply that gives no fact."""
    text = text_of("lacking")
    return list(zip(marked(text, "L"), marked(text, "A"), strict=True))
