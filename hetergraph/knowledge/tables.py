"""CSV, TSV, JSON and JSON Lines, as rows; or as triples, where that is what they list."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from hetergraph.errors import InputError
from hetergraph.knowledge.facts import Fact
from hetergraph.knowledge.items import facts_in
from hetergraph.knowledge.values import DEEPEST, from_json, worded
from hetergraph.progress import stderr
from hetergraph.textfile import TextFile, located

Row = tuple[int, list[str]]  # numbered as a spreadsheet shows it

SAMPLE = 50  # rows that tell the delimiter and the header
WIDEST = 30  # keys of a lone object that is one row
PARTS = {  # a column's name, and its place in a triple
    name: place
    for place, names in enumerate(("subject head s", "relation predicate property p", "object tail value o"))
    for name in names.split()
}
NUMBER = re.compile(r"[\W\d]+")


def read_delimited(file: TextFile) -> Iterator[Fact]:
    text = re.sub(r"^sep=.\n", "", file.text())  # a hint for Excel, which shows no such row
    delimiter = max("\t;,|", key=lambda candidate: _regularity(text, candidate))
    if not (rows := _rows(text, delimiter, file)):
        return
    sample = [cells for _, cells in rows[:SAMPLE]]
    filled = [sum(map(bool, cells)) for cells in sample]
    start = next(place for place, count in enumerate(filled) if count > max(filled) / 2)
    (number, header), body = rows[start], rows[start + 1 :]
    if sorted(parts := [PARTS.get(name.lower(), -1) for name in header]) == [0, 1, 2]:
        yield from _edges(body, parts, file)
    elif file.path.suffix.lower() == ".tsv" and _are_edges(sample):
        yield from _edges(rows, [0, 1, 2], file)
    else:
        if start or any(map(NUMBER.fullmatch, header)):
            stderr.print(f"{str(file.path)!r}: took row {number} for the header, {header[:3]}. If it is not, add one.")
        yield from _table(header, body, file)


def _regularity(text: str, delimiter: str) -> tuple[int, int]:
    """How many of the first rows have the same number of cells, and that number."""
    widths: Counter[int] = Counter()
    with suppress(csv.Error):
        reader = csv.reader(io.StringIO(text[: 1 << 16]), delimiter=delimiter, skipinitialspace=True)
        widths.update(map(len, islice(reader, SAMPLE)))
    divided = [(rows, width) for width, rows in widths.items() if width > 1]
    is_stray = widths[1] > 1 and sum(rows for rows, _ in divided) == 1  # in a table of one column
    return max(divided) if divided and not is_stray else (0, delimiter == "\t")


def _rows(text: str, delimiter: str, file: TextFile) -> list[Row]:
    """Those that are not blank, without the empty cells at their end."""
    rows, number = list[Row](), 0
    try:
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, strict=True, skipinitialspace=True)
        for number, cells in enumerate(reader, 1):
            rows.append((number, cells))
    except csv.Error as error:
        if delimiter != "\t":
            problem = f"it is cut off or malformed ({error}). Close its quotes, and double any inside the text."
            raise located(f"{file.path} row {number + 1}", problem) from error
        rows = [(number, line.split("\t")) for number, line in enumerate(text.split("\n"), 1)]  # quotes are just text
    joined = ((number, "\t".join(map(worded, cells)).rstrip("\t")) for number, cells in rows)
    return [(number, line.split("\t")) for number, line in joined if line]


def _are_edges(sample: list[list[str]]) -> bool:
    """Three columns, with words in the middle."""
    triples = [cells for cells in sample if len(cells) == 3]
    return len(triples) >= len(sample) / 2 and not any(NUMBER.fullmatch(cells[1]) for cells in triples)


def _edges(rows: list[Row], parts: list[int], file: TextFile) -> Iterator[Fact]:
    for number, cells in rows:
        if len(cells) == 3 and all(cells):
            yield from facts_in([cells[parts.index(part)] for part in range(3)], f"{file.path}:{number}")
        elif not cells[0].startswith("#"):
            raise file.error("a triple needs a subject, a relation and an object. Correct the line.", number)


def _table(header: list[str], rows: list[Row], file: TextFile) -> Iterator[Fact]:
    names: dict[str, None] = {}
    for place, name in enumerate(header, 1):
        names[f"{name or 'column'} {place}" if name in names or not name else name] = None
    for number, cells in rows:
        if len(cells) > len(header):
            problem = f"it has {len(cells)} cells and the header names {len(header)}."
            raise located(
                f"{file.path} row {number}", f"{problem} Name each column, and quote any delimiter in a cell."
            )
        if cells != header:
            yield from _row(dict(zip(names, cells, strict=False)), file, number)


def read_json(file: TextFile) -> Iterator[Fact]:
    text = file.text().strip()
    if re.match(r"\{.*\}[ \t]*\n\s*\{", text):
        yield from read_json_lines(file)
    elif text:
        for number, item in enumerate(_items(from_json(file.text(), file), 0), 1):
            yield from _row(item, file, number)


def read_json_lines(file: TextFile) -> Iterator[Fact]:
    for number, line in enumerate(file.text().split("\n"), 1):
        if line.strip():
            yield from _row(from_json(line, file, number), file, number)


def _items(value: object, depth: int) -> Iterator[object]:
    """The members of a list, wherever objects wrap it; the rows of an object of objects; or else the one row."""
    if not isinstance(value, dict):
        yield from value if isinstance(value, list) else [value]
        return
    rest = {}
    for key, inner in value.items():
        if _holds_rows(inner, depth) or (len(value) == 1 and isinstance(inner, list)):
            yield from _items(inner, depth + 1)
        else:
            rest[key] = inner
    if len(rest) > 1 and all(isinstance(inner, dict) for inner in rest.values()):
        yield from ({"key" if "name" in row else "name": key, **row} for key, row in rest.items())
    elif len(rest) > WIDEST or all(key.endswith("?") for key in rest):  # a glossary, or questions with their answers
        yield from ({key: inner} for key, inner in rest.items())
    else:
        yield rest


def _holds_rows(value: object, depth: int) -> bool:
    if isinstance(value, dict):
        return depth < DEEPEST and len(value) == 1 and _holds_rows(next(iter(value.values())), depth + 1)
    return isinstance(value, list) and any(isinstance(item, dict) for item in value)


def _row(item: object, file: TextFile, number: int) -> list[Fact]:
    origin = f"{file.path} row {number}"
    try:
        return facts_in(item, origin)
    except InputError as error:
        raise located(origin, str(error)) from error
