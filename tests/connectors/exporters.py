"""Writes one list of messages as each platform would export it, for the tests and the reading benchmark."""

import csv
import datetime as dt
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

DIALOGUE = 8  # turns, in the formats that hold one dialogue a line


class Said(NamedTuple):
    number: int
    speaker: str
    text: str
    time: dt.datetime  # in UTC
    parent: int | None = None

    @property
    def seconds(self) -> int:
        return int(self.time.timestamp())


Log = Sequence[Said]


def _lines(path: Path, lines: Iterable[str]) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as out:
        out.writelines(f"{line}\n" for line in lines)
    return path


def _json(path: Path, content: object, indent: int = 2, escaped: bool = False) -> Path:
    return _lines(path, [json.dumps(content, indent=indent, ensure_ascii=escaped)])


def _csv(path: Path, header: list[str], rows: Iterable[Sequence[object]]) -> Path:
    with path.open("w", encoding="utf-8", newline="") as out:
        writer = csv.writer(out)
        writer.writerow(header)
        writer.writerows(rows)
    return path


def _dialogues(log: Log) -> Iterator[Log]:
    return (log[start : start + DIALOGUE] for start in range(0, len(log), DIALOGUE))


def whatsapp(log: Log, folder: Path) -> Path:
    lines = (f"{said.time:%d/%m/%Y, %H:%M} - {said.speaker}: {said.text}" for said in log)
    return _lines(folder / "WhatsApp Chat with Allotment.txt", lines)


def irc(log: Log, folder: Path) -> Path:
    return _lines(folder / "#allotment.log", (f"[{said.time:%F %T}] <{said.speaker}> {said.text}" for said in log))


def slack(log: Log, folder: Path) -> Path:
    stamps = {said.number: f"{said.seconds}.{said.number % 10**6:06}" for said in log}
    users = [{"id": f"U{name}", "profile": {"display_name": name}} for name in {said.speaker for said in log}]
    _json(folder / "slack/users.json", users)
    _json(folder / "slack/channels.json", [{"id": "C1", "name": "allotment"}])
    for day, messages in groupby(log, lambda said: said.time.date()):
        entries = [
            {
                "type": "message",
                "user": f"U{said.speaker}",
                "text": said.text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;"),
                "ts": stamps[said.number],
                "team": "T1",
                "blocks": [{"type": "rich_text", "elements": [{"type": "text", "text": said.text}]}],
                **({"thread_ts": stamps[said.parent]} if said.parent in stamps else {}),
            }
            for said in messages
        ]
        _json(folder / f"slack/allotment/{day}.json", entries, indent=4)
    return folder / "slack"


def discord_message(said: Said, **fields: Any) -> dict[str, Any]:
    author = {"id": f"7{said.speaker}", "name": said.speaker.lower(), "discriminator": "0000", "nickname": said.speaker}
    return {
        "id": str(said.number),
        "type": "Default" if said.parent is None else "Reply",
        "timestamp": said.time.isoformat(),
        "timestampEdited": None,
        "callEndedTimestamp": None,
        "isPinned": False,
        "content": said.text,
        "author": {**author, "color": None, "isBot": False, "roles": [], "avatarUrl": "https://example.org/a.png"},
        **{key: [] for key in ("attachments", "embeds", "stickers", "reactions", "mentions")},
        **({} if said.parent is None else {"reference": {"messageId": str(said.parent), "channelId": "90"}}),
        **fields,
    }


def discord(log: Log, folder: Path) -> Path:
    channel = {"id": "90", "type": "GuildTextChat", "name": "allotment"}
    export = {"guild": {"id": "9"}, "channel": channel, "messages": [*map(discord_message, log)]}
    return _json(folder / "Club - allotment [90].json", export)


def discord_csv(log: Log, folder: Path) -> Path:
    rows = ((f"7{said.speaker}", said.speaker, f"{said.time:%FT%T}.0000000+00:00", said.text, "", "") for said in log)
    header = ["AuthorID", "Author", "Date", "Content", "Attachments", "Reactions"]
    return _csv(folder / "Club - allotment [90].csv", header, rows)


