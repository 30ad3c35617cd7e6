"""The `demo` command."""

from pathlib import Path
from typing import Annotated

import typer

from hetergraph.app.printing import message_line, plain
from hetergraph.app.sources import ModelOption
from hetergraph.app.structure import listing, people
from hetergraph.app.voice import BackboneOption, SeedOption, load_knowledge
from hetergraph.conversation import short_ids
from hetergraph.data import HANDBOOK, SAMPLE
from hetergraph.questions import unanswered

commands = typer.Typer()

ANSWERED = 3


@commands.command()
def demo(
    output: Annotated[Path, typer.Option("-o", "--output", metavar="FILE", help="The picture.")] = Path(
        "hetergraph-demo.png"
    ),
    seed: SeedOption = 0,
    model: ModelOption = None,
    backbone: BackboneOption = None,
) -> None:
    """Read a bundled, model-written room; find its threads, write replies and save a picture."""
    from hetergraph import connectors, viz
    from hetergraph.engine import Engine

    viz.check_target(output)
    [room] = connectors.read(SAMPLE)
    engine = Engine.load(model, backbone)
    room = engine.link(room)
    questions = unanswered(room)[-ANSWERED:] or room.utterances[-1:]
    known = load_knowledge([str(HANDBOOK)])
    replies = [engine.reply(room, "helper", reply_to=said.id, knowledge=known, seed=seed) for said in questions]
    viz.draw(room, output, reply=replies[-1])

    print(f"{len(room)} messages by {len(people(room.utterances))} people, in {len(room.threads())} conversations:\n")
    print(*listing(room), sep="\n")
    print("\nA newcomer, who has read the handbook, answers the latest open questions:\n")
    short = short_ids(utterance.id for utterance in room)
    for question, reply in zip(questions, replies, strict=True):
        print(f"{message_line(question, short)}\n    {reply.speaker}: {plain(reply.text)}")
        for source in reply.sources[:1]:
            print(f"    from {Path(source.origin).name}")
    print(f"\nThe picture is in {output}. The log and the handbook are in {SAMPLE.parent}")
