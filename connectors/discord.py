"""DiscordChatExporter's JSON: one file for each channel or thread."""

import datetime as dt
import re
from sys import intern

from msgspec import field

from hetergraph.connectors.documents import Entry, Messages, chat
from hetergraph.connectors.drafts import Reading
from hetergraph.connectors.exports import File
from hetergraph.connectors.media import placeholder, without_tokens
from hetergraph.conversation import Utterance

SPEECH = {"Default", "Reply", "ChatInputCommand", "ContextMenuCommand", "0", "19", "20", "23"}
THREAD_STUBS = {"21", "ThreadStarterMessage"}
LAST_STUB = 21  # a later kind, which the exporter gives as a number, is speech if it has words
MARKUP = re.compile(r"<@!?(\d+)>|<a?(:\w+:)\d+>")


class User(Entry):
    id: str
    name: str
    nickname: str | None = None
    discriminator: str | None = None
    is_bot: bool = field(default=False, name="isBot")


class Attachment(Entry, rename="camel"):
    file_name: str | None = None
    name: str | None = None


class Field(Entry):
    name: str | None = None
    value: str | None = None


class Embed(Entry):
    title: str | None = None
    description: str | None = None
    fields: tuple[Field, ...] = ()


class Reference(Entry, rename="camel"):
    type: str | None = None
    message_id: str | None = None


class Interaction(Entry):
    user: User


class Content(Entry, kw_only=True):
    content: str | None = None
    attachments: tuple[Attachment, ...] = ()
    stickers: tuple[Attachment, ...] = ()
    embeds: tuple[Embed, ...] = ()

    def words(self) -> str:
        if self.content:
            return self.content
        parts: list[str | None] = []
        for embed in self.embeds:
            parts += [embed.title, embed.description, *(f"{each.name}: {each.value}" for each in embed.fields)]
        names = (each.file_name or each.name or "file" for each in self.attachments + self.stickers)
        return "\n".join(filter(None, parts)) or placeholder(*names)


class Message(Content, rename="camel"):
    id: str
    timestamp: dt.datetime
    author: User
    type: str | int = "Default"
    timestamp_edited: str | None = None
    mentions: tuple[User, ...] = ()
    reference: Reference | None = None
    interaction: Interaction | None = None
    forwarded_message: Content | None = None


class Channel(Entry, rename="camel"):
    id: str
    name: str
    type: str = ""
    category: str | None = None
    category_id: str | None = None


class Export(Entry):
    channel: Channel
    messages: Messages[Message]


def recognises(file: File) -> bool:
    return file.has_keys("guild", "channel", "messages")


def read(file: File, into: Reading) -> None:
    with chat(file, Export, Message) as export:
        _add(export, into)


def _add(export: Export, into: Reading) -> None:
    channel, root = export.channel, None
    if "Thread" in channel.type and channel.category_id:
        root = channel.id  # a thread has the id of the message that started it
        channel = Channel(channel.category_id, channel.category or channel.name)
    room = into.room(channel.name, key=f"discord:{channel.id}")
    for message in export.messages:
        kind = str(message.type)
        if kind in SPEECH or (kind.isdigit() and int(kind) > LAST_STUB and message.content):
            room.said.append(_utterance(message, root))
            continue
        room.skipped["notice"] += 1
        if kind in THREAD_STUBS and message.reference:
            root = message.reference.message_id or root


def _utterance(message: Message, root: str | None) -> Utterance:
    author, reference, time = message.author, message.reference, message.timestamp
    is_webhook = author.is_bot and author.discriminator == "0000"  # one id that posts under many names
    addressed = (*message.mentions, message.interaction.user) if message.interaction else message.mentions
    names = {user.id: intern(user.nickname or user.name) for user in addressed}
    text = message.content or (message.forwarded_message or message).words()
    return Utterance(
        message.id,
        intern(author.nickname or author.name),
        intern(f"{author.id}:{author.name}" if is_webhook else author.id),
        plain(text, names),
        time.astimezone(dt.UTC) if time.tzinfo else time,
        reply_to=reference.message_id if reference and reference.type != "Forward" else None,
        addressees=tuple(names.values()),
        root=root,
        bot=author.is_bot,
        edited=message.timestamp_edited is not None,
    )


def plain(text: str, names: dict[str, str]) -> str:
    """The text as a reader saw it, where it was exported with Markdown formatting off."""
    if "<" in text:
        text = MARKUP.sub(lambda found: found[2] or f"@{names.get(found[1], 'Unknown')}", text)
    return without_tokens(text)
