"""The `train` and `evaluate` commands."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from hetergraph.app.replies import BackboneOption, SeedOption
from hetergraph.app.sources import ColumnOption, DateOrderOption, FormatOption, ModelOption, Origin, RoomOption
from hetergraph.errors import InputError

commands = typer.Typer()

OwnLogs = Annotated[str | None, typer.Argument(metavar="[SOURCE]", help="Your own logs: an export or a store.")]
CorporaOption = Annotated[Path | None, typer.Option(metavar="DIR", help="The public corpora, in place of SOURCE.")]
StepsOption = Annotated[int | None, typer.Option(min=1, metavar="N", help="Training steps of each run.")]


class Part(StrEnum):
    chat = "chat"
    encoder = "encoder"
    all = "all"


class Split(StrEnum):
    dev = "dev"
    test = "test"
    new_domains = "new-domains"
    channel_two = "channel-two"


def one_of(source: str | None, corpora: Path | None) -> None:
    if (source is None) == (corpora is None):
        raise InputError("Give either your own logs as SOURCE, or the public corpora as --corpora DIR.")


def show(name: str, figures: dict[str, float]) -> None:
    print(f"{name}:", *(f"{key}={value:.1f}" for key, value in figures.items()), flush=True)


@commands.command()
def train(
    source: OwnLogs = None,
    output: Annotated[Path, typer.Option("-o", "--output", metavar="DIR", help="Where to save.")] = Path(
        "hetergraph-model"
    ),
    part: Annotated[Part, typer.Option(help="`encoder` alone gives a model that links but cannot reply.")] = Part.chat,
    corpora: CorporaOption = None,
    steps: StepsOption = None,
    seed: SeedOption = 0,
    room: RoomOption = None,
    format: FormatOption = None,
    date_order: DateOrderOption = None,
    column: ColumnOption = None,
    model: ModelOption = None,
    backbone: BackboneOption = None,
) -> None:
    """Adapt the model to your own logs, or train it afresh on the corpora. A killed run resumes when repeated."""
    one_of(source, corpora)
    if output.is_file() or (any(output.glob("*.safetensors")) and not any(output.glob("*.unfinished"))):
        raise InputError(f"{output} is a file or already holds a model. Choose another folder with -o.")
    rooms = Origin(source, room, format, date_order, column).rooms(inferred=False) if source else []
    from hetergraph.model.weights import Weights
    from hetergraph.training.runs import Run

    run = Run(Weights.find(model), Weights(output), backbone, steps, seed)
    parts = {"encoder": part is not Part.chat, "chat": part is not Part.encoder}
    if corpora:
        run.afresh(corpora, **parts)
    else:
        for change in run.adapt(rooms, **parts):
            verdict = "" if change.kept else " That is no better, so the weights stay as they were."
            figures = f"{change.before:.1f} before, {change.after:.1f} after"
            print(f"{change.measure} on {change.held_back} held back: {figures}.{verdict}")
    print(f"Saved. Use it with --model {output}")


@commands.command()
def evaluate(
    source: OwnLogs = None,
    corpora: CorporaOption = None,
    split: Annotated[Split, typer.Option(help="Which labelled IRC logs of the corpora.")] = Split.dev,
    replies: Annotated[int, typer.Option(min=0, metavar="N", help="Replies to measure perplexity on.")] = 100,
    ablate: Annotated[Part | None, typer.Option(help="Instead, train short runs that leave parts out.")] = None,
    steps: StepsOption = None,
    room: RoomOption = None,
    format: FormatOption = None,
    date_order: DateOrderOption = None,
    column: ColumnOption = None,
    model: ModelOption = None,
    backbone: BackboneOption = None,
) -> None:
    """Measure links, next speakers and perplexity: on the corpora, or against the links that your logs state."""
    one_of(source, corpora)
    if ablate and not corpora:
        raise InputError("--ablate trains on the public corpora. Give --corpora DIR.")
    rooms = Origin(source, room, format, date_order, column).rooms(inferred=False) if source else []
    from hetergraph.model.weights import Weights
    from hetergraph.training import ablations, evaluation
    from hetergraph.training.adapting import latest
    from hetergraph.training.corpora import irc
    from hetergraph.training.labelled import from_room

    truths = irc(corpora, split) if corpora else [truth for truth in map(from_room, latest(rooms)) if truth.links]
    if not truths:
        raise InputError(f"{source} states no reply links to measure against. Add some with `hetergraph correct`.")
    weights = Weights.find(model)
    encoder = weights.encoder()
    if ablate and corpora:
        if ablate is not Part.chat:
            for name, figures in ablations.encoders(corpora, encoder.config, steps):
                show(name, figures)
        if ablate is not Part.encoder:
            for name, figures in ablations.skills(corpora, encoder, backbone or weights.backbone(), steps, replies):
                show(name, figures)
        return
    decoder = weights.decoder(encoder, backbone) if replies else None
    show("links", evaluation.links(encoder, truths))
    show("next speaker", evaluation.next_speakers(encoder, truths))
    if decoder and (cases := evaluation.reply_cases(encoder, truths, replies)):
        show(f"perplexity of {len(cases)} replies", evaluation.perplexities(encoder, decoder, cases))
