"""The `bot` command."""

import os
import signal
from contextlib import suppress
from typing import Annotated

import typer

from hetergraph.app import voice
from hetergraph.app.printing import note
from hetergraph.app.sources import ModelOption
from hetergraph.casting import check_name, skills
from hetergraph.conversation import Reply, Room, Utterance
from hetergraph.store import open_store

commands = typer.Typer()


@commands.command(cls=voice.Knowing)
def bot(
    address: Annotated[str, typer.Argument(metavar="ADDRESS", help="'ircs://host/#channel', or irc:// without TLS.")],
    nick: Annotated[str, typer.Option(metavar="NAME", help="The bot's nick.")] = "heterbot",
    account: Annotated[
        str | None, typer.Option(metavar="NAME", help="For SASL, if not the nick. Set HETERGRAPH_IRC_PASSWORD.")
    ] = None,
    db: Annotated[str, typer.Option(metavar="STORE", help="The store, which is created if need be.")] = "hetergraph.db",
    room: Annotated[str | None, typer.Option(metavar="NAME", help="The stored room, if not the channel's.")] = None,
    open_questions: Annotated[
        int | None,
        typer.Option(min=0, metavar="SECONDS", help="Also answer, from a source, questions left open this long."),
    ] = None,
    sources_only: Annotated[bool, typer.Option("--sources-only", help="Stay silent without a source.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print what it would say, and say nothing.")] = False,
    ignore: Annotated[list[str] | None, typer.Option(metavar="NICK", help="Another bot. Repeatable.")] = None,
    turns: Annotated[int, typer.Option(min=1, metavar="N", help="The most replies in a row to one person.")] = 8,
    knowledge: voice.KnowledgeOption = None,
    profile: voice.ProfileOption = None,
    skill: voice.SkillOption = None,
    style: voice.StyleOption = None,
    seed: voice.SeedOption = 0,
    model: ModelOption = None,
    backbone: voice.BackboneOption = None,
) -> None:
    """Join an IRC channel, keep its graph in a store, and reply when addressed."""
    from hetergraph.app.bot import Bot
    from hetergraph.app.manners import Manners
    from hetergraph.connectors.irc_address import PASSWORD, Address, Login
    from hetergraph.connectors.irc_live import Channel
    from hetergraph.knowledge.profiles import read_profile
    from hetergraph.store.knowing import Stored

    login = Login(Address.parse(address), nick, account, os.environ.get(PASSWORD) or None)
    room = room or login.address.channel
    check_name("skill", skill, skills(model))
    stored, given, manner = Stored(db, room), voice.load_knowledge(knowledge), voice.load_style(style)
    own = read_profile(profile) if profile else None
    from hetergraph.engine import Engine

    engine = Engine.load(model, backbone)
    engine.warm()

    def write(window: Room, speaker: str, said: Utterance) -> Reply:
        return engine.reply(
            window,
            speaker,
            said.speaker_id,
            reply_to=said.id,
            knowledge=[*given, stored],
            profile=own or stored.profile(nick),
            skill=skill,
            style=manner,
            seed=seed,
        )

    with open_store(db, create=True) as store, suppress(KeyboardInterrupt):
        # A trial loads the models and indexes the knowledge before anybody is kept waiting.
        trial = Utterance("trial", "a guest", "a guest", "Hello?")
        write(Room(room, (trial,)), nick, trial)
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        ignored = frozenset(other.casefold() for other in ignore or ())
        manners = Manners(turns, open_questions)
        Bot(Channel(login, note), store, room, engine.link, write, manners, ignored, sources_only, dry_run).run()
