"""Training the profile detector."""

import random
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import cycle

import torch
from torch import Tensor

from hetergraph.knowledge.facts import SAYS, Fact
from hetergraph.model.asking import Asked, Reader, Views, key_words, views
from hetergraph.model.detector import FIRST_FACT, LACKING, Detector, DetectorConfig
from hetergraph.model.encoder import NEVER
from hetergraph.training.attributes import Attribute, attributes, fact
from hetergraph.training.loop import Schedule, Task
from hetergraph.training.questioning import Case, statements

# How many cases a batch takes from each pool.
SHARES = {
    "asked": 18,
    "reworded": 3,
    "bounced": 3,
    "told": 2,
    "personal": 3,
    "theirs": 6,
    "decoys": 5,
    "changed": 5,
    "small talk": 3,
    "chat": 8,
}
FACTS = 6  # in a profile
ANSWERED = 0.75  # the share of personal questions whose answer is in the profile
IN_SENTENCES = 0.2  # the share of profiles that are lists of sentences
FORGOTTEN = 0.3  # the share of keys made unfamiliar: wrong ones too, or being unfamiliar would mark the answer
STRAY = 0.3  # the share of profiles that hold another case's answer, such as "sister age", for the same reason


@cache
def forms(attribute: Attribute, in_sentences: bool) -> list[Fact]:
    """The ways in which a profile may hold a key."""
    if in_sentences:
        return [fact(SAYS, statement) for statement in statements(attribute)]
    spellings = (attribute.key, attribute.key, *attribute.spellings)
    return [fact(key, value) for key, value in zip(spellings, cycle(attribute.values))]


@cache
def unrelated(about: Attribute | None) -> list[Attribute]:
    return [other for other in attributes() if not (about and about.overlaps(other))]


def familiar_with(reader: Reader, known: Sequence[Attribute]) -> Detector:
    """An untrained detector that remembers these keys. What is said of a key counts as one more spelling of it."""
    sizes = tuple((len(attribute.exchanges), len(attribute.spellings) + 1) for attribute in known)
    questions = reader.embed([question for attribute in known for question, _ in attribute.exchanges])
    detector, spellings = Detector(DetectorConfig(text_width=questions.shape[1], familiar=sizes)), []
    for attribute in known:
        said = torch.nn.functional.normalize(reader.embed(statements(attribute)).sum(0, keepdim=True))
        spellings += [reader.embed([*map(key_words, attribute.spellings)]), said]
    detector.familiar.questions.data, detector.familiar.spellings.data = questions, torch.cat(spellings)
    return detector


class DetectingTask(Task):
    """A case never recalls the question that it was made from, so each is as new to the detector as a user's."""

    def __init__(self, reader: Reader, pools: Mapping[str, Sequence[Case]], schedule: Schedule) -> None:
        super().__init__(schedule)
        self.reader, self.pools, self.detector = reader, pools, familiar_with(reader, attributes())
        asked = [(attribute, question) for attribute in attributes() for question, _ in attribute.exchanges]
        self.place = {question: place for place, (_, question) in enumerate(asked)}
        self.apart = {about: torch.tensor([not about.overlaps(own) for own, _ in asked]) for about in attributes()}
        self.others = {about: torch.tensor([own != about for own, _ in asked]) for about in attributes()}
        cases = [case for pool in pools.values() for case in pool]
        facts = [told for about in attributes() for listed in (False, True) for told in forms(about, listed)]
        self.strays: dict[Attribute | None, list[Fact]] = {}
        for case in cases:
            if case.answer:
                self.strays.setdefault(case.about, []).append(case.answer)
                facts.append(case.answer)
        reader.read([*(case.sentence for case in cases), *(text for told in facts for text in views(told))])

    def dtype_on(self, device: torch.device) -> torch.dtype:
        return torch.float32

    def posed(self, case: Case, rng: random.Random) -> tuple[list[Views], Tensor, Tensor]:
        """A profile, the right columns with it, and the familiar questions that may be recalled."""
        in_sentences = rng.random() < IN_SENTENCES
        chosen = rng.sample(unrelated(case.about), FACTS)
        right, is_own = [*case.right], case.right == (LACKING,)
        if case.about and (not is_own or rng.random() < ANSWERED):
            chosen[0], right = case.about, [FIRST_FACT] if is_own else right
        facts = [rng.choice(forms(attribute, in_sentences)) for attribute in chosen]
        if rng.random() < STRAY and (strays := self.strays.get(rng.choice([case.about, chosen[-1], None]))):
            facts[-1] = stray if (stray := rng.choice(strays)) != case.answer else facts[-1]
        if FIRST_FACT in case.right:
            right = [LACKING, *range(FIRST_FACT, FIRST_FACT + FACTS)]
        if case.answer and rng.random() < (1 if FIRST_FACT in case.right else 0.3):
            facts[1], right = case.answer, [FIRST_FACT + 1]
        recalled = torch.ones(len(self.detector.familiar.asks), dtype=torch.bool)
        for attribute in dict.fromkeys([case.about, *chosen]):
            if attribute and rng.random() < FORGOTTEN:
                recalled &= self.apart[attribute] if attribute == case.about else self.others[attribute]
        if case.source:
            recalled[self.place[case.source]] = False
        columns = torch.tensor([column in right for column in range(FIRST_FACT + FACTS)])
        return [views(told) for told in facts], columns, recalled

    def draw(self, step: int, rng: random.Random) -> tuple[Asked, Tensor, Tensor]:
        cases = [case for name, pool in self.pools.items() for case in rng.choices(pool, k=SHARES[name])]
        profiles, right, recalled = zip(*(self.posed(case, rng) for case in cases), strict=True)
        return self.reader.asked([case.sentence for case in cases], profiles), torch.stack(right), torch.stack(recalled)

    def loss(self, batch: tuple[Asked, Tensor, Tensor]) -> Tensor:
        asked, right, recalled = batch
        chances: Tensor = self.detector(asked, recalled).log_softmax(1)
        return -chances.masked_fill(~right, NEVER).logsumexp(1).mean()
