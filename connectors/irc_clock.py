"""The time of each line of an IRC log, whose date may be on the line, in a banner, in the path or nowhere."""

import datetime as dt
import re
from contextlib import suppress
from functools import cached_property

from hetergraph.connectors.drafts import DateOrder
from hetergraph.connectors.exports import File

STAMP = (
    r"\[?(?:(\d{4}-\d\d-\d\d|[^\W\d]{3,5}\.? [ \d]?\d)[ T])?"
    r"(?:\[?(\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d| ?[AaPp][Mm]\b)?)\]?)?"
)
DATE_IN_PATH = re.compile(r"(?<!\d)((?:19|20)\d\d)([-/_.]?)(0[1-9]|1[0-2])\2(0[1-9]|[12]\d|3[01])(?!\d)")
BANNER = re.compile(r"(?:--- |\*\*\*\* |Session \w+: ).*?([^\W\d]+)\.? +(\d\d?) (?:([\d:]{8}) )?(\d{4})")
MONTHS = {name: number for number, name in enumerate("jan feb mar apr may jun jul aug sep oct nov dec".split(), 1)}
NO_DATE = dt.date(2, 1, 1)
SLACK = dt.timedelta(hours=1)  # a step back of up to this is a clock being set, and not a new day


class Clock:
    """Follows the stamps of one file. Either `time` or `clock` is that of the latest."""

    def __init__(self, file: File, order: DateOrder | None) -> None:
        self.file = file
        self.time: dt.datetime | None = None
        self.clock: dt.time | None = None
        self._day = NO_DATE
        self._last: dt.datetime | None = None
        self._stamp: tuple[str | None, str] | None = None
        for year, _, month, day in DATE_IN_PATH.findall(file.path.as_posix()):
            with suppress(ValueError):
                self._day = dt.date(int(year), int(month), int(day))

    def banner(self, line: str) -> bool:
        """Take the date from a line such as `--- Day changed Fri Mar 01 2024`."""
        if (found := BANNER.match(line)) and (month := MONTHS.get(found[1][:3].lower())):
            with suppress(ValueError):
                self._day, self._last, self._stamp = dt.date(int(found[4]), month, int(found[2])), None, None
        return found is not None

    def set(self, date: str | None, time: str, line: int) -> None:
        if (date, time) == self._stamp:
            return
        self._stamp = date, time
        try:
            moment = dt.datetime.combine(self._date(date) if date else self._day, _time_of_day(time))
        except ValueError as error:
            raise self.file.error(f"'{date or ''} {time}' is not a time ({error}). Correct the line.", line) from error
        if moment.tzinfo:
            moment = moment.astimezone(dt.UTC)
        elif self._last and moment < self._last - SLACK:
            if len(time) == 5 and self._has_twelve_hours:
                while moment < self._last - SLACK:
                    moment += dt.timedelta(hours=12)
            elif not date:
                moment += dt.timedelta(days=1)
                self._day = moment.date()
        self._last = None if moment.tzinfo else moment
        self.time, self.clock = (moment, None) if moment.year > 1000 else (None, moment.time())

    def _date(self, date: str) -> dt.date:
        if date[0].isdigit():
            return dt.date.fromisoformat(date)
        month = MONTHS.get(date[:3].lower(), self._day.month)
        self._day = dt.date(self._day.year + (month < self._day.month), month, int(date[-2:]))
        return self._day

    @cached_property
    def _has_twelve_hours(self) -> bool:
        """Ubuntu's early logs count hours from 1 to 12, with no AM or PM."""
        stamps = (re.match(r"(?:\S+ [\d-]{10} )?\[(\d\d):", line) for line in self.file.lines())
        hours = {int(stamp[1]) for stamp in stamps if stamp}
        return bool(hours) and hours <= set(range(1, 13))


def _time_of_day(time: str) -> dt.time:
    if time[-1] not in "mM":
        return dt.time.fromisoformat(time if time[1] != ":" else f"0{time}")
    clock = _time_of_day(time[:-2].strip())
    return clock.replace(hour=clock.hour % 12 + 12 * (time[-2] in "pP"))
