"""What the profile detector learns from: sentences that ask about their addressee, and many that only seem to."""

import json
import random
import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from hetergraph.knowledge.facts import SAYS, Fact
from hetergraph.model.asking import sentences_of
from hetergraph.model.detector import FIRST_FACT, LACKING, ORDINARY
from hetergraph.training import corpora, feelings, personas
from hetergraph.training.attributes import Attribute, attributes, fact, filled, listed, marked, text_of, unanswerable

NO_FACT, PERSONAL = (ORDINARY, LACKING), (LACKING, FIRST_FACT)
YOU = re.compile(r"\b(?:you|your|yours|yourself|u|ur)\b", re.IGNORECASE)
VERBS = {
    "are": ("is", "am"),
    "do": ("does", "do"),
    "have": ("has", "have"),
    "were": ("was", "was"),
    "did": ("did", "did"),
}
# CLINC150's intents and Personality Chat's scenarios, with the key that each asks for; "" where that varies.
ASKED = {
    "what_is_your_name": "name",
    "what_are_your_hobbies": "hobby",
    "do_you_have_pets": "pets",
    "who_made_you": "creator",
    "With whom am I talking?": "name",
    "Are you agender?": "gender",
    "What line of work are you in?": "job",
    "Can you tell me where you are?": "city",
    "What's your boss' name?": "manager",
    "Are you going steady with somebody?": "marital status",
    **dict.fromkeys(["how_old_are_you", "where_are_you_from", "who_do_you_work_for", "are_you_a_bot"], ""),
    **dict.fromkeys(["Who's older?", "Who is your momma?", "do you like barcelona?", "Who programmed you?"], ""),
}
UNCLEAR = re.compile(
    r"what_can_i|Do you have fingers|your functions|do you eat|best television|you fake|you smart|in love"
)


class Case(NamedTuple):
    sentence: str
    right: tuple[int, ...]  # the detector's right columns when the profile has no answer; FIRST_FACT for any fact
    about: Attribute | None = None  # the key that it asks for, or seems to
    answer: Fact | None = None  # where `about` is not the answer
    source: str = ""  # the written question that it was made from


def by_key(key: str) -> Attribute:
    return next(attribute for attribute in attributes() if attribute.key == key)


@cache
def statements(attribute: Attribute) -> list[str]:
    """The replies that make sense without their questions."""
    replies = [reply for _, reply in attribute.exchanges if re.fullmatch(r"(?:I|My)\b[^.?!,]+\.", reply)]
    replies = replies or [f"My {attribute.key} is {{}}."]
    return [filled(reply, attribute.values[place % len(attribute.values)]) for place, reply in enumerate(replies)]


def about_another(question: str, subject: str, owner: str) -> str | None:
    """ "How old are you?" as "How old is she?", where so simple a change is enough."""
    verb = re.compile(rf"\b({'|'.join(VERBS)}) you\b", re.IGNORECASE)
    changed = verb.sub(lambda found: f"{VERBS[found[1].lower()][subject == 'I']} \0", question)
    changed = re.sub(r"\b(?:[Yy]our|ur)\b", "\1", changed)
    return None if changed == question or YOU.search(changed) else changed.replace("\0", subject).replace("\1", owner)


def restyled(sentence: str, rng: random.Random, names: Sequence[str]) -> str:
    """With a greeting or a name, or typed in haste."""
    if rng.random() < 0.6:
        start = rng.choice(marked(text_of("ordinary"), "G"))
        sentence = f"{rng.choice([start, start, rng.choice(names), f'Hi {rng.choice(names)},'])} {sentence}"
    elif rng.random() < 0.3:
        sentence = f"{sentence.rstrip('?.!')} {rng.choice(names)}?"
    return sentence.rstrip("?.!").replace("'", rng.choice(["", "'"])) if rng.random() < 0.5 else sentence


def doubted(sentence: str) -> tuple[int, ...]:
    """A question about something of the addressee's may be answered as a personal one, so long as no fact is told."""
    return NO_FACT if re.search(r"\byour\b", sentence, re.IGNORECASE) else (ORDINARY,)


