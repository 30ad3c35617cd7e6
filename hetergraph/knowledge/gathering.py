"""Whatever a caller gives as knowledge, as sources to search."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from hetergraph.errors import InputError
from hetergraph.knowledge.base import Base
from hetergraph.knowledge.facts import Knowledge
from hetergraph.knowledge.past import Past
from hetergraph.knowledge.reading import facts_of, read_facts


def sources_of(given: Iterable[object]) -> list[Knowledge]:
    """Plain values and files become one base. The room's own past is always searched too, by a store if given."""
    if isinstance(given, str | Path | Mapping | Knowledge):
        raise InputError("`knowledge` takes a list, such as ['A sentence.', Path('docs')]. Put this one in a list.")
    values, paths = [], []
    sources: list[Knowledge] = []
    for item in given:
        if isinstance(item, Path):
            paths.append(item)
        elif isinstance(item, Knowledge) and not isinstance(item, str):  # a string has a `find` of its own
            sources.append(item)
        else:
            values.append(item)
    if not any(isinstance(source, Past) for source in sources):
        sources.append(Past())
    return [Base([*facts_of(values), *read_facts(paths)]), *sources]
