"""Readers for the public corpora, and for the model-written rooms that ship with the package."""

import csv
import json
import random
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from hetergraph import data
from hetergraph.connectors import read
from hetergraph.errors import InputError
from hetergraph.model.features import code
from hetergraph.training.labelled import Labelled, from_links, from_turns

T = TypeVar("T")

WRITTEN_LINE = re.compile(r"(\d+)(?:>(\d+))? ([^:]+): (.+)")
HELD_OUT = 20  # of a corpus with no split of its own, one room in twenty is kept from training


def files(folder: Path, pattern: str) -> list[Path]:
    if not (found := sorted(folder.glob(pattern))):
        raise InputError(f"Nothing matches {folder / pattern}. docs/training.md shows how to lay out the corpora.")
    return found


def some(items: Iterable[T], count: int) -> list[T]:
    """Always the same sample, of at most `count`."""
    found = list(items)
    return random.Random(0).sample(found, min(count, len(found)))


def annotated(folder: Path) -> list[Labelled]:
    """Logs with links between 0-based line numbers (Kummerfeld et al., ACL 2019)."""
    rooms = []
    for log in files(folder, "*.ascii.txt"):
        [room] = read(log, format="irc")
        room = room.holding(replace(u, text=u.text.replace("<unconvertable>", "").strip()) for u in room)
        ids = {(u.line or 0) - 1: u.id for u in room}
        rows = log.with_name(log.name.replace(".ascii.", ".annotation.")).read_text().splitlines()
        pairs = [sorted(map(int, row.split()[:2]), reverse=True) for row in rows if row.strip()]
        rooms.append(from_links(room, {(ids.get(a, f"line {a}"), ids.get(b, f"line {b}")) for a, b in pairs}))
    return rooms


def irc(folder: Path, split: str = "train") -> list[Labelled]:
    return annotated(folder / "irc-disentanglement" / "data" / split)


def untokenise(text: str) -> str:
    """Undo "do n't", "hello ?" and the lone "i"."""
    text = re.sub(r"`` | ''", '"', text)
    text = re.sub(r" (?=n't\b|'(?:s|m|re|ve|ll|d)\b|[.,?!:;)%])|(?<=[($]) ", "", text)
    return re.sub(r"\bi\b", "I", re.sub(r"\b(gon|wan) na\b", r"\1na", text)).replace("can not", "cannot")


def molweni(folder: Path) -> Iterator[Labelled]:
    """It is cut from the Ubuntu logs, so a dialogue that shares a long message with dev or test is dropped."""

    def phrases(text: str) -> set[str]:
        letters = re.sub(r"[^a-z]", "", text.lower())
        return {letters[-30:]} if len(letters) >= 30 else set()

    held_out = {p for split in ("dev", "test") for room, _ in irc(folder, split) for u in room for p in phrases(u.text)}
    [path] = files(folder, "molweni/*/data/molweni/train.json")
    for number, dialogue in enumerate(json.loads(path.read_text("utf-8"))["data"]["dialogues"]):
        turns = [(edu["speaker"], untokenise(edu["text"])) for edu in dialogue["edus"]]
        if not any(phrases(text) & held_out for _, text in turns):
            links = [(link["y"], link["x"]) for link in dialogue["relations"] if link["x"] < link["y"]]
            yield from_turns(f"molweni {number}", turns, links)


def gitter(folder: Path) -> Iterator[Labelled]:
    for path in files(folder, "gitter-livechat/data/manual/*.txt"):
        for number, dialogue in enumerate(re.split(r"\n-{20,}", path.read_text("utf-8"))):
            if turns := re.findall(r"^\[[\d :-]+\] <(\S+?)> +(.+)", dialogue, re.MULTILINE):
                yield from_turns(f"{path.stem} {number}", turns)


def games(folder: Path) -> Iterator[Labelled]:
    for path in files(folder, "llmafia/games/*/public_daytime_chat.txt"):
        turns = re.findall(r"^\[[\d:]+\] (\w+): (.+)", path.read_text("utf-8"), re.MULTILINE)
        labelled = from_turns(f"mafia {path.parent.name}", turns)
        players = json.loads(path.with_name("config.json").read_text("utf-8"))["players"]
        bots = {player["name"] for player in players if player["is_llm"]}
        yield labelled._replace(room=labelled.room.holding(replace(u, bot=u.speaker in bots) for u in labelled.room))
    for path in files(folder, "avalon-nlu/dataset/*.json"):
        messages = json.loads(path.read_text("utf-8"))["messages"].values()
        yield from_turns(f"avalon {path.stem}", [(m["player"], m["msg"]) for m in messages if m["player"] != "system"])


def two_party(folder: Path) -> Iterator[Labelled]:
    """Each dialogue as a chain of replies between two names from the model-written rooms."""

    def parlai(pattern: str) -> list[list[str]]:
        dialogues = [dialogue for path in files(folder, pattern) for dialogue in json.loads(path.read_text("utf-8"))]
        return [[text for pair in dialogue["dialogue"] for text in pair] for dialogue in dialogues]

    dialogues = parlai("wizard-of-internet/data/wit/*.json")
    dialogues += parlai("wizard-of-wikipedia/data/wow/valid.json")[:-200]  # the rest is for evaluating knowledge
    dialogues += [list(map(untokenise, texts)) for texts in parlai("personachat/data/persona/valid.json")]
    for path in files(folder, "topical-chat/conversations/*.json"):
        chats = json.loads(path.read_text("utf-8")).values()
        dialogues += [[turn["message"] for turn in chat["content"][:8]] for chat in chats]  # later turns recite trivia
    for path in files(folder, "synthetic-persona-chat/data/*_valid.csv"):
        with path.open(encoding="utf-8", newline="") as file:
            chats = [row["Best Generated Conversation"] for row in csv.DictReader(file)]
        dialogues += [re.findall(r"^User \d: (.+)", chat, re.MULTILINE)[:16] for chat in chats if "[" not in chat]
    names = sorted({u.speaker for room, _ in written() for u in room})
    for number, texts in enumerate(dialogues):
        pair = random.Random(number).sample(names, 2)
        turns = [(pair[place % 2], " ".join(text.split())) for place, text in enumerate(texts) if text.strip()]
        if turns:
            yield from_turns(f"dialogue {number}", turns, [(n, max(0, n - 1)) for n in range(len(turns))])


@cache
def written() -> list[Labelled]:
    """Everyday group chats, with model-written text and links."""
    rooms = []
    for path in files(data.FOLDER, "rooms/*.txt"):
        for block in re.split(r"^# ", path.read_text("utf-8"), flags=re.MULTILINE)[1:]:
            title, *lines = block.strip().split("\n")
            found = [match for line in lines if (match := WRITTEN_LINE.fullmatch(line.strip()))]
            place = {match[1]: number for number, match in enumerate(found)}
            links = [(n, place.get(match[2] or match[1], n + 1)) for n, match in enumerate(found)]
            rooms.append(from_turns(title, [(m[3], m[4]) for m in found], [(a, b) for a, b in links if b <= a]))
    return rooms


READERS: dict[str, Callable[[Path], Iterator[Labelled] | list[Labelled]]] = {
    "molweni": molweni,
    "gitter": gitter,
    "games": games,
    "two-party": two_party,
    "written": lambda _: written(),
}


def corpus(name: str, folder: Path, *, held_out: bool = False) -> list[Labelled]:
    """A corpus's training rooms, or those that are kept from training."""
    if name == "irc":
        return irc(folder, "dev" if held_out else "train")
    return [found for found in READERS[name](folder) if (code(found.room.name) % HELD_OUT == 0) == held_out]
