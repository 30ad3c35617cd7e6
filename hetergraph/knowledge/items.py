"""A sentence, a triple or a row, as a fact."""

from collections.abc import Mapping

from ftfy.fixes import fix_surrogates

from hetergraph.conversation import Source, Triple
from hetergraph.errors import InputError
from hetergraph.knowledge.facts import SAYS, Fact, Kind
from hetergraph.knowledge.values import flat, is_nested, worded


def facts_in(item: object, origin: str) -> list[Fact]:
    """One fact, or none for a blank item. A row goes by the name in its first cell."""
    if item is None or isinstance(item, str):
        kind, triples = Kind.PASSAGE, [Triple("", SAYS, fix_surrogates(item.strip()))] if item and item.strip() else []
    elif isinstance(item, Mapping):
        cells = flat(item)
        name = next(iter(cells.values()), "")
        kind, triples = Kind.ROW, [Triple(name, column, value) for column, value in cells.items()]
    elif isinstance(item, list | tuple) and len(item) == 3 and not any(map(is_nested, item)) and all(map(worded, item)):
        kind, triples = Kind.PATH, [Triple(*map(worded, item))]
    else:
        raise InputError('write a "sentence", a ["subject", "relation", "object"] or a {"column": "value"} row.')
    return [Fact(kind, tuple(Source(triple, origin) for triple in triples))] if triples else []
