"""The `chat` command: a room of two, in which each message replies to the one before."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer
from ftfy.fixes import fix_surrogates

from hetergraph.app import voice
from hetergraph.app.printing import note, plain
from hetergraph.app.sources import ModelOption
from hetergraph.casting import check_name, skills
from hetergraph.connectors.drafts import MAX_TEXT
from hetergraph.conversation import Link, Room, Utterance
from hetergraph.errors import InputError
from hetergraph.progress import stderr

commands = typer.Typer()


@commands.command(cls=voice.Knowing)
def chat(
    speaker: Annotated[str, typer.Option(metavar="NAME", help="Who answers you.")] = "host",
    to: Annotated[str, typer.Option(metavar="NAME", help="Your own name.")] = "guest",
    seed: voice.SeedOption = 0,
    knowledge: voice.KnowledgeOption = None,
    profile: voice.ProfileOption = None,
    skill: voice.SkillOption = None,
    style: voice.StyleOption = None,
    explain: Annotated[bool, typer.Option("--explain", help="Show what was read, and every candidate.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print each reply's record.")] = False,
    history: Annotated[Path | None, typer.Option(metavar="FILE", help="Keep the lines you type for next time.")] = None,
    model: ModelOption = None,
    backbone: voice.BackboneOption = None,
) -> None:
    """Talk with one speaker in the terminal, or pipe in one message a line."""
    from hetergraph.knowledge.profiles import read_profile

    if len({name.strip().removeprefix("@").casefold() for name in (speaker, to)} - {""}) < 2:
        raise InputError("--speaker and --to need two different names, neither of them empty.")
    check_name("skill", skill, skills(model))
    own = read_profile(profile) if profile else None
    known, manner = voice.load_knowledge(knowledge), voice.load_style(style)
    is_live = sys.stdin.isatty()
    lines = typed(to, history) if is_live else piped()
    from hetergraph.engine import Engine

    engine, room = Engine.load(model, backbone), Room("chat", ())
    if is_live:
        note(f"You are talking with {speaker}. Ctrl-D leaves.")
    for text in filter(None, map(message, lines)):
        room = extended(room, to, text)
        last = room.utterances[-1].id
        reply = engine.reply(
            room, speaker, to, reply_to=last, knowledge=known, profile=own, skill=skill, style=manner, seed=seed
        )
        if is_live and sys.stdout.isatty() and not (explain or as_json):
            stderr.print(f"{plain(speaker)}> ", end="")
        voice.show(reply, room, explain=explain, as_json=as_json)
        room = extended(room, speaker, reply.text)


def extended(room: Room, speaker: str, text: str) -> Room:
    parent = room.utterances[-1].id if room else None
    link: Link | None = "stated" if parent else None
    said = Utterance(str(len(room) + 1), speaker, speaker, text, reply_to=parent, link=link, thread="1")
    return room.holding([*room, said])


def message(line: str) -> str:
    if len(line) > MAX_TEXT:
        raise InputError(f"A message has over {MAX_TEXT:,} characters. Shorten it.")
    return fix_surrogates(line).removeprefix("\ufeff").strip()


def typed(name: str, history: Path | None) -> Iterator[str]:
    """Lines from the editor, until Ctrl-C or Ctrl-D. A bad `history` is refused at once."""
    from prompt_toolkit import PromptSession
    from prompt_toolkit.history import FileHistory
    from prompt_toolkit.output import create_output

    if history:
        history.touch(0o600)
        history.open("a").close()
    editor = PromptSession[str](
        f"{plain(name)}> ",
        history=FileHistory(history) if history else None,
        output=create_output(always_prefer_tty=True),
    )

    def ask() -> str | None:
        try:
            return editor.prompt()
        except (EOFError, KeyboardInterrupt):
            return None

    return iter(ask, None)


def piped() -> Iterator[str]:
    try:
        yield from iter(lambda: sys.stdin.readline(MAX_TEXT + 1), "")
    except UnicodeError as error:
        raise InputError("Standard input is not UTF-8 text. Convert it, with one message a line.") from error
