"""The command's entry point. Commands import torch and the like only when they run."""

import gc
import os
import sys
import warnings
from importlib.metadata import version
from typing import Annotated

import typer

from hetergraph.app import botting, chatting, demo, drawing, knowing, logs, replies, serving, structure, training
from hetergraph.app.printing import note
from hetergraph.errors import InputError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for module in (replies, chatting, demo, structure, drawing, logs, knowing, serving, botting, training):
    app.add_typer(module.commands)


def show_version(asked: bool) -> None:
    if asked:
        print(version("hetergraph"))
        raise typer.Exit


@app.callback()
def hetergraph(
    _: Annotated[bool, typer.Option("--version", callback=show_version, help="Print the version.")] = False,
) -> None:
    """Read group chats, find who answers whom, write the next reply, and draw the conversation."""


def main() -> None:
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    warnings.filterwarnings("ignore", category=FutureWarning, module="torch")  # raised by importing torch-geometric
    # Importing the models makes a million lasting objects. Searching them for cycles meanwhile takes a second.
    gc.set_threshold(100_000)
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    try:
        app()
    except (InputError, OSError) as error:
        note(f"hetergraph: {error}")
        sys.exit(2)
