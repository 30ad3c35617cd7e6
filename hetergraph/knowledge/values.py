"""Nested data as flat text, for rows and profiles."""

import json
from collections.abc import Iterator, Mapping
from itertools import count

from ftfy.fixes import fix_surrogates

from hetergraph.errors import InputError
from hetergraph.textfile import TextFile

MOST_VALUES = 10_000  # in one row or profile
DEEPEST = 16


def is_nested(value: object) -> bool:
    return isinstance(value, Mapping | list | tuple)


def worded(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if value is None or value != value:  # NaN is an empty cell
        return ""
    return fix_surrogates(" ".join(str(value).split()))  # JSON can spell half an emoji


def flat(nested: object) -> dict[str, str]:
    """`{"pet": {"name": "Rex", "eats": ["kibble", "socks"]}}` as `{"pet name": "Rex", "pet eats": "kibble, socks"}`."""
    found: dict[str, list[str]] = {}
    for keys, value in _leaves(nested, (), 0, count()):
        if value:
            found.setdefault(" ".join(filter(None, keys)), []).append(value)
    return {key: ", ".join(values) for key, values in found.items()}


def _leaves(
    value: object, keys: tuple[str, ...], depth: int, seen: Iterator[int]
) -> Iterator[tuple[tuple[str, ...], str]]:
    if next(seen) > MOST_VALUES or depth > DEEPEST:
        raise InputError(f"it holds over {MOST_VALUES:,} values, or nests over {DEEPEST} deep. Simplify it.")
    if isinstance(value, Mapping):
        for key, inner in value.items():
            yield from _leaves(inner, (*keys, worded(key)), depth + 1, seen)
    elif isinstance(value, list | tuple):
        for number, inner in enumerate(value, 1):
            is_numbered = is_nested(inner) and len(value) > 1
            yield from _leaves(inner, (*keys, str(number)) if is_numbered else keys, depth + 1, seen)
    else:
        yield keys, worded(value)


def from_json(text: str, file: TextFile, line: int | None = None) -> object:
    """Numbers stay as they were typed: a price of 1.10, a version of 3.10."""
    try:
        return json.loads(text, parse_float=str, parse_int=str, parse_constant=lambda _: None)
    except json.JSONDecodeError as error:
        problem = f"the JSON is cut off or malformed ({error.msg}: column {error.colno}). Correct it."
        raise file.error(problem, line or error.lineno) from error
    except RecursionError as error:
        raise file.error("the JSON is nested too deeply. Simplify it.", line) from error
