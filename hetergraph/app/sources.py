"""The SOURCE argument that commands share, and the options that say how to read it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from hetergraph.conversation import Room
from hetergraph.errors import InputError, unknown

SourceArgument = Annotated[
    str, typer.Argument(metavar="SOURCE", help="A chat export (file, zip or folder) or a store.")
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

    def rooms(self) -> list[Room]:
        """Every room, or the one named."""
        from hetergraph.connectors import read

        columns = dict(pair.partition("=")[::2] for pair in self.columns or ())
        rooms = read(self.source, format=self.format, date_order=self.date_order, columns=columns or None)
        named = [room for room in rooms if self.room in (None, room.name)]
        if self.room is not None and not named:
            raise unknown("room", self.room, (room.name for room in rooms))
        return named

    def one(self) -> Room:
        """The only room, or the one named."""
        rooms = self.rooms()
        if len(rooms) != 1:
            raise InputError(f"Choose a room with --room: {', '.join(room.name for room in rooms)}.")
        return rooms[0]

    def window(self, at: str | None = None, reply_to: str | None = None, people: Sequence[str] = ()) -> Room:
        """At least what a reply just after `at` depends on, and nothing later."""
        room = self.one()
        return room if at is None else room.until(at)
