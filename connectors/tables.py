"""Rows of named cells as utterances: the part that CSV, JSON Lines, Parquet and data frames share."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import itemgetter
from pathlib import PurePath
from sys import intern
from typing import Any

import msgspec

from hetergraph.connectors import cells
from hetergraph.connectors.columns import USUAL, is_record, places, suffice
from hetergraph.connectors.drafts import Draft, Reading
from hetergraph.connectors.exports import located
from hetergraph.conversation import Utterance
from hetergraph.errors import unknown
from hetergraph.progress import stderr

Header = tuple[str, ...]
Row = tuple[int, Header, Sequence[Any]]  # with its line. Only in JSON can the header change from row to row.

EMPTY_IS_NULL = ("time", "clock", "line", "reply_to", "link", "confidence", "addressee_confidence", "thread", "root")


class Table:
    """`rows` can be called again to start from the top."""

    def __init__(self, rows: Callable[[], Iterable[Row]], place: PurePath, into: Reading) -> None:
        self.rows, self.place, self.into = rows, place, into
        self.times = cells.Times(self._time_cells, into.date_order, place)
        self.rooms: dict[object, Draft] = {}
        self.layouts: dict[Header, Callable[[Sequence[Any]], tuple[Any, ...]]] = {}

    def read(self) -> None:
        last, is_ours = None, False
        for line, header, row in self.rows():
            if header != last:
                last, is_ours = header, is_record(header) and not self.into.columns
            if is_ours:
                self._add_record(dict(zip(header, row, strict=True)), line)
            else:
                self._add(line, *(self.layouts.get(header) or self._layout(header, line))([*row, None]))
        self._check_given()

    def _room(self, name: object, unsorted: bool) -> Draft:
        if not (room := self.rooms.get(name)):
            room = self.rooms[name] = self.into.room(cells.identifier(name) or self.place.stem, self.place)
            room.unsorted |= unsorted
        return room

    def _add_record(self, record: dict[str, Any], line: int) -> None:
        """Our own export comes back exactly as it was written."""
        if isinstance(addressees := record.get("addressees"), str):  # so every cell is text
            record["addressees"] = cells.names(addressees) if addressees else ()
            for field in EMPTY_IS_NULL:
                record[field] = record.get(field) or None
        try:
            record["speaker"], record["speaker_id"] = intern(record["speaker"]), intern(record["speaker_id"])
            if record.get("time"):
                record["time"] = self.times.read(record["time"], line)[0]
            utterance = msgspec.convert(record, Utterance, strict=False)
        except (msgspec.ValidationError, TypeError) as error:
            raise located(self.place, f"not an utterance record ({error}). Correct the line.", line) from error
        self._room(str(record["room"]), unsorted=False).said.append(utterance)

    def _add(self, line: int, *row: Any) -> None:
        own_id, room_name, speaker, person, text, time, clock, parent, addressees, root, bot, edited = row
        room = self._room(cells.identifier(room_name), unsorted=True)
        if isinstance(text, list | dict):
            raise located(self.place, "the text is not a string. Correct the line, or name another column.", line)
        text = "" if text is None else str(text).replace("\r\n", "\n").strip()
        name, person = cells.identifier(speaker), cells.identifier(person)
        if not (text and (name or person)):
            room.skipped["no speaker" if text else "empty"] += 1
            return
        room.said.append(
            Utterance(
                cells.identifier(own_id),
                intern(name or person),
                intern(person or name),
                text,
                *self.times.read(_joined(time, clock) if clock else time, line),
                line,
                cells.identifier(parent) or None,
                addressees=() if addressees is None else cells.names(addressees),
                root=None if root is None else cells.identifier(root) or None,
                bot=bot is not None and cells.flag(bot),
                edited=edited is not None and cells.flag(edited),
            )
        )

    def _layout(self, header: Header, line: int) -> Callable[[Sequence[Any]], tuple[Any, ...]]:
        """What picks the fields of `USUAL` out of a row that has None added to its end."""
        found = places(header, self.into.columns)
        if not self.layouts:
            self._check_first(header, found, line)
        self.layouts[header] = itemgetter(*(found.get(field, -1) for field in USUAL))
        return self.layouts[header]

    def _check_first(self, header: Header, found: dict[str, int], line: int) -> None:
        if not suffice(found):
            field = "speaker" if "text" in found else "text"
            if field in self.into.columns:
                raise located(self.place, str(unknown("column", self.into.columns[field], header)), line)
            problem = f"no column is known to hold the {field}. Name one of {', '.join(header[:20])} with"
            raise located(self.place, f"{problem} --column {field}=NAME.", line)
        guesses = [
            f"{field} from {header[place]!r}" for field, place in found.items() if field != header[place].lower()
        ]
        if guesses and not self.into.columns:
            stderr.print(f"{self.place.name}: taking {', '.join(guesses)}. --column FIELD=NAME overrides this.")

    def _check_given(self) -> None:
        for field, name in self.into.columns.items():
            if self.layouts and not any(field in places(header, self.into.columns) for header in self.layouts):
                known = (column for header in self.layouts for column in header)
                raise located(self.place, str(unknown("column", name, known)))

    def _time_cells(self) -> Iterator[tuple[int, object]]:
        columns: dict[Header, int | None] = {}
        for line, header, row in self.rows():
            if header not in columns:
                columns[header] = places(header, self.into.columns).get("time")
            if (column := columns[header]) is not None:
                yield line, row[column]


def _joined(date: object, clock: object) -> object:
    """A date and a time of day from two columns, as one cell. Either may already hold both."""
    if not date or len(str(clock)) > 15:
        return clock
    return f"{str(date).removesuffix(' 00:00:00')} {clock}" if ":" not in str(date).removesuffix(" 00:00:00") else date
