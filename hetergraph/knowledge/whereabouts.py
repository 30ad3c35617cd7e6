"""Whether a thread asks about the weather, and for which place and days. The rules are for English."""

import datetime as dt
import re
from collections.abc import Iterable, Set
from itertools import pairwise
from typing import NamedTuple

from dateutil import parser

from hetergraph.conversation import Utterance
from hetergraph.knowledge.words import FILLERS

FEEL = r"(?:hot|cold|warm|chilly|cool|freezing|humid|wet|dry|nice out)"
WEATHER = re.compile(
    r"(?<!under the )\bweather\b|(?:^|\bthe |'s |\bday )forecast\b"
    r"|\b(?:rain(?:s|y|ing|fall)?|snow(?:s|y|ing|fall)?|sunny|cloudy|windy|foggy|thunderstorms?|umbrella|humidity)\b"
    rf"|\bhow {FEEL} (?:is|will|does) it\b|\b(?:is it|will it be|it going to be) {FEEL}\b"
    r"|\b(?:the|'s|current) temp(?:erature)? (?:(?:going to )?be |like )*(?:in|outside|today|tomorrow|right now)\b",
    re.IGNORECASE,
)
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
MONTH = "january|february|march|april|may|june|july|august|september|october|november|december"
MONTH += "|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec"
COUNTS = {"a": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "seven": 7, "ten": 10}
ORDINAL = r"\d\d?(?:st|nd|rd|th)"
DAY = re.compile(
    rf"\b(?:(?P<date>\d{{4}}-\d\d-\d\d|(?:{MONTH}) (?:the )?(?:{ORDINAL}|\d\d?)"
    rf"|(?:{ORDINAL}|\d\d?) (?:of )?(?:{MONTH}))"
    rf"|(?P<nth>{ORDINAL})(?: of this month)?|in (?P<count>\d\d?|{'|'.join(COUNTS)}) (?P<unit>day|week)s?"
    rf"|(?P<which>next |last )?(?P<name>{'|'.join(WEEKDAYS)}|weekend|week|month|year)(?P<later> next week)?"
    r"|(?P<near>day after tomorrow|tomorrow|yesterday|today|tonight|now))(?:'s)?\b",
    re.IGNORECASE,
)
NEAR = {"day after tomorrow": 2, "tomorrow": 1, "yesterday": -1}
COMMON = FILLERS | frozenset(
    """afternoon area around bad celsius check city cold cool current currently day days degrees during
    evening fahrenheit find forecast general give going good great home hot instead later let local look
    looking looks lovely mean meant morning near next nice night out outside over place right see show
    sorry terrible time town try warm weather work""".split()  # noqa: SIM905
)
# What comes before a place. Only the first two are sure enough for a name in lower case.
OPENERS = ("in", "for", "near", "around", "at", "to", "about", "and", "like")
PREFIX = re.compile(r"new|san|santa|l[ao]s|long|saint|st\.|[fp]ort|north|south|east|west", re.IGNORECASE)
TOKEN = re.compile(r"(?:St|Mt|Ft)\.|[^\W\d_]+(?:['-][^\W\d_]+)*(?![\w@/]|[.:]\S)|[^\s,]+?(?=[\s,]|$)|,")
NAME = re.compile(r"[^\W\d_]+(?:['-][^\W\d_]+)*\.?")
ASKS_WHERE = re.compile(r"\b(?:where|city|town|place|location|area)\b.*\?", re.IGNORECASE)
LONGEST_NAME = 4  # words
READ = 500  # characters of a message


class Place(NamedTuple):
    name: str
    region: str = ""  # the Texas of "Paris, Texas"


class Asked(NamedTuple):
    place: Place
    day: str  # as it was said

    def dates(self, today: dt.date) -> list[dt.date]:
        """Empty for a day that cannot be placed."""
        said = DAY.fullmatch(self.day.lower())
        assert said, "`day` is what DAY found"
        if said["date"] or said["nth"]:
            return _dated(said["date"] or said["nth"], today, is_whole=bool(said["date"]))
        return [today + dt.timedelta(days) for days in _offsets(said, today.weekday())]


