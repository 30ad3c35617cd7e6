"""Facebook Messenger and Instagram JSON, including the layout of end-to-end encrypted chats."""

import re
from difflib import SequenceMatcher
from sys import intern
from typing import Any

from msgspec import field, json
from msgspec.structs import replace

from hetergraph.connectors.dates import from_milliseconds
from hetergraph.connectors.documents import Entry, Messages, Milliseconds, chat
from hetergraph.connectors.drafts import Draft, Reading
from hetergraph.connectors.exports import File
from hetergraph.connectors.media import placeholder
from hetergraph.conversation import Utterance
from hetergraph.store.packed import Packed, drained

EDITED = " (edited)"
REACTION = re.compile(r"(?:Liked a message|Reacted \S+ to your message)\.?")
# What follows the sender's own name, or "You", in a row that nobody typed. The group's name is the reason.
DEED = re.compile(
    r" (?:(?P<reaction>liked a message|reacted \S+ to your message)"
    r"|(?P<call>(?:started|joined|missed) (?:an?|the|your) (?:audio |video )?(?:call|chat)(?: (?:from|with) .+)?"
    r"|called (?:you|[A-Z]\w+))|(?P<deleted>unsent a message)"
    r"|(?P<notice>(?:left|joined|created) the (?:group|chat)|(?:added|removed) .+ (?:to|from) the (?:group|chat)"
    r"|named the group .+|changed the (?:group (?:photo|name)|(?:chat )?theme).*|pinned a message"
    r"|(?:set|cleared) (?:the|your|his|her|their)(?: own)? (?:nickname|emoji|quick reaction).*|created a poll.*"
    r"|(?:voted for|changed (?:\w+ )?vote to|removed (?:\w+ )?vote for|added) \".*\" (?:in|to) the poll.*))\.?"
)
UNSIGNED = re.compile(
    r"The (?:video )?(?:call|chat) ended\.|(?:Audio call|Video chat) ended|This poll is no longer available\."
    r"|You are now connected on Messenger\.?"
)
MEDIA = {
    "photos": "photo",
    "videos": "video",
    "audio_files": "audio",
    "gifs": "gif",
    "files": "file",
    "sticker": "sticker",
    "media": "media",
}


class Share(Entry):
    link: str | None = None
    share_text: str | None = None


class Message(Entry):
    sender_name: str | None = None
    timestamp_ms: Milliseconds | None = None
    content: str | None = None
    type: str | None = None
    is_unsent: bool = False
    call_duration: float | None = None
    share: Share | None = None
    sticker: Any = None
    photos: Any = None
    videos: Any = None
    audio_files: Any = None
    gifs: Any = None
    files: Any = None
    # The encrypted layout's names for the same things.
    sender: str | None = field(default=None, name="senderName")
    timestamp: Milliseconds | None = None
    text: str | None = None
    withdrawn: bool = field(default=False, name="isUnsent")
    media: Any = None


class Export(Entry):
    messages: Messages[Message]
    title: str | None = None
    thread_path: str | None = None
    thread_name: str | None = field(default=None, name="threadName")


def recognises(file: File) -> bool:
    layouts = (("sender_name", "timestamp_ms"), ("senderName", "threadName"), ("participants", "thread_path"))
    return any(file.has_keys("messages", *keys) for keys in layouts)


def read(file: File, into: Reading) -> None:
    with chat(file, Export, Message) as export:
        messages = Packed(json.encode, json.Decoder(Message).decode, export.messages)
    is_part = re.fullmatch(r"message_\d+", file.path.stem)
    home = file.path.parent if is_part else file.path
    key = export.thread_path and f"messenger:{export.thread_path.rpartition('/')[2]}"
    room = into.room(_repaired(export.title or export.thread_name or home.stem), home, key)
    if export.thread_name is None:
        messages.reverse()  # newest first, which decides the order within one millisecond
    messages.sort(key=lambda message: from_milliseconds(message.timestamp_ms or message.timestamp or 0))
    for message in drained(messages):
        if (stamp := message.timestamp_ms or message.timestamp) is None:
            raise file.error("a message has no timestamp_ms. Export the chat again.")
        name = intern(_repaired(message.sender_name or message.sender or "Unknown"))
        text = _repaired(message.content or message.text or "")
        if reason := _not_speech(message, name, text):
            room.skipped[reason] += 1
        elif not (text := text or _media(message)):
            room.skipped["empty"] += 1
        elif text.endswith(EDITED):
            _add_edit(room, Utterance("", name, name, text.removesuffix(EDITED), from_milliseconds(stamp), edited=True))
        else:
            room.said.append(Utterance("", name, name, text, from_milliseconds(stamp)))


def _repaired(text: str) -> str:
    """Meta escapes each byte of UTF-8 as if it were a character. Text that is already right does not fit that."""
    try:
        return text.encode("latin-1").decode().strip()
    except UnicodeError:
        return text.strip()


def _not_speech(message: Message, name: str, text: str) -> str | None:
    if message.is_unsent or message.withdrawn:
        return "deleted"
    if message.call_duration is not None or message.type == "Call":
        return "call"
    if message.type in ("Subscribe", "Unsubscribe") or UNSIGNED.fullmatch(text):
        return "notice"
    if REACTION.fullmatch(text):
        return "reaction"
    for subject in (name, name.partition(" ")[0], "You"):
        if text.startswith(subject) and (deed := DEED.fullmatch(text, len(subject))):
            return deed.lastgroup
    return None


def _media(message: Message) -> str:
    if message.share:
        return _repaired(message.share.link or message.share.share_text or "") or placeholder()
    kinds = [kind for key, kind in MEDIA.items() if getattr(message, key)]
    return placeholder(*kinds) if kinds else ""


def _add_edit(room: Draft, edit: Utterance) -> None:
    """Instagram may write an edit as a second row. It replaces the sender's recent message that is like it."""
    for place in reversed(range(len(room.said))[-5:]):
        old = room.said[place]
        if old.speaker == edit.speaker and SequenceMatcher(None, old.text[:500], edit.text[:500]).ratio() > 0.7:
            room.said[place] = replace(old, text=edit.text, edited=True)
            room.skipped["edit"] += 1
            return
    room.said.append(edit)
