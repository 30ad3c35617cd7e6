"""The `train` and `evaluate` commands."""

import re
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from hetergraph.app.sources import ColumnOption, DateOrderOption, FormatOption, ModelOption, Origin, RoomOption
from hetergraph.app.voice import BackboneOption, SeedOption
from hetergraph.casting import SKILLS, check_name
from hetergraph.errors import InputError

commands = typer.Typer()

OwnLogs = Annotated[str | None, typer.Argument(metavar="[SOURCE]", help="Your own logs: an export or a store.")]
CorporaOption = Annotated[Path | None, typer.Option(metavar="DIR", help="The public corpora, in place of SOURCE.")]
StepsOption = Annotated[int | None, typer.Option(min=1, metavar="N", help="Training steps of each run.")]

RECIPES = ("knowledge", "persona", "empathy", "goals", "styles")
SKILL_NAME = re.compile(r"[a-z][a-z0-9_-]{0,39}")


class Part(StrEnum):
    chat = "chat"
    encoder = "encoder"
    all = "all"


class Ablation(StrEnum):
    chat = "chat"
    encoder = "encoder"
    all = "all"
    knowledge = "knowledge"
    persona = "persona"


class Split(StrEnum):
    dev = "dev"
    test = "test"
    new_domains = "new-domains"
    channel_two = "channel-two"


def one_of(source: str | None, corpora: Path | None) -> None:
    if (source is None) == (corpora is None):
        raise InputError("Give either your own logs as SOURCE, or the public corpora as --corpora DIR.")


def check_skill(skill: str, built_in: bool, other_part: bool) -> None:
    if other_part:
        raise InputError("--skill trains one skill on the model's own backbone. Leave out --part and --backbone.")
    if built_in:
        check_name("recipe", skill, RECIPES)
    elif skill in SKILLS or not SKILL_NAME.fullmatch(skill):
        raise InputError(f"{skill!r} cannot name a new skill. Use up to 40 of a-z, 0-9, - and _, and no built-in name.")


def show(name: str, figures: dict[str, float]) -> None:
    print(f"{name}:", *(f"{key}={value:.1f}" for key, value in figures.items()), flush=True)


@commands.command()
def train(
    source: OwnLogs = None,
    output: Annotated[Path, typer.Option("-o", "--output", metavar="DIR", help="Where to save.")] = Path(
        "hetergraph-model"
    ),
    part: Annotated[Part, typer.Option(help="`encoder` alone gives a model that links but cannot reply.")] = Part.chat,
    skill: Annotated[
        str | None, typer.Option(metavar="NAME", help=f"Add a skill. With --corpora, one of {', '.join(RECIPES)}.")
    ] = None,
    speaker: Annotated[str | None, typer.Option(metavar="NAME", help="Whose replies a new skill learns.")] = None,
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
    if skill is not None:
        check_skill(skill, corpora is not None, part is not Part.chat or backbone is not None)
    if speaker and not (skill and source):
        raise InputError("--speaker says whose replies a new skill learns. Give it with SOURCE and --skill NAME.")
    if output.is_file() or (any(output.glob("*.safetensors")) and not any(output.glob("*.unfinished"))):
        raise InputError(f"{output} is a file or already holds a model. Choose another folder with -o.")
    rooms = Origin(source, room, format, date_order, column).rooms(inferred=False) if source else []
    from hetergraph.model.weights import Weights
    from hetergraph.training.runs import Run
    from hetergraph.training.skilling import Skilling

    run = Run(Weights.find(model), Weights(output), backbone, steps, seed)
    parts = {"encoder": part is not Part.chat, "chat": part is not Part.encoder}
    if corpora and skill:
        Skilling(run).built_in(skill, corpora)
    elif corpora:
        run.afresh(corpora, **parts)
    else:
        for change in [Skilling(run).new(skill, rooms, speaker)] if skill else run.adapt(rooms, **parts):
            verdict = "" if change.kept else " That is no better, so the weights stay as they were."
            figures = f"{change.before:.1f} before, {change.after:.1f} after"
            print(f"{change.measure} on {change.held_back} held back: {figures}.{verdict}")
    print(f"Saved. Use it with --model {output}")


@commands.command()
def evaluate(
    source: OwnLogs = None,
    corpora: CorporaOption = None,
    split: Annotated[Split, typer.Option(help="Which labelled IRC logs of the corpora.")] = Split.dev,
    replies: Annotated[int, typer.Option(min=0, metavar="N", help="Replies to measure on.")] = 100,
    skill: Annotated[str | None, typer.Option(metavar="NAME", help=f"Instead, one of {', '.join(RECIPES)}.")] = None,
    ablate: Annotated[Ablation | None, typer.Option(help="Instead, train short runs that leave parts out.")] = None,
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
    if (ablate or skill) and not corpora:
        raise InputError("--ablate and --skill work on the public corpora. Give --corpora DIR.")
    check_name("recipe", skill, RECIPES)
    if corpora and (skill or ablate in (Ablation.knowledge, Ablation.persona)):
        from hetergraph.engine import Engine
        from hetergraph.training import grading

        engine, count = Engine.load(model, backbone), max(2, replies)
        found = grading.ablations(engine, ablate, corpora, count, steps) if ablate else None
        for name, figures in found or grading.figures(engine, skill or "", corpora, count):
            show(name, figures)
        return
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
        if ablate is not Ablation.chat:
            for name, figures in ablations.encoders(corpora, encoder.config, steps):
                show(name, figures)
        if ablate is not Ablation.encoder:
            for name, figures in ablations.skills(corpora, encoder, backbone or weights.backbone(), steps, replies):
                show(name, figures)
        return
    decoder = weights.decoder(encoder, backbone) if replies else None
    show("links", evaluation.links(encoder, truths))
    show("next speaker", evaluation.next_speakers(encoder, truths))
    if decoder and (cases := evaluation.reply_cases(encoder, truths, replies)):
        show(f"perplexity of {len(cases)} replies", evaluation.perplexities(encoder, decoder, cases))