def telegram(log: Log, folder: Path) -> Path:
    messages = [
        {
            "id": said.number,
            "type": "message",
            "date": f"{said.time:%FT%T}",
            "date_unixtime": str(said.seconds),
            "from": said.speaker,
            "from_id": f"user{said.speaker}",
            **({} if said.parent is None else {"reply_to_message_id": said.parent}),
            "text": said.text,
            "text_entities": [{"type": "plain", "text": said.text}],
        }
        for said in log
    ]
    return _json(folder / "result.json", {"name": "Allotment", "id": 5, "messages": messages}, indent=1)


def matrix(log: Log, folder: Path) -> Path:
    def event(said: Said) -> dict[str, Any]:
        reply = {} if said.parent is None else {"m.relates_to": {"m.in_reply_to": {"event_id": f"${said.parent}"}}}
        return {
            "type": "m.room.message",
            "room_id": "!allotment:example.org",
            "sender": f"@{said.speaker}:example.org",
            "content": {"msgtype": "m.text", "body": said.text, **reply},
            "origin_server_ts": said.seconds * 1000,
            "unsigned": {"age": 100},
            "event_id": f"${said.number}",
        }

    return _json(folder / "export.json", {"room_name": "Allotment", "messages": [*map(event, log)]})


def messenger(log: Log, folder: Path) -> Path:
    def escaped(text: str) -> str:
        return text.encode().decode("latin-1")

    messages = [
        {"sender_name": escaped(said.speaker), "timestamp_ms": said.seconds * 1000, "content": escaped(said.text)}
        for said in reversed(log)
    ]
    export = {"participants": [], "messages": messages, "title": "Allotment", "thread_path": "inbox/allotment_1"}
    return _json(folder / "message_1.json", export, escaped=True)


def convokit(log: Log, folder: Path) -> Path:
    rows = (
        {
            "id": str(said.number),
            "conversation_id": str(log[0].number),
            "text": said.text,
            "speaker": said.speaker,
            "meta": {},
            "reply-to": None if said.parent is None else str(said.parent),
            "timestamp": said.seconds,
            "vectors": [],
        }
        for said in log
    )
    return _lines(folder / "corpus/utterances.jsonl", map(json.dumps, rows)).parent


def openai(log: Log, folder: Path) -> Path:
    rows = (
        {"messages": [{"role": "user", "name": said.speaker, "content": said.text} for said in turns]}
        for turns in _dialogues(log)
    )
    return _lines(folder / "dialogues.jsonl", map(json.dumps, rows))


def hetermpc(log: Log, folder: Path) -> Path:
    def example(turns: Log) -> dict[str, Any]:
        places = range(len(turns))
        return {
            "context": [said.text for said in turns],
            "ctx_spk": [place % 3 + 1 for place in places],
            "ctx_adr": [(place - 1) % 3 + 1 if place else -1 for place in places],
            "relation_at": [[place, place - 1] for place in places[1:]],
        }

    return _lines(folder / "examples.jsonl", map(json.dumps, map(example, _dialogues(log))))


COLUMNS = ["id", "speaker", "text", "time", "reply_to"]


def _cells(said: Said) -> tuple[object, ...]:
    return said.number, said.speaker, said.text, said.time.isoformat(), said.parent


def table(log: Log, folder: Path) -> Path:
    return _csv(folder / "allotment.csv", COLUMNS, map(_cells, log))


def jsonl(log: Log, folder: Path) -> Path:
    rows = (dict(zip(COLUMNS, _cells(said), strict=True)) for said in log)
    return _lines(folder / "allotment.jsonl", (json.dumps(row, ensure_ascii=False) for row in rows))


EXPORTERS: dict[str, Callable[[Log, Path], Path]] = {
    "whatsapp": whatsapp,
    "irc": irc,
    "slack": slack,
    "discord": discord,
    "discord-csv": discord_csv,
    "telegram": telegram,
    "matrix": matrix,
    "messenger": messenger,
    "convokit": convokit,
    "openai": openai,
    "hetermpc": hetermpc,
    "csv": table,
    "jsonl": jsonl,
}
