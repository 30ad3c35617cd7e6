"""What the `empathy` skill learns from, and is measured on."""

import json
import random
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from hetergraph import data
from hetergraph.model.grounding import NAME
from hetergraph.training.corpora import corpus, files, some
from hetergraph.training.lessons import Lesson

# The scenarios of Personality Chat in which the user says how they feel, each known by one of its wordings.
MOODS = (
    "I'm so pissed off right now",
    "I'm positively overjoyed",
    "I wish I had a friend",
    "I'm feeling blue",
    "I'm exhausted",
)
WORDINGS = 6  # of each, since they all have the same answer
FELT = {"Sad", "Happy", "Angry", "Fearful", "Disgusted", "Surprised"}  # of Topical-Chat's sentiment labels
OWN_NEWS = re.compile(r"\b(?:[Mm]y|I(?:'m|'ve| am| was| had| have| just| got| feel| lost))\b")
REACTION = re.compile(
    r"(?:oh|wow|aw+|congrat\w*|good (?:luck|for you)|that(?:'s| is| sounds| must| sucks)|sounds"
    r"|(?:i'm |i am )?(?:so )?(?:sorry|glad)|i (?:hope|bet|understand|can imagine))\b",
    re.IGNORECASE,
)
ABOUT_ONESELF = re.compile(r"\b(?:my|did you know|i (?:have|like|love|work|live|am a)|i'm a)\b|\d", re.IGNORECASE)
LONGEST = 130  # characters of a reaction
REACTIONS = 500


def listener(turns: Sequence[str]) -> Iterator[Lesson]:
    return (Lesson([*turns[:place]], turns[place], []) for place in range(1, len(turns), 2))


def exchanges() -> list[list[str]]:
    """Model-written: somebody tells their news or their trouble, and is answered."""
    lines = (data.FOLDER / "styles" / "empathy.txt").read_text("utf-8").splitlines()
    return [line.split(" | ") for line in lines]


def scenarios(folder: Path) -> Iterator[tuple[list[str], str]]:
    """The wordings of each small-talk message in Personality Chat, and its answer in the caring style."""
    [path] = files(folder, "ms-personality-chat/packages/qnamaker/docs/qnaFormat/english/*_caring.qna")
    for block in path.read_text("utf-8").split("# ? ")[1:]:
        asked, _, rest = block.partition("**Filters:**")
        wordings = [line.removeprefix("- ") for line in asked.strip().split("\n")]
        yield wordings, rest.split("```")[1].removeprefix("markdown").strip()


def reacts(message: str, reply: str) -> bool:
    """Whether a short reply answers somebody's own news, and keeps to it."""
    keeps = len(reply) <= LONGEST and not ABOUT_ONESELF.search(reply) and not NAME.search(f"{message}. {reply}")
    return keeps and bool(OWN_NEWS.search(message) and REACTION.match(reply))


def reactions(folder: Path) -> list[Lesson]:
    """People's own: to the messages that Topical-Chat labels with a feeling, then in the other two-party sets."""
    chats = [
        chat["content"]
        for path in files(folder, "topical-chat/conversations/*.json")
        for chat in json.loads(path.read_bytes()).values()
    ]
    felt = [(a["message"], b["message"]) for chat in chats for a, b in pairwise(chat) if a["sentiment"] in FELT]
    others = [(a.text, b.text) for room, _ in corpus("two-party", folder) for a, b in pairwise(room)]
    pairs = dict.fromkeys(pair for pair in (*felt, *some(others, len(others))) if reacts(*pair))
    return [Lesson([message], reply, []) for message, reply in pairs][:REACTIONS]


def feelings(folder: Path, held_out: bool = False) -> list[Lesson]:
    """Held out, the listeners' turns of EmpatheticDialogues, whose licence allows evaluation only."""
    if held_out:
        [path] = files(folder, "empathetic-dialogues/data/ed/valid.json")
        dialogues = [[text for pair in found["dialogue"] for text in pair] for found in json.loads(path.read_bytes())]
        return [said for turns in dialogues for said in listener(turns)]
    rng = random.Random(0)
    caring = [
        Lesson([wording], answer, [])
        for wordings, answer in scenarios(folder)
        if wordings[0] in MOODS
        for wording in rng.sample(wordings, min(WORDINGS, len(wordings)))
    ]
    return [*(said for turns in exchanges() for said in listener(turns)), *caring, *reactions(folder)]