def written(rng: random.Random) -> Iterator[tuple[str, Case]]:
    """Each case with the name of its pool."""
    others, ordinary = text_of("others"), text_of("ordinary")
    things, people, bounces = listed(others, "T"), listed(others, "P"), marked(ordinary, "E")
    names = sorted({said.speaker for room, _ in corpora.written() for said in room})

    def varied(pool: str, case: Case, times: int) -> Iterator[tuple[str, Case]]:
        yield pool, case
        yield from ((pool, case._replace(sentence=restyled(case.sentence, rng, names))) for _ in range(times))

    def of_theirs(sentence: str, whose: str, about: Attribute, source: str = "") -> Case:
        key = rng.choice([f"{whose} {about.key}", f"{whose}'s {about.key}"])
        return Case(sentence, NO_FACT, about, fact(key, about.values[0]), source)

    for about in attributes():
        for question, _ in about.exchanges:
            yield from varied("asked", Case(sentences_of(question)[-1], (LACKING,), about, source=question), 2)
            name, relative = rng.choice(names), rng.choice(people)
            for subject, owner in ("I", "my"), rng.choice([("he", "his"), ("she", "her"), (name, f"{name}'s")]):
                if rng.random() < 0.7 and (sentence := about_another(question, subject, owner)):
                    yield "changed", Case(sentence, (ORDINARY,), about, source=question)
            if sentence := about_another(question, f"your {relative}", f"your {relative}'s"):
                yield "theirs", of_theirs(sentence, relative, about, question)
        for decoy in about.decoys:
            yield from varied("decoys", Case(decoy, doubted(decoy), about), 1)
        for statement in statements(about):
            yield "changed", Case(statement, (ORDINARY,), about)
            yield "bounced", Case(f"{statement} {rng.choice(bounces)}", (LACKING,), about)
    for block in others.split("\n\n")[1:]:
        for pattern in marked(block, "O"):
            for whose in rng.sample(things, 10) + rng.sample(people, 4):
                yield "theirs", of_theirs(pattern.format(whose), whose, by_key(*marked(block, "#")))
    for question, _ in unanswerable():
        yield "personal", Case(question, PERSONAL)
    for message in marked(ordinary, "N"):
        yield from varied("small talk", Case(message, (ORDINARY,)), 1)


def intents(folder: Path, split: str) -> dict[str, list[str]]:
    [path] = corpora.files(folder, "clinc150/data/data_full.json")
    found: dict[str, list[str]] = {}
    for text, intent in json.loads(path.read_bytes())[split]:
        found.setdefault(intent, []).append(text)
    return found


def room_sentences(folder: Path, name: str, rng: random.Random, count: int, *, held_out: bool = False) -> list[str]:
    """Half of them hold a "you"."""
    rooms = corpora.corpus(name, folder, held_out=held_out)
    said = [sentence for room, _ in rooms for utterance in room for sentence in sentences_of(utterance.text)]
    said = [sentence for sentence in dict.fromkeys(said) if len(sentence) < 90]
    rng.shuffle(said)
    return [*filter(YOU.search, said)][: count // 2] + said[-count // 2 :]


def public(folder: Path, rng: random.Random) -> Iterator[tuple[str, Case]]:
    scenarios = {wordings[0]: wordings for wordings, _ in feelings.scenarios(folder)}
    for name, wordings in (intents(folder, "train") | scenarios).items():
        rng.shuffle(wordings)
        if name in ASKED:
            about = by_key(ASKED[name]) if ASKED[name] else None
            for text in [*filter(YOU.search, wordings)][:50]:
                yield ("reworded", Case(text, (LACKING,), about)) if about else ("personal", Case(text, PERSONAL))
        elif not UNCLEAR.search(name):
            yield from (("chat", Case(text, (ORDINARY,))) for text in wordings[:7])
    for name, count in ("written", 1400), ("gitter", 400):
        yield from (("chat", Case(text, (ORDINARY,))) for text in room_sentences(folder, name, rng, count))
    for history, reply, facts, _ in personas.dialogues(folder):
        question, told = sentences_of(history[-1])[-1], facts[0].sources[0].triple.object
        is_asked = len(facts) == 1 and question.endswith("?") and YOU.search(question) and len(question.split()) > 3
        if is_asked and personas.stated(sentences_of(reply)[0], [told]):
            yield "told", Case(question, PERSONAL, answer=fact(SAYS, told))


def pools(folder: Path) -> dict[str, list[Case]]:
    rng = random.Random(0)
    found: dict[str, dict[str, Case]] = {}
    for pool, case in (*written(rng), *public(folder, rng)):
        found.setdefault(pool, {})[case.sentence] = case
    return {pool: list(cases.values()) for pool, cases in found.items()}
