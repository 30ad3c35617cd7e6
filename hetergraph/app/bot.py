"""A member of a live channel: it stores and links what it hears, and posts the replies that pass every check."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from msgspec.structs import replace

from hetergraph.app.manners import Due, Manners
from hetergraph.app.printing import note, plain
from hetergraph.app.vetting import made_up
from hetergraph.connectors.irc_live import Channel
from hetergraph.conversation import Reply, Room, Utterance
from hetergraph.errors import InputError
from hetergraph.knowledge.index import PROFILE
from hetergraph.questions import unanswered
from hetergraph.store import reading
from hetergraph.store.appending import append
from hetergraph.store.links import Linker
from hetergraph.store.protocol import Head, Store

Writer = Callable[[Room, str, Utterance], Reply]  # given the room, the bot's nick and the message to answer

TICK_SECONDS = 0.5


@dataclass
class Bot:
    channel: Channel
    store: Store
    room: str
    link: Linker
    write: Writer
    manners: Manners
    ignored: frozenset[str] = frozenset()  # the nicks of other bots, casefolded
    sources_only: bool = False
    dry_run: bool = False
    unsaved: list[Utterance] = field(default_factory=list)
    trouble: str | None = None  # the last step's error, which is reported only once

    def run(self) -> None:
        """Until it is interrupted or sent away. What it has heard by then is stored."""
        try:
            with self.channel:
                while True:
                    self.step()
        finally:
            self.hear(self.channel.rest())
            append(self.store, self.room, self.unsaved)

    def step(self) -> None:
        self.hear(self.channel.listen(TICK_SECONDS))
        try:
            if self.unsaved:
                append(self.store, self.room, self.unsaved, self.link)
                self.unsaved.clear()
            if due := self.manners.next(time.monotonic()):
                self.answer(due)
            self.trouble = None
        except InputError as error:  # such as a store that is busy or down; the messages wait for it
            if str(error) != self.trouble:
                note(str(error))
            self.trouble = str(error)

    def hear(self, messages: list[Utterance]) -> None:
        for said in messages:
            marked = replace(said, bot=True) if said.speaker.casefold() in self.ignored else said
            self.unsaved.append(self.manners.hear(marked, self.channel.nick, time.monotonic()))

    def answer(self, due: Due) -> None:
        said = due.said
        with self.store.transaction():
            room = reading.window(self.store, Head(self.room))
        # The store leaves out the messages of people who asked to be forgotten.
        if all(said.id != other.id for other in (room if due.addressed else unanswered(room))):
            return
        objection = self.manners.objection(said, time.monotonic())
        if objection := objection or self.post(self.write(room, self.channel.nick, said), room, due):
            note(f"No reply to {said.speaker}: {objection}.")

    def post(self, reply: Reply, room: Room, due: Due) -> str | None:
        """Say the best candidate that passes, or return why none was said."""
        sources = [source for source in reply.sources if due.addressed or source.origin != PROFILE]
        if not sources and (self.sources_only or not due.addressed):
            return "there is no source"
        flaws = []
        for text, flaw in vetted(reply, room):
            if flaw or (line := self.channel.wording(text, due.said)) is None:
                flaws.append(flaw or "not one plain line")
                continue
            if not self.dry_run:
                self.channel.say(text, due.said)
            self.manners.answered(due.said, time.monotonic())
            print(plain(line), flush=True)
            return None
        return f"no candidate passed ({', '.join(dict.fromkeys(flaws))})"


def vetted(reply: Reply, room: Room) -> Iterator[tuple[str, str | None]]:
    """Each candidate, best first, with what is wrong with it."""
    evidence = [*(part for source in reply.sources for part in source.triple), *(said.text for said in room)]
    return ((found.text, found.fault or made_up(found.text, evidence)) for found in reply.candidates)
