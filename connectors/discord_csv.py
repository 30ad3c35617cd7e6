"""DiscordChatExporter's CSV, which has no ids or replies and writes notices as ordinary rows."""

import re
from sys import intern

from hetergraph.connectors.cells import Times
from hetergraph.connectors.columns import folded, places
from hetergraph.connectors.delimited import Sheet, find_header
from hetergraph.connectors.discord import plain
from hetergraph.connectors.drafts import Reading
from hetergraph.connectors.exports import File
from hetergraph.connectors.media import placeholder
from hetergraph.conversation import Utterance

COLUMNS = ("author", "date", "content", "attachments")
FILE_NAME = re.compile(r"(?:.* - )?(.+?) \[(\d+)\].*")
NOTICE = re.compile(
    r"(?:Joined the server|Pinned a message|Started a thread|Left the group|(?:Added|Removed) a recipient"
    r"|Added .+ to the group|Removed .+ from the group|Started a call(?: that lasted [\d,]+ minutes)?"
    r"|Changed the channel (?:name|icon))\.|Changed the channel name: .+"
)


def _sheet(file: File) -> Sheet | None:
    return find_header(file, lambda header: {*map(folded, header)}.issuperset(COLUMNS))


def recognises(file: File) -> bool:
    """A table that also has ids or replies is better read as any other table."""
    sheet = _sheet(file)
    return sheet is not None and places(sheet.header, {}).keys().isdisjoint(("id", "reply_to", "room"))


def read(file: File, into: Reading) -> None:
    if not (sheet := _sheet(file)):
        raise file.error("the header is not Author, Date, Content, Attachments. Try --format csv.", 1)
    named = FILE_NAME.fullmatch(file.path.stem)
    room = into.room(named[1], key=f"discord:{named[2]}") if named else into.room(file.path.stem, file.path)
    column = {folded(name): place for place, name in enumerate(sheet.header)}
    author, date, content, attachments = (column[name] for name in COLUMNS)
    person = column.get("authorid", author)
    times = Times(lambda: ((line, row[date]) for line, _, row in sheet.rows()), into.date_order, file.path)
    names: dict[str, str] = {}
    for line, _, row in sheet.rows():
        name = names[row[person]] = intern(row[author] or row[person])
        text, files = row[content].replace("\r\n", "\n"), row[attachments]
        if NOTICE.fullmatch(text) or not (text or files):
            room.skipped["notice" if text else "empty"] += 1
            continue
        text = plain(text, names) or placeholder(*files.split(","))
        room.said.append(Utterance("", name, intern(row[person]), text, *times.read(row[date], line), line))
