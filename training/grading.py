"""The documented figures of the grounded skills."""

import copy
import random
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean

import torch

from hetergraph.casting import GOALS
from hetergraph.conversation import Room
from hetergraph.engine import Engine
from hetergraph.knowledge.base import Base
from hetergraph.knowledge.words import words
from hetergraph.model import turns, writing
from hetergraph.model.decoder import Decoder
from hetergraph.model.grounding import Grounds
from hetergraph.training import grounded, lessons, personas, profiling, routing, selecting, skill, styling
from hetergraph.training.corpora import some
from hetergraph.training.curricula import KNOWLEDGE, School, knowledge_lessons
from hetergraph.training.examples import Example
from hetergraph.training.feelings import feelings
from hetergraph.training.goals import goals
from hetergraph.training.lessons import Lesson

Figures = Iterator[tuple[str, dict[str, float]]]


def unigram_f1(guess: str, truth: str) -> float:
    """In percent, without articles or punctuation, as ParlAI counts it."""
    ours, theirs = (Counter(word for word in words(text) if word not in ("a", "an", "the")) for text in (guess, truth))
    return 200 * (ours & theirs).total() / max(1, ours.total() + theirs.total())


def posed(lesson: Lesson) -> tuple[Room, str]:
    """The lesson as a room, and who is to reply."""
    scene = lesson.scene()
    return Room("lesson", tuple(line.utterance for line in scene.lines[::-1])), scene.turn.speaker.name


def against_chat(engine: Engine, name: str, cases: Sequence[Lesson]) -> dict[str, float]:
    """Perplexities of the true replies. `chat` reads the same prompts, notes and all."""
    decoder, examples = engine.skilled(name), []
    for case in cases:
        room, speaker = posed(case)
        turn = turns.plan(engine.encoder, room, speaker, None, room.utterances[-1].id)
        examples.append(Example(turns.stage(engine.encoder, room, turn), case.reply, []))
    prompts = [decoder.prompt(case.scene(), case.facts).tokens for case in cases]
    chat = skill.perplexity(engine.encoder, engine.skilled("chat"), examples, prompts)
    return {name: lessons.perplexity(decoder, cases), "chat": chat}


def end_to_end(engine: Engine, cases: Sequence[grounded.Grounded]) -> dict[str, float]:
    """Through the engine, which must find the fact among the others."""
    scores = []
    for case in cases:
        room, speaker = posed(Lesson(case.history[-8:], case.reply, []))
        facts = [*case.others, *filter(None, [case.fact])]
        reply = engine.reply(room, speaker, reply_to="0", knowledge=[Base(some(facts, len(facts)))], skill="knowledge")
        scores.append(unigram_f1(reply.text, case.reply))
    return {"f1": fmean(scores)}


def knowledge(engine: Engine, folder: Path, count: int) -> Figures:
    yield from selecting.measure(engine.router.selector, engine.meaning, folder, 2 * count).items()
    trained, held = {turn.topic for turn in grounded.wizard(folder)}, grounded.wizard(folder, held_out=True)
    for name, seen in (("seen", True), ("unseen", False)):
        cases = some([turn for turn in held if (turn.topic in trained) == seen], count // 2)
        yield f"replies on {name} topics", end_to_end(engine, cases)
    yield "replies on CMU DoG", end_to_end(engine, some(grounded.cmu_dog(folder), count))


def figures(engine: Engine, name: str, folder: Path, count: int) -> Figures:
    """Of one skill, all the goals, or the styles; each on `count` held-out replies."""
    if name == "knowledge":
        yield from knowledge(engine, folder, count)
    elif name == "persona":
        yield "detector", profiling.measure_detector(engine.router.detector, engine.meaning, folder)
        held = some(personas.dialogues(folder, held_out=True), count)
        yield "perplexity", against_chat(engine, name, [Lesson(t.history, t.reply, t.facts) for t in held])
    elif name == "empathy":
        yield "perplexity", against_chat(engine, name, some(feelings(folder, True), count))
    elif name == "goals":
        yield "manager", routing.measure(engine.router.manager, engine.meaning, folder)
        for goal in GOALS:
            yield "perplexity", against_chat(engine, goal, some(goals(folder, goal, True), count))
    else:
        verdicts = styling.judge(engine, styling.openings(folder, count))
        yield "found with the style", {style: verdict.styled for style, verdict in verdicts.items()}
        yield "found without it", {style: verdict.plain for style, verdict in verdicts.items()}


@torch.inference_mode()
def given_the_fact(decoder: Decoder, cases: Sequence[Lesson]) -> dict[str, float]:
    """The decoder alone: it is handed the sentence that the person used."""
    scores = []
    for case in cases:
        grounds = Grounds("knowledge", case.facts[0])
        brief = writing.Brief(decoder.prompt(case.scene(), grounds.notes), None, [], grounds)
        [best, *_] = writing.write(decoder, brief, 1, torch.Generator().manual_seed(0))
        scores.append(unigram_f1(best.text, case.reply))
    return {"f1": fmean(scores), "perplexity": lessons.perplexity(decoder, cases)}


def ablations(engine: Engine, name: str, folder: Path, count: int, steps: int | None) -> Figures:
    with tempfile.TemporaryDirectory() as scratch:
        if name == "persona":
            yield (
                "backward halves",
                profiling.ablate_positions(engine.router.backward, engine.meaning, folder, Path(scratch, "backward")),
            )
        else:
            school = School(engine.decoder, lambda run: Path(scratch, run.replace("/", " ")), steps)
            yield from knowledge_ablations(engine, school, folder, count)


def knowledge_ablations(engine: Engine, school: School, folder: Path, count: int) -> Figures:
    """The model's own adapter, against shorter runs that lack data, the processors or their pre-training."""
    held = some(grounded.wizard(folder, held_out=True), count)
    cases = [Lesson(turn.history[-1:], turn.reply, [turn.fact]) for turn in held if turn.fact]
    yield "all the data", given_the_fact(engine.skilled("knowledge"), cases)
    everything = knowledge_lessons(folder)
    random.Random(0).shuffle(everything)
    pretrained, second = school.pretrained(folder), school.fresh(KNOWLEDGE)
    second.skill = copy.deepcopy(pretrained.skill)
    for name, share, decoder in [
        ("1/8 of the data", 8, pretrained),
        ("1/16 of the data", 16, second),
        ("1/16, no pre-training", 16, school.fresh(KNOWLEDGE)),
        ("1/16, no processors", 16, school.fresh(KNOWLEDGE.model_copy(update={"copying": 0}))),
    ]:
        yield name, given_the_fact(school.taught(name, decoder, everything[::share]), cases)
