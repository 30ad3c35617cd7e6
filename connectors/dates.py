"""Dates and times of day as people's locales write them. Each function raises `ValueError` on anything else."""

import datetime as dt
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise
from typing import Literal

from hetergraph.textfile import located

DateOrder = Literal["dmy", "mdy"]
Order = DateOrder | Literal["ymd"]

DATE = r"\d{1,4}\u200f?[-/.] ?(?:\d\d?|[A-Za-z]{3})\u200f?[-/.] ?\d{1,4}"
TIME = re.compile(r"(\D*)(\d\d?)(?:[:.]| h )(\d\d)(?:(?:[:.]| min )(\d\d)(?:[.,](\d+))?)?(\D*?)(Z|[+-]\d\d:?\d\d)?")
EPOCH = dt.datetime(1970, 1, 1, tzinfo=dt.UTC)
MOST_SECONDS = 10**11  # a larger count since 1970 is of a smaller unit
CLOCK_CHANGE = dt.timedelta(hours=1)  # a step back of up to this is a clock being set


def _words(table: str) -> dict[str, int]:
    return {word: number for number, row in enumerate(table.strip().split("\n"), 1) for word in row.split()}


MONTHS = _words("""
    jan jän ene gen sty янв
    feb fév fev lut фев
    mar mär mrz mrt maa мар
    apr avr abr kwi апр
    may mai mag mei maj мая май
    jun juin giu cze июн
    jul juil lug lip июл
    aug aoû ago sie авг
    sep set wrz сен
    oct okt ott out paź окт
    nov lis ноя
    dec dez déc dic des gru дек
""")
FILLER, MORNING, NOON, AFTERNOON, NIGHT = range(1, 6)
DAY_PARTS = _words("""
    t at um klo kl às as à a alle om г ч гч s h uhr น pukul
    am vorm morgens vormittags fm öö sa πμ ص قبلازظهر 上午 早上 凌晨 清晨 午前 오전 damanhã damadrugada delamañana
    mittags 中午 meiodia delmediodía
    pm nachm nachmittags abends em ös ch μμ م بعدازظهر 下午 傍晚 晚上 午後 오후 datarde danoite delatarde delanoche
    nachts
""")


def month(name: str) -> int:
    if number := MONTHS.get(name[:4].lower()) or MONTHS.get(name[:3].lower()):
        return number
    raise ValueError(f"{name!r} is not a known month")


def from_milliseconds(count: int) -> dt.datetime:
    """Converters sometimes leave seconds in such a field. No chat is from before 1973, so the size tells which."""
    return EPOCH + (dt.timedelta(0, count) if count < MOST_SECONDS else dt.timedelta(0, 0, 0, count))


@lru_cache(maxsize=1 << 17)
def time_of_day(text: str) -> dt.time:
    """The time in text such as `15:41:07`, `, 3:41 p. m.` or `下午3:41`."""
    if not (found := TIME.fullmatch(text)):
        raise ValueError(f"{text.strip()!r} is not a time of day")
    before, hours, minutes, seconds, fraction, after, zone = found.groups()
    hour, word = int(hours), "".join(filter(str.isalpha, before + after)).lower()
    if word in ("utc", "gmt"):
        zone = zone or "Z"
    elif word:
        hour = _hour(hour, DAY_PARTS.get(word) or DAY_PARTS.get(word.removeprefix("at")), word)
    offset = dt.time.fromisoformat(f"00:00{zone}").tzinfo if zone else None
    return dt.time(hour, int(minutes), int(seconds or 0), int(f"{fraction:0<6.6}") if fraction else 0, offset)


def _hour(hour: int, part: int | None, word: str) -> int:
    if part is None:
        raise ValueError(f"{word!r} is not a known word for morning or afternoon")
    if part == FILLER or hour > 12:
        return hour
    is_late = part == AFTERNOON or (part == NOON and hour != 11) or (part == NIGHT and 6 < hour < 12)
    return hour % 12 + 12 * is_late


@lru_cache(maxsize=1 << 14)
def day(text: str, order: Order) -> dt.date:
    """The date in text that matches `DATE`. A year of four digits or a month's name overrules `order`."""
    first, middle, last = re.findall(r"\w+", text)
    if len(first) > 2 or order == "ymd":
        parts = first, middle, last
    else:
        parts = (last, first, middle) if order == "mdy" and middle.isdigit() else (last, middle, first)
    year, number, date = int(parts[0]), int(parts[1]) if parts[1].isdigit() else month(parts[1]), int(parts[2])
    if 1300 < year < 1500 and number <= 12 and date <= 31:  # Persian: 8 leap years in 33, and 6 months of 31 days
        new_year = 226_895 + 365 * (year - 1) + (8 * year + 21) // 33
        return dt.date.fromordinal(new_year + 30 * (number - 1) + min(number - 1, 6) + date - 1)
    if year < 100:
        year += 2000 if year < 70 else 1900
    return dt.date(year - 543 if year > 2500 else year, number, date)  # Thai years are 543 ahead


def settle_order(dates: Iterable[tuple[int | None, str]], given: DateOrder | None, place: object) -> Order:
    """The order of one file's dates, given with their lines: by values over 12, by `given`, or by time's arrow."""
    readings: dict[Order, list[dt.date]] = {"dmy": [], "mdy": [], "ymd": []}
    latest, doubt = "", None
    for line, text in dates:
        if text == latest:
            continue
        latest = text
        fitting: dict[Order, list[dt.date]] = {}
        for order, days in readings.items():
            with suppress(ValueError):
                days.append(day(text, order))
                fitting[order] = days
        if not fitting:  # the format refuses it when it gets there
            continue
        readings = fitting
        usual = [readings[order] for order in ("dmy", "mdy") if order in readings]
        if len(usual) == 2 and usual[0][-1] != usual[1][-1]:
            doubt = doubt or (line, text)
        if not usual or (len(usual) == 1 and len(usual[0]) > 8):
            break
    year_first = readings.pop("ymd", [])
    is_plausible = year_first and _runs_forward(year_first) and not _leaps_years(year_first)
    if is_plausible and all(map(_leaps_years, readings.values())):
        return "ymd"
    if len(readings) < 2 or doubt is None:
        return next(iter(readings), "dmy")
    forward = [given] if given else [order for order, days in readings.items() if _runs_forward(days)]
    if len(forward) == 1:
        return forward[0]
    problem = f"{doubt[1]} could be day first or month first. Add --date-order dmy or --date-order mdy."
    raise located(place, problem, doubt[0])


def _runs_forward(days: list[dt.date]) -> bool:
    return days[0] <= days[-1] and all((earlier - later).days <= 1 for earlier, later in pairwise(days))


def _leaps_years(days: list[dt.date]) -> bool:
    """Whether nearly every new date is in a new year, as when a two-digit year in front is taken for the day."""
    steps = [earlier.year != later.year for earlier, later in pairwise(days)]
    return len(steps) > 1 and sum(steps) > 0.8 * len(steps)
