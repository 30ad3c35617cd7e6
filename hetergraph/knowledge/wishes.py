"""What a message asks of a table's rows."""

import re
from collections.abc import Iterable, Iterator, Mapping
from enum import IntEnum
from typing import NamedTuple

from hetergraph.knowledge.words import mentions, name_of, stem, stems, words

Cells = Mapping[str, str]  # a row's values by column, as `name_of` gives them

LONGEST = 2000  # characters of a message that are read
NUMBER = r"\d+(?:,\d{3})*(?:\.\d+)?"
DIGITS = {word: str(n) for n, word in enumerate(words("zero one two three four five six seven eight nine ten"))}
MONTHS = words("january february march april may june july august september october november december")
MONTH = "|".join(f"{month}|{month[:3]}" for month in MONTHS)
DATE = re.compile(
    rf"\b(?:(?P<month>{MONTH}) (?:the )?(?P<day>\d\d?)(?:st|nd|rd|th)?"
    rf"|(?P<ordinal>\d\d?)(?:st|nd|rd|th|(?= (?:{MONTH})\b))(?: (?:of )?(?P<of>{MONTH}))?)\b"
)
REFUSAL = re.compile(
    r"\b(?:not?|(?:don t|dont|not) (?:want|like|need)|except|(?:other|rather) than|instead of|anything but"
    r"|without|hate)(?: (?:a|an|the|any|in|at|from|to|on|for))*$"
)
BOUND = re.compile(
    r"(?:\b(?:(?P<most>not? more than|at most|up to)|(?P<least>not? less than|at least)"
    r"|(?P<under>under|below|(?:less|fewer|cheaper|lower) than)|(?P<over>over|above|(?:more|higher|better) than)) )?"
    rf"(?<![\w.:])(?P<sign>[$£€]?)(?P<number>{NUMBER})(?![\d:])"
    r"(?:(?: \w+)? (?:or|and) (?:(?P<up>more|higher|better|above|over|up)|(?P<down>less|fewer|lower|below|under))\b)?",
    re.IGNORECASE,
)
ORIGIN, DESTINATION, PRICE = "from origin source departure start", "to destination arrival end", "price cost fare fee"
CUES = {  # words of a message that stand for words of a column's name
    **dict.fromkeys(["from", "leaving", "departing"], ORIGIN),
    **dict.fromkeys(["to", "visit", "visiting", "towards", "arriving"], DESTINATION),
    **dict.fromkeys(["dollars", "bucks", "euros", "pounds", "cheaper", "costs"], PRICE),
    **dict.fromkeys(["star", "stars", "rated"], "rating"),
}
NAMING = {"name", "title", "id"}  # words of the columns that rows go by
YES, NO = frozenset(["true", "yes"]), frozenset(["false", "no"])


class Force(IntEnum):
    HINT = 0  # puts the rows that meet it first
    LIKELY = 1  # rules out the other rows, unless that leaves none: the words may have meant something else
    DOUBTED = 2  # the same, and comes before those: it was stated, but may have lapsed
    STATED = 3  # rules out the other rows


class Wish(NamedTuple):
    """One of the columns should hold one of the values, or, if `refused`, none should."""

    columns: frozenset[str]
    values: frozenset[str]
    force: Force
    refused: bool = False

    @property
    def names_a_row(self) -> bool:
        return not self.refused and any(NAMING.intersection(words(column)) for column in self.columns)

    def suits(self, cells: Cells) -> bool | None:
        """`None` for a row that lacks the columns."""
        held = {cells[column] for column in self.columns if column in cells}
        return self.values.isdisjoint(held) == self.refused if held else None


