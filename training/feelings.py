"""What the `empathy` skill learns from, and is measured on."""

import json
import random
from collections.abc import Iterator, Sequence
from pathlib import Path

from hetergraph import data
from hetergraph.training.corpora import files
from hetergraph.training.goals import Said

# The scenarios of Personality Chat in which the user says how they feel, each known by one of its wordings.
MOODS = (
    "I'm so pissed off right now",
    "I'm positively overjoyed",
    "I wish I had a friend",
    "I'm feeling blue",
    "I'm exhausted",
)
WORDINGS = 6  # of each, since they all have the same answer


def listener(turns: Sequence[str]) -> Iterator[Said]:
    return (Said([*turns[:place]], turns[place], []) for place in range(1, len(turns), 2))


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


def feelings(folder: Path, held_out: bool = False) -> list[Said]:
    """Held out, the listeners' turns of EmpatheticDialogues, whose licence allows evaluation only."""
    if held_out:
        [path] = files(folder, "empathetic-dialogues/data/ed/valid.json")
        dialogues = [[text for pair in found["dialogue"] for text in pair] for found in json.loads(path.read_bytes())]
        return [said for turns in dialogues for said in listener(turns)]
    rng = random.Random(0)
    caring = [
        Said([wording], answer, [])
        for wordings, answer in scenarios(folder)
        if wordings[0] in MOODS
        for wording in rng.sample(wordings, min(WORDINGS, len(wordings)))
    ]
    return [*(said for turns in exchanges() for said in listener(turns)), *caring]
