"""Facts from files, folders and plain values."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from hetergraph.errors import InputError
from hetergraph.knowledge.facts import Fact
from hetergraph.knowledge.items import facts_in
from hetergraph.textfile import TextFile


def facts_of(items: Iterable[object], origin: str = "request") -> list[Fact]:
    """Each sentence, triple or row as one fact. A string is never taken for a path."""
    facts = []
    for number, item in enumerate(items, 1):
        try:
            facts += facts_in(item, origin)
        except InputError as error:
            raise InputError(f"Item {number} of the knowledge: {error}") from error
    return facts


def read_facts(paths: Iterable[Path]) -> Iterator[Fact]:
    for path in paths:
        for file in sorted(path.rglob("*.md")) if path.is_dir() else [path]:
            for number, line in enumerate(TextFile.at(file).text().split("\n"), 1):
                yield from facts_in(line, f"{file}:{number}")