class Vocabulary:
    """The values that some cells hold, and the ways in which a message may ask for them."""

    def __init__(self, cells: Iterable[tuple[str, str]]) -> None:
        self.columns: dict[str, set[str]] = {}  # of each value
        self.numbers: dict[str, dict[str, float]] = {}  # of each column
        self.dates: dict[str, tuple[str, int]] = {}  # the month and day of each value that is a date
        self.initials: dict[str, set[str]] = {}
        for column, value in dict.fromkeys(cells):
            self.columns.setdefault(name := name_of(value), set()).add(column)
            if number := re.fullmatch(rf"[$£€]?(-?{NUMBER})", value):
                self.numbers.setdefault(column, {})[name] = float(number[1].replace(",", ""))
            elif date := re.match(r"\d{4}-(0[1-9]|1[0-2])-(\d\d)", value):
                self.dates[name] = MONTHS[int(date[1]) - 1], int(date[2])
            elif value.istitle():
                self.initials.setdefault("".join(word[0] for word in name.split()).upper(), set()).add(name)

    def wishes(self, text: str) -> list[Wish]:
        """Values that are named for the same column are alternatives."""
        text, joined = text[:LONGEST], dict[Wish, frozenset[str]]()
        unbounded = BOUND.sub(lambda bound: "" if _side(bound) else bound[0], text)
        said = words(re.sub(r"\b(no|not)[,.!]", "", unbounded, flags=re.IGNORECASE))
        for wish in (*self._named(said, text), *self._counted(said), *self._dated(said), *self._abbreviated(text)):
            key = wish._replace(values=frozenset())
            joined[key] = joined.get(key, wish.values) | wish.values
        return [*(key._replace(values=joined[key]) for key in joined), *self._bounded(text), *self._flagged(said)]

    def _named(self, said: list[str], text: str) -> Iterator[Wish]:
        """A title of one word, typed in lower case, is most often just that word."""
        for run, value in mentions(said, self.columns).items():
            if value not in YES | NO and not value.isdigit():
                wish = self._wish({value}, said[: run.start], Force.STATED)
                yield wish._replace(force=Force.HINT) if wish.names_a_row and len(run) == 1 and value in text else wish

    def _abbreviated(self, text: str) -> Iterator[Wish]:
        for short in re.finditer(r"\b[A-Z]{2,4}\b", text):
            if values := self.initials.get(short[0]):
                yield self._wish(values, words(text[: short.start()]), Force.LIKELY)

    def _dated(self, said: list[str]) -> Iterator[Wish]:
        for date in DATE.finditer(" ".join(said)):
            month, day = date["month"] or date["of"] or "", int(date["day"] or date["ordinal"])
            if values := {name for name, held in self.dates.items() if held[0].startswith(month) and held[1] == day}:
                yield self._wish(values, words(date.string[: date.start()]), Force.LIKELY)

    def _counted(self, said: list[str]) -> Iterator[Wish]:
        """A small number is a wish only beside a word of its column's name."""
        for place, word in enumerate(said):
            if (number := DIGITS.get(word, word)).isdigit() and (columns := self.columns.get(number)):
                cued = _cued(columns, filter(stems, said[max(0, place - 2) : place + 2]))
                if cued or len(number) > 2:
                    yield Wish(frozenset(cued or columns), frozenset([number]), Force.LIKELY if cued else Force.HINT)

    def _bounded(self, text: str) -> Iterator[Wish]:
        for bound in filter(_side, BOUND.finditer(text)):
            before, after = words(text[: bound.start("number")]), words(text[bound.end("number") :])
            nearest_first = ["dollars"] if bound["sign"] else filter(stems, after[:1] + before[:-6:-1])
            columns = next(filter(None, (_cued(self.numbers, [word]) for word in nearest_first)), set[str]())
            limit, is_strict = float(bound["number"].replace(",", "")), bound["over"] or bound["under"]
            for column in columns if len(columns) == 1 else ():
                gaps = {value: _side(bound) * (number - limit) for value, number in self.numbers[column].items()}
                allowed = (value for value, gap in gaps.items() if gap > 0 or (gap == 0 and not is_strict))
                yield Wish(frozenset([column]), frozenset(allowed), Force.STATED)

    def _flagged(self, said: list[str]) -> Iterator[Wish]:
        """A yes-or-no column is asked for by its name, as `has_live_music` is by "with live music"."""
        places = {stem(word): place for place, word in enumerate(said)}
        for column in sorted({column for value in YES | NO for column in self.columns.get(value, ())}):
            met = [places[part] for part in stems(column) if part in places]
            if met and len(met) >= min(2, len(stems(column))):
                yield Wish(frozenset([column]), NO if _refuses(said[: min(met)]) else YES, Force.LIKELY)

    def _wish(self, values: set[str], before: list[str], force: Force) -> Wish:
        """The word before a value may tell its column. Where somebody comes from is seldom where they look."""
        columns = {column for value in values for column in self.columns[value]}
        near = ["from"] if before[-2:] == ["out", "of"] else before[-1:]
        cued = _cued(columns, near)
        if not cued and CUES.get("".join(near)) == ORIGIN:
            force = min(force, Force.HINT if _cued(columns, ["to"]) else Force.LIKELY)
        return Wish(frozenset(cued or columns), frozenset(values), force, _refuses(before))


def _cued(columns: Iterable[str], near: Iterable[str]) -> set[str]:
    """The columns whose names these words point at."""
    hints = {stem(hint) for word in near for hint in [word, *CUES.get(word, "").split()]}
    return {column for column in columns if hints.intersection(map(stem, words(column)))}


def _refuses(before: list[str]) -> bool:
    return bool(REFUSAL.search(" ".join(before[-6:])))


def _side(bound: re.Match[str]) -> int:
    """1 for a floor, -1 for a ceiling, and 0 for a bare number."""
    return any(bound.group("least", "over", "up")) - any(bound.group("most", "under", "down"))
