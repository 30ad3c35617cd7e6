"""One `train --skill` command: a built-in skill from the corpora, or a new one from a user's dialogues."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from hetergraph.conversation import Room, Utterance
from hetergraph.engine import Engine
from hetergraph.errors import InputError
from hetergraph.model import checkpoint
from hetergraph.model.decoder import Decoder
from hetergraph.training import processes, profiling, routing, selecting, styling
from hetergraph.training.adapting import LEAST, MOST_HELD_BACK, Change, latest
from hetergraph.training.curricula import GROUNDED, School
from hetergraph.training.examples import spoken
from hetergraph.training.lessons import Lesson, perplexity
from hetergraph.training.runs import Run
from hetergraph.training.teacher import TEACHER

MOST_LESSONS = 1200
DEEPEST = 8  # messages of a reply's chain


def chains(room: Room) -> Iterator[list[Utterance]]:
    """Each reply, after its ancestors. Two people whose log states no links answer each other in turn."""
    found: dict[str, list[Utterance]] = {}
    in_turn, before = len(room.people()) == 2, None
    for said in room:
        parent = before if in_turn and said.link != "stated" else said.reply_to
        found[said.id], before = [*found.get(parent or "", [])[1 - DEEPEST :], said], said.id
        if len(chain := found[said.id]) > 1 and chain[-2].speaker_id != said.speaker_id:
            yield chain


class Skilling:
    def __init__(self, run: Run) -> None:
        self.run, self.engine = run, Engine(run.base)
        self.school = School(self.engine.decoder, run.snapshot, run.steps, run.seed)
        self.writes: list[Callable[[], None]] = []

    def trained(self, name: str) -> Decoder:
        return self.run.base.skill(self.engine.decoder, name)

    def keep(self, name: str, decoder: Decoder) -> None:
        self.writes.append(partial(self.run.output.save_skill, name, decoder))

    def finish(self) -> None:
        for write in self.writes if processes.is_first() else ():
            write()
        self.run.finish(self.engine.encoder, self.engine.decoder)

    def built_in(self, name: str, folder: Path) -> None:
        """A skill's adapters, with the heads that choose it."""
        meaning, school, snapshot, path = self.engine.meaning, self.school, self.run.snapshot, self.run.output.path
        if name == "knowledge":
            selector = selecting.train_selector(folder, meaning, snapshot("selector"))
            self.writes.append(partial(checkpoint.save, path("selector"), selector.config, selector))
            self.keep(name, school.knowledge(folder))
        elif name == "persona":
            for part, train in (("detector", profiling.train_detector), ("backward", profiling.train_backward)):
                head = train(folder, meaning, snapshot(part))
                self.writes.append(partial(checkpoint.save, path(part), head.config, head))
            self.keep(name, school.persona(folder, self.trained("knowledge")))
        elif name == "empathy":
            self.keep(name, school.empathy(folder, Decoder.untrained(self.engine.encoder, TEACHER)))
        elif name == "goals":
            self.writes.append(
                partial(routing.train_manager(folder, meaning, snapshot("manager")).save, path("manager"))
            )
            for goal, decoder in school.goals(folder, self.trained("knowledge")):
                self.keep(goal, decoder)
        else:
            self.writes.append(partial(styling.train_styles(folder, meaning).save, path("styles")))
        self.finish()

    def new(self, name: str, rooms: Sequence[Room], speaker: str | None) -> Change:
        """An adapter that answers as `speaker` does, or as anyone in the rooms; and a route to it."""
        threads = [
            chain
            for room in latest(rooms)
            for person in [speaker and room.person(speaker)]
            for chain in chains(self.engine.link(room))
            if (not speaker or chain[-1].speaker_id == person) and spoken(chain[-1], chain[-1].text, bots=True)
        ][-MOST_LESSONS:]
        if len(threads) < LEAST:
            whose = f" by {speaker}" if speaker else ""
            raise InputError(f"The logs hold {len(threads)} replies{whose}, and {LEAST} are needed. Give longer logs.")
        lessons = [Lesson([said.text for said in chain[:-1]], chain[-1].text, []) for chain in threads]
        count = min(MOST_HELD_BACK, len(lessons) // 10)
        learn, held = lessons[:-count], lessons[-count:]
        decoder = self.school.fresh(GROUNDED, self.trained("empathy"))
        before = perplexity(decoder, held)
        self.keep(name, self.school.taught(name, decoder, learn * (2 if len(learn) < MOST_LESSONS // 4 else 1)))
        route = routing.teach(self.engine.router.manager, self.engine.meaning, name, threads)
        self.writes.append(partial(route.save, self.run.output.path(f"routes/{name}")))
        self.finish()
        return Change("perplexity", before, perplexity(decoder, held), count, kept=True)
