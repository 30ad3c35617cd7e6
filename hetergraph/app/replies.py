"""The `reply` command."""

from pathlib import Path
from typing import Annotated

import typer
from msgspec.structs import replace

from hetergraph.app.printing import message_line, note, plain
from hetergraph.app.sources import ColumnOption, DateOrderOption, FormatOption, ModelOption, Origin, RoomOption
from hetergraph.casting import cast
from hetergraph.conversation import Reply, Room, short_ids
from hetergraph.errors import InputError
from hetergraph.progress import progress

commands = typer.Typer()

BackboneOption = Annotated[
    str | None, typer.Option(metavar="NAME|DIR", help="A Hugging Face causal language model to write with.")
]
SeedOption = Annotated[int, typer.Option(metavar="N", help="The same seed gives the same result.")]
DRAWN = 64  # messages linked for the picture


@commands.command()
def reply(
    source: Annotated[str | None, typer.Argument(metavar="SOURCE", help="A chat export or a store.")] = None,
    speaker: Annotated[str | None, typer.Option(metavar="NAME", help="Who replies. May be new to the room.")] = None,
    to: Annotated[str | None, typer.Option(metavar="NAME", help="Whom it is for. Chosen if not given.")] = None,
    reply_to: Annotated[str | None, typer.Option(metavar="ID", help="The message that it answers. Likewise.")] = None,
    at: Annotated[str | None, typer.Option(metavar="ID", help="Reply just after this message.")] = None,
    count: Annotated[int, typer.Option("-n", min=1, max=16, metavar="N", help="How many replies to print.")] = 1,
    seed: SeedOption = 0,
    skill: Annotated[str | None, typer.Option(metavar="NAME", help="The adapter to write with.")] = None,
    explain: Annotated[bool, typer.Option("--explain", help="Show what was read, and every candidate.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the reply record.")] = False,
    draw: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw the reply and what it read.")] = None,
    batch: Annotated[Path | None, typer.Option(metavar="FILE", help="Answer one JSON request a line.")] = None,
    room: RoomOption = None,
    format: FormatOption = None,
    date_order: DateOrderOption = None,
    column: ColumnOption = None,
    model: ModelOption = None,
    backbone: BackboneOption = None,
) -> None:
    """Write the next reply, for a chosen speaker and addressee."""
    from hetergraph.app.requests import record

    if batch is not None:
        if any((source, speaker, to, reply_to, at, skill, draw, room, count > 1)):
            raise InputError(
                "With --batch, each request says what to write. Only --seed, --explain, --model and --backbone apply."
            )
        answer_all(batch, model, backbone, seed, explain)
        return
    if source is None or speaker is None:
        raise InputError("Give a SOURCE and --speaker NAME, or --batch FILE.")
    if draw is not None:
        from hetergraph import viz

        viz.check_target(draw)
    people = [name for name in (speaker, to) if name]
    log = Origin(source, room, format, date_order, column).window(at, reply_to, people)
    cast(log, speaker, to)  # a wrong name is refused before the models load
    from hetergraph.engine import Engine

    engine = Engine.load(model, backbone)
    written = engine.reply(log, speaker, to, reply_to=reply_to, skill=skill, seed=seed, count=count)
    if draw is not None:
        viz.draw(engine.link(log, start=-DRAWN), draw, reply=written)
    if reply_to is None:
        parent = log.utterances[log.index(written.reply_to or "")]
        note(f"{written.speaker} answers {message_line(parent, short_ids(u.id for u in log))}")
    if explain and not as_json:
        print(explanation(written, log))
    texts = [candidate.text for candidate in written.candidates if candidate.fault is None] or [written.text]
    for text in texts[:count]:
        print(record(replace(written, text=text), explain=explain) if as_json else plain(text))


def answer_all(path: Path, model: Path | None, backbone: str | None, seed: int, explain: bool) -> None:
    from hetergraph.app.requests import read_requests, record

    requests = read_requests(path)
    from hetergraph.engine import Engine

    engine = Engine.load(model, backbone)
    with progress("Writing replies", len(requests)) as advance:
        for request in requests:
            print(record(request.answer(engine, seed), explain=explain), flush=True)
            advance(1)


def explanation(written: Reply, room: Room) -> str:
    said, short = {utterance.id: utterance for utterance in room}, short_ids(u.id for u in room)
    lines = [
        "Read, with the message answered last:",
        *(f"  {message_line(said[key], short)}" for key in written.context),
    ]
    lines += ["", "Candidates:", "   score   fit  likelihood"]
    for candidate in written.candidates:
        fault = f"  [{candidate.fault}]" if candidate.fault else ""
        scores = f"{candidate.score:8.2f}{candidate.fit:6.0%}{candidate.likelihood:12.2f}"
        lines.append(f"{scores}  {plain(candidate.text)}{fault}")
    return "\n".join([*lines, ""])
