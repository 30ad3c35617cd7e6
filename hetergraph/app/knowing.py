"""The commands that give a store knowledge and profiles, and take them away."""

import json
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Annotated

import typer

from hetergraph.app.amending import whereabouts
from hetergraph.app.printing import note, plain
from hetergraph.app.sources import ModelOption, Origin
from hetergraph.errors import InputError
from hetergraph.knowledge.facts import Embed
from hetergraph.knowledge.index import PROFILE, Scope, Shelf
from hetergraph.progress import progress
from hetergraph.store import open_store
from hetergraph.store.protocol import Store
from hetergraph.wording import counted

commands = typer.Typer()

DbOption = Annotated[str, typer.Option("--db", metavar="STORE", help="The store.")]
RoomOption = Annotated[str | None, typer.Option("--room", metavar="NAME", help="For this room alone.")]
SpeakerOption = Annotated[
    str | None, typer.Option("--speaker", metavar="NAME", help="This person's own: nobody else's reply sees it.")
]

DEFAULT = "hetergraph.db"


@commands.command()
def learn(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Documents, tables, triples or folders.")],
    db: DbOption = DEFAULT,
    room: RoomOption = None,
    speaker: SpeakerOption = None,
    model: ModelOption = None,
) -> None:
    """Add knowledge to a store. A file that it has learnt before is brought up to date."""
    from hetergraph.knowledge.reading import files_in, read_facts
    from hetergraph.store import knowing

    with progress("Reading", None):
        files = {str(path.resolve()): list(read_facts([path])) for path in files_in(paths)}
    with open_store(db, create=room is None) as store:
        with store.transaction():
            scope, known = _scope(store, db, room, speaker), store.shelves()
        meaning = cache(lambda: _meaning(model))
        for name, facts in files.items():
            with progress(plain(f"Learning {Path(name).name}"), len(facts)) as advance:
                is_changed = knowing.learn(store, Shelf(name, scope), facts, lambda texts: meaning()(texts), advance)
            outcome = "unchanged" if not is_changed else "replaced" if Shelf(name, scope) in known else "added"
            print(plain(f"{name}: {counted(sum(len(fact.sources) for fact in set(facts)), 'triple')}, {outcome}"))
        _remove(store, {shelf: known[shelf] for shelf in _under(known, scope, paths) if not Path(shelf.name).exists()})


@commands.command()
def learnt(
    db: DbOption = DEFAULT,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON record a file or profile.")] = False,
) -> None:
    """List the files and profiles that a store has learnt, and whom each is for."""
    with open_store(db) as store, store.transaction():
        shelves = store.shelves()
    for shelf in sorted(shelves, key=lambda shelf: (shelf.scope.room or "", shelf.scope.speaker_id or "", shelf.name)):
        record = {"name": shelf.name, **shelf.scope._asdict(), "triples": shelves[shelf]}
        line = f"{shelf.name}: {counted(shelves[shelf], 'triple')}, {_whose(shelf.scope)}"
        print(json.dumps(record, ensure_ascii=False) if as_json else plain(line))


@commands.command()
def unlearn(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Files or folders, which need not exist now.")],
    db: DbOption = DEFAULT,
    room: RoomOption = None,
    speaker: SpeakerOption = None,
) -> None:
    """Remove what `learn` added with the same --room and --speaker."""
    with open_store(db) as store:
        with store.transaction():
            scope, known = _scope(store, db, room, speaker), store.shelves()
        for path in paths:
            if not _under(known, scope, [path]):
                raise InputError(f"Nothing from {path} was learnt {_whose(scope)}. `hetergraph learnt` lists what was.")
        _remove(store, {shelf: known[shelf] for shelf in _under(known, scope, paths)})


@commands.command()
def profile(
    speaker: Annotated[str, typer.Argument(metavar="NAME", help="Whose profile.")],
    path: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help="A profile to store in place of theirs.")
    ] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Remove their profile.")] = False,
    db: DbOption = DEFAULT,
    room: RoomOption = None,
) -> None:
    """Show, set or clear the profile that a person's replies draw on."""
    from hetergraph.knowledge.profiles import read_profile
    from hetergraph.store.knowing import profile_of, put_profile

    if clear and path is not None:
        raise InputError("Give a file or --clear, not both.")
    given = None if path is None else read_profile(path)
    with (
        open_store(db, create=given is not None and room is None) as store,
        store.transaction(write=bool(given or clear)),
    ):
        scope = _scope(store, db, room, speaker)
        held = store.notes(Shelf(PROFILE, scope)) if clear else profile_of(store, scope)
        if not (given or held):
            raise InputError(f"There is no profile {_whose(scope)}. `hetergraph learnt` lists those that there are.")
        if given or clear:
            put_profile(store, scope, speaker, given or [])
    if given or clear:
        print(plain(f"Profile {'set' if given else 'cleared'} {_whose(scope)}."))
    else:
        print(*map(plain, json.dumps(held, ensure_ascii=False, indent=2).split("\n")), sep="\n")


def _meaning(model: Path | None) -> Embed:
    from hetergraph.engine import Engine

    return Engine.load(model).meaning


def _scope(store: Store, db: str, room: str | None, speaker: str | None) -> Scope:
    """A speaker who is in no room yet, such as a bot, has their name as their id, as they do in a reply."""
    heads = Origin(db, room).named(store.heads())
    name = None if room is None else heads[0].name
    if speaker is None:
        return Scope(name)
    if not speaker.strip():
        raise InputError("The speaker's name is empty. Give the name of someone in a room, or a new one.")
    ids = set(whereabouts(store, heads, speaker).values())
    if len(ids) > 1:
        raise InputError(f"{speaker!r} has a different id in different rooms. Choose a room with --room.")
    if not ids and all(shelf.scope.speaker_id != speaker for shelf in store.shelves()):
        note(f"Nobody has spoken as {speaker!r} yet, so this is for a new speaker of exactly that name.")
    return Scope(name, min(ids, default=speaker))


def _under(shelves: Iterable[Shelf], scope: Scope, paths: Sequence[Path]) -> list[Shelf]:
    roots = [path.resolve() for path in paths]
    return [shelf for shelf in shelves if shelf.scope == scope and any(map(Path(shelf.name).is_relative_to, roots))]


def _remove(store: Store, shelves: dict[Shelf, int]) -> None:
    with store.transaction(write=True):
        for shelf in shelves:
            store.put_notes(shelf, [])
    for shelf, triples in shelves.items():
        print(plain(f"{shelf.name}: {counted(triples, 'triple')}, removed"))


def _whose(scope: Scope) -> str:
    speaker = "everybody" if scope.speaker_id is None else repr(scope.speaker_id)
    return f"for {speaker} in {'every room' if scope.room is None else repr(scope.room)}"
