"""The `draw` command."""

from pathlib import Path
from typing import Annotated

import typer

from hetergraph.app.sources import (
    ColumnOption,
    DateOrderOption,
    FormatOption,
    ModelOption,
    Origin,
    RoomOption,
    SourceArgument,
    linker,
)

commands = typer.Typer()

LEAD_IN = 200  # messages linked before the first one shown, to find the threads that are already under way


@commands.command()
def draw(
    source: SourceArgument,
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="FILE", help="A .png, .svg or .pdf picture, or an .html page.")
    ],
    view: Annotated[str, typer.Option(metavar="graph|threads|people", help="What to draw.")] = "graph",
    last: Annotated[
        int | None, typer.Option(metavar="N", help="How many messages to show. Each view has a legible default.")
    ] = None,
    at: Annotated[str | None, typer.Option(metavar="ID", help="End at this message.")] = None,
    thread: Annotated[str | None, typer.Option(metavar="ID", help="Only the thread that holds this message.")] = None,
    no_link: Annotated[bool, typer.Option("--no-link", help="Only the links that the log states; no model.")] = False,
    room: RoomOption = None,
    format: FormatOption = None,
    date_order: DateOrderOption = None,
    column: ColumnOption = None,
    model: ModelOption = None,
) -> None:
    """Draw a room as a picture, or as a page to explore."""
    from hetergraph import viz

    size = viz.extent(viz.check_target(output), view, last)
    whole = Origin(source, room, format, date_order, column).one()
    head = whole if at is None else whole.until(at)
    if thread is not None:
        thread = head.utterances[head.index(thread)].id
    if not no_link:
        start = max(0, len(head) - size - LEAD_IN) if thread is None else 0  # a thread may begin anywhere
        whole = whole.holding((*linker([head], model)(head, start=start), *whole.utterances[len(head) :]))
    viz.draw(whole, output, view=view, last=last, at=at, thread=thread)
    print(output)
