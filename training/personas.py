"""Turns spoken from a profile: model-written, from Persona-Chat, and from Synthetic-Persona-Chat."""

import csv
import json
import random
import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from hetergraph.knowledge.facts import SAYS, Fact
from hetergraph.knowledge.words import stems
from hetergraph.model.asking import sentences_of
from hetergraph.training.attributes import Attribute, attributes, fact, filled, unanswerable
from hetergraph.training.corpora import corpus, files, untokenise

BACKGROUND = 3  # facts that a reply is given when it states none
STATED = 0.6  # the share of a persona sentence's words that a reply must hold to state it
PLAIN = 0.08  # the share that is kept of the turns that state nothing
HISTORY = 4  # turns
FIRST_PERSON = re.compile(r"\b(?:I|[Mm]y)\b")


class Personal(NamedTuple):
    history: list[str]  # alternating turns, the one answered last
    reply: str
    facts: list[Fact]  # the one that the reply states, or else a few that it must not contradict
    value: str | None  # in the reply word for word, but for a capital at its start


class Dialogue(NamedTuple):
    turns: list[str]
    personas: tuple[list[str], list[str]]  # of the first speaker and of the second; empty where unknown


def drawn_fact(attribute: Attribute, rng: random.Random) -> Fact:
    """Half the time under the key's usual spelling."""
    return fact(rng.choice([attribute.key, rng.choice(attribute.spellings)]), rng.choice(attribute.values))


def written(held_out: bool = False) -> list[Personal]:
    """Each written exchange with two values. The held-out ones are about keys that the others never mention."""
    rng, turns = random.Random(0), []
    for attribute in attributes(held_out):
        for question, reply in 2 * attribute.exchanges:
            told = drawn_fact(attribute, rng)
            value = told.sources[0].triple.object
            turns.append(Personal([question], filled(reply, value), [told], value))
    topics = {known: stems(" ".join([*known.spellings, *dict(known.exchanges)])) for known in attributes()}
    for question, reply in [] if held_out else 2 * unanswerable():
        if asked := stems(question):
            others = [known for known, topic in topics.items() if not topic & asked]
            facts = [drawn_fact(other, rng) for other in rng.sample(others, rng.randint(1, BACKGROUND))]
            turns.append(Personal([question], reply, facts, None))
    return turns


def recased(text: str) -> str:
    """Persona-Chat's text, with a capital for each sentence. Names stay in lower case."""
    text = re.sub(r"(?:^|(?<=[.!?] ))[a-z]", lambda letter: letter[0].upper(), untokenise(text).strip())
    return text + "." * text[-1:].isalnum()


def persona_chat(folder: Path) -> Iterator[Dialogue]:
    [path] = files(folder, "personachat/data/persona/valid.json")
    for dialogue in json.loads(path.read_text("utf-8")):
        turns = [recased(text) for pair in dialogue["dialogue"] for text in pair]
        yield Dialogue(turns, ([], [recased(sentence) for sentence in dialogue["meta"]]))


def synthetic(folder: Path, split: str) -> Iterator[Dialogue]:
    [path] = files(folder, f"synthetic-persona-chat/data/*_{split}.csv")
    with path.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            said = re.findall(r"^User (\d): (.+)", row["Best Generated Conversation"], re.MULTILINE)
            if all(int(who) == 1 + place % 2 for place, (who, _) in enumerate(said)):
                first, second = (untokenise(row[f"user {who} personas"]).splitlines() for who in (1, 2))
                yield Dialogue([text.strip() for _, text in said], (first, second))


@cache
def conversations(folder: Path, held_out: bool) -> list[Dialogue]:
    """The held-out ones are a split that `chat` never saw. The others leave out what `chat` is measured on."""
    if held_out:
        return list(synthetic(folder, "test"))

    def mark(turns: Sequence[str]) -> str:
        return re.sub(r"\W", "", "".join(turns[:8]).lower())

    kept_back = {mark([said.text for said in room]) for room, _ in corpus("two-party", folder, held_out=True)}
    return [
        found for found in (*persona_chat(folder), *synthetic(folder, "valid")) if mark(found.turns) not in kept_back
    ]


def stated(reply: str, persona: Sequence[str]) -> list[str]:
    """The sentences of a persona that a reply says of its own speaker."""
    own = stems(" ".join(said for said in sentences_of(reply) if FIRST_PERSON.search(said) and said[-1] != "?"))
    return [told for told in persona if (held := stems(told)) and len(held & own) >= STATED * len(held)]


def dialogues(folder: Path, held_out: bool = False) -> list[Personal]:
    """Turns that state one persona sentence and little else, and a few that say nothing of their speaker."""
    rng, found = random.Random(0), []
    for turns, personas in conversations(folder, held_out):
        for place, reply in enumerate(turns[1:], 1):
            history, persona = turns[max(0, place - HISTORY) : place], personas[place % 2]
            if not persona or any("[" in text for text in (*history, reply)):  # a blank such as "[name]"
                continue
            told = stated(reply, persona)
            if len(told) == 1 and len(stems(reply) - stems(f"{told[0]} {history[-1]}")) <= 4:
                found.append(Personal(history, reply, [fact(SAYS, told[0])], None))
            elif not FIRST_PERSON.search(reply) and len(persona) >= BACKGROUND and rng.random() < PLAIN:
                found.append(Personal(history, reply, [fact(SAYS, s) for s in rng.sample(persona, BACKGROUND)], None))
    return found
