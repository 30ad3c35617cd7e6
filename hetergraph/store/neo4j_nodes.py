"""An entry as an utterance node, and the ways to find one.

Queries name their index: inside a large first ingest, the planner's statistics still say that the database is empty.
"""

import datetime as dt
from typing import Any

from msgspec import json
from msgspec.structs import asdict

from hetergraph.conversation import Utterance
from hetergraph.knowledge.words import name_of
from hetergraph.questions import QUESTION
from hetergraph.store.entries import Correction, Entry, Links

FIELDS = Utterance.__struct_fields__
COLUMNS = "[{}]".format(
    ", ".join(
        "toString(u.time)" if name == "time" else f"u.{name}"
        for name in ("position", "logged", "correction", "linked", "awaits", *FIELDS)
    )
)
FROM = "MATCH (u:HgUtterance {{scope: $scope}}) USING INDEX SEEK u:HgUtterance(scope, {})"
# The driver is slow to send dates and times, so they travel as text.
FILL = """SET u = row, u.scope = $scope, u.room = $room,
    u.time = CASE WHEN size(split(row.time, '+')) > 1 OR size(split(row.time, '-')) > 3
        THEN datetime(row.time) ELSE localdatetime(row.time) END"""


def utterance(id: str) -> str:
    """Cypher that finds `u` in the room, by an expression for its id."""
    return f"MATCH (u:HgUtterance {{id: {id}, scope: $scope}}) USING INDEX SEEK u:HgUtterance(id, scope)"


def properties(entry: Entry, scope: str) -> dict[str, Any]:
    """What is null, false or empty is left out, except what an index needs."""
    said = entry.utterance
    row = asdict(said) | {
        "time": said.time and said.time.isoformat(),
        "clock": said.clock and said.clock.isoformat(),
        "logged": entry.logged and json.encode(entry.logged).decode(),
        "correction": entry.correction and json.encode(entry.correction).decode(),
        "awaits": entry.awaits,
    }
    if QUESTION.search(said.text):
        row |= {"question": name_of(said.text), "asked_in": scope}
    kept = {name: value for name, value in row.items() if value is not None and value is not False and value != ()}
    return kept | {"position": entry.position, "linked": entry.linked}


def entries_of(result: list[list[list[Any]]]) -> list[Entry]:
    """From `collect(COLUMNS)`: the driver reads one list much faster than many records."""
    return sorted(map(entry_of, result[0]), key=lambda entry: entry.position)


def entry_of(row: list[Any]) -> Entry:
    position, logged, correction, linked, awaits, *values = row
    fields = {name: value for name, value in zip(FIELDS, values, strict=True) if value is not None}
    for name, parse in (("time", dt.datetime.fromisoformat), ("clock", dt.time.fromisoformat), ("addressees", tuple)):
        if name in fields:
            fields[name] = parse(fields[name])
    logged = logged and json.decode(logged, type=Links)
    correction = correction and json.decode(correction, type=Correction)
    return Entry(position, Utterance(**fields), logged, correction, linked, awaits)
