"""A Slack workspace export: lists of users and channels, and a folder of day files for each channel."""

import datetime as dt
import re
from collections.abc import Iterator
from functools import partial
from sys import intern
from typing import Any

from msgspec import Raw, json

from hetergraph.connectors.documents import Entry, document
from hetergraph.connectors.drafts import Reading
from hetergraph.connectors.exports import File
from hetergraph.connectors.media import placeholder, without_tokens
from hetergraph.conversation import Utterance

DAY = re.compile(r"\d{4}-\d\d-\d\d\.json", re.IGNORECASE)
ROOM_LISTS = ("channels.json", "groups.json", "dms.json", "mpims.json")
SPEECH = {
    None,
    "bot_message",
    "file_share",
    "file_comment",
    "me_message",
    "thread_broadcast",
    "reply_broadcast",
    "slackbot_response",
}
MARKUP = re.compile(r"<([@#!]?)([^<>|]+)(?:\|([^<>]*))?>")


class Profile(Entry):
    display_name: str | None = None
    real_name: str | None = None
    name: str | None = None

    def shown(self) -> str | None:
        return self.display_name or self.real_name or self.name


class User(Profile, kw_only=True):
    id: str
    is_bot: bool | None = None
    profile: Profile | None = None

    def shown(self) -> str | None:
        return (self.profile and (self.profile.display_name or self.profile.real_name)) or super().shown()


class Channel(Entry):
    id: str
    name: str | None = None
    members: list[str] | None = None


class Attachment(Entry):
    name: str | None = None
    pretext: str | None = None
    title: str | None = None
    text: str | None = None
    fallback: str | None = None


class Comment(Entry):
    user: str | None = None
    comment: str | None = None


class Message(Entry):
    ts: str
    subtype: str | None = None
    user: str | None = None
    text: str | None = None
    thread_ts: str | None = None
    user_profile: Profile | None = None
    username: str | None = None
    bot_id: str | None = None
    bot_profile: Profile | None = None
    edited: dict[str, Any] | None = None
    comment: Comment | None = None
    files: tuple[Attachment, ...] | None = None
    attachments: tuple[Attachment, ...] | None = None
    blocks: Raw = Raw(b"null")
    # Compliance exports record each later change, and name its message in one of these ways.
    message: "Message | None" = None
    original: "Message | None" = None
    previous_message: "Message | None" = None
    deleted_ts: str | None = None


class Workspace:
    """The users and channels that are listed beside a channel's folder."""

    def __init__(self, day: File) -> None:
        listed = {name: day.neighbours.get(day.path.parent.parent / name) for name in ("users.json", *ROOM_LISTS)}
        users = document(file, list[User]) if (file := listed.pop("users.json")) else []
        channels = [channel for file in listed.values() if file for channel in document(file, list[Channel])]
        self.names = {"USLACKBOT": "Slackbot"}
        self.names |= {user.id: user.shown() or user.id for user in users}
        self.bots = {"USLACKBOT", *(user.id for user in users if user.is_bot)}
        self.channels = {name: channel for channel in channels for name in (channel.id, channel.name)}

    def title(self, channel: Channel) -> str:
        return (
            channel.name or ", ".join(self.names.get(member, member) for member in channel.members or ()) or channel.id
        )

    def plain(self, text: str, mentioned: list[str]) -> str:
        """The text as a reader saw it. The people that it mentions are added to `mentioned`."""
        if "<" in text:
            text = MARKUP.sub(partial(self._shown, mentioned), text)
        if "&" in text:
            text = text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
        return without_tokens(text)

    def _shown(self, mentioned: list[str], markup: re.Match[str]) -> str:
        sign, target, label = markup.groups()
        if sign == "@":
            mentioned.append(self.names.get(target) or label or target)
            return f"@{mentioned[-1]}"
        if sign == "#":
            return f"#{self.title(self.channels[target]) if target in self.channels else label or target}"
        if sign == "!" and not target.startswith("date^"):
            return f"@{(label or target.partition('^')[0]).removeprefix('@')}"
        return label or target


