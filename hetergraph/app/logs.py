"""The commands that read logs, store them and write them out."""

import json
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from hetergraph.app import amending
from hetergraph.app.printing import note, plain
from hetergraph.app.sources import (
    ColumnOption,
    DateOrderOption,
    FormatOption,
    ModelOption,
    Origin,
    RoomOption,
    SourceArgument,
    linker,
)
from hetergraph.conversation import Room
from hetergraph.errors import InputError
from hetergraph.progress import progress
from hetergraph.store import is_neo4j, is_store, links, merging, open_store, reading
from hetergraph.store.copying import Copy, copy_of
from hetergraph.store.protocol import Store
from hetergraph.wording import counted

if TYPE_CHECKING:
    from hetergraph.engine import Engine

commands = typer.Typer()

NoLinkOption = Annotated[
    bool, typer.Option("--no-link", help="Keep only the links that the log states; load no model.")
]

SHOWN = 8  # people named in a room's line


@commands.command()
def ingest(
    sources: Annotated[list[str], typer.Argument(metavar="SOURCE...", help="Chat exports, or other stores.")],
    db: Annotated[
        str, typer.Option(metavar="STORE", help="A file, created if need be, or a Neo4j address.")
    ] = "hetergraph.db",
    into: Annotated[str | None, typer.Option(metavar="NAME", help="Add everything to the room of this name.")] = None,
    no_link: NoLinkOption = False,
    room: RoomOption = None,
    format: FormatOption = None,
    date_order: DateOrderOption = None,
    column: ColumnOption = None,
    model: ModelOption = None,
) -> None:
    """Add logs to a store. What it already holds is not added again."""
    with progress("Reading", None):
        found = _read(Origin(sources[0], room, format, date_order, column), sources)
    if into is not None and not into.strip():
        raise InputError("--into needs a room's name.")
    if into is not None and len(keys := {each.key for each in found} - {None}) > 1:
        raise InputError(f"--into would join {len(keys)} rooms that the export keeps apart. Choose one with --room.")
    engine = None if no_link else _engine(model)
    with open_store(db, create=True) as store:
        with progress("Storing", sum(map(len, found))) as advance:
            reports = merging.ingest(store, found, into, advance)
        _report_skipped(found)
        _report_ingested(found, reports, into)
        for source in filter(is_store, sources):
            copies = zip(found, reports, strict=True)
            homes = {c.name: report.head.name for c, report in copies if isinstance(c, Copy) and c.source == source}
            _copy_knowledge(source, store, homes, every_room=room is None)
        found.clear()  # linking reads from the store, a stretch at a time
        if engine is not None:
            _link(store, reports, engine)


@commands.command()
def rooms(
    source: SourceArgument,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON record a room.")] = False,
    room: RoomOption = None,
    format: FormatOption = None,
    date_order: DateOrderOption = None,
    column: ColumnOption = None,
) -> None:
    """List rooms, with their people, message counts and dates."""
    origin = Origin(source, room, format, date_order, column)
    if is_store(source):
        with open_store(source) as store, store.transaction():
            heads = origin.heads(store)
            records = [_summary(reading.outline(store, head), len(store.span(head.name))) for head in heads]
    else:
        _report_skipped(found := origin.rooms())
        records = [_summary(each, len(each)) for each in found]
    for record in records:
        print(json.dumps(record, ensure_ascii=False) if as_json else plain(_line(record)))


@commands.command()
def export(
    source: SourceArgument,
    form: Annotated[
        str | None,
        typer.Option(
            "--as", metavar="FORMAT", help="jsonl, csv, parquet, convokit or graphml. Default: as -o ends, or jsonl."
        ),
    ] = None,
    output: Annotated[Path | None, typer.Option("-o", "--output", help="Write here, not to standard output.")] = None,
    no_link: NoLinkOption = False,
    pseudonymise: Annotated[bool, typer.Option("--pseudonymise", help="Replace people's names and ids.")] = False,
    room: RoomOption = None,
    format: FormatOption = None,
    date_order: DateOrderOption = None,
    column: ColumnOption = None,
    model: ModelOption = None,
) -> None:
    """Print utterance records as JSON Lines, room by room, or write them in another format."""
    from hetergraph.connectors import pseudonyms, writers

    found = Origin(source, room, format, date_order, column).rooms(inferred=not no_link)
    if output is not None and not is_neo4j(source) and _is_part(output, Path(source)):
        raise InputError(f"-o would overwrite {output}, which is being read. Give another path.")
    if form is None:
        ending = output.suffix.lower().removeprefix(".") if output else ""
        form = ending if ending in writers.STREAMED else "jsonl"
    linked = found if no_link else map(linker(found, model), found)  # lazy, so that a bad --as or -o is told first
    writers.write(pseudonyms.pseudonymise(linked) if pseudonymise else linked, cast(writers.Form, form), output)
    _report_skipped(found)


