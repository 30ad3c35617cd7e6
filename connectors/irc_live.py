"""A live IRC channel. It has a thread of its own, so the server's PINGs are answered while a reply is being written."""

import random
import re
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from queue import Empty, SimpleQueue
from threading import Event
from typing import Self

from hetergraph.connectors.irc import People
from hetergraph.connectors.irc_address import Login
from hetergraph.connectors.irc_session import Session
from hetergraph.conversation import Utterance
from hetergraph.errors import InputError

LINE_SECONDS = 2.0  # between the bot's lines, as RFC 1459's flood control allows
FIRST_PAUSE, LONGEST_PAUSE = 2.0, 300.0  # seconds before reconnecting
STEADY_SECONDS = 60.0  # a connection that lasted this long starts the back-off afresh
POLL_SECONDS = 0.1
MOST_MASK = 100  # bytes of "!user@host", which the server adds to a line and may change at any time
# Bots take orders from lines that start with a mark of their choice, and some from "!word" anywhere.
ORDER = re.compile(r"""^(?![\w"'“‘(`])|(?<![\w!?.)])!+[^\s!]|\s!""")


class Channel:
    """Joins on entering and quits on leaving. Once it has joined, it reconnects unless it was kicked or banned."""

    def __init__(self, login: Login, note: Callable[[str], None]) -> None:
        self.login, self.note, self.nick = login, note, login.nick
        self.people = People()
        self.people.taken.add(login.nick)  # the bot's own id, even while somebody else has its nick
        self.heard: SimpleQueue[Utterance] = SimpleQueue()
        self.outbox: deque[tuple[str, Utterance]] = deque()
        self.joined, self.leaving = Event(), Event()
        self.thread = ThreadPoolExecutor(1)
        self.staying: Future[None] = Future()

    def __enter__(self) -> Self:
        self.staying = self.thread.submit(self.stay)
        return self

    def __exit__(self, *_: object) -> None:
        self.leaving.set()
        self.thread.shutdown()

    def listen(self, seconds: float) -> list[Utterance]:
        """What was said since the last call, waiting up to `seconds` for it. Raises what ended the stay, if any did."""
        try:
            return [self.heard.get(timeout=seconds), *self.rest()]
        except Empty:
            if self.staying.done() and self.heard.empty():
                self.staying.result()
            return []

    def rest(self) -> list[Utterance]:
        """What `listen` has not yet returned."""
        return [self.heard.get() for _ in range(self.heard.qsize())]

    def wording(self, text: str, answering: Utterance) -> str | None:
        """The line that says `text` to a message's speaker, or None if no harmless line can.

        A line is never cut or split, since the parts of a link or a command mean something else.
        """
        room = 512 - MOST_MASK - len(f":{self.nick} PRIVMSG {self.login.address.channel} :\r\n".encode())
        for line in (f"{answering.speaker}: {text}", text):
            plain = line.isprintable() and re.match(r"\w", line) and not (ORDER.search(line) or ORDER.search(text))
            if plain and len(line.encode()) <= room:
                return line
        return None

    def say(self, text: str, answering: Utterance) -> None:
        if (line := self.wording(text, answering)) is None:
            raise ValueError("The text is too long, or is not plain. Check it with `wording` first.")
        self.outbox.append((line, answering))

    def stay(self) -> None:
        pause = FIRST_PAUSE
        while not self.leaving.is_set():
            session = Session(self.login, self.people, self.heard.put, self.note)
            try:
                self.attend(session)
            finally:
                ending = session.ending
                session.close()
            if ending is None:
                return
            if ending.final or not self.joined.is_set():
                raise InputError(f"{self.login.address}: {ending.cause}")
            if session.joined and time.monotonic() - session.started > STEADY_SECONDS:
                pause = FIRST_PAUSE
            self.note(f"{ending.cause.rstrip('.')}. Reconnecting within {pause:g} s.")
            self.leaving.wait(pause * random.uniform(0.75, 1))
            pause = min(2 * pause, LONGEST_PAUSE)

    def attend(self, session: Session) -> None:
        """Until the session ends or the bot leaves. Replies written while it was away are dropped."""
        session.open()
        free_at = 0.0
        while not (session.ending or self.leaving.is_set()):
            if not session.joined:
                self.outbox.clear()
            elif self.outbox and time.monotonic() >= free_at:
                session.say(*self.outbox.popleft())
                free_at = time.monotonic() + LINE_SECONDS
            session.poll(POLL_SECONDS)
            if session.joined:
                self.nick = session.nick
                self.joined.set()
