"""IRC logs: Ubuntu's archive, irssi, WeeChat, ZNC, HexChat, Supybot and others that write `stamp <nick> text`."""

import re
from pathlib import PurePath
from sys import intern

from hetergraph.connectors.drafts import Reading
from hetergraph.connectors.exports import File
from hetergraph.connectors.irc_clock import DATE_IN_PATH, STAMP, Clock
from hetergraph.conversation import Utterance

NICK = r"[~&@%+]?([^\s<>]+)"
LINE = re.compile(
    rf"(?:(?P<channel>\S+) (?=\d{{4}}-\d\d-\d\d [\[=]))?{STAMP}"
    rf"(?:\s*<[ ]?{NICK}>|\t[~&@%+]?([\w\[\]\\`^{{|}}][^\s]*)(?=\t)| \({NICK}/#\S+\))?(.*)",
    re.DOTALL,
)
ACTION = re.compile(rf"\s*(?:\*(?!\*)|===(?= ))[ \t]*{NICK}\s*(.*)", re.DOTALL)
ACTION_MARKS = ("  * ", "\t *\t")  # Ubuntu, irssi and WeeChat use these for nothing else
RENAME = re.compile(rf"\s*(?:===|-!-|--|\*+)\s*{NICK} (?:is now known as|changed nick to) (\S+)")
EVENT_MARK = re.compile(r"\s*(?:\*\*\*|-!-|<?-->?|=!=|-\S+-|===)\s")
# Old Ubuntu logs and HexChat mark actions and events alike, so only the wording tells them apart.
EVENT_WORDING = re.compile(
    r"\s*(?:===|\*)\s*(?:"
    r"\S+ +[\[(]\S+@\S+[\])]"
    r"|\S+ +(?:[\[(]\S*[\])] +)?(?:has (?:joined|left|quit)(?: [#&(\[]|\s*$)|(?:entered|left) the room)"
    r"|\S+ (?:was kicked (?:off|from|by)|has kicked \S+ from|has changed the topic|changed the topic|sets (?:mode|ban)"
    r"|sets (?:quiet|exempt|channel|invite)|removes (?:ban|quiet|exempt|channel|voice)|gives (?:channel|voice)"
    r"|is now known as)"
    r"|(?:Server)?[mM]ode/|[.\[]*[tT]opic(?: for|/)|Now talking (?:on|in)|You (?:are now known|have (?:left|been))"
    r"|Loaded log from|Disconnected \(|Channel #|Users on #|Netsplit|(?:Joins|Parts|Quits):|\[freenode-info\]|#\S+ )"
)
INNER_SUFFIX = re.compile(r"(?<=.)\.(?:ascii|raw|tok|log)$")
STYLE_CODES = re.compile(
    r"\x03(?:\d\d?(?:,\d\d?)?)?|\x04[0-9a-fA-F]{6}|[\x02\x0f\x11\x16\x1d\x1e\x1f]|\x1b\[[\d;]*m|^\ufeff"
)


def recognises(file: File) -> bool:
    lines = [line for line in file.first_lines(60) if line.strip()]
    parsed = [found for line in lines if (found := LINE.match(STYLE_CODES.sub("", line)))]
    return 2 * sum(map(_is_irc, parsed)) >= len(lines) > 0


def _is_irc(line: re.Match[str]) -> bool:
    _, _, time, *nicks, rest = line.groups()
    if time:
        return any(nicks) or bool(EVENT_MARK.match(rest) or ACTION.match(rest))
    return rest.startswith(("=== ", "--- ", "**** ", "Session ")) or (any(nicks) and bool(re.match(r" [^<]+$", rest)))


def read(file: File, into: Reading) -> None:
    first = LINE.match(file.head.lstrip())
    room = into.room(*_place(file.path, first and first["channel"]))
    clock, people = Clock(file, into.date_order), into.keep(room, People)
    only_actions = (*ACTION_MARKS, " * ") if "] *** " in file.head else ACTION_MARKS  # ZNC's events have three stars
    for number, line in enumerate(file.lines(), 1):
        line = line.rstrip()
        if not line.isprintable():
            line = STYLE_CODES.sub("", line)
        found = LINE.match(line)
        assert found, "every part of the pattern is optional"
        _, date, time, bracketed, tabbed, elsewhere, text = found.groups()
        if time:
            clock.set(date, time, number)
        nick, action = bracketed or tabbed or elsewhere, False
        if nick is None:
            may_be_event = not text.startswith(only_actions)
            if rename := may_be_event and RENAME.match(text):
                people.rename(*rename.groups())
            if rename or (may_be_event and EVENT_WORDING.match(text)) or not (acted := ACTION.match(text)):
                if line and not clock.banner(line):
                    room.skipped["notice" if time or EVENT_MARK.match(text) else "unrecognised line"] += 1
                continue
            (nick, text), action = acted.groups(), True
        room.said.append(
            Utterance("", intern(nick), people[nick], text.strip(), clock.time, clock.clock, number, action=action)
        )


def _place(path: PurePath, channel: str | None) -> tuple[str, str]:
    """The room's name, and a home that is the same for all the day files of one channel."""
    stem = INNER_SUFFIX.sub("", path.stem)
    undated = DATE_IN_PATH.sub("", stem).strip("-_. ")
    home = DATE_IN_PATH.sub("", path.as_posix())
    if "#" in undated:
        return undated[undated.index("#") :], home
    if not undated and path.parent.name:
        return path.parent.name, home
    return channel or stem, path.as_posix()


class People(dict[str, str]):
    """The identity behind each nick. It follows renames, and a nick that was given up is free for someone new."""

    def __init__(self) -> None:
        self.holders: dict[str, str] = {}  # by nick in lower case
        self.taken: set[str] = set()

    def __missing__(self, nick: str) -> str:
        if not (person := self.holders.get(nick.casefold())):
            person, count = nick, 1
            while person in self.taken:
                count += 1
                person = f"{nick}#{count}"
            self.taken.add(person)
        self[nick] = self.holders[nick.casefold()] = person
        return person

    def rename(self, old: str, new: str) -> None:
        if person := self.holders.pop(old.casefold(), None):
            self.holders[new.casefold()] = person
            self.clear()
