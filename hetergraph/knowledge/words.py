"""The words of a text, as retrieval compares them."""

import re
import unicodedata
from collections.abc import Container

WORD = re.compile(r"[^\W_]+")
ACCENT = re.compile("[\u0300-\u036f]")
ENDING = re.compile(r"(?<=\w{3})(?:ies|ied|ing|ed|es|(?<!s)s|e|y)$")
MOST_WORDS = 200  # of one message; the rest is not searched for
LONGEST_PHRASE = 8  # words

FILLERS = frozenset(
    """a about actually after again all also am an and any anybody anyone anything are aren as at be because been
    before being but by can could couldn d did didn do does doesn doing don for from get got guys had has have having he
    hello help her here hers hey hi him his how i if im in into is isn it its just know like ll lol m may me might more
    much must my need no not now of oh ok okay on one or our please pls re really s say she should so some somebody
    someone something sure t tell than thank thanks that the their them then there these they think this those to too
    us ve very want was wasn way we well were what whats when where which while who whom why will with won would yeah
    yes you your""".split()  # noqa: SIM905
)


def words(text: str) -> list[str]:
    """In lower case, without accents or punctuation."""
    bare = text if text.isascii() else unicodedata.normalize("NFC", ACCENT.sub("", unicodedata.normalize("NFD", text)))
    return WORD.findall(bare.lower())


def name_of(text: str) -> str:
    """The form in which an entity or a cell's value is looked up."""
    return " ".join(words(text))


def keywords(text: str) -> list[str]:
    """The words that say what a message is about, each once."""
    return list(dict.fromkeys(word for word in words(text)[:MOST_WORDS] if word not in FILLERS))


def stem(word: str) -> str:
    """Rough, but the same for most forms of an English word, and the start of them all."""
    return ENDING.sub("", word)


def stems(text: str) -> set[str]:
    return set(map(stem, keywords(text)))


def phrases(said: list[str]) -> dict[range, str]:
    """Each run of words that could be a name, by its place."""
    ends = range(1, min(len(said), MOST_WORDS) + 1)
    runs = (range(start, stop) for stop in ends for start in range(max(0, stop - LONGEST_PHRASE), stop))
    return {run: " ".join(said[run.start : run.stop]) for run in runs}


def mentions(said: list[str], names: Container[str]) -> dict[range, str]:
    """The names that were said, in order, less any that is part of a longer one or is only fillers."""
    found = {run: name for run, name in phrases(said).items() if name in names and keywords(name)}
    inner = {run for run in found for other in found if other != run and run[0] in other and run[-1] in other}
    return {run: name for run, name in found.items() if run not in inner}
