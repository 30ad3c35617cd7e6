"""Training a grounded skill: its prompt is read once, without gradients, and only the reply is learned."""

import random
import re
from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple

import torch
from rapidfuzz.distance import Prefix
from torch import Tensor, nn

from hetergraph.casting import Person
from hetergraph.conversation import Utterance
from hetergraph.knowledge.facts import Fact
from hetergraph.model import copying
from hetergraph.model.decoder import Decoder
from hetergraph.model.prompt import Prompt
from hetergraph.model.scene import Line, Role, Scene, Turn
from hetergraph.progress import progress
from hetergraph.training.loop import Schedule, Task

NAMES = ("ann", "bob", "kim", "sam", "lee", "max", "joe", "mia", "dev", "user", "bot", "you", "helper", "Priya", "Tom")
GUMBEL = 0.6  # its temperature
GUIDANCE = 0.3  # the weight of the loss that tells the manager which words stand in the prompt


class Lesson(NamedTuple):
    history: Sequence[str]  # alternating turns, with the one answered last
    reply: str
    facts: Sequence[Fact]

    @property
    def opening(self) -> str:
        """What the lessons from one dialogue have in common."""
        return self.history[0] if self.history else self.reply

    def scene(self) -> Scene:
        """As two people's chain of replies."""
        speaker, to = random.Random(self.opening).sample(NAMES, 2)
        lines = []
        for back, text in enumerate(reversed(self.history)):
            who, whom, role = (speaker, to, Role.SPEAKER) if back % 2 else (to, speaker, Role.ADDRESSEE)
            said = Utterance(str(back), who, who, text, addressees=(whom,) * (back + 1 < len(self.history)))
            lines.append(Line(-back, said, text, role if back else Role.PARENT, len(self.history) - back))
        return Scene(Turn(0, Person(speaker, speaker), Person(to, to), "0"), lines, torch.empty(0))


def by_dialogue(lessons: Sequence[Lesson]) -> list[list[Lesson]]:
    return [[*run] for _, run in groupby(lessons, key=lambda lesson: lesson.opening)]


class Reading(NamedTuple):
    """A lesson, after the backbone."""

    prompt: Prompt
    read: Tensor  # the prompt's states
    states: Tensor  # those that predict the reply's tokens
    targets: Tensor
    model: Tensor  # the language model's log-probabilities
    cache: Any


def read(decoder: Decoder, lesson: Lesson, earlier: Reading | None = None) -> Reading:
    """What the prompt has in common with an `earlier` one is not read again."""
    prompt = decoder.prompt(lesson.scene(), lesson.facts)
    tokens = torch.tensor([prompt.tokens + decoder.prompter.reply(lesson.reply)], device=decoder.device)
    start, end = len(prompt.tokens) - 1, tokens.shape[1] - 1
    places = torch.arange(end, device=decoder.device)[None]
    visible = places.unsqueeze(2) >= places.unsqueeze(1)
    cache = decoder.backbone.model.new_cache(end)
    same, shared = 0, []
    with torch.no_grad():
        if earlier and isinstance(cache, list):
            same = Prefix.similarity(earlier.prompt.tokens[:-1], prompt.tokens[:-2])
            shared = [earlier.read[:same]]
            for new, old in zip(cache, earlier.cache, strict=True):
                new.extend(old.keys[:, :same].detach(), old.values[:, :same].detach())
        before = decoder(
            tokens[:, same:start], places[:, same:start], visible[:, same:start, :start], None, cache, start
        )[0]
    states = decoder(tokens[:, start:end], places[:, start:], visible[:, start:], None, cache)[0]
    model = decoder.backbone.model.head(states).float().log_softmax(1)
    return Reading(
        prompt, torch.cat([*shared, before, states[:1].detach()]), states, tokens[0, start + 1 :], model, cache
    )


def consult(copier: copying.Copier, reading: Reading) -> tuple[Tensor, Tensor]:
    """For each token of the reply: the manager's logits, and each part's probability of it."""
    prompt, targets = reading.prompt, reading.targets
    pages = copier.read(reading.read, targets.new_tensor(prompt.tokens), targets.new_tensor(prompt.owners))
    latest = torch.cat([pages.tokens[-copying.MATCHED :], targets[:-1]]).unfold(0, copying.MATCHED, 1).flip(1)
    logits, attention = copier(pages, reading.states, reading.model, latest)
    return logits, copying.chances(pages, reading.model, attention, targets)


