"""The commands that show who is talking to whom: `threads` and `next`."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated

import msgspec
import typer

from hetergraph.app.printing import message_line, note, plain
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
from hetergraph.conversation import Room, Utterance, short_ids
from hetergraph.questions import unanswered
from hetergraph.wording import counted

commands = typer.Typer()

JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON Lines.")]


@commands.command()
def threads(
    source: SourceArgument,
    open_questions: Annotated[bool, typer.Option("--unanswered", help="List questions that nobody answered.")] = False,
    full: Annotated[bool, typer.Option("--full", help="Print every message of each conversation.")] = False,
    as_json: JsonOption = False,
    room: RoomOption = None,
    format: FormatOption = None,
    date_order: DateOrderOption = None,
    column: ColumnOption = None,
    model: ModelOption = None,
) -> None:
    """Print the conversations that are tangled in a room."""
    log = Origin(source, room, format, date_order, column).one()
    log = linker([log], model)(log)
    if open_questions:
        questions, short = unanswered(log), short_ids(u.id for u in log)
        for question in questions:
            print(msgspec.json.encode(question.record(log.name)).decode() if as_json else dated(question, short))
        note(f"{counted(len(questions), 'unanswered question')}.")
    elif as_json:
        for thread, said in log.threads().items():
            summary = {
                "thread": thread,
                "people": people(said),
                "opening": said[0].text,
                "messages": [u.id for u in said],
            }
            print(msgspec.json.encode(summary).decode())
    else:
        print(*listing(log, full=full), sep="\n")


def people(said: Sequence[Utterance]) -> list[str]:
    return list({utterance.speaker_id: utterance.speaker for utterance in said}.values())


def dated(utterance: Utterance, short: Mapping[str, str]) -> str:
    when = (
        f"{utterance.time:%Y-%m-%d %H:%M} "
        if utterance.time
        else f"{utterance.clock:%H:%M} "
        if utterance.clock
        else ""
    )
    return when + message_line(utterance, short)


def listing(room: Room, *, full: bool = False) -> Iterator[str]:
    short = short_ids(utterance.id for utterance in room)
    for said in room.threads().values():
        yield dated(said[0], short)
        yield plain(f"    {counted(len(said), 'message')}: {', '.join(people(said))}")
        if full:
            yield from (f"    {message_line(utterance, short, 2000)}" for utterance in said[1:])


@commands.command("next")
def next_speaker(
    source: SourceArgument,
    count: Annotated[int, typer.Option("-n", min=1, metavar="N", help="How many people to list.")] = 5,
    at: Annotated[str | None, typer.Option(metavar="ID", help="As things stood just after this message.")] = None,
    as_json: JsonOption = False,
    room: RoomOption = None,
    format: FormatOption = None,
    date_order: DateOrderOption = None,
    column: ColumnOption = None,
    model: ModelOption = None,
) -> None:
    """Say who is likely to speak next, and to whom."""
    log = Origin(source, room, format, date_order, column).window(at)
    from hetergraph.engine import Engine

    said, short = {utterance.id: utterance for utterance in log}, short_ids(utterance.id for utterance in log)
    for forecast in Engine.load(model).next(log, count):
        answering = f", answering {message_line(said[forecast.reply_to], short, 80)}" if forecast.reply_to else ""
        line = f"{forecast.probability:4.0%}  {plain(forecast.speaker)}{answering}"
        print(msgspec.json.encode(forecast).decode() if as_json else line)
