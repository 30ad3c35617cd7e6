"""WhatsApp's text export, from Android or iOS, in any date locale."""

import datetime as dt
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import PurePath
from unicodedata import normalize

from hetergraph.connectors import whatsapp_wording as wording
from hetergraph.connectors.dates import DATE, day, settle_order, time_of_day
from hetergraph.connectors.drafts import Draft, Reading
from hetergraph.connectors.exports import File
from hetergraph.connectors.media import placeholder
from hetergraph.conversation import Utterance

MARK = "\u200e"
TIME = r"\d\d?(?:[:.]| h )\d\d(?:(?:[:.]| min )\d\d)?[^\d\]:\n-]{0,14}?"
STAMPS = (rf"(?P<date>{DATE})(?P<time>[^\d\]\n]{{1,10}}{TIME})", rf"(?P<time>{TIME}),? (?P<date>{DATE})")
ANDROID = r"\s[-–]\s"
HEADERS = [
    re.compile(rf"[\ufeff\u200e\u200f]*{opening}{stamp}{closing}")
    for stamp in STAMPS
    for opening, closing in ((r"\[", r"\]\s"), ("", ANDROID), ("", r":\s"))
]
INVISIBLE = re.compile("[\ufeff\u200e\u200f\u202a-\u202e\u2066-\u2069]")
MENTION = re.compile(r"@(?:\u2068([^\u2069]*)\u2069|(\d{7,15})\b)")
QUOTES = re.compile('["„“”«»「」]')
TITLE = re.compile(r".*WhatsApp(?:[- ]chat)? (?:with|mit|con|com|avec|met|med|-) (.+)", re.IGNORECASE)


def recognises(file: File) -> bool:
    return _header(file) is not None


def _header(file: File) -> re.Pattern[str] | None:
    """The one shape of header that this file uses. A message may quote lines of another."""
    lines = [line for line in file.first_lines(20) if line.strip()][:5]
    return next((header for line in lines for header in HEADERS if header.match(line)), None)


def read(file: File, into: Reading) -> None:
    if not (header := _header(file)):
        raise file.error("no line starts with a date and a time, as WhatsApp's do. Leave out --format.", 1)
    chat = Chat(into.room(_title(file.path), file.path), is_ios=not header.pattern.endswith(ANDROID))
    for line, time, body in _messages(file, header, into, chat.room):
        chat.add(line, time, body)


def _messages(
    file: File, header: re.Pattern[str], into: Reading, room: Draft
) -> Iterator[tuple[int, dt.datetime, str]]:
    """Each header's line and time, with all the text up to the next header."""
    headers = enumerate(map(header.match, file.lines()), 1)
    order = settle_order(((line, found["date"]) for line, found in headers if found), into.date_order, file.path)
    start, time, body = 0, dt.datetime.min, list[str]()
    for number, line in enumerate(file.lines(), 1):
        if found := header.match(line):
            try:
                moment = dt.datetime.combine(day(found["date"], order), time_of_day(found["time"]))
            except ValueError as error:
                if ": " in line[found.end() :]:
                    raise file.error(f"{found[0].strip()!r} is not a time: {error}. Correct it.", number) from error
            else:
                if start:
                    yield start, time, "".join(body)
                start, time, body = number, time if moment == time else moment, [line[found.end() :]]
                continue
        if start:
            body.append(line)
        elif line.strip():
            room.skipped["unrecognised line"] += 1
    if start:
        yield start, time, "".join(body)


def _title(path: PurePath) -> str:
    name = INVISIBLE.sub("", path.parent.name.removesuffix(".zip") if path.stem == "_chat" else path.stem)
    return TITLE.sub(r"\1", name) or path.stem


@lru_cache(maxsize=4096)
def _name(written: str) -> str | None:
    """A speaker's plain name, or None where the colon after `written` was only part of a notice."""
    if len(QUOTES.findall(written)) % 2 or "\n" in written or wording.NOT_A_NAME.search(written):
        return None
    return normalize("NFC", " ".join(INVISIBLE.sub("", written).lstrip("~").split())) or written


class Chat:
    """Sorts each entry into speech or a notice, and cleans the speech."""

    def __init__(self, room: Draft, is_ios: bool) -> None:
        self.room, self.is_ios = room, is_ios
        self.announcer: str | None = None  # the name on the opening notice: in a group, the group's
        self.is_english = True
        self.names: set[str] = set()

    def add(self, line: int, time: dt.datetime, body: str) -> None:
        written, colon, text = body.partition(": ")
        if not colon or "\n" in written:
            written, colon, text = body.partition(":")
            colon = "" if text.startswith("//") else colon
        if not colon or not (name := _name(written)):
            self.room.skipped["notice"] += 1
            return
        text = text.strip().replace("\r\n", "\n")
        is_marked = text.startswith(MARK)
        if reason := self._not_speech(name, INVISIBLE.sub("", text) if is_marked else text, is_marked):
            self.room.skipped[reason] += 1
            return
        self.names.add(name)
        addressees = self._mentioned(text) if "@" in text else ()
        if not text.isascii():
            text = INVISIBLE.sub("", wording.AFTER_CAPTION.sub("", text).replace("\u2068~", "")).strip()
        edits = 0
        if text.endswith(">"):
            text, edits = wording.EDITED.subn("", text)
        if not text or is_marked or ">" in text or ")" in text or text.endswith("omitted"):
            text = wording.MEDIA.sub("", text, 1).strip() or placeholder()
        self.room.said.append(
            Utterance("", name, name, text, time, None, line, addressees=addressees, edited=edits > 0)
        )

    def _not_speech(self, name: str, text: str, is_marked: bool) -> str | None:
        """iOS puts notices under a name and marks them, but it marks media too, and now and then plain text."""
        if stock := wording.STOCK.fullmatch(text):
            return None if self.is_ios and text == "null" else stock.lastgroup
        if not self.is_ios:
            return None
        if not self.names and wording.ENCRYPTION.match(text):
            self.announcer, self.is_english = name, text.startswith("Messages ")
            return "notice"
        if not is_marked:
            is_likely = text.startswith(f"{name} ") or (name == self.announcer and text.endswith("added you"))
            return "notice" if is_likely and wording.NOTICE.fullmatch(text) else None
        if wording.MEDIA.search(text) or wording.SHARED.match(text):
            return None
        if wording.CALL.match(text):
            return "call"
        is_foreign = not self.is_english and (name == self.announcer or name in text)
        is_the_group = name == self.announcer and name not in self.names and len(self.names) > 1
        return (
            "notice"
            if is_foreign or is_the_group or wording.NOTICE.fullmatch(text) or wording.ENCRYPTION.match(text)
            else None
        )

    def _mentioned(self, text: str) -> tuple[str, ...]:
        names = (_name(name) if name else self._with_number(number) for name, number in MENTION.findall(text))
        return tuple(dict.fromkeys(filter(None, names)))

    def _with_number(self, number: str) -> str:
        return next((name for name in self.names if re.sub(r"\D", "", name) == number), number)