commands.command()(amending.correct)
commands.command()(amending.forget)


def _engine(model: Path | None) -> "Engine":
    from hetergraph.engine import Engine

    return Engine.load(model)


def _is_part(path: Path, source: Path) -> bool:
    return path.exists() and any(place.samefile(source) for place in (path, *path.resolve().parents))


def _read(origin: Origin, sources: list[str]) -> list[Room]:
    """The exports are read together, so that a channel's day files make one room."""
    stores = [source for source in sources if is_store(source)]
    exports = {Path(source).resolve(): source for source in sources if source not in stores}
    found = origin.exports([*exports.values()], for_store=True) if exports else []
    for source in stores:
        with open_store(source) as store, store.transaction():
            found += [copy_of(store, head, source) for head in store.heads()]
    return origin.named(found)


def _copy_knowledge(source: str, target: Store, homes: dict[str, str], *, every_room: bool) -> None:
    """`homes` gives the target's name for each room copied. A room can have knowledge before it has messages."""
    from hetergraph.store.knowing import copy_knowledge

    with open_store(source) as store:
        with store.transaction():
            named = {shelf.scope.room for shelf in store.shelves()} if every_room else set()
        if triples := copy_knowledge(store, target, {name: name for name in named if name is not None} | homes):
            print(f"{counted(triples, 'triple')} of knowledge and profiles copied")


def _link(store: Store, reports: list[merging.Ingested], engine: "Engine") -> None:
    heads = {report.head.name: report.head for report in reports}
    with store.transaction():
        total = sum(len(store.span(name)) for name in heads)
    with progress("In all", total) as advance:
        for head in heads.values():
            links.link(store, head, engine.link, advance)


def _report_skipped(found: Iterable[Room]) -> None:
    skipped = Counter[str]()
    for room in found:
        skipped.update(room.skipped)
    if skipped:
        note("Skipped: " + ", ".join(f"{reason} ({number:,})" for reason, number in skipped.most_common()) + ".")


def _report_ingested(found: list[Room], reports: list[merging.Ingested], into: str | None) -> None:
    for room, report in zip(found, reports, strict=True):
        rest = {"changed": report.changed, "already stored": report.known, "from forgotten people": report.forgotten}
        rest["corrected"] = report.corrected
        counts = "".join(f", {number:,} {what}" for what, number in rest.items() if number)
        print(plain(f"{report.head.name}: {counted(report.added, 'message')} added{counts}"))
        if report.is_new and into is None and report.head.name != room.name and room.key is None:
            note(
                f"Nothing shows that this is the stored room {room.name!r}, so it is kept as {report.head.name!r}. "
                "To join a channel's logs, ingest them with --into NAME."
            )


def _summary(room: Room, messages: int) -> dict[str, Any]:
    """A room's record. It needs only the room's outline."""
    first, last = (said.time and said.time.isoformat() for said in (room.utterances[0], room.utterances[-1]))
    people = sorted(room.people().values(), key=lambda name: (name.casefold(), name))
    return {"room": room.name, "key": room.key, "messages": messages, "first": first, "last": last, "people": people}


def _line(record: dict[str, Any]) -> str:
    people = record["people"]
    dates = " to ".join(dict.fromkeys(time[:10] for time in (record["first"], record["last"]) if time)) or "no dates"
    names = ", ".join(people[:SHOWN]) + (", …" if len(people) > SHOWN else "")
    headcount = counted(len(people), "person", "people")
    return f"{record['room']}: {counted(record['messages'], 'message')}, {dates}, {headcount} ({names})"
