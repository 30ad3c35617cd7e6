"""The value in a table's cell, which may be text or already a number, a list or a time."""

import datetime as dt
import json
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property
from sys import intern
from unicodedata import normalize

from hetergraph.connectors.dates import DATE, MOST_SECONDS, TIME, DateOrder, Order, day, settle_order, time_of_day
from hetergraph.errors import InputError
from hetergraph.textfile import located

Moment = tuple[dt.datetime | None, dt.time | None]

DATED = re.compile(rf"\s*({DATE})(?!\d)(.*)")
NUMBER = re.compile(r"-?\d+(\.\d*)?([eE]\+?\d+)?")
COMPACT_DATE = re.compile(r"(19|20)\d{6}(\d{6})?")
WHOLE = re.compile(r"-?\d+\.0")
NOTHING = {"", "null", "none", "nan", "nat", "na", "n/a", "-"}
YES = {"true", "t", "yes", "y", "1", "1.0", "x"}
FORMULA = re.compile(r"'*[=+\-@\t\r]")
DAY_ZERO = dt.datetime(1899, 12, 30)  # of spreadsheets
FIRST_EPOCH = 1e8  # March 1973. A smaller number counts turns, or seconds from the start.


def identifier(cell: object) -> str:
    """An id or a name as text. A data frame writes the id 1 as 1.0 when its column has gaps."""
    text = "" if cell is None else str(cell).strip()
    return text[:-2] if text.endswith(".0") and WHOLE.fullmatch(text) else text


def name(cell: object) -> str:
    """A person's name, with its accents in one form, and in memory once."""
    return intern(normalize("NFC", identifier(cell)))


def reference(cell: object) -> str | None:
    """The id of another message, if the cell holds one."""
    return None if cell is None or (text := identifier(cell)).lower() in NOTHING else text


def flag(cell: object) -> bool:
    return str(cell).strip().lower() in YES


def names(cell: object) -> tuple[str, ...]:
    """The names in a list, in a JSON array, or between commas or semicolons."""
    if isinstance(cell, str):
        text, cell = cell, re.split("[,;]", cell)
        if text.startswith("["):
            with suppress(ValueError):
                cell = json.loads(text)
    listed = cell if isinstance(cell, list | tuple) else [cell]
    return tuple(filter(None, map(name, listed)))


def guarded(text: str) -> str:
    """Text that a spreadsheet will not run as a formula."""
    return f"'{text}" if FORMULA.match(text) else text


def unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and FORMULA.match(text) else text


class Times:
    """Reads one column of times. `column` gives its lines and cells again, should the date order need settling."""

    def __init__(
        self, column: Callable[[], Iterable[tuple[int | None, object]]], date_order: DateOrder | None, place: object
    ) -> None:
        self.column, self.date_order, self.place = column, date_order, place

    def read(self, cell: object, line: int | None) -> Moment:
        """The cell as an utterance's `time` and `clock`."""
        try:
            found = self._text(cell.strip()) if isinstance(cell, str) else cell
            if isinstance(found, int | float):
                return self._counted(found), None
        except InputError:
            raise
        except (ValueError, OverflowError, OSError) as error:
            problem = f"{cell!r} is not a time ({error}). Write it as in 2024-09-02 08:00:00."
            raise located(self.place, problem, line) from error
        if isinstance(found, dt.datetime):
            return found.astimezone(dt.UTC) if found.tzinfo else found, None
        if isinstance(found, dt.date):
            return dt.datetime.combine(found, dt.time()), None
        if found is None or isinstance(found, dt.time):
            return None, found
        raise located(self.place, f"{cell!r} is not a time. Write it as in 2024-09-02 08:00:00.", line)

    def _text(self, text: str) -> dt.date | dt.time | float | None:
        if text[4:5] == "-":
            try:
                return dt.datetime.fromisoformat(text)
            except ValueError:
                pass
        if NUMBER.fullmatch(number := text.replace(",", ".")) and not COMPACT_DATE.fullmatch(text):
            return float(number)
        if dated := DATED.fullmatch(text):
            date = day(dated[1], self._order)
            return dt.datetime.combine(date, time_of_day(dated[2])) if dated[2].strip(".") else date
        if text.lower() in NOTHING:
            return None
        if TIME.fullmatch(text):
            return time_of_day(text)
        return _prose(text)

    def _counted(self, count: float) -> dt.datetime | None:
        if count < FIRST_EPOCH:
            return DAY_ZERO + dt.timedelta(seconds=round(count * 86_400)) if self._counts_days else None
        while count > MOST_SECONDS:  # milliseconds, microseconds or nanoseconds
            count /= 1000
        return dt.datetime.fromtimestamp(count, dt.UTC)

    @cached_property
    def _counts_days(self) -> bool:
        """Whether these are a spreadsheet's day numbers, for 1990 to 2063."""
        numbers = (NUMBER.match(str(cell)) for _, cell in self.column())
        return all(33_000 <= float(number[0]) < 60_000 for number in numbers if number)

    @cached_property
    def _order(self) -> Order:
        dates = ((line, found[1]) for line, cell in self.column() if (found := DATED.match(str(cell))))
        return settle_order(dates, self.date_order, self.place)


def _prose(text: str) -> dt.datetime:
    """A date that spells its month, such as `Mon, 2 Sep 2024 08:00 +0200`."""
    from dateutil.parser import parse

    moment = parse(text, default=dt.datetime.min, tzinfos=lambda _, offset: offset)
    if moment.year == dt.MINYEAR:
        raise ValueError("it has no year")
    return moment
