"""The cases that the selector learns from: messages, the facts on offer, and which choices are right."""

import json
import random
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hetergraph.conversation import Utterance
from hetergraph.knowledge.answers import body
from hetergraph.knowledge.facts import Embed, Fact, Kind
from hetergraph.model.selector import FIRST_FACT, LACKING, NEEDLESS
from hetergraph.questions import QUESTION
from hetergraph.training import corpora, grounded
from hetergraph.training.grounded import OFFERED, Grounded

SPEAKER = "speaker"
NAMING = 0.4  # the share of questions that get their subject's name, where the titles have it
SIMILAR = (0.55, 0.8)  # cosines of two questions that are alike, but seldom the same
NO_FACT = (NEEDLESS, LACKING)


class Case(NamedTuple):
    history: Sequence[str]
    facts: Sequence[Fact]
    right: tuple[int, ...]  # columns of the selector's logits; any of them will do

    @property
    def thread(self) -> list[Utterance]:
        speakers = [SPEAKER if (len(self.history) - place) % 2 == 0 else "asker" for place in range(len(self.history))]
        return [Utterance(str(place), who, who, self.history[place]) for place, who in enumerate(speakers)]


def as_given(turn: Grounded) -> Case:
    if turn.fact:
        return Case(turn.history, [*turn.others, turn.fact], (FIRST_FACT + len(turn.others),))
    return Case(turn.history, turn.others, (LACKING if turn.lacking else NEEDLESS,))


def unhelped(history: Sequence[str], facts: Sequence[Fact]) -> Case:
    """Talk that the facts have nothing to do with. Nobody labelled whether its questions ask for a fact."""
    may_ask = QUESTION.search(history[-1]) and "you" not in history[-1].lower()
    return Case(history, facts, NO_FACT if may_ask else (NEEDLESS,))


def retitled(fact: Fact, title: str) -> Fact:
    """A passage with its own title in place of the braces of `title`."""
    triples = [source.triple._replace(subject=title.format(source.triple.subject)) for source in fact.sources]
    return grounded.fact(fact.kind, triples) if fact.kind is Kind.PASSAGE else fact


def named(turn: Grounded, title: str, rng: random.Random) -> Grounded:
    """As in real docs, where the project's name in a question makes every passage seem relevant."""
    name, history = turn.topic.split()[0], turn.history
    if (
        "/" in title
        and len(history) == 1
        and turn.reply
        and name.lower() not in history[0].lower()
        and rng.random() < NAMING
    ):
        history = [history[0].rstrip("?.!") + rng.choice([" in {}?", " with {}", ", in {}"]).format(name)]
    others = [retitled(other, title) for other in turn.others]
    return turn._replace(history=history, fact=turn.fact and retitled(turn.fact, title), others=others)


def variations(turns: Sequence[Grounded], foreign: Sequence[Fact], rng: random.Random) -> Iterator[Case]:
    """One subject's turns: with more and fewer facts on offer, after other talk, and without the fact they need."""
    exchanges = [[turn.history[-1], turn.reply] for turn in turns if turn.reply]
    for turn in turns:
        yield as_given(turn)
        for _ in range(3):
            unrelated = [exchange for exchange in exchanges if exchange[0] not in turn.history]
            before = [text for exchange in rng.sample(unrelated, rng.randint(0, 3)) for text in exchange]
            others = [*turn.others, *foreign[: rng.choice([8, len(foreign)])]]
            varied = turn._replace(history=before + turn.history, others=others)
            yield as_given(varied)
        if turn.fact:
            yield as_given(varied._replace(fact=None, lacking=True))
        few = turn._replace(others=rng.sample(turn.others, rng.randint(0, 2)))
        yield as_given(few)
        if answers := [other for other in turn.others if other.kind is Kind.ANSWER]:
            is_repeat = turn.fact and turn.fact.kind is Kind.ANSWER
            past = turn._replace(others=answers, lacking=bool(turn.reply), fact=turn.fact if is_repeat else None)
            yield as_given(past)


def questions(turns: Sequence[Grounded], rng: random.Random) -> Iterator[Case]:
    """The written turns, varied."""
    pool = list(dict.fromkeys(turn.fact for turn in turns if turn.fact))
    for topic, group in groupby(turns, key=lambda turn: turn.topic):
        subject, title = list(group), rng.choice(["", "{}", f"{topic} / {{}}", f"{topic} / {{}}"])
        own = {turn.fact for turn in subject}
        foreign = [retitled(fact, title) for fact in rng.sample(pool, min(len(pool), OFFERED - 8)) if fact not in own]
        yield from variations([named(turn, title, rng) for turn in subject], foreign, rng)


def off_topic(turns: Sequence[Grounded], rng: random.Random) -> Iterator[Case]:
    """Each dialogue with the facts of another, which share none with its own."""
    for turn in turns:
        other = rng.choice(turns)
        if other.fact and other.fact != turn.fact and other.fact not in turn.others:
            yield unhelped(turn.history, [other.fact, *other.others[: rng.randint(0, 8)]])


def small_talk(folder: Path, offers: Sequence[Sequence[Fact]], rng: random.Random) -> Iterator[Case]:
    """Messages of the written rooms, each after the one that it answers, and CLINC150's small talk."""
    for room, _ in corpora.corpus("written", folder):
        said = {utterance.id: utterance.text for utterance in room}
        for utterance in room:
            history = [said[key] for key in (utterance.reply_to, utterance.id) if key in said]
            yield unhelped(history, rng.choice(offers))
    [domains] = corpora.files(folder, "clinc150/data/domains.json")
    intents = json.loads(domains.read_text("utf-8"))["small_talk"]
    for text, intent in json.loads(domains.with_name("data_full.json").read_text("utf-8"))["train"]:
        if intent in intents:
            yield Case([text], rng.choice(offers), (NEEDLESS,))


def similar_questions(folder: Path, embed: Embed) -> Iterator[Case]:
    """Questions that open a thread on IRC, each offered the answer to one that is merely like it."""
    answered = {}
    for room, _ in corpora.irc(folder):
        asked = {u.id: u for u in room if u.link and not u.reply_to and QUESTION.search(u.text) and len(u.text) < 120}
        for reply in reversed(room.utterances):
            if (question := asked.get(reply.reply_to or "")) and question.speaker_id != reply.speaker_id:
                answered[question.text] = body(reply, {question.speaker.lower()})
    texts = list(answered)
    vectors = embed(texts)
    cosines = vectors @ vectors.T
    for text, row in zip(texts, np.where(cosines < SIMILAR[1], cosines, 0), strict=True):
        if row.max() > SIMILAR[0]:
            earlier = texts[row.argmax()]
            yield Case([text], [grounded.fact(Kind.ANSWER, [(earlier, "answered", answered[earlier])])], NO_FACT)
