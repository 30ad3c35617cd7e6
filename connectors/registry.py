"""The known formats, and which of them a file is in."""

import re
from functools import cache
from importlib.metadata import entry_points
from typing import Protocol

from hetergraph.connectors import (
    convokit,
    delimited,
    discord,
    discord_csv,
    frames,
    hetermpc,
    irc,
    jsonl,
    matrix,
    messenger,
    openai,
    slack,
    telegram,
    whatsapp,
)
from hetergraph.connectors.drafts import Reading
from hetergraph.connectors.exports import File
from hetergraph.errors import InputError, unknown
from hetergraph.progress import stderr

GROUP = "hetergraph.formats"


class Format(Protocol):
    """A module, or any object, with these two functions."""

    def recognises(self, file: File) -> bool: ...

    def read(self, file: File, into: Reading) -> None: ...


# In the order that they are tried: the more particular a format, the earlier.
BUILT_IN: dict[str, Format] = {
    "slack": slack,
    "discord": discord,
    "telegram": telegram,
    "matrix": matrix,
    "messenger": messenger,
    "convokit": convokit,
    "hetermpc": hetermpc,
    "openai": openai,
    "jsonl": jsonl,
    "parquet": frames,
    "discord-csv": discord_csv,
    "csv": delimited,
    "irc": irc,
    "whatsapp": whatsapp,
}
ALIASES = {"tsv": "csv", "json": "jsonl", "instagram": "messenger"}


@cache
def known() -> dict[str, Format]:
    """Other packages' formats, then our own."""
    added: dict[str, Format] = {}
    for point in entry_points(group=GROUP):
        try:
            added[point.name] = point.load()
        except Exception as error:  # one broken package must not stop every other format
            stderr.print(f"The format {point.name!r} from {point.value} did not load, and is left out: {error}")
    return added | {name: format for name, format in BUILT_IN.items() if name not in added}


def named(name: str) -> Format:
    if not (format := known().get(name) or known().get(ALIASES.get(name.lower(), name.lower()))):
        raise unknown("format", name, known())
    return format


def assign(files: list[File], wanted: Format | None, reading: Reading) -> list[tuple[File, Format]]:
    """The files of one export that hold messages, each with its format."""
    candidates, has_columns = [wanted] if wanted else known().values(), bool(reading.columns)
    chosen = {file: next((format for format in candidates if format.recognises(file)), None) for file in files}
    if len(files) == 1 and not chosen[files[0]]:
        return [(files[0], _last_resort(files[0], wanted, has_columns))]
    if has_columns or (wanted and not any(chosen.values())):
        chosen = {file: format or wanted or _table(file) for file, format in chosen.items()}
    if any(chosen.values()) and (others := [file.path.name for file, format in chosen.items() if not format]):
        listed = ", ".join(others[:3]) + (f" and {len(others) - 3} more" if len(others) > 3 else "")
        reading.note(f"Left out, as not in a chat format: {listed}.")
    return [(file, format) for file, format in chosen.items() if format]


def _table(file: File) -> Format | None:
    """The format of a table whose columns have unusual names. Its reader says which to name."""
    if file.has_keys() or file.path.suffix.lower() in (".json", ".jsonl"):
        return jsonl
    return delimited if file.path.suffix.lower() in (".csv", ".tsv") else None


def _last_resort(file: File, wanted: Format | None, has_columns: bool) -> Format:
    if not file.head.strip():
        raise file.error("the file is empty. Export the chat again.")
    if re.search("[\0\x01\x05-\x08]", file.head):
        raise file.error("the file is binary, not text. Give a chat export as text, JSON, CSV or a zip of those.")
    if format := wanted or _table(file) or (delimited if has_columns else None):
        return format
    raise InputError(f"{file.path} is in no known chat format. Name one with --format: {', '.join(known())}.")
