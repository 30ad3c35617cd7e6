"""Training the dialogue manager, measuring it, and teaching it a user's skill."""

import random
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from hetergraph.casting import GOALS
from hetergraph.conversation import Utterance
from hetergraph.errors import InputError
from hetergraph.knowledge.facts import Embed
from hetergraph.model.linear import logistic
from hetergraph.model.manager import CHAT, DEPTH, SPEAKER, Manager, ManagerConfig, Route, gist, roles, texts
from hetergraph.training import routed
from hetergraph.training.corpora import some, written
from hetergraph.training.feelings import feelings
from hetergraph.training.loop import Schedule, Task, fit
from hetergraph.training.routed import EMPATHY, Routed

MANAGER = Schedule(steps=1600, rate=4e-3, subject="manager")
SKILLS = (CHAT, EMPATHY, *GOALS)
SPLICED = 0.4  # of the threads that could follow another, the share that does
CONTINUED = (0.15, 0.08, 0.04)  # the shares that go on with at least one, two and three follow-ups
CHATTER = 1500  # replies from the model-written rooms that a new skill must leave alone
MOST_TAUGHT = 2000  # turns of a user's dialogues
CAUTION = 4  # how much worse it is for a new skill to take another's turn than to miss its own


def embedded(meaning: Embed, threads: Iterable[Routed]) -> dict[str, Tensor]:
    distinct = list(dict.fromkeys(text for thread in threads for text in thread.texts))
    return dict(zip(distinct, torch.from_numpy(meaning(distinct)), strict=True))


def stacked(thread: Routed, vectors: dict[str, Tensor]) -> Tensor:
    return torch.stack([vectors[text] for text in thread.texts])


def gists(threads: Iterable[Routed], vectors: dict[str, Tensor]) -> Tensor:
    return torch.stack([gist(stacked(thread, vectors)) for thread in threads])


def spliced(before: Routed, after: Routed) -> Routed:
    """A change of subject: `after` follows `before`, as far as the speaker's last message there."""
    end = max((place + 1 for place, role in enumerate(before.roles) if role == SPEAKER), default=len(before.roles))
    return after._replace(
        texts=(before.texts[:end] + after.texts)[-DEPTH:], roles=(before.roles[:end] + after.roles)[-DEPTH:]
    )


def continued(thread: Routed, more: Routed) -> Routed:
    return thread._replace(texts=(thread.texts + more.texts)[-DEPTH:], roles=(thread.roles + more.roles)[-DEPTH:])


class ManagerTask(Task):
    def __init__(
        self, manager: Manager, sources: list[tuple[list[Routed], int]], vectors: dict[str, Tensor], schedule: Schedule
    ) -> None:
        super().__init__(schedule)
        self.manager, self.sources, self.vectors = manager, sources, vectors
        self.follow_ups = routed.follow_ups()

    def draw(self, step: int, rng: random.Random) -> tuple[Tensor, Tensor, Tensor]:
        drawn = [thread for source, count in self.sources for thread in rng.choices(source, k=count)]
        batch = [spliced(rng.choice(drawn), t) if t.opens and rng.random() < SPLICED else t for t in drawn]
        for place, luck in enumerate(rng.random() for _ in drawn):
            for more in rng.sample(self.follow_ups, sum(luck < share for share in CONTINUED)):
                batch[place] = continued(batch[place], more)
        return (
            pad_sequence([stacked(thread, self.vectors) for thread in batch], batch_first=True),
            pad_sequence([torch.tensor(thread.roles) for thread in batch], batch_first=True),
            torch.tensor([SKILLS.index(thread.skill) for thread in batch]),
        )

    def loss(self, batch: tuple[Tensor, Tensor, Tensor]) -> Tensor:
        return nn.functional.cross_entropy(self.manager(*batch[:2]), batch[2], label_smoothing=0.02)

    def dtype_on(self, device: torch.device) -> torch.dtype:
        return torch.float32


