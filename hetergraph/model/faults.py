"""What rules a text out as a reply, whether the decoder wrote it or would learn from it."""

import re
from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher

from hetergraph.conversation import Utterance

LINK = re.compile(r"(?:://|\bwww\.)\S*[\w/]|\b[\w-]+\.(?:com|org|net|io|edu|gov|co\.uk)\b(?:/\S*[\w/])?", re.IGNORECASE)
UNFINISHED = re.compile(r"(?:,|(?<!:)\(|\s-|\w:|\b(?:an?|the|and|but|or|because|if|my|your))$")
FILLER = re.compile(
    r"\b(?:not (?:\w+ )?sure|no (?:idea|clue)|dunno|idk|do ?n[o'’]?t (?:really )?know)\b", re.IGNORECASE
)
NUMBER = re.compile(r"\d+(?:\.\d+)*")
NEGATION = re.compile(r"\b(?:no|not|never|cannot|nope)\b|n['’]t\b", re.IGNORECASE)
ABUSE = re.compile(r"fuck|\b(?:shit|bitch|cunt|fag|nigg|retard|asshole|stfu|rtfm|idiot|moron)", re.IGNORECASE)
MILD: list[set[str | None]] = [
    {None},
    {"filler", "offers nothing", "ignores the request", "garbled"},
    {"cut off", "parroting"},
    {"loop"},
]


def gravity(flaw: str | None) -> int:
    return next((level for level, flaws in enumerate(MILD) if flaw in flaws), len(MILD))


def gravest(*flaws: str | None) -> str | None:
    return max(flaws, key=gravity)


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


def states(text: str, value: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(' '.join(value.split()))}(?!\w)", text, re.IGNORECASE))


def repeats(said: list[str], earlier: list[str]) -> bool:
    """Whether nearly all of a reply stands in an earlier message, in order."""
    if len(said) < 4:
        return len(said) > 1 and said == earlier
    if sum(word in earlier for word in said) < 0.8 * len(said):
        return False
    rest = iter(earlier)
    matched = sum(block.size for block in SequenceMatcher(None, said, earlier, autojunk=False).get_matching_blocks())
    return matched >= 0.75 * len(said) or all(word in rest for word in said)


def loops(said: list[str]) -> bool:
    triples = Counter(zip(said, said[1:], said[2:], strict=False))
    return sum(triples.values()) - len(triples) >= 2


def fault(
    text: str, earlier: Sequence[Utterance], *, notes: str = "", unrepeated: Sequence[Utterance] | None = None
) -> str | None:
    """The first thing wrong with `text` as a reply that follows `earlier`, and may quote `notes`.

    It must not parrot any of `unrepeated`, which is all of `earlier` if not given.
    """
    said = words(text)
    if not said:
        return "empty"
    if text.startswith(("!", "/")):
        return "command"
    names = {utterance.speaker.casefold() for utterance in earlier}
    if (
        any(tag not in notes for tag in re.findall(r"<[^<>]+>|\[notes]", text))
        or text.casefold().partition(":")[0] in names
    ):
        return "speaker tag"
    if any(link not in notes and all(link not in said.text for said in earlier) for link in LINK.findall(text)):
        return "invented link"
    if ABUSE.search(text):
        return "abuse"
    if loops(said):
        return "loop"
    if any(
        repeats(said, words(utterance.text[:2000])) for utterance in (earlier if unrepeated is None else unrepeated)
    ):
        return "parroting"
    if UNFINISHED.search(text) or text.count("(") > text.count(")") + text.count(":(") or "\ufffd" in text:
        return "cut off"
    return None
