"""Training and measuring the two small models of a profile reply: the detector and the backward decoder."""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import torch

from hetergraph.conversation import Utterance
from hetergraph.knowledge.facts import Embed, Fact
from hetergraph.model.asking import Reader, askings
from hetergraph.model.backward import Backward, BackwardConfig
from hetergraph.model.detector import Detector
from hetergraph.model.meaning import Meaning
from hetergraph.training import positions as halving
from hetergraph.training import questioning
from hetergraph.training.attributes import SPEAKER, Attribute, attributes, marked, text_of
from hetergraph.training.corpora import corpus
from hetergraph.training.detecting import DetectingTask, forms
from hetergraph.training.loop import Schedule, fit
from hetergraph.training.selecting import Remembered

DETECTOR = Schedule(steps=1300, rate=3e-3, subject="profile detector")
BACKWARD = Schedule(steps=700, rate=5e-3, subject="backward decoder")
PROFILE = 10  # facts in each profile that the detector is measured on
MESSAGES = 300  # of each kind of ordinary chat


class Probe(NamedTuple):
    figure: str
    message: str
    facts: list[Fact]
    answer: Fact | None


def train_detector(corpora: Path, meaning: Meaning, snapshot: Path, schedule: Schedule = DETECTOR) -> Detector:
    torch.manual_seed(schedule.seed)
    task = DetectingTask(Reader(meaning), questioning.pools(corpora), schedule)
    fit(task, snapshot)
    return task.detector.cpu()


def train_backward(
    corpora: Path, meaning: Embed, snapshot: Path, *, positions: bool = True, schedule: Schedule = BACKWARD
) -> Backward:
    """Without `positions`, the ablation: ordinary replies are cut at a random word."""
    torch.manual_seed(schedule.seed)
    embed, written = Remembered(meaning), [*halving.written_halves(attributes()), *halving.general_halves()]
    ordinary = list(halving.ordinary_halves(corpora, embed, positions=positions))
    backward = Backward(BackwardConfig(words=halving.vocabulary(written), text_width=embed([""]).shape[1]))
    fit(halving.BackwardTask(backward, embed, written, ordinary, schedule), snapshot)
    return backward.cpu()


def probes(corpora: Path) -> Iterator[Probe]:
    """Messages that the detector never trained on, each with a profile of its own."""
    rng, every = random.Random(0), attributes() + attributes(held_out=True)

    def probe(figure: str, message: str, about: Attribute | None, *, asks: bool, listed: bool = False) -> Probe:
        others = rng.sample([other for other in every if not (about and about.overlaps(other))], PROFILE)
        facts = [rng.choice(forms(held, listed)) for held in [about or others[0], *others[1:]]]
        return Probe(figure, message, facts, facts[0] if asks else None)

    def around(name: str, about: Attribute, questions: Sequence[str], decoys: Sequence[str]) -> Iterator[Probe]:
        for question in questions:
            yield (answered := probe(f"right key, {name}", question, about, asks=True))
            yield probe("right sentence", question, about, asks=True, listed=True)
            yield Probe("false alarms, key lacking", question, answered.facts[1:], None)
        yield from (probe("false alarms, look-alikes", decoy, about, asks=False) for decoy in decoys)

    for block in text_of("reworded").split("\n\n"):
        yield from around("seen keys", questioning.by_key(*marked(block, "#")), marked(block, "Q"), marked(block, "N"))
    for about in attributes(held_out=True):
        yield from around("unseen keys", about, [question for question, _ in about.exchanges], about.decoys)
    for intent, wordings in questioning.intents(corpora, "test").items():
        if key := questioning.ASKED.get(intent):
            yield from (probe("right key, CLINC150", text, questioning.by_key(key), asks=True) for text in wordings)
    for name in ("written", "irc"):
        said = [said.text for room, _ in corpus(name, corpora, held_out=True) for said in room]
        for text in rng.sample(said, min(MESSAGES, len(said))):
            yield probe(f"false alarms, {name} rooms", text, None, asks=False)


def measure_detector(detector: Detector, meaning: Meaning, corpora: Path) -> dict[str, float]:
    """In percent. A false alarm is a fact chosen where none should be."""
    reader, asked = Reader(meaning), list(probes(corpora))
    said = [askings([Utterance("", "asker", "asker", probe.message)], SPEAKER) for probe in asked]
    reader.read(sentence for sentences in said for sentence in sentences)
    found: dict[str, list[bool]] = {}
    for probe, sentences in zip(asked, said, strict=True):
        chosen = detector.judge(reader, sentences, probe.facts).fact
        found.setdefault(probe.figure, []).append(chosen == probe.answer if probe.answer else chosen is not None)
    return {figure: 100 * fmean(hits) for figure, hits in sorted(found.items())}


@torch.no_grad()
def perplexity(backward: Backward, meaning: Embed) -> float:
    """A word, of the written openings for keys that it never saw; those with a word that it lacks are left out."""
    halves = halving.writable(backward, list(halving.written_halves(attributes(held_out=True))))
    return float(halving.surprise(backward, *halving.batch_of(backward, meaning, halves)).exp())


def ablate_positions(backward: Backward, meaning: Embed, corpora: Path, snapshot: Path) -> dict[str, float]:
    """The perplexity of `backward`, and of a decoder trained here without the position detector."""
    ablated = train_backward(corpora, meaning, snapshot, positions=False)
    return {"with the position detector": perplexity(backward, meaning), "without": perplexity(ablated, meaning)}
