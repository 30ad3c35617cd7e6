"""Reading chat exports. Each format is one module, with `recognises(file)` and `read(file, into)`."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from hetergraph.connectors import irc, jsonl
from hetergraph.connectors.drafts import DateOrder, Reading
from hetergraph.connectors.exports import unpacked
from hetergraph.conversation import Room
from hetergraph.errors import InputError

if TYPE_CHECKING:
    from pandas import DataFrame

FORMATS = {"jsonl": jsonl, "irc": irc}


def formats() -> list[str]:
    return list(FORMATS)


def read(
    source: "str | Path | DataFrame",
    *,
    format: str | None = None,
    date_order: DateOrder | None = None,
    columns: Mapping[str, str] | None = None,
) -> list[Room]:
    return read_all([source], format=format, date_order=date_order, columns=columns)


def read_all(
    sources: "Iterable[str | Path | DataFrame]",
    *,
    format: str | None = None,
    date_order: DateOrder | None = None,
    columns: Mapping[str, str] | None = None,
) -> list[Room]:
    reading = Reading(date_order, columns or {})
    for source in sources:
        with unpacked(Path(str(source))) as files:
            for file in files:
                for name, module in FORMATS.items():
                    if name == format if format else module.recognises(file):
                        module.read(file, reading)
                        break
    if not (rooms := reading.finish()):
        raise InputError("No messages were found. Give the path of a chat export.")
    return rooms
