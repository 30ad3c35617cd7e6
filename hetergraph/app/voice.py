"""What the commands that write replies share: their options, and how a reply is shown."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from msgspec.structs import replace
from typer.core import TyperCommand

from hetergraph.app.printing import message_line, note, plain
from hetergraph.casting import STYLES, check_name
from hetergraph.conversation import Reply, Room, short_ids
from hetergraph.store import is_neo4j

if TYPE_CHECKING:
    from hetergraph.knowledge.facts import Knowledge

WEATHER = "open-meteo"
SOURCES_SHOWN = 3

BackboneOption = Annotated[
    str | None, typer.Option(metavar="NAME|DIR", help="A Hugging Face causal language model to write with.")
]
SeedOption = Annotated[int, typer.Option(metavar="N", help="The same seed gives the same result.")]
KnowledgeOption = Annotated[
    list[str] | None,
    typer.Option(
        metavar="PATH...",
        help=f"Documents, tables, triples, folders, or a Neo4j address. `{WEATHER}` sends place names to that service.",
    ),
]
ProfileOption = Annotated[Path | None, typer.Option(metavar="FILE", help="What the speaker knows about themself.")]
SkillOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="The adapter to write with. Chosen if not given.")
]
StyleOption = Annotated[
    str | None, typer.Option(metavar="NAME|FILE", help=f"One of {', '.join(STYLES)}; or a text file of examples.")
]


class Knowing(TyperCommand):
    """A command whose `--knowledge` takes any number of paths, as from a shell's wildcard."""

    allow_extra_args = True

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        extra = super().parse_args(ctx, args)
        if extra and not ctx.params["knowledge"]:
            ctx.fail(f"Got unexpected extra arguments ({' '.join(extra)})")
        ctx.params["knowledge"] = [*(ctx.params["knowledge"] or ()), *extra]
        return []


def load_knowledge(places: Sequence[str] | None) -> "list[Knowledge]":
    """Files are read now, so that a bad one is refused before the models load."""
    from hetergraph.knowledge.base import Base
    from hetergraph.knowledge.reading import read_facts

    paths: list[Path] = []
    found: list[Knowledge] = []
    for place in places or ():
        if place == WEATHER:
            from hetergraph.knowledge.weather import OpenMeteo

            found.append(OpenMeteo())
        elif is_neo4j(place):
            from hetergraph.store.neo4j_graph import Graph

            found.append(Graph(place))
        else:
            paths.append(Path(place))
    return [*found, Base(read_facts(paths))] if paths else found


def load_style(style: str | None) -> str | Path | None:
    """A style's name, or the path of a user's examples."""
    if style and style not in STYLES and Path(style).is_file():
        return Path(style)
    check_name("style", style, STYLES)
    return style


def show(reply: Reply, room: Room, *, count: int = 1, explain: bool = False, as_json: bool = False) -> None:
    """The best `count` sound candidates on standard output, and the sources on standard error."""
    from hetergraph.app.requests import record

    if explain and not as_json:
        print(explanation(reply, room))
    texts = [candidate.text for candidate in reply.candidates if candidate.fault is None] or [reply.text]
    for text in texts[:count]:
        print(record(replace(reply, text=text), explain=explain) if as_json else plain(text), flush=True)
    if not as_json:
        for origin in list(dict.fromkeys(source.origin for source in reply.sources))[:SOURCES_SHOWN]:
            note(f"Source: {origin}")


def explanation(reply: Reply, room: Room) -> str:
    said, short = {utterance.id: utterance for utterance in room}, short_ids(u.id for u in room)
    lines = [f"Skill: {reply.skill}", "", "Read, with the message answered last:"]
    lines += [f"  {message_line(said[key], short)}" for key in reply.context]
    if reply.sources:
        lines += [
            "",
            "Sources:",
            *(plain(f"  {s.origin}: {' | '.join(filter(None, s.triple))}") for s in reply.sources),
        ]
    if spans := reply.candidates[0].spans:
        lines += ["", "Where each word came from:", *(f"  {origin:9}{plain(text)}" for text, origin in spans)]
    lines += ["", "Candidates:", "   score   fit  likelihood"]
    for candidate in reply.candidates:
        fault = f"  [{candidate.fault}]" if candidate.fault else ""
        scores = f"{candidate.score:8.2f}{candidate.fit:6.0%}{candidate.likelihood:12.2f}"
        lines.append(f"{scores}  {plain(candidate.text)}{fault}")
    return "\n".join([*lines, ""])