def train_manager(corpora: Path, meaning: Embed, snapshot: Path, schedule: Schedule = MANAGER) -> Manager:
    sources = routed.sources(corpora)
    threads = [thread for source, _ in sources for thread in source]
    vectors = embedded(meaning, [*threads, *routed.follow_ups()])
    torch.manual_seed(schedule.seed)
    manager = Manager(ManagerConfig(skills=SKILLS, width=len(vectors[threads[0].texts[0]])))
    fit(ManagerTask(manager, sources, vectors, schedule), snapshot)
    manager.cpu()
    rng = random.Random(schedule.seed)
    for anchors, skill in zip(manager.anchors.data, SKILLS, strict=True):
        anchors.copy_(gists(rng.choices([t for t in threads if t.skill == skill], k=len(anchors)), vectors))
    return manager


def choices(manager: Manager, meaning: Embed, threads: Sequence[Routed]) -> list[str]:
    vectors = embedded(meaning, threads)
    return [manager.choose(stacked(thread, vectors), thread.roles) for thread in threads]


def measure(manager: Manager, meaning: Embed, corpora: Path) -> dict[str, float]:
    """Percentages of held-out threads. `switched` and `left` are changes of subject, to a goal and from one."""

    def right(threads: Sequence[Routed]) -> float:
        return 100 * fmean(c == t.skill for c, t in zip(choices(manager, meaning, threads), threads, strict=True))

    offers = routed.offers(corpora)
    told = (routed.between_two(s.history, EMPATHY) for s in feelings(corpora, held_out=True) if len(s.history) == 1)
    figures = {"routed": right(offers), "feelings": right(some(told, 300))}
    for name in ("irc", "two-party", "written"):
        chatter = routed.chatter(routed.rooms(name, corpora, held_out=True), 1000)
        chosen = choices(manager, meaning, chatter)
        figures[f"{name} to a goal"] = 100 * fmean(skill in GOALS for skill in chosen)
        figures[f"{name} to empathy"] = 100 * fmean(skill == EMPATHY for skill in chosen)
    openings = [thread for thread in chatter if thread.opens and len(thread.texts) == 1]
    figures["switched"] = right([spliced(a, b) for a, b in zip(chatter, offers, strict=False) if b.opens])
    figures["left"] = right([spliced(a, b) for a, b in zip(some(offers, len(offers)), openings, strict=False)])
    return figures


def teach(manager: Manager, meaning: Embed, name: str, threads: Iterable[Sequence[Utterance]]) -> Route:
    """Add a route to the skill `name`, from its dialogues. It needs no corpus, and changes no other weight."""
    own = [
        Routed(tuple(texts(thread[:end])), tuple(roles(thread[:end], thread[end].speaker_id)), name, end == 1)
        for thread in threads
        for end in range(1, len(thread))
    ]
    if not own:
        raise InputError(f"No dialogue for the skill {name!r} has a reply. Give some of two messages or more.")
    own = some(dict.fromkeys(own), MOST_TAUGHT)
    rest = [*routed.chatter((room for room, _ in written()), CHATTER), *routed.written()]
    rest = [thread for thread in rest if thread.skill != name]
    vectors = embedded(meaning, [*own, *rest])
    kept = dict(zip(manager.config.skills, manager.anchors.data, strict=True))
    kept |= {skill: route.anchors for skill, route in manager.routes.items()}
    anchors = [found for skill, found in kept.items() if skill != name]
    ours, theirs = gists(own, vectors), torch.cat([gists(rest, vectors), *anchors, *anchors])
    generator = torch.Generator().manual_seed(0)

    def after(earlier: Tensor, turns: Tensor) -> Tensor:
        """Those of `turns` that open a thread, each as a change of subject."""
        openings = turns[~turns[:, 1].any(1), 0]
        return torch.stack([openings, earlier[torch.randint(len(earlier), [len(openings)], generator=generator), 0]], 1)

    yes, no = torch.cat([ours, after(theirs, ours)]), torch.cat([theirs, after(ours, theirs)])
    weight, bias = logistic(yes.flatten(1), no.flatten(1), caution=CAUTION)
    manager.routes[name] = Route(name, weight.view(2, -1), bias, ours[: manager.config.anchors])
    return manager.routes[name]