def recognises(file: File) -> bool:
    """Every JSON file of an export is claimed, so that its lists and canvases are not taken for other formats."""
    in_export = any(folder / name in file.neighbours for folder in file.path.parents[:2] for name in ROOM_LISTS)
    return file.path.suffix.lower() == ".json" and (in_export or _is_day(file))


def _is_day(file: File) -> bool:
    return file.head.lstrip().startswith("[") and file.has_keys("ts", "type")


def read(file: File, into: Reading) -> None:
    is_alone = len(file.neighbours) == 1
    if not DAY.fullmatch(file.path.name) and not (is_alone and _is_day(file)):
        return
    folder = file.path.parent
    workspace = into.keep((Workspace, folder.parent), partial(Workspace, file))
    if channel := workspace.channels.get(folder.name):
        room = into.room(workspace.title(channel), key=f"slack:{channel.id}")
    else:
        room = into.room(folder.name if DAY.fullmatch(file.path.name) else file.path.stem, folder)
    room.unsorted = True
    messages = document(file, list[Message])
    for message in messages:
        if message.user_profile and message.user and (name := message.user_profile.shown()):
            workspace.names.setdefault(message.user, name)
    for message in messages:
        try:
            if message.subtype in SPEECH:
                room.said.append(_utterance(message, workspace))
            elif message.subtype == "message_changed" and (changed := _changed(message)):
                room.said.append(_utterance(changed, workspace))
            elif message.subtype in ("tombstone", "message_deleted"):
                room.skipped["deleted"] += 1
                room.deleted.add(message.deleted_ts or (message.original or message.previous_message or message).ts)
            else:
                room.skipped["notice"] += 1
        except (ValueError, OverflowError, OSError) as error:
            raise file.error(f"the ts {message.ts!r} is not a time. Correct that message.") from error


def _changed(change: Message) -> Message | None:
    """The edited message, under its first id, so that it replaces the earlier text."""
    latest = change.message or change.original
    if latest:
        latest.text, latest.edited = (latest if change.message else change).text, {}
    return latest


def _utterance(message: Message, workspace: Workspace) -> Utterance:
    user, text = message.user, message.text
    if message.comment:
        user, text = message.comment.user or user, message.comment.comment or text
    bot_name = message.username or (message.bot_profile.name if message.bot_profile else None)
    name = workspace.names.get(user or "") or bot_name or user or message.bot_id or "unknown"
    mentioned: list[str] = []
    text = workspace.plain(text or _words_elsewhere(message), mentioned)
    return Utterance(
        message.ts,
        intern(name),
        intern(user or message.bot_id or name),
        text or placeholder(*(file.name or "file" for file in message.files or ())),
        dt.datetime.fromtimestamp(float(message.ts), dt.UTC),
        addressees=tuple(dict.fromkeys(mentioned)) if mentioned else (),
        root=message.thread_ts,
        bot=bool(message.bot_id) or message.subtype == "bot_message" or user in workspace.bots,
        edited=message.edited is not None,
        action=message.subtype == "me_message",
    )


def _words_elsewhere(message: Message) -> str:
    blocks = ("".join(_block_text(block)) for block in json.decode(message.blocks) or ())
    attachments = (
        "\n".join(filter(None, (each.pretext, each.title, each.text))) or each.fallback
        for each in message.attachments or ()
    )
    return "\n".join(filter(None, blocks)) or "\n".join(filter(None, attachments))


def _block_text(node: object) -> Iterator[str]:
    match node:
        case str():
            yield node
        case list():
            for child in node:
                yield from _block_text(child)
        case {"type": "user", "user_id": user}:
            yield f"<@{user}>"
        case {"fields": list(fields), **section}:
            yield "\n".join(filter(None, ("".join(_block_text(part)) for part in (section, *fields))))
        case dict() if node.get("type") != "actions":
            yield from _block_text(node.get("text") or node.get("elements") or node.get("url"))
