"""Telegram Desktop's `result.json`, of one chat or of a whole account."""

import datetime as dt
from sys import intern
from typing import Annotated, Any

from msgspec import Meta, field

from hetergraph.connectors.documents import Entry, Messages, chat
from hetergraph.connectors.drafts import Draft, Reading
from hetergraph.connectors.exports import File
from hetergraph.connectors.media import placeholder
from hetergraph.conversation import Utterance


class Span(Entry):
    type: str = "plain"
    text: str = ""
    user_id: int | None = None


class Poll(Entry):
    question: Any = None


class Message(Entry):
    id: int | None = None
    type: str = "message"
    date: dt.datetime | None = None
    date_unixtime: Annotated[int, Meta(ge=0, lt=1 << 37)] | None = None
    edited: str | None = None
    sender: str | None = field(default=None, name="from")
    from_id: str | int | None = None
    text: str | list[str | Span] | None = None
    rich_message: dict[str, Any] | None = None
    reply_to_message_id: int | None = None
    reply_to_peer_id: str | int | None = None
    photo: str | None = None
    file_name: str | None = None
    media_type: str | None = None
    sticker_emoji: str | None = None
    poll: Poll | None = None
    location_information: dict[str, Any] | None = None


class Chat(Entry):
    id: int | None = None
    name: str | None = None
    type: str = "chat"
    messages: Messages[Message] | None = None


class Chats(Entry):
    items: list[Chat] = field(default_factory=list, name="list")


class Export(Chat):
    chats: Chats = field(default_factory=Chats)
    left_chats: Chats = field(default_factory=Chats)


def recognises(file: File) -> bool:
    is_account = file.has_keys("personal_information") or any(
        file.has_keys(key, "list") for key in ("chats", "left_chats", "contacts")
    )
    return is_account or any(file.has_keys("messages", key) for key in ("from_id", "actor_id", "date_unixtime"))


def read(file: File, into: Reading) -> None:
    with chat(file, Export, Message) as export:
        for place, each in enumerate((export, *export.chats.items, *export.left_chats.items)):
            key = None if each.id is None else f"telegram:{each.id}"
            _add(each, into.room(each.name or each.type.replace("_", " "), (file.path, place), key))


def _add(source: Chat, room: Draft) -> None:
    names: dict[str, str] = {}
    for message in source.messages or ():
        if message.type == "message":
            room.said.append(_utterance(message, names))
        else:
            room.skipped["notice" if message.type == "service" else "unsupported"] += 1


def _utterance(message: Message, names: dict[str, str]) -> Utterance:
    name = intern(message.sender or "Deleted Account")
    person = intern(f"user{message.from_id}" if isinstance(message.from_id, int) else message.from_id or name)
    names[person] = name
    text, mentioned = message.text, list[str]()
    if isinstance(text, list):
        text = "".join([span if isinstance(span, str) else _shown(span, names, mentioned) for span in text])
    seconds, parent = message.date_unixtime, message.reply_to_message_id
    return Utterance(
        "" if message.id is None else str(message.id),
        name,
        person,
        text or _words(message.rich_message).strip() or _media(message),
        message.date if seconds is None else dt.datetime.fromtimestamp(seconds, dt.UTC),
        reply_to=None if parent is None or message.reply_to_peer_id else str(parent),
        addressees=tuple(dict.fromkeys(mentioned)) if mentioned else (),
        edited=message.edited is not None and not message.edited.startswith("1970"),  # old files' way to say never
    )


def _shown(span: Span, names: dict[str, str], mentioned: list[str]) -> str:
    if span.type == "mention_name":
        mentioned.append(names.get(f"user{span.user_id}", span.text))
        return f"@{span.text}"
    if span.type == "mention":
        mentioned.append(span.text.removeprefix("@"))
    return span.text


def _words(node: object, between: str = "\n") -> str:
    """The text of rich blocks: a line for each block, and nothing between the pieces of one `text`."""
    if isinstance(node, list):
        return between.join(filter(None, (_words(child, between) for child in node)))
    if isinstance(node, dict):
        children = (
            _words(child, "" if key == "text" else between)
            for key, child in node.items()
            if key == "text" or isinstance(child, list | dict)
        )
        return between.join(filter(None, children))
    return node if isinstance(node, str) else ""


def _media(message: Message) -> str:
    if message.poll:
        return f"{placeholder('poll')} {_words(message.poll.question, '')}"
    kind = (message.photo and "photo") or (message.location_information and "location") or message.media_type
    return message.sticker_emoji or placeholder((kind or "").replace("_", " ") or message.file_name or "media")
