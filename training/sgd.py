"""Schema-Guided Dialogue (Rastogi et al., AAAI 2020), as far as the skills and their manager read it."""

from functools import cache
from pathlib import Path

import msgspec

from hetergraph.training.corpora import files

Row = dict[str, str]


class Action(msgspec.Struct):
    act: str
    slot: str
    values: list[str]  # as they were said
    canonical_values: list[str]  # as a row has them


class State(msgspec.Struct):
    active_intent: str


class Frame(msgspec.Struct):
    """What a turn does with one service."""

    service: str
    actions: list[Action]
    state: State | None = None
    service_results: list[Row] | None = None

    @property
    def domain(self) -> str:
        return self.service.partition("_")[0].lower()

    @property
    def acts(self) -> set[str]:
        return {action.act for action in self.actions}


class Turn(msgspec.Struct):
    utterance: str
    frames: list[Frame]


class Dialogue(msgspec.Struct):
    turns: list[Turn]  # the user's and the system's, alternating


class Intent(msgspec.Struct):
    name: str
    is_transactional: bool


class Service(msgspec.Struct):
    intents: list[Intent]


def split(folder: Path, held_out: bool) -> Path:
    return folder / "sgd" / ("dev" if held_out else "train")


@cache
def dialogues(folder: Path, held_out: bool) -> list[Dialogue]:
    paths = files(split(folder, held_out), "dialogues_*.json")
    return [dialogue for path in paths for dialogue in msgspec.json.decode(path.read_bytes(), type=list[Dialogue])]


def transactions(folder: Path, held_out: bool) -> set[str]:
    """The intents that book, buy or play something."""
    [path] = files(split(folder, held_out), "schema.json")
    services = msgspec.json.decode(path.read_bytes(), type=list[Service])
    return {intent.name for service in services for intent in service.intents if intent.is_transactional}
