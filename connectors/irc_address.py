"""Where a live IRC channel is, and who joins it."""

import re
import socket
import ssl
from dataclasses import dataclass, field
from ipaddress import ip_address
from typing import Self
from urllib.parse import unquote, urlsplit

from hetergraph.errors import InputError

PASSWORD = "HETERGRAPH_IRC_PASSWORD"
PORTS = {"irc": 6667, "ircs": 6697}
CHANNEL = re.compile(r"[#&][^\s,\x00-\x1f\x7f]{1,63}")
NICK = re.compile(r"(?![\d-])[\w\[\]\\`^{|}-]{1,30}", re.ASCII)
MOST_LOGIN = 290  # bytes of account and password: in base64 they must fit one AUTHENTICATE line
SOCKET_SECONDS = 20


@dataclass(frozen=True)
class Address:
    host: str
    port: int
    channel: str
    encrypted: bool

    @classmethod
    def parse(cls, text: str) -> Self:
        """A bad address is not repeated in the error, since it may hold a password."""
        shape = "Give one channel as 'ircs://host/#channel' or 'irc://host:port/#channel', in quotes."
        try:
            parts = urlsplit(text, allow_fragments=False)
            host, port = (parts.hostname or "").encode("idna").decode(), parts.port
        except ValueError:
            raise InputError(f"The address has a malformed host or port. {shape}") from None
        if "@" in parts.netloc:
            raise InputError(f"The address holds a login. Give --nick, and put the password in {PASSWORD}.")
        name = unquote(parts.path.removeprefix("/"))
        channel = name if name.startswith(("#", "&")) else f"#{name}"
        if parts.scheme not in PORTS or not host or parts.query or not CHANNEL.fullmatch(channel):
            raise InputError(f"The address is not that of an IRC channel. {shape}")
        return cls(host, port or PORTS[parts.scheme], channel, parts.scheme == "ircs")

    def __str__(self) -> str:
        return f"{self.channel} on {self.host}, port {self.port}"

    @property
    def is_local(self) -> bool:
        try:
            return ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"

    def open(self) -> socket.socket:
        connected = socket.create_connection((self.host, self.port), SOCKET_SECONDS)
        if self.encrypted:
            return ssl.create_default_context().wrap_socket(connected, server_hostname=self.host)
        return connected


@dataclass(frozen=True)
class Login:
    """With a password, the bot logs in through SASL, as `account` or else as its nick."""

    address: Address
    nick: str
    account: str | None = None
    password: str | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if not NICK.fullmatch(self.nick):
            raise InputError(f"{self.nick!r} is not an IRC nick. Use up to 30 letters and digits, a letter first.")
        if self.account and not self.password:
            raise InputError(f"--account needs its password. Put that in {PASSWORD}.")
        if self.password and not (self.address.encrypted or self.address.is_local):
            raise InputError(f"irc:// would send the password unencrypted. Use ircs://, or unset {PASSWORD}.")
        if len(f"{self.account or self.nick}{self.password or ''}".encode()) > MOST_LOGIN:
            raise InputError(f"The account and {PASSWORD} are over {MOST_LOGIN} bytes together. Use shorter ones.")
