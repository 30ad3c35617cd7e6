"""The `reply` command."""

from pathlib import Path
from typing import Annotated

import typer

from hetergraph.app.printing import message_line, note
from hetergraph.app.sources import ColumnOption, DateOrderOption, FormatOption, ModelOption, Origin, RoomOption
from hetergraph.app.voice import (
    BackboneOption,
    Knowing,
    KnowledgeOption,
    ProfileOption,
    SeedOption,
    SkillOption,
    StyleOption,
    load_knowledge,
    load_style,
    show,
)
from hetergraph.casting import cast, check_name, skills
from hetergraph.conversation import short_ids
from hetergraph.errors import InputError
from hetergraph.progress import progress
from hetergraph.store import is_store

commands = typer.Typer()

DRAWN = 64  # messages linked for the picture


@commands.command(cls=Knowing)
def reply(
    source: Annotated[str | None, typer.Argument(metavar="SOURCE", help="A chat export or a store.")] = None,
    speaker: Annotated[str | None, typer.Option(metavar="NAME", help="Who replies. May be new to the room.")] = None,
    to: Annotated[str | None, typer.Option(metavar="NAME", help="Whom it is for. Chosen if not given.")] = None,
    reply_to: Annotated[str | None, typer.Option(metavar="ID", help="The message that it answers. Likewise.")] = None,
    at: Annotated[str | None, typer.Option(metavar="ID", help="Reply just after this message.")] = None,
    count: Annotated[int, typer.Option("-n", min=1, max=16, metavar="N", help="How many replies to print.")] = 1,
    seed: SeedOption = 0,
    knowledge: KnowledgeOption = None,
    profile: ProfileOption = None,
    skill: SkillOption = None,
    style: StyleOption = None,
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
    from hetergraph.knowledge.profiles import read_profile
    from hetergraph.store.knowing import Stored

    if batch is not None and any((source, speaker, to, reply_to, at, profile, skill, style, draw, room, count > 1)):
        raise InputError(
            "With --batch, each request says what to write. "
            "Only --knowledge, --seed, --explain, --model and --backbone apply."
        )
    if batch is not None:
        answer_all(batch, knowledge, model, backbone, seed, explain)
        return
    if source is None or speaker is None:
        raise InputError("Give a SOURCE and --speaker NAME, or --batch FILE.")
    if draw is not None:
        from hetergraph import viz

        viz.check_target(draw)
    people = [name for name in (speaker, to) if name]
    log = Origin(source, room, format, date_order, column).window(at, reply_to, people)
    who, _ = cast(log, speaker, to)  # all that is wrong is refused before the models load
    check_name("skill", skill, skills(model))
    known, manner = load_knowledge(knowledge), load_style(style)
    own = read_profile(profile) if profile else None
    if is_store(source):
        known.append(stored := Stored(source, log.name))
        own = own or stored.profile(who.id)
    from hetergraph.engine import Engine

    engine = Engine.load(model, backbone)
    written = engine.reply(
        log,
        speaker,
        to,
        reply_to=reply_to,
        knowledge=known,
        profile=own,
        skill=skill,
        style=manner,
        seed=seed,
        count=count,
    )
    if draw is not None:
        viz.draw(engine.link(log, start=-DRAWN), draw, reply=written)
    if reply_to is None:
        parent = log.utterances[log.index(written.reply_to or "")]
        note(f"{written.speaker} answers {message_line(parent, short_ids(u.id for u in log))}")
    show(written, log, count=count, explain=explain, as_json=as_json)


def answer_all(
    path: Path, knowledge: list[str] | None, model: Path | None, backbone: str | None, seed: int, explain: bool
) -> None:
    from hetergraph.app.requests import read_requests, record

    requests, known = read_requests(path, skills(model)), load_knowledge(knowledge)
    from hetergraph.engine import Engine

    engine = Engine.load(model, backbone)
    with progress("Writing replies", len(requests)) as advance:
        for request in requests:
            print(record(request.answer(engine, seed, known), explain=explain), flush=True)
            advance(1)