def asked(thread: Iterable[Utterance], speaker_id: str) -> Asked | None:
    """What the last message asks, with what it leaves unsaid taken from those before it."""
    thread = list(thread)
    people = {said.speaker.casefold() for said in thread}
    place = mentioned = None
    day, is_on, wants_place = "today", False, False
    for said in thread:
        text = said.text[:READ].replace("’", "'")
        if said.speaker_id == speaker_id:
            wants_place = is_on and bool(ASKS_WHERE.search(text))
            continue
        tokens = TOKEN.findall(DAY.sub(" ; ", text))
        named, days = _place(tokens, people, wants_place), list(DAY.finditer(text))
        known = COMMON | people | set(" ".join(named or ()).casefold().split())
        is_bare = all(_is_filler(token, known) for token in tokens)  # "and in Bergen on Friday?"
        is_on = bool(WEATHER.search(text) or (is_on and (named or days) and (is_bare or wants_place)))
        if is_on:
            place = named or (mentioned if mentioned and "there" in tokens else place)
            day = max(days, key=lambda found: (bool(found["date"]), found["near"] != "now"))[0] if days else day
        mentioned, wants_place = named if named and named.name[0].isupper() else mentioned, False
    return Asked(place, day) if is_on and place else None


def _is_filler(token: str, fillers: Set[str]) -> bool:
    return not NAME.fullmatch(token) or token.casefold().split("'")[0] in fillers or token.casefold() in fillers


def _place(tokens: list[str], people: Set[str], may_open: bool) -> Place | None:
    """The name after "in" and the like, or before "weather". One with a capital comes first."""
    lowered, found = [token.lower() for token in tokens], []
    for start, before in enumerate(["", *lowered[:-1]]):
        if not (name := _name(tokens[start:], people)):
            continue
        stop = start + len(name)
        if before in OPENERS:
            rank = OPENERS.index(before)
        elif lowered[stop : stop + 1] in (["weather"], ["forecast"]) or (
            may_open and before in ("", "is", ",", "it's")
        ):
            rank = len(OPENERS)
        else:
            continue
        is_short = len(tokens) <= LONGEST_NAME + 2 and stop >= len(tokens) - 1 and before != "to"
        if name[0][0].isupper() or rank < 2 or is_short or may_open:
            region = _name(tokens[stop + 1 :], people) if tokens[stop : stop + 1] == [","] else []
            found.append((name[0].islower(), rank, start, Place(" ".join(name).removesuffix("'s"), " ".join(region))))
    return min(found)[-1] if found else None


def _name(tokens: list[str], people: Set[str]) -> list[str]:
    name: list[str] = []
    for token, following in pairwise([*tokens[: LONGEST_NAME + 1], ""]):
        is_proper = token in ("City", "Town", "of") and bool(name) and (token != "of" or following.istitle())
        is_proper |= token in ("Nice", "US", "HI", "IN", "ME", "OR") and not name
        if (_is_filler(token, COMMON | people) and not is_proper) or WEATHER.fullmatch(token):
            break
        name.append(token)
    while name and name[0][0].isupper() and name[-1].islower() and not PREFIX.fullmatch(name[-2]):
        name.pop()
    return name if len(name) <= LONGEST_NAME else []


def _offsets(said: re.Match[str], weekday: int) -> Iterable[int]:
    if said["near"]:
        return [NEAR.get(said["near"], 0)]
    if count := said["count"]:
        return [(COUNTS.get(count) or int(count)) * (7 if said["unit"] == "week" else 1)]
    monday = -weekday + 7 * bool(said["later"] or said["which"])
    if said["which"] == "last " or said["name"] in ("month", "year"):
        return []
    if said["name"] in WEEKDAYS:
        ahead = WEEKDAYS.index(said["name"])
        return [monday + ahead if said["later"] else (ahead - weekday) % 7 or 7 * bool(said["which"])]
    return range(max(0, monday + 5 * (said["name"] == "weekend")), monday + 7)


def _dated(said: str, today: dt.date, is_whole: bool) -> list[dt.date]:
    """Without a year or a month, the next such date."""
    ahead = [today + dt.timedelta(days) for days in range(366)]
    try:
        date = parser.parse(said.replace("the ", ""), default=dt.datetime(2000, 1, 1)).date()  # a leap year
    except parser.ParserError:
        return []
    if "-" in said:
        return [date]
    return [day for day in ahead if day.day == date.day and (day.month == date.month or not is_whole)][:1]
