"""Readers for dialogues whose replies stand on knowledge. Each gives its turns in dialogue order."""

import csv
import json
import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from hetergraph import data
from hetergraph.conversation import Source, Triple
from hetergraph.knowledge.facts import SAYS, Fact, Kind
from hetergraph.training.corpora import files

OFFERED = 30  # facts a turn, where a corpus names only the one that was used
WIZARD_HELD_OUT = 200  # dialogues, from the end
WRITTEN_HELD_OUT = 10  # one block in so many
SENTENCE_END = re.compile(r"(?<=[a-z0-9`)\"]{2}[.?!])\s+(?=[A-Z`])")
EDGE = re.compile(r"(.+?) ((?:[a-z]+ )+)(.+)")  # the relation is the first run of lower-case words


class Grounded(NamedTuple):
    """One reply. With no `fact` and nothing `lacking`, it is small talk."""

    history: list[str]  # alternating turns, with the one answered last
    reply: str  # empty for the written small talk, which has none
    fact: Fact | None
    others: list[Fact]  # on offer too, and not used
    lacking: bool  # it asks for a fact that is not there
    topic: str


def fact(kind: Kind, triples: Iterable[Sequence[str]]) -> Fact:
    return Fact(kind, tuple(Source(Triple(*triple), "corpus") for triple in triples))


def sentence(text: str, title: str = "") -> Fact:
    return fact(Kind.PASSAGE, [(title, SAYS, " ".join(text.split()))])


def offer(own: Sequence[Fact], pool: Sequence[Fact], used: Fact | None, rng: random.Random) -> list[Fact]:
    """The rest of a dialogue's own facts, made up to `OFFERED` with those of other dialogues."""
    drawn = dict.fromkeys([*own, *rng.sample(pool, min(OFFERED, len(pool)))])
    return [other for other in drawn if other != used][: OFFERED - 1]


def parlai(dialogues: list[dict[str, Any]], key: str, topics: Sequence[str]) -> list[Grounded]:
    """The turns that used a sentence. `key` holds a list of sentences for each pair of turns."""
    used = [
        [sentence(texts[0]) if texts and len(texts[0].split()) > 4 else None for texts in d[key]] for d in dialogues
    ]
    pool = list(dict.fromkeys(known for facts in used for known in facts if known))
    rng, found = random.Random(0), []
    for dialogue, facts, topic in zip(dialogues, used, topics, strict=True):
        turns = [" ".join(text.split()) for pair in dialogue["dialogue"] for text in pair]
        own = [known for known in facts if known]
        for place, known in zip(range(1, len(turns), 2), facts, strict=False):
            history = [text for text in turns[:place] if text and text != "none"]  # "none": the wizard speaks first
            if known and history and turns[place]:
                found.append(Grounded(history, turns[place], known, offer(own, pool, known, rng), False, topic))
    return found


def wizard(folder: Path, held_out: bool = False) -> list[Grounded]:
    """Wizard of Wikipedia (Dinan et al., ICLR 2019).

    The file names no topics, so a dialogue's is that sentence of its own which the most dialogues use.
    """
    [path] = files(folder, "wizard-of-wikipedia/data/wow/valid.json")
    dialogues = json.loads(path.read_text("utf-8"))
    used = [sorted({text for turn in d["meta"] for text in turn if len(text.split()) > 4}) for d in dialogues]
    uses = Counter(text for texts in used for text in texts)
    topics = [max(texts, key=uses.__getitem__, default="") for texts in used]
    part = slice(-WIZARD_HELD_OUT, None) if held_out else slice(-WIZARD_HELD_OUT)
    return parlai(dialogues[part], "meta", topics[part])


def internet(folder: Path) -> list[Grounded]:
    """Wizard of the Internet (Komeili et al., ACL 2022). A dialogue's topic is the apprentice's stated interest."""
    paths = files(folder, "wizard-of-internet/data/wit/*.json")
    dialogues = [dialogue for path in paths for dialogue in json.loads(path.read_text("utf-8"))]
    return parlai(dialogues, "KB", [" ".join(dialogue["meta"]) for dialogue in dialogues])


def written_fact(letter: str, text: str) -> Fact:
    """A passage (P), a table's row (R), edges of a graph (G), or an earlier question and its answer (E)."""
    if letter == "R":
        cells = [cell.split(": ", 1) for cell in text.split("; ")]
        return fact(Kind.ROW, [(cells[0][1], column, value) for column, value in cells])
    if letter == "G":
        return fact(Kind.PATH, [[part.strip() for part in EDGE.findall(edge)[0]] for edge in text.split("; ")])
    head, body = text.split(": ", 1)
    if letter == "E":
        return fact(Kind.ANSWER, [(head, "answered", body)])
    return fact(Kind.PASSAGE, [(head, SAYS, part) for part in SENTENCE_END.split(body)])


