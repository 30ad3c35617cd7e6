"""Telling which message of an exchange answers its question."""

import re
from collections.abc import Container, Iterable

from hetergraph.conversation import Utterance
from hetergraph.knowledge.words import keywords, stems
from hetergraph.questions import QUESTION

THANKS = re.compile(
    r"\b(?:thanks?|thx|thnx|ty|cheers|(?:that|it|this) (?:worked|works|did it|did the trick|fixed it|helped))\b", re.I
)
FAILURE = re.compile(r"\b(?:(?:did|does)(?:n'?t| not) (?:work|help)|no luck|still|already tried|tried that)\b", re.I)
EMPTY = re.compile(
    r"\b(?:no idea|no clue|(?:don'?t|do not) know|dunno|not sure|same (?:here|problem|question|issue)|me too"
    r"|you'?re welcome|no problem|np|good question|(?:one|just a) (?:sec|second|moment)|let me (?:check|look|see))\b",
    re.IGNORECASE,
)
CLARIFYING = re.compile(r"^(?:what|which|where|why|how|(?:do|did|are|have|can|could) you|is (?:it|that|this))\b", re.I)
SUGGESTION = re.compile(r"\b(?:(?:have|did) you tr(?:y|ied)|(?:how|what) about|why not|try)\b", re.IGNORECASE)
SPECIFIC = re.compile(r"https?://|`|\w[/_.]\w|\s--?\w|\d")
OPENING = re.compile(r"@?([^\s:,]+) ?[:,]?\s+(?=\S)")
PERSONAL = re.compile(r"\b(?:you|your|yours|u|ur)\b", re.IGNORECASE)
POLITE = re.compile(
    r"\b(?:(?:how|where) (?:do|can|would)|thank|of) you\b"
    r"|\byou (?:guys|all|folks|please|know|remember|recommend|suggest|help|tell|explain|remind)\b",
    re.IGNORECASE,
)
SHORT = 6  # keywords; a message with more says something besides its thanks or its shrug


def body(said: Utterance, names: Container[str]) -> str:
    """The text without the name that opens it. `names` are in lower case."""
    opening = OPENING.match(said.text)
    is_name = opening and (opening[1].lower() in names or opening[1] in said.addressees or said.text.startswith("@"))
    return said.text[opening.end() :] if opening and is_name else said.text


def is_general(question: str) -> bool:
    """Whether it would have the same answer whoever was asked."""
    return bool(QUESTION.search(question)) and not PERSONAL.search(POLITE.sub("", question))


def best_answer(question: Utterance, replies: Iterable[Utterance]) -> Utterance | None:
    """Of the question's descendants, given in order, the one that says most and that its asker took best."""
    depths, scores, answers = {question.id: 0}, dict[str, float](), dict[str, Utterance]()
    for said in replies:
        if said.reply_to not in depths:
            continue
        depths[said.id] = depths[said.reply_to] + 1
        if said.speaker_id != question.speaker_id:
            if _is_answer(said.text, question):
                answers[said.id], scores[said.id] = said, _substance(said.text) - 0.3 * depths[said.id]
        elif said.reply_to in scores:
            scores[said.reply_to] += -2 if FAILURE.search(said.text) else 1.5 if THANKS.search(said.text) else 0
        elif depths[said.id] == 1:
            depths[said.id] = 0  # the asker adds to the question
    best = max(scores, key=scores.__getitem__, default=None)
    return answers[best] if best is not None and scores[best] > -1 else None


def _is_answer(text: str, question: Utterance) -> bool:
    if (QUESTION.search(text) or CLARIFYING.search(text)) and not SUGGESTION.search(text):
        return False
    if len(keywords(text)) <= SHORT and (THANKS.search(text) or EMPTY.search(text)):
        return False
    return bool(stems(text) - stems(question.text)) or bool(re.match(r"(?:yes|no)\b", text, re.IGNORECASE))


def _substance(text: str) -> float:
    return min(len(keywords(text)), 10) / 10 + 0.4 * bool(SPECIFIC.search(text)) - 0.3 * bool(QUESTION.search(text))
