"""The time of each line of an IRC log, whose date may be on the line, in a banner, in the path or nowhere."""

import datetime as dt
import re
from contextlib import suppress
from functools import cached_property

from hetergraph.connectors.dates import CLOCK_CHANGE, DATE, DateOrder, Order, day, month, settle_order, time_of_day
from hetergraph.connectors.exports import File

GAP = "[ \u00a0\u2009\u202f]"  # locales and editors put no-break spaces in stamps
STAMP = (
    rf"(?:\[?(?:({DATE}|[^\W\d]{{3,5}}\.?{GAP}(?:{GAP}|\d)?\d)(?:,?{GAP}|T))?"
    rf"(?:\[?(\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d|{GAP}?[AaPp][Mm]\b)?)\]?|(?<=\d )(?====)))?"
)
DATE_IN_PATH = re.compile(r"(?<!\d)((?:19|20)\d\d)([-/_.]?)(0[1-9]|1[0-2])\2(0[1-9]|[12]\d|3[01])(?!\d)")
BANNER = re.compile(r"(?:--- |\*\*\*\* |Session \w+: ).*?([^\W\d]+)\.? +(\d\d?) (?:[\d:]{8} )?(\d{4})")
NO_DATE = dt.date(4, 1, 1)  # a leap year, long before any log


class Clock:
    """Follows the stamps of one file. Either `time` or `clock` is that of the latest."""

    def __init__(self, file: File, date_order: DateOrder | None) -> None:
        self.file, self.date_order = file, date_order
        self.time: dt.datetime | None = None
        self.clock: dt.time | None = None
        self._day = NO_DATE
        self._earliest = dt.datetime.min  # a stamp before this means that the clock has gone round
        self._stamp: tuple[str | None, str] | None = None
        for year, _, number, date in DATE_IN_PATH.findall(file.path.as_posix()):
            with suppress(ValueError):
                self._day = dt.date(int(year), int(number), int(date))

    def banner(self, line: str) -> bool:
        """Take the date from a line such as `--- Day changed Fri Mar 01 2024`."""
        if found := BANNER.match(line):
            with suppress(ValueError):
                self._day = dt.date(int(found[3]), month(found[1]), int(found[2]))
                self._earliest, self._stamp = dt.datetime.min, None
        return found is not None

    def set(self, date: str | None, time: str, line: int) -> None:
        if (date, time) == self._stamp:
            return
        self._stamp = date, time
        try:
            moment = dt.datetime.combine(self._date(date) if date else self._day, time_of_day(time))
        except ValueError as error:
            raise self.file.error(f"the stamp is not a time ({error}). Correct the line.", line) from error
        if moment.tzinfo:
            moment = moment.astimezone(dt.UTC)
        else:
            if moment < self._earliest:
                moment = self._gone_round(moment, is_dated=bool(date), to_the_minute=len(time) == 5)
            self._earliest = moment - CLOCK_CHANGE
        self.time, self.clock = (moment, None) if moment.year > 1000 else (None, moment.time())

    def _gone_round(self, moment: dt.datetime, is_dated: bool, to_the_minute: bool) -> dt.datetime:
        if to_the_minute and self._has_twelve_hours:
            half_day = dt.timedelta(hours=12)
            return moment - (moment - self._earliest) // half_day * half_day
        if not is_dated:
            moment += dt.timedelta(days=1)
            self._day = moment.date()
        return moment

    def _date(self, date: str) -> dt.date:
        if date[0].isdigit():
            return day(date, "ymd" if date[:4].isdigit() else self._order)
        number = month(date.split()[0])
        self._day = dt.date(self._day.year + (number < self._day.month), number, int(date[-2:]))
        return self._day

    @cached_property
    def _order(self) -> Order:
        stamps = enumerate(map(re.compile(rf"\[?({DATE})").match, self.file.lines()), 1)
        return settle_order(((line, found[1]) for line, found in stamps if found), self.date_order, self.file.path)

    @cached_property
    def _has_twelve_hours(self) -> bool:
        """Ubuntu's early logs count only twelve hours, with no AM or PM."""
        stamps = map(re.compile(r"(?:\S+ [\d-]{10} )?\[(\d\d):").match, self.file.lines())
        return max((int(stamp[1]) for stamp in stamps if stamp), default=24) <= 12
