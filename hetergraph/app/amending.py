"""The commands that change what a store holds: correcting a link, and forgetting a room or a person."""

from typing import Annotated

import typer
from msgspec import UNSET, UnsetType

from hetergraph.app.printing import note, plain
from hetergraph.app.sources import Origin, RoomOption
from hetergraph.conversation import Room, Utterance
from hetergraph.errors import InputError, unknown
from hetergraph.knowledge.index import Shelf
from hetergraph.store import links, open_store, reading
from hetergraph.store.entries import Correction
from hetergraph.store.forgetting import forget_person
from hetergraph.store.protocol import Head, Store
from hetergraph.wording import counted

StoreArgument = Annotated[str, typer.Argument(metavar="STORE", help="A store that `ingest` wrote.")]


def correct(
    db: StoreArgument,
    message: Annotated[str, typer.Argument(metavar="ID", help="The message's id, or a unique prefix.")],
    reply_to: Annotated[str | None, typer.Option(metavar="ID", help="The message that it answers.")] = None,
    opens_thread: Annotated[bool, typer.Option("--opens-thread", help="It answers no message.")] = False,
    to: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Who it is for. Repeatable.")] = None,
    to_nobody: Annotated[bool, typer.Option("--to-nobody", help="It is for nobody in particular.")] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Take back this message's corrections.")] = False,
    room: RoomOption = None,
) -> None:
    """State which message a stored message answers, or who it is for. No later ingest undoes it."""
    if (reply_to is not None and opens_thread) or (to and to_nobody):
        raise InputError("Give only one of --reply-to and --opens-thread, and only one of --to and --to-nobody.")
    if undo == bool(reply_to is not None or opens_thread or to or to_nobody):
        raise InputError("Give a correction (--reply-to, --opens-thread, --to, --to-nobody), or else --undo.")
    origin = Origin(db, room)
    with open_store(db) as store, store.transaction(write=True):
        head = origin.only(origin.heads(store))
        span = store.span(head.name)
        entry = reading.find(store, head.name, message, span)
        parent: str | UnsetType | None = None if opens_thread else UNSET
        if reply_to is not None:
            parent = reading.find(store, head.name, reply_to, span).utterance.id
        addressees = _addressees(reading.outline(store, head), to) if to else () if to_nobody else UNSET
        links.correct(store, head.name, entry, None if undo else Correction(parent, addressees))
        corrected = reading.find(store, head.name, entry.utterance.id, span)
    print(plain(_described(corrected.utterance)))


def forget(
    db: StoreArgument,
    room: Annotated[
        str | None, typer.Option(metavar="NAME", help="The room to delete, or to look for --person in.")
    ] = None,
    person: Annotated[
        str | None, typer.Option(metavar="NAME", help="Delete this person's messages, triples and profile.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
    finish: Annotated[bool, typer.Option("--finish", help="Only erase what an interrupted forget left.")] = False,
) -> None:
    """Delete a room or a person from a store, for good."""
    if finish == (room is not None or person is not None):
        raise InputError("Say what to forget, with --room, --person or both; or give --finish alone.")
    with open_store(db) as store:
        done = [] if finish else _delete(store, Origin(db, room), person, yes)
        try:
            store.scrub()
        except InputError as error:
            remedy = f"Deleted text may still be in the file: run `hetergraph forget {db} --finish`."
            raise InputError(f"{error} {remedy}") from error
    for line in done:
        print(plain(line))


def _addressees(outline: Room, names: list[str]) -> tuple[str, ...]:
    """Each name as the room spells it; for an id, the person's latest name."""
    spellings = {said.speaker for said in outline}
    found = []
    for name in names:
        if (person := outline.person(name)) is None:
            raise unknown("person", name, spellings)
        found.append(name if name in spellings else outline.people()[person])
    return tuple(dict.fromkeys(found))


def _described(said: Utterance) -> str:
    parent = f"answers {said.reply_to}" if said.reply_to else "opens a thread" if said.link else "is not yet linked"
    addressees = f", and is for {', '.join(said.addressees)}" if said.addressees else ""
    return f"{said.id} ({said.speaker}) {parent}{addressees}."


def _delete(store: Store, origin: Origin, person: str | None, yes: bool) -> list[str]:
    """Ask, delete, and return a line for each room touched."""
    with store.transaction():
        heads = origin.named(store.heads())
        targets = {} if person is None else whereabouts(store, heads, person)
        silent = [] if person is None else _silent_shelves(store, origin, heads, person, targets)
        if person is not None and not (targets or silent):
            raise unknown("person", person, (alias.name for head in heads for alias in store.aliases(head.name)))
    rooms = ", ".join(map(repr, targets)) or "the store"
    what = f"the room {heads[0].name!r}" if person is None else f"{person!r} from {rooms}"
    if not yes:
        typer.confirm(f"Delete {what} for good?", abort=True, err=True)
    with store.transaction(write=True):
        held = sum(store.shelves().values())
        for shelf in silent:
            store.put_notes(shelf, [])
        if person is None:
            deleted = {heads[0].name: len(store.span(heads[0].name))}
            store.drop(heads[0].name)
        else:
            current = [head for head in store.heads() if head.name in targets]
            deleted = {head.name: forget_person(store, head, targets[head.name]) for head in current}
            note("Other people's messages stay as they wrote them, and may still name or quote this person.")
        triples = held - sum(store.shelves().values())
    lines = [f"{name}: {counted(number, 'message')} deleted" for name, number in deleted.items()]
    return [*lines, f"{counted(triples, 'triple')} of knowledge and profiles deleted"] if triples else lines


def _silent_shelves(store: Store, origin: Origin, heads: list[Head], name: str, ids: dict[str, str]) -> list[Shelf]:
    """What was stored for them where they have not spoken, and so have their name as their id."""
    rooms: set[str | None] = {head.name for head in heads if head.name not in ids}
    rooms |= {None} if origin.room is None else set()
    return [shelf for shelf in store.shelves() if shelf.scope.speaker_id == name and shelf.scope.room in rooms]


def whereabouts(store: Store, heads: list[Head], name: str) -> dict[str, str]:
    """The person's id in each room that has them. Namesakes are refused, since a wrong guess cannot be undone."""
    found = {}
    for head in heads:
        outline = reading.outline(store, head)
        if (person := outline.person(name)) is None:
            continue
        namesakes = {
            said.speaker_id for said in outline if said.speaker.casefold() == name.removeprefix("@").casefold()
        }
        if name in outline.people():
            person = name
        elif len(namesakes) > 1:
            ids = ", ".join(map(repr, sorted(namesakes)))
            raise InputError(f"Several people in {head.name!r} have gone by {name!r}. Give an id, one of {ids}.")
        found[head.name] = person
    return found
