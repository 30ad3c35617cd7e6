"""Training the styles' classifiers, and having another model judge styled replies."""

import random
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, NamedTuple

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from hetergraph.casting import STYLES
from hetergraph.conversation import Room, Utterance
from hetergraph.knowledge.facts import Embed
from hetergraph.model.faults import ABUSE
from hetergraph.model.hub import fetch, quietly
from hetergraph.model.styles import Styles, learn, shipped
from hetergraph.training.corpora import corpus, files
from hetergraph.training.selecting import Remembered

if TYPE_CHECKING:
    from hetergraph.engine import Engine

EMOTIONS = {  # GoEmotions' labels for each style
    "positive": {"admiration", "joy", "love", "optimism", "excitement"},
    "negative": {"disappointment", "disapproval", "disgust", "annoyance"},
    "anger": {"anger"},
    "fear": {"fear", "nervousness"},
    "joy": {"joy", "excitement"},
    "sadness": {"sadness", "grief"},
    "surprise": {"surprise"},
    "question": {"curiosity"},
    "polite": {"gratitude"},
}
KIN = ({"positive", "joy", "polite"}, {"negative", "anger"}, {"negative", "fear"}, {"negative", "sadness"})
COMMENTS = 300  # for each style
ORDINARY = 1200  # messages of no style

JUDGE = "facebook/bart-large-mnli"
CLAIMS = {
    **{name: f"This message is {name}." for name in ("positive", "negative", "polite")},
    **{name: f"This message is about {name}." for name in ("business", "sport", "science")},
    **{name: f"This message expresses {name}." for name in ("anger", "fear", "joy", "sadness", "surprise")},
    "question": "This message asks a question.",
}


def comments(folder: Path) -> list[tuple[str, set[str]]]:
    """GoEmotions' training comments and their labels, without those that swear or have a name masked."""
    labels, table = (files(folder, f"goemotions/data/original/{name}")[0] for name in ("labels.txt", "train.tsv"))
    names = labels.read_text("utf-8").split()
    rows = [line.split("\t") for line in table.read_text("utf-8").split("\n") if line]
    clean = [(text, numbers) for text, numbers, _ in rows if "[" not in text and not ABUSE.search(text)]
    return [(text, {names[int(number)] for number in numbers.split(",")}) for text, numbers in clean]


def train_styles(corpora: Path, meaning: Embed) -> Styles:
    """Each style against ordinary chat and the unrelated styles. GoEmotions adds to the examples of most."""
    labelled, rng = comments(corpora), random.Random(0)
    chat = [said.text for room, _ in corpus("written", corpora) for said in room if "?" not in said.text]

    def having(labels: set[str]) -> list[str]:
        found = [text for text, own in labelled if own <= labels]
        return rng.sample(found, min(COMMENTS, len(found)))

    felt = {name: having(EMOTIONS.get(name, set())) for name in STYLES}
    ordinary = [*rng.sample(chat, ORDINARY), *having({"neutral"}), *shipped("plain") * 4]
    remembered = Remembered(meaning)

    def unlike(name: str) -> list[str]:
        others = [other for other in STYLES if other != name and not any({name, other} <= kin for kin in KIN)]
        return [*ordinary, *(text for other in others for text in (*felt[other][: COMMENTS // 3], *shipped(other)))]

    return Styles({name: learn(remembered, shipped(name), unlike(name), felt[name]) for name in STYLES})


class Verdict(NamedTuple):
    styled: float  # the percentage of replies in which the judge finds the style
    plain: float  # the same, for replies to the same messages with no style
    replies: list[str]


def openings(corpora: Path, count: int) -> list[Room]:
    """Messages that open a thread in the held-out written rooms, each alone in a room."""
    rooms = [room for room, _ in corpus("written", corpora, held_out=True)]
    found = [said.text for room in rooms for said in room if said.reply_to is None and len(said.text) > 30]
    return [Room("styles", (Utterance("1", "Sam", "Sam", text),)) for text in random.Random(0).sample(found, count)]


def judge(
    engine: "Engine", rooms: Sequence[Room], styles: Iterable[str] = STYLES, model: str = JUDGE
) -> dict[str, Verdict]:
    """A reply shows a style if the judge thinks it likelier to entail the style's claim than to contradict it."""
    with quietly():
        tokenizer = AutoTokenizer.from_pretrained(fetch(model))
        critic = AutoModelForSequenceClassification.from_pretrained(fetch(model))
    yes, no = (critic.config.label2id[label] for label in ("entailment", "contradiction"))

    def replies(style: str | None) -> list[str]:
        return [engine.reply(room, "Alex", style=style, seed=seed).text for seed, room in enumerate(rooms)]

    @torch.inference_mode()
    def share(texts: list[str], style: str) -> float:
        logits = critic(**tokenizer(texts, [CLAIMS[style]] * len(texts), padding=True, return_tensors="pt")).logits
        return 100 * fmean((logits[:, yes] > logits[:, no]).tolist())

    plain, styled = replies(None), {style: replies(style) for style in styles}
    return {style: Verdict(share(texts, style), share(plain, style), texts) for style, texts in styled.items()}
