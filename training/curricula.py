"""What each grounded skill is taught, and for how long."""

import json
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch

from hetergraph.casting import GOALS
from hetergraph.knowledge.words import stems
from hetergraph.model.config import SkillConfig
from hetergraph.model.decoder import Decoder
from hetergraph.model.grounding import invention, pasted
from hetergraph.training import corpora, grounded, personas
from hetergraph.training.corpora import some
from hetergraph.training.feelings import exchanges, feelings
from hetergraph.training.goals import goals
from hetergraph.training.lessons import Lesson, LessonTask, PointingTask, by_dialogue
from hetergraph.training.loop import Schedule, fit
from hetergraph.training.teacher import consoled

BATCH = 6
GROUNDED = SkillConfig(layers=20, bottleneck=16, attend_every=0, grounded=True, context=96)
KNOWLEDGE = GROUNDED.model_copy(update={"context": 64, "copying": 48})
PERSONA = GROUNDED.model_copy(update={"context": 64})
GOAL = GROUNDED.model_copy(update={"context": 176})  # what is wanted may have been said several turns ago
EMPATHY = GROUNDED.model_copy(update={"layers": 22})  # as much of `chat` as the shipped weights have room for
POINTING = Schedule(steps=200, rate=1e-3, subject="copy heads")
PAGES = 50  # dialogues, and as many documents, to pre-train the copy heads on
WIZARDS = 1100
WRITTEN_PERSONAL, SPOKEN_PERSONAL = 600, 240
SHARED_GOAL, OWN_GOAL = 560, 126  # lessons of each goal: for the adapter that all start from, then for its own
FELT, CONSOLED = 560, 32  # lessons in empathy; and messages that the teacher answers
RATE, GENTLE_RATE = 1e-3, 4e-4


def plain_text(folder: Path) -> list[Lesson]:
    """Ordinary dialogues; and Wikipedia's lead sections, whose later sentences follow from the first ones."""
    rng = random.Random(0)
    chats = [[said.text for said in room] for room, _ in corpora.corpus("two-party", folder) if len(room) > 4]
    [path] = corpora.files(folder, "topical-chat/src/wiki/wiki.json")
    leads = map(grounded.SENTENCE_END.split, json.loads(path.read_text("utf-8"))["shortened_wiki_lead_section"])
    documents = rng.sample([lead for lead in leads if len(lead) > 2], PAGES)
    return [
        *(Lesson(turns[:3], " ".join(turns[3:5]), []) for turns in rng.sample(chats, PAGES)),
        *(Lesson([], " ".join(lead[2:])[:200], [*map(grounded.sentence, lead[:2])]) for lead in documents),
    ]


def faithful(turn: grounded.Grounded) -> bool:
    """Whether a person's reply is made of its fact, and is neither pasted nor padded with what they knew besides."""
    fact, said = turn.fact.text if turn.fact else "", stems(turn.reply)
    known = " ".join([fact, *turn.history[-2:]])
    drawn = len(said & stems(fact)) >= max(3, 0.4 * len(said))
    return drawn and len(fact) < 260 and not pasted(turn.reply, fact) and not invention(turn.reply, known)


def knowledge_lessons(folder: Path) -> list[Lesson]:
    """People's grounded replies, and model-written answers from documents; those twice, as they are fewer."""
    rng = random.Random(0)
    wizards = [turn for turn in grounded.wizard(folder) if faithful(turn)]
    chosen = rng.sample(wizards, min(WIZARDS, len(wizards))) + 2 * [turn for turn in grounded.written() if turn.reply]
    return [
        Lesson(turn.history[-rng.choice([1, 3]) :], turn.reply, [turn.fact] if turn.fact else []) for turn in chosen
    ]


def persona_lessons(folder: Path) -> list[Lesson]:
    chosen = some(personas.written(), WRITTEN_PERSONAL) + some(personas.dialogues(folder), SPOKEN_PERSONAL)
    return [Lesson(turn.history[-2:], turn.reply, turn.facts) for turn in chosen]


def goal_lessons(folder: Path, skill: str) -> list[Lesson]:
    """The skill's own, then those for the shared adapter. Dialogues stay whole, so that each is read only once."""
    dialogues = by_dialogue(goals(folder, skill))
    return [lesson for run in some(dialogues, len(dialogues)) for lesson in run][: OWN_GOAL + SHARED_GOAL]


@dataclass(frozen=True)
class School:
    """Trains grounded skills on the backbone of `chat`."""

    chat: Decoder
    snapshot: Callable[[str], Path]
    steps: int | None = None  # of each run, in place of one pass
    seed: int = 0

    def fresh(self, config: SkillConfig, like: Decoder | None = None) -> Decoder:
        torch.manual_seed(self.seed)
        shape: dict[str, object] = {"backbone": self.chat.skill.config.backbone}
        if like and like.skill.adapters:
            shape |= {
                "layers": min(config.layers, like.skill.config.layers),
                "bottleneck": like.skill.config.bottleneck,
            }
        decoder = self.chat.plugged(config.model_copy(update=shape))
        if like:
            decoder.skill.adapters.load_state_dict(like.skill.adapters.state_dict(), strict=False)
        return decoder

    def taught(self, name: str, decoder: Decoder, lessons: Sequence[Lesson], rate: float = RATE) -> Decoder:
        steps = self.steps or max(1, round(len(lessons) / BATCH))
        schedule = Schedule(steps=steps, rate=rate, seed=self.seed, subject=f"{name}, {len(lessons)} replies")
        fit(LessonTask(decoder, lessons, BATCH, schedule), self.snapshot(name))
        return decoder

    def pretrained(self, folder: Path) -> Decoder:
        """Fresh adapters, with copy heads that have learned from plain text."""
        decoder, schedule = self.fresh(KNOWLEDGE), POINTING.model_copy(update={"steps": self.steps or POINTING.steps})
        fit(PointingTask(decoder, plain_text(folder), schedule), self.snapshot("copying"))
        return decoder

    def knowledge(self, folder: Path) -> Decoder:
        return self.taught("knowledge", self.pretrained(folder), knowledge_lessons(folder))

    def persona(self, folder: Path, knowledge: Decoder) -> Decoder:
        return self.taught("persona", self.fresh(PERSONA, knowledge), persona_lessons(folder))

    def empathy(self, folder: Path, teacher: Decoder) -> Decoder:
        """From `chat`'s adapters, and then halfway back to them: its lessons are in few voices, and people in many."""
        lessons = [*some(feelings(folder), FELT), *consoled(teacher, [told[0] for told in some(exchanges(), CONSOLED)])]
        start, decoder = (self.fresh(EMPATHY, self.chat) for _ in range(2))
        self.taught("empathy", decoder, lessons, GENTLE_RATE)
        for learned, before in zip(decoder.skill.parameters(), start.skill.parameters(), strict=True):
            learned.data.lerp_(before.data, 0.5)
        return decoder

    def goals(self, folder: Path, knowledge: Decoder) -> Iterator[tuple[str, Decoder]]:
        """One adapter learns all eight goals, and then a copy of it specialises in each."""
        lessons = {skill: goal_lessons(folder, skill) for skill in GOALS}
        mixed = [lesson for own in lessons.values() for lesson in own[OWN_GOAL:]]
        shared = self.taught("goals", self.fresh(GOAL, knowledge), mixed)
        for skill, own in lessons.items():
            yield skill, self.taught(skill, self.fresh(GOAL, shared), own[:OWN_GOAL], GENTLE_RATE)
