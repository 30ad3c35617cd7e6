"""Rows of named cells as utterances: the part that CSV, JSON Lines, Parquet and data frames share."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import itemgetter
from pathlib import PurePath
from sys import intern
from typing import Any

import msgspec

from hetergraph.connectors import cells
from hetergraph.connectors.cells import identifier
from hetergraph.connectors.columns import USUAL, is_record, places, suffice
from hetergraph.connectors.drafts import Draft, Reading
from hetergraph.conversation import Utterance
from hetergraph.errors import InputError, unknown
from hetergraph.textfile import located

Header = tuple[str, ...]
Row = tuple[int | None, Header, Sequence[Any]]  # with its line. Only in JSON can the header change from row to row.

NAMES = ("id", "speaker", "speaker_id", "reply_to", "thread", "root")


class Table:
    """`rows` can be called again to start from the top."""

    def __init__(self, rows: Callable[[], Iterable[Row]], place: PurePath, into: Reading) -> None:
        self.rows, self.place, self.into = rows, place, into
        self.times = cells.Times(self._time_cells, into.date_order, place)
        self.rooms: dict[str, Draft] = {}
        self.layouts: dict[Header, dict[str, int]] = {}
        self.pickers: dict[Header, Callable[[Sequence[Any]], tuple[Any, ...]] | None] = {}

    def read(self) -> None:
        for number, (line, header, row) in enumerate(self.rows(), 1):
            pick = self.pickers[header] if header in self.pickers else self._picker(header)
            try:
                if pick:
                    self._add(line, *pick([*row, None]))
                else:
                    self._add_record(header, row, line)
            except InputError as error:
                raise error if line else InputError(f"{error} It is in row {number}.") from None
        if self.layouts:
            self._account_for_columns()

    def _picker(self, header: Header) -> Callable[[Sequence[Any]], tuple[Any, ...]] | None:
        """What picks the fields of `USUAL` out of a row that has None added to its end. Our own rows need none."""
        found = self.layouts[header] = places(header, self.into.columns)
        is_ours = is_record(header) and not self.into.columns
        self.pickers[header] = None if is_ours else itemgetter(*(found.get(field, -1) for field in USUAL))
        return self.pickers[header]

    def _room(self, name: str, unsorted: bool) -> Draft:
        if not (room := self.rooms.get(name)):
            room = self.rooms[name] = self.into.room(name or self.place.stem, self.place)
            room.unsorted |= unsorted
        return room

    def _add_record(self, header: Header, row: Sequence[Any], line: int | None) -> None:
        """Our own export comes back exactly as it was written."""
        record = {field: cell for field, cell in zip(header, row, strict=True) if cell is not None and cell != ""}
        for field in NAMES:
            if not isinstance(record.get(field, ""), str):
                record[field] = identifier(record[field])
        room = self._room(str(record.get("room", "")), unsorted=False)
        if "speaker" not in record:
            room.skipped["no speaker"] += 1
            return
        record["speaker"] = intern(record["speaker"])
        record["speaker_id"] = intern(record.get("speaker_id", record["speaker"]))
        record.setdefault("id", "")
        record["text"], record["time"] = str(record.get("text", "")), self.times.read(record.get("time"), line)[0]
        try:
            if isinstance(record.get("addressees"), str):
                record["addressees"] = msgspec.json.decode(record["addressees"])
            room.said.append(msgspec.convert(record, Utterance, strict=False))
        except msgspec.DecodeError as error:
            raise located(self.place, f"not an utterance record ({error}). Correct it.", line) from error

    def _add(self, line: int | None, *row: Any) -> None:
        own_id, room_name, speaker, person, text, time, clock, parent, addressees, root, bot, edited = row
        room = self._room(identifier(room_name), unsorted=True)
        if isinstance(text, list | dict):
            raise located(self.place, "the text is not a string. Correct it, or add --column text=NAME.", line)
        text = "" if text is None else str(text).replace("\r\n", "\n").strip()
        name, person = cells.name(speaker), cells.name(person)
        if not (text and (name or person)):
            room.skipped["no speaker" if text else "empty"] += 1
            return
        room.said.append(
            Utterance(
                identifier(own_id),
                name or person,
                person or name,
                text,
                *self.times.read(_joined(time, clock) if clock else time, line),
                line,
                cells.reference(parent),
                addressees=() if addressees is None else cells.names(addressees),
                root=None if root is None else cells.reference(root),
                bot=bot is not None and cells.flag(bot),
                edited=edited is not None and cells.flag(edited),
            )
        )

    def _account_for_columns(self) -> None:
        """Refuse a table that lacks a column, and say which columns were guessed."""
        taken = {field: header[place] for header, found in self.layouts.items() for field, place in found.items()}
        names = [*dict.fromkeys(name for header in self.layouts for name in header if name)]
        for field, name in self.into.columns.items():
            if field not in taken:
                raise located(self.place, str(unknown("column", name, names)))
        if not suffice(taken):
            field = "speaker" if "text" in taken else "text"
            problem = f"no column is known to hold the {field}. Name one of {', '.join(names[:20])} with"
            raise located(self.place, f"{problem} --column {field}=NAME.")
        guessed = {field: name for field, name in taken.items() if field not in (name.lower(), *self.into.columns)}
        if guessed:
            listed = ", ".join(f"{field} from {name!r}" for field, name in guessed.items())
            self.into.note(f"Took {listed}. To choose other columns, add --column FIELD=NAME.")

    def _time_cells(self) -> Iterator[tuple[int | None, object]]:
        for line, header, row in self.rows():
            if header not in self.layouts:
                self._picker(header)
            if (column := self.layouts[header].get("time")) is not None:
                yield line, row[column]


def _joined(date: object, clock: object) -> object:
    """A date and a time of day from two columns, as one cell. Either may already hold both."""
    day = str(date or "").removesuffix(" 00:00:00")
    if not day or cells.DATED.match(str(clock)):
        return clock
    return date if ":" in day or ":" not in str(clock) else f"{day} {clock}"