def origins(decoder: Decoder, reading: Reading) -> Tensor:
    """The part that each token of the reply evidently came from: a word of substance, or a pair, is in the prompt."""
    tokens, owners, targets = reading.prompt.tokens, reading.prompt.owners, reading.targets.tolist()
    found: dict[tuple[int, ...], int] = {}
    for before, token, owner in zip(tokens, tokens[1:], owners[1:], strict=False):
        if owner != copying.FRAME and token != decoder.prompter.newline:
            found[token,] = found[before, token] = 1 if owner == copying.DIALOGUE else 2  # the notes come last
    parts = [0]
    for before, token in zip([-1, *targets], targets, strict=False):
        weighty = re.search(r"\w{5}|\d|[A-Z]\w|`", decoder.prompter.decode([token]))
        parts.append(found.get((before, token), 0) if parts[-1] else 0)
        parts[-1] = parts[-1] or (found.get((token,), 0) if weighty else 0)
    return reading.targets.new_tensor(parts[1:])


def surprise(decoder: Decoder, reading: Reading) -> Tensor:
    """Minus the log-probability of each token of the reply."""
    if not (copier := decoder.skill.copier):
        return nn.functional.nll_loss(reading.model, reading.targets, reduction="none")
    logits, chances = consult(copier, reading)
    if not copier.training:
        return -(logits.softmax(1) * chances).sum(1).log()
    shares = nn.functional.gumbel_softmax(logits, GUMBEL)
    guidance = nn.functional.cross_entropy(logits, origins(decoder, reading), reduction="none")
    # The language model also learns by itself, or it would leave to the copy heads words that guide their pointing.
    return GUIDANCE * guidance - ((shares * chances).sum(1) + 1e-12).log() / 2 - (chances[:, 0] + 1e-12).log() / 2


@torch.no_grad()
def perplexity(decoder: Decoder, lessons: Sequence[Lesson]) -> float:
    losses = []
    with progress("Measuring perplexity", len(lessons)) as advance:
        for lesson in lessons:
            losses.append(surprise(decoder, read(decoder, lesson)))
            advance(1)
    return float(torch.cat(losses).mean().exp())


class LessonTask(Task):
    """Takes the lessons in shuffled passes, `size` a step."""

    def __init__(self, decoder: Decoder, lessons: Sequence[Lesson], size: int, schedule: Schedule) -> None:
        super().__init__(schedule)
        self.skill, self.size = decoder.skill, size
        self.frozen = (decoder,)  # in a tuple, so that only its skill is trained and saved
        rng, passes = random.Random(schedule.seed), 1 + schedule.steps * size // len(lessons)
        dialogues = by_dialogue(lessons)
        self.lessons = [
            lesson for _ in range(passes) for run in rng.sample(dialogues, len(dialogues)) for lesson in run
        ]

    def dtype_on(self, device: torch.device) -> torch.dtype:
        return self.frozen[0].dtype

    def pace(self, name: str) -> float:
        """The backbone's residual stream is large, so what adds to it must grow fast."""
        pretrained = ".copier.context" in name or ".knowledge_encoder." in name
        return 0.0 if pretrained else 8.0 if ".up." in name or ".cues" in name or ".confidence." in name else 1.0

    def draw(self, step: int, rng: random.Random) -> Tensor:
        return torch.arange(step * self.size, (step + 1) * self.size)

    def loss(self, batch: Tensor) -> Tensor:
        [decoder] = self.frozen
        losses, reading = [], None
        for number in batch.tolist():
            reading = read(decoder, self.lessons[number], reading)
            losses.append(surprise(decoder, reading))
        return torch.cat(losses).mean()


class PointingTask(Task):
    """Pre-trains the context processor on dialogue, and the knowledge encoder on documents, over the plain backbone."""

    def __init__(self, decoder: Decoder, lessons: Sequence[Lesson], schedule: Schedule) -> None:
        super().__init__(schedule)
        if decoder.skill.copier is None:
            raise ValueError("The skill has no copy heads to pre-train.")
        self.copier = decoder.skill.copier
        with torch.no_grad():
            self.readings = [read(decoder, lesson) for lesson in lessons]

    def pace(self, name: str) -> float:
        return 8.0 if ".cues" in name else 1.0

    def draw(self, step: int, rng: random.Random) -> Tensor:
        return torch.tensor(rng.choices(range(len(self.readings)), k=4))

    def loss(self, batch: Tensor) -> Tensor:
        pointed = torch.cat([consult(self.copier, self.readings[number])[1][:, 1:] for number in batch.tolist()])
        return -pointed[pointed > 1e-20].log().sum() / len(pointed)
