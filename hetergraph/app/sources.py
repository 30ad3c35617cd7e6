"""The SOURCE argument that commands share, and the options that say how to read it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar, cast

import typer

from hetergraph.conversation import Room
from hetergraph.errors import InputError, unknown
from hetergraph.store import is_store, open_store, reading
from hetergraph.store.protocol import Head, Store

if TYPE_CHECKING:
    from hetergraph.connectors import DateOrder

AnyRoom = TypeVar("AnyRoom", Room, Head)

LISTED = 30  # rooms named in an error

SourceArgument = Annotated[
    str, typer.Argument(metavar="SOURCE", help="A chat export (file, zip or folder), a store or a Neo4j address.")
]
RoomOption = Annotated[str | None, typer.Option("--room", metavar="NAME", help="Which room, of several.")]
FormatOption = Annotated[
    str | None, typer.Option("--format", metavar="FORMAT", help="The export's format, if not the detected one.")
]
DateOrderOption = Annotated[
    str | None, typer.Option("--date-order", metavar="dmy|mdy", help="Settles dates such as 03/04/24.")
]
ColumnOption = Annotated[
    list[str] | None,
    typer.Option("--column", metavar="FIELD=NAME", help="A table's column for a field, such as text=body. Repeatable."),
]
ModelOption = Annotated[
    Path | None, typer.Option("--model", metavar="DIR", help="Trained weights to use in place of the shipped ones.")
]


@dataclass(frozen=True)
class Origin:
    """An export or a store, and how to read it."""

    source: str
    room: str | None = None
    format: str | None = None
    date_order: str | None = None
    columns: list[str] | None = None

    def rooms(self, *, inferred: bool = True) -> list[Room]:
        """Every room, or the one named. `inferred=False` leaves out the links that ingesting added to a store."""
        if not is_store(self.source):
            return self.named(self.exports([self.source]))
        with open_store(self.source) as store, store.transaction():
            return [reading.whole(store, head, inferred=inferred) for head in self.heads(store)]

    def one(self) -> Room:
        """The only room, or the one named."""
        if not is_store(self.source):
            return self.only(self.rooms())
        with open_store(self.source) as store, store.transaction():
            return reading.whole(store, self.only(self.heads(store)))

    def window(self, at: str | None = None, reply_to: str | None = None, people: Sequence[str] = ()) -> Room:
        """At least what a reply just after `at` depends on, and nothing later."""
        if is_store(self.source):
            with open_store(self.source) as store, store.transaction():
                return reading.window(store, self.only(self.heads(store)), at, reply_to, people)
        room = self.one() if at is None else self.one().until(at)
        if reply_to is not None:
            room.index(reply_to)
        return room

    def exports(self, paths: Sequence[str], *, for_store: bool = False) -> list[Room]:
        """The rooms of these exports, read together and with this origin's options."""
        from hetergraph.connectors import read_all

        columns, order = dict(map(_column, self.columns or ())), cast("DateOrder | None", self.date_order)
        return read_all(paths, format=self.format, date_order=order, columns=columns, for_store=for_store)

    def heads(self, store: Store) -> list[Head]:
        """The store's rooms that have messages, or the one named."""
        exact = [] if self.room is None else store.heads(name=self.room)
        if exact and store.span(exact[0].name):  # spares a query for each other room
            return exact
        return self.named([head for head in store.heads() if store.span(head.name)])

    def named(self, rooms: list[AnyRoom]) -> list[AnyRoom]:
        """The room that `--room` gives by its name, its key, or its name in another case; without it, all."""
        if self.room is None:
            return rooms
        found = (
            [room for room in rooms if room.name == self.room]
            or [room for room in rooms if room.key == self.room]
            or [room for room in rooms if room.name.casefold() == self.room.casefold()]
        )
        if len(found) != 1:
            raise unknown("room", self.room, (room.name for room in rooms))
        return found

    def only(self, rooms: list[AnyRoom]) -> AnyRoom:
        if not rooms:
            raise InputError(f"{self.source} holds no messages. Add some with `hetergraph ingest`.")
        if len(rooms) > 1:
            names = ", ".join(repr(room.name) for room in rooms[:LISTED])
            rest = " and more, which `hetergraph rooms` lists" if len(rooms) > LISTED else ""
            raise InputError(f"{self.source} has {len(rooms):,} rooms. Choose one with --room: {names}{rest}.")
        return rooms[0]


def _column(pair: str) -> tuple[str, str]:
    field, _, name = pair.partition("=")
    if not (field and name):
        raise InputError(f"--column takes FIELD=NAME, such as text=body, not {pair!r}.")
    return field, name


def linker(rooms: Sequence[Room], model: Path | None) -> Callable[..., Room]:
    """`Engine.link`, for these rooms. If they are linked already, as a store's are, no model is loaded."""
    if model is None and not any(said.needs_linking for room in rooms for said in room):
        return lambda room, start=0: room
    from hetergraph.engine import Engine

    return Engine.load(model).link
