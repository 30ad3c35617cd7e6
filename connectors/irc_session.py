"""One connection to an IRC server, from logging in until it ends."""

import datetime as dt
import re
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple
from uuid import uuid4

from irc import client, strings
from msgspec.structs import replace

from hetergraph.connectors.irc import STYLE_CODES, People
from hetergraph.connectors.irc_address import PASSWORD, Login
from hetergraph.conversation import Utterance

JOIN_SECONDS = 60.0
QUIET_SECONDS = 120.0  # a server that is silent for this long is pinged, and after twice as long, left
MOST_BUFFERED = 16_384  # bytes of one line; the protocol allows 8,703
CONTROLS = re.compile(r"[\x00-\x1f\x7f]")
TAKEN = {"nicknameinuse", "nickcollision", "unavailresource"}
UNWELCOME = {"yourebannedcreep", "bannedfromchan"}


class Ending(NamedTuple):
    cause: str
    final: bool = False  # somebody sent the bot away, so it must not come back by itself


class Connection(client.ServerConnection):  # type: ignore[misc]
    buffer_class = client.buffer.LenientDecodingLineBuffer  # Latin-1 where a line is not UTF-8

    def _process_line(self, line: str) -> None:
        with suppress(AttributeError, IndexError, ValueError):  # how the library fails on a line that lacks a part
            super()._process_line(line)


