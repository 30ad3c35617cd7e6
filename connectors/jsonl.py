"""JSON Lines with one message a line. A JSON array of messages, bare or under `messages`, reads the same way."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from hetergraph.connectors.columns import places, suffice
from hetergraph.connectors.documents import SPREAD_OVER_LINES, Messages, chat, entries
from hetergraph.connectors.drafts import Reading
from hetergraph.connectors.exports import File
from hetergraph.connectors.tables import Row, Table


def recognises(file: File) -> bool:
    return file.has_keys() and suffice(places(re.findall(r'"([\w -]+)"\s*:', file.head), {}))


def read(file: File, into: Reading) -> None:
    Table(partial(_rows, file), file.path, into).read()


def _objects(file: File) -> Iterator[tuple[int | None, dict[str, Any]]]:
    if SPREAD_OVER_LINES.match(file.head) and file.head.lstrip().startswith("{"):
        with chat(file, dict[str, Any], object) as whole:
            yield None, whole
    else:
        yield from entries(file, dict[str, Any])


def _rows(file: File) -> Iterator[Row]:
    for number, (line, entry) in enumerate(_objects(file), 1):
        if not isinstance(messages := entry.get("messages"), list | Messages):
            yield _row(entry, line)
            continue
        for place, message in enumerate(messages, 1):
            if not isinstance(message, dict):
                raise file.error(f"entry {place} of `messages` is not an object. Correct it.", line)
            yield _row({"room": f"{file.path.stem}-{number}" if number > 1 else None, **message}, None)


def _row(entry: dict[str, Any], line: int | None) -> Row:
    """An object inside the message gives columns such as `author.name`."""
    if dict in map(type, entry.values()):
        nested = {key: value for key, value in entry.items() if isinstance(value, dict)}
        entry = {key: value for key, value in entry.items() if key not in nested}
        entry |= {f"{key}.{inner}": value for key, values in nested.items() for inner, value in values.items()}
    return line, tuple(entry), [*entry.values()]
