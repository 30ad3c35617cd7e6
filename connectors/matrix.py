"""Element's JSON export of a Matrix room."""

import html
import re
from sys import intern
from urllib.parse import unquote

import msgspec
from msgspec import Raw, field

from hetergraph.connectors.dates import from_milliseconds
from hetergraph.connectors.documents import Entry, Messages, Milliseconds, chat
from hetergraph.connectors.drafts import Draft, Reading
from hetergraph.connectors.exports import File
from hetergraph.connectors.media import placeholder
from hetergraph.conversation import Utterance

QUOTED_PARENT = re.compile(r"\A(?:>(?: .*)?\n)+\n?")
PILL = re.compile(r"""<a href=["']https://matrix\.to/#/((?:@|%40)[^"'?/]+)[^>]*>([^<]+)</a>""")
MEDIA = {"m.image", "m.video", "m.audio", "m.file"}
SKIPPED = {"m.reaction": "reaction", "m.room.encrypted": "undecryptable"}


class Target(Entry):
    event_id: str | None = None


class Relation(Target):
    rel_type: str | None = None
    is_falling_back: bool = False
    in_reply_to: Target | None = field(default=None, name="m.in_reply_to")


class Mentions(Entry):
    user_ids: tuple[str, ...] = ()


class Content(Entry):
    msgtype: str | None = None
    body: str | None = None
    formatted_body: str | None = None
    filename: str | None = None
    displayname: str | None = None
    redacts: str | None = None
    relation: Relation | None = field(default=None, name="m.relates_to")
    new_content: "Content | None" = field(default=None, name="m.new_content")
    mentions: Mentions | None = field(default=None, name="m.mentions")


class Bundled(Entry):
    sender: str | None = None
    content: Raw = Raw(b"{}")


class Relations(Entry):
    edit: Bundled | None = field(default=None, name="m.replace")


class Unsigned(Entry):
    relations: Relations | None = field(default=None, name="m.relations")


class Event(Entry):
    type: str
    sender: str
    origin_server_ts: Milliseconds
    event_id: str = ""
    room_id: str | None = None
    state_key: str | None = None
    redacts: str | None = None
    content: Raw = Raw(b"{}")  # any member can send any JSON here, so it is checked event by event
    unsigned: Unsigned | None = None


class Export(Entry):
    messages: Messages[Event]
    room_name: str | None = None


CONTENT = msgspec.json.Decoder(Content)


def recognises(file: File) -> bool:
    return file.has_keys("messages", "origin_server_ts") or file.has_keys("messages", "room_name", "export_date")


def read(file: File, into: Reading) -> None:
    with chat(file, Export, Event) as export:
        key = next((f"matrix:{event.room_id}" for event in export.messages if event.room_id), None)
        _add(export.messages, into.room(export.room_name or file.path.stem, file.path, key))


def _add(events: Messages[Event], room: Draft) -> None:
    names: dict[str, str] = {}
    edits: dict[tuple[str | None, str], tuple[int, Content]] = {}  # by the message's id and the editor
    speakers: list[str | None] = []  # for each event that is speech, its sender's name at the time
    for event in events:
        speakers.append(None)
        if (content := _content(event.content)) is None:
            room.skipped["malformed"] += 1
        elif event.type not in ("m.room.message", "m.sticker"):
            room.skipped[SKIPPED.get(event.type, "notice")] += 1
            if event.type == "m.room.member" and content.displayname:
                names[event.state_key or event.sender] = content.displayname
            elif event.type == "m.room.redaction":
                room.deleted.add(event.redacts or content.redacts or "")
        elif content.relation and content.relation.rel_type == "m.replace":
            room.skipped["edit"] += 1
            edited = content.relation.event_id, event.sender
            if content.new_content and event.origin_server_ts >= edits.get(edited, (0, None))[0]:
                edits[edited] = event.origin_server_ts, content.new_content
        elif content.body is None or content.msgtype == "m.bad.encrypted":
            room.skipped["deleted" if content.body is None else "undecryptable"] += 1
        else:
            speakers[-1] = _name(event.sender, names)
    for event, name in zip(events, speakers, strict=True):
        if name is not None:
            edit = edits.get((event.event_id, event.sender))
            room.said.append(_utterance(event, edit[1] if edit else _bundled_edit(event), name, names))


def _content(raw: Raw) -> Content | None:
    try:
        return CONTENT.decode(raw)
    except (msgspec.DecodeError, UnicodeError):
        return None


def _name(user: str, names: dict[str, str]) -> str:
    return names.get(user) or intern(user.removeprefix("@").partition(":")[0])


def _bundled_edit(event: Event) -> Content | None:
    edit = event.unsigned and event.unsigned.relations and event.unsigned.relations.edit
    content = _content(edit.content) if edit and edit.sender in (None, event.sender) else None
    return content.new_content if content else None


def _utterance(event: Event, edit: Content | None, name: str, names: dict[str, str]) -> Utterance:
    first = CONTENT.decode(event.content)
    content, parent, root = edit or first, None, None
    text, mentioned = content.body or "", list(content.mentions.user_ids if content.mentions else ())
    if relation := first.relation:
        root = relation.event_id if relation.rel_type == "m.thread" else None
        if relation.in_reply_to and not (root and relation.is_falling_back):
            parent = relation.in_reply_to.event_id
        # A reply may also open with a quote that its sender typed. The client's own names the parent's sender,
        # or is marked in the HTML.
        is_quoted = text.startswith(("> <@", "> * <@")) or (content.formatted_body or "").startswith("<mx-reply>")
        if relation.in_reply_to and is_quoted:
            text = QUOTED_PARENT.sub("", text)
    if content.formatted_body:
        for user, label in PILL.findall(content.formatted_body.rpartition("</mx-reply>")[2]):
            mentioned.append(unquote(user))
            text = re.sub(rf"(?<![@\w])(?={re.escape(html.unescape(label))})(?!@)", "@", text, count=1)
    if event.type == "m.sticker" or (content.msgtype in MEDIA and content.filename in (None, text)):
        text = placeholder(text)
    return Utterance(
        event.event_id,
        name,
        intern(event.sender),
        text,
        from_milliseconds(event.origin_server_ts),
        reply_to=parent,
        addressees=tuple(_name(user, names) for user in dict.fromkeys(mentioned)) if mentioned else (),
        root=root,
        bot=content.msgtype == "m.notice",
        edited=edit is not None,
        action=content.msgtype == "m.emote",
    )