class Session:
    """Passes each message of the channel to `deliver`: the bot's own too, once the server has accepted them.

    It answers no private message, CTCP request or invitation.
    """

    def __init__(
        self, login: Login, people: People, deliver: Callable[[Utterance], None], note: Callable[[str], None]
    ) -> None:
        self.login, self.people, self.deliver, self.note = login, people, deliver, note
        self.reactor = client.Reactor()
        self.reactor.connection_class = Connection
        self.reactor.add_global_handler("all_events", self.handle)
        self.server = self.reactor.server()
        self.started = self.last_line = time.monotonic()
        self.joined = self.logged_in = self.pinged = False
        self.ending: Ending | None = None
        self.spare_nicks = [f"{login.nick[: max(8, len(login.nick) - 1)]}{n}" for n in range(2, 10)]  # 9 always fit
        self.unconfirmed: dict[str, Utterance] = {}

    def open(self) -> None:
        address, nick = self.login.address, self.login.nick
        try:
            self.server.connect(
                *(address.host, address.port, nick, self.login.password, "hetergraph", "hetergraph bot"),
                connect_factory=lambda _: address.open(),
                sasl_login=self.login.account or nick,
            )
        except client.ServerConnectionError as error:
            self.end(f"{error.__cause__}. Check the address and, for ircs://, the server's certificate.")

    def end(self, cause: str, *, final: bool = False) -> None:
        self.ending = self.ending or Ending(cause, final)

    def close(self) -> None:
        self.server.disconnect()

    @property
    def nick(self) -> str:
        return str(self.server.get_nickname())

    def poll(self, seconds: float) -> None:
        """Handle what arrives within `seconds`."""
        with suppress(client.ServerNotConnectedError):  # a handler wrote to a closed connection, which has set `ending`
            self.reactor.process_once(seconds)
        now = time.monotonic()
        if len(self.server.buffer) > MOST_BUFFERED or (not self.joined and now - self.started > JOIN_SECONDS):
            self.end("It does not answer as an IRC server. Check the port, and whether it needs irc:// or ircs://.")
        elif now - self.last_line > 2 * QUIET_SECONDS:
            self.end("The server stopped answering.")
        elif now - self.last_line > QUIET_SECONDS and not (self.pinged or self.ending):
            self.pinged = True
            self.server.ping("quiet")

    def say(self, text: str, answering: Utterance) -> None:
        """Servers report only a refusal, so a PING follows: a message not refused by the PONG was accepted."""
        key, own = uuid4().hex, self.login.nick
        self.unconfirmed[key] = Utterance(
            key, self.nick, own, text, reply_to=answering.id, link="stated", addressees=(answering.speaker,), bot=True
        )
        with suppress(client.ServerNotConnectedError):
            self.server.privmsg(self.login.address.channel, text)
            self.server.ping(key)

    def handle(self, _: Connection, event: client.Event) -> None:
        self.last_line, self.pinged = time.monotonic(), False
        words = " ".join(event.arguments)
        match event.type:
            case "pubmsg" | "action" | "pubnotice" if self.is_here(event.target) and event.source.user:
                self.hear(event)
            case "pong" if event.arguments[-1] in self.unconfirmed:
                self.deliver(replace(self.unconfirmed.pop(event.arguments[-1]), time=dt.datetime.now(dt.UTC)))
            case "nick":
                self.people.rename(event.source.nick, event.target)
            case "quit" if same(event.source.nick, self.login.nick) and not same(self.nick, self.login.nick):
                self.server.nick(self.login.nick)
            case "kick" if self.is_here(event.target) and same(event.arguments[0], self.nick):
                self.end(f"{event.source.nick} kicked the bot. Ask the channel's operators first.", final=True)
            case "part" if self.is_here(event.target) and same(event.source.nick, self.nick):
                self.end("The bot was removed from the channel. Ask its operators first.", final=True)
            case "featurelist" if any(feature.startswith("BOT=") for feature in event.arguments):
                self.server.mode(self.nick, f"+{self.server.features.bot}")
            case "error" | "disconnect":
                self.end(f"The server closed the connection: {words or event.target}")
            case _ if not self.joined:
                self.enter(event, words)
            case _ if is_refusal(event.type) and self.is_here(event.arguments[0]) and self.unconfirmed:
                del self.unconfirmed[next(iter(self.unconfirmed))]
                self.note(f"The server refused a reply: {words}")

    def enter(self, event: client.Event, words: str) -> None:
        """The steps up to joining. The library speaks SASL, but would carry on without it."""
        match event.type:
            case "saslsuccess":
                self.logged_in = True
            case "login_failed":
                self.end(f"The SASL login failed: {words or event.target}. Check --account and {PASSWORD}.")
            case "welcome" if self.login.password and not self.logged_in:
                self.end(f"The server offers no SASL login. Unset {PASSWORD} to join without one.")
            case "welcome":
                self.server.cap("REQ", "message-tags")  # with which servers mark the messages of bots
                self.server.join(self.login.address.channel)
            case "join" if self.is_here(event.target) and same(event.source.nick, self.nick):
                self.joined = True
                self.note(f"Joined {self.login.address}, as {self.nick}.")
            case kind if kind in TAKEN and self.spare_nicks and not self.is_here(event.arguments[0]):
                self.server.nick(self.spare_nicks.pop(0))
            case kind if kind in TAKEN or kind == "erroneusnickname":
                self.end(f"The server says: {words}. Choose another with --nick.")
            case kind if kind in UNWELCOME or (is_refusal(kind) and self.is_here(event.arguments[0])):
                self.end(f"The server says: {words}. Ask the channel's operators.", final=kind in UNWELCOME)

    def hear(self, event: client.Event) -> None:
        nick, text = event.source.nick, CONTROLS.sub(" ", STYLE_CODES.sub("", event.arguments[0])).strip()
        automatic = event.type == "pubnotice" or any(tag["key"] in ("bot", "draft/bot") for tag in event.tags)
        if text:
            now, action = dt.datetime.now(dt.UTC), event.type == "action"
            self.deliver(Utterance(uuid4().hex, nick, self.people[nick], text, now, bot=automatic, action=action))

    def is_here(self, channel: str) -> bool:
        return same(channel, self.login.address.channel)


def same(name: str, other: str) -> bool:
    return bool(strings.lower(name) == strings.lower(other))


def is_refusal(kind: str) -> bool:
    """Whether an event's type is a numeric error."""
    return bool(re.fullmatch(r"[45]\d\d", getattr(kind, "code", "")))