def written_block(block: str) -> Iterator[Grounded]:
    """Q asks about the fact above it, F follows that up, U asks what no fact tells, A answers, and S is small talk."""
    topic, *rest = block.strip().split("\n")
    lines = [(line[0], line[2:]) for line in rest]
    facts = {text: written_fact(letter, text) for letter, text in lines if letter in "PRGE"}
    latest, used = None, None
    history: list[str] = []
    for letter, text in lines:
        if text in facts:
            latest = facts[text]
        elif letter != "A":
            history = [*history, text] if letter == "F" else [text]
            used = latest if letter in "QF" else None
        if letter in "AS":
            others = [other for other in facts.values() if other != used]
            yield Grounded(history, text if letter == "A" else "", used, others, letter == "A" and not used, topic)
            history = [*history, text]


def written(held_out: bool = False) -> list[Grounded]:
    """Model-written questions about imaginary projects, clubs and things."""
    found: list[Grounded] = []
    for path in files(data.FOLDER, "grounded/*.txt"):
        blocks = re.split(r"^# ", path.read_text("utf-8"), flags=re.MULTILINE)[1:]
        for number, block in enumerate(blocks, start=1):
            if (number % WRITTEN_HELD_OUT == 0) == held_out:
                found += written_block(block)
    return found


def film_section(section: str | dict[str, Any], film: str) -> list[Fact]:
    """A scene is prose. The first section is a record: an introduction, with the cast, ratings and reviews."""
    if isinstance(section, str):
        return [sentence(text, film) for text in SENTENCE_END.split(section)]
    fields = {key: value for key, value in section.items() if key not in ("introduction", "movieName")}
    values = [(key, text) for key, value in fields.items() for text in ([value] if isinstance(value, str) else value)]
    stated = [sentence(f"{key.replace('_', ' ')}: {text}", film) for key, text in values]
    return film_section(section["introduction"], film) + stated


def cmu_dog(folder: Path) -> list[Grounded]:
    """CMU DoG's test split (Zhou et al., EMNLP 2018), for evaluation only.

    It does not say which sentence a reply used: `others` is the section of the document that was on screen.
    """
    documents = [json.loads(path.read_text("utf-8")) for path in files(folder, "cmu-dog/WikiData/*.json")]
    films = {document["wikiDocumentIdx"]: document for document in documents}
    found = []
    for path in files(folder, "cmu-dog/Conversations/test/*.json"):
        chat = json.loads(path.read_text("utf-8"))
        document = films[chat["wikiDocumentIdx"]]
        film = document["0"]["movieName"]
        sections = [film_section(document[str(number)], film) for number in range(4)]
        runs = [list(run) for _, run in groupby(chat["history"], key=lambda message: message["uid"])]
        turns = [" ".join(word for message in run for word in message["text"].split()) for run in runs]
        for place in range(1, len(turns)):
            found.append(Grounded(turns[:place], turns[place], None, sections[runs[place][0]["docIdx"]], False, film))
    return found


def walked(path: list[list[str]]) -> Fact:
    """A relation that starts with "~" was walked against its direction."""
    edges = [(b, relation[1:], a) if relation.startswith("~") else (a, relation, b) for a, relation, b in path]
    return fact(Kind.PATH, [(a, relation.replace("_", " "), b) for a, relation, b in edges])


def opendialkg(folder: Path) -> list[Grounded]:
    """OpenDialKG's assistant turns (Moon et al., ACL 2019), for evaluation only.

    The graph is not in the file. `others` holds the paths that any dialogue walked from the same entity, then others.
    """
    [path] = files(folder, "opendialkg/data/dialKG/data/valid.csv")
    with path.open(encoding="utf-8", newline="") as file:
        dialogues = [json.loads(row["Messages"]) for row in csv.DictReader(file)]
    leaving: dict[str, list[Fact]] = {}
    turns = []
    for events in dialogues:
        history: list[str] = []
        walk = None
        for event in events:
            if "path" in event.get("metadata", {}):
                walk = event["metadata"]["path"][1]
                leaving.setdefault(walk[0][0], []).append(walked(walk))
            elif event["type"] == "chat":
                text = " ".join(event["message"].split())
                if walk and history and event["sender"] == "assistant":
                    turns.append((history, text, walked(walk), walk[0][0]))
                history, walk = [*history, text], None
    pool, rng = [known for facts in leaving.values() for known in facts], random.Random(0)
    return [
        Grounded(history, reply, used, offer(leaving[entity], pool, used, rng), False, entity)
        for history, reply, used, entity in turns
    ]
