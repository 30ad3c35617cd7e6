"""What a speaker knows about themself: any keys with their values, or a list of sentences."""

import re
import tomllib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from hetergraph.conversation import Source, Triple
from hetergraph.errors import InputError
from hetergraph.knowledge.documents import BULLET
from hetergraph.knowledge.facts import SAYS, Fact, Kind
from hetergraph.knowledge.passages import sentences
from hetergraph.knowledge.values import flat, from_json
from hetergraph.textfile import TextFile, located

Profile = Mapping[str, Any] | Sequence[str]

MOST_BYTES = 1 << 18


class AsTyped(yaml.BaseLoader):
    """Every scalar but null is text: `no` is not False, `012` not 10, and `1.10` not 1.1."""


AsTyped.add_implicit_resolver("null", re.compile("(?:~|null)$"), ["~", "n"])
AsTyped.add_constructor("null", lambda loader, node: None)


def _yaml(file: TextFile) -> object:
    try:
        return yaml.load(file.text(), AsTyped)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        raise file.error(f"the YAML is malformed ({error.problem}). Correct it.", line) from error


def _lines(file: TextFile) -> list[str]:
    return [said.text for line in file.text().split("\n") for said in sentences(re.sub(f"^{BULLET.pattern}", "", line))]


READERS: dict[str, Callable[[TextFile], object]] = {
    ".json": lambda file: from_json(file.text(), file),
    ".yaml": _yaml,
    ".yml": _yaml,
    ".toml": lambda file: tomllib.loads(file.text(), parse_float=str),
    ".txt": _lines,
}


def read_profile(path: Path) -> Profile:
    """Flat text: a dict of keys and values, or a list of sentences."""
    if not path.is_file():
        raise InputError(f"There is no file {path}. Give the path of a profile.")
    if not (reader := READERS.get(path.suffix.lower())):
        raise located(path, f"a profile's name must end in one of {', '.join(READERS)}. Rename or convert it.")
    if path.stat().st_size > MOST_BYTES:
        raise located(path, f"a profile may hold {MOST_BYTES >> 10} KiB. Give the rest with --knowledge.")
    try:
        profile = _plain(reader(TextFile.at(path)), path)
    except (tomllib.TOMLDecodeError, yaml.YAMLError, RecursionError) as error:
        raise located(path, f"it is malformed ({error}). Correct it.") from error
    if not profile:
        raise located(path, "the profile is empty. Write keys with their values, or a list of sentences.")
    return profile


def profile_facts(name: str, profile: Profile) -> list[Fact]:
    """One fact for each key or sentence."""
    plain = _plain(profile, "The profile")
    pairs = plain.items() if isinstance(plain, dict) else [(SAYS, sentence) for sentence in plain]
    return [Fact(Kind.PROFILE, (Source(Triple(name, key, value), "profile"),)) for key, value in pairs]


def _plain(profile: object, place: object) -> dict[str, str] | list[str]:
    try:
        if profile is None or isinstance(profile, Mapping):
            return flat(profile)
        if isinstance(profile, list | tuple) and all(isinstance(item, str) for item in profile):
            return [*flat(dict(enumerate(profile))).values()]
    except InputError as error:
        raise located(place, str(error)) from error
    raise located(place, "it must be keys with their values, or a list of sentences. In YAML, quote any with a colon.")
