"""Writing rooms in the forms that other tools open."""

import csv
import io
import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import IO, Any, Literal

import msgspec

from hetergraph.connectors.cells import guarded
from hetergraph.connectors.columns import RECORD
from hetergraph.conversation import Room
from hetergraph.errors import InputError, unknown
from hetergraph.files import atomic

Form = Literal["jsonl", "csv", "parquet", "convokit", "graphml"]

NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
LINE_BREAKS = re.compile(b"\xc2\x85|\xe2\x80[\xa8\xa9]")  # which some readers of JSON Lines split on


def write(rooms: Iterable[Room], form: Form, path: Path | None = None) -> None:
    """Write to `path`, whole or not at all, or else to standard output."""
    if form != "convokit" and form not in STREAMED:
        raise unknown("export form", form, [*STREAMED, "convokit"])
    if path is None:
        if form == "convokit" or (form == "parquet" and sys.stdout.isatty()):
            raise InputError(f"{form} cannot be printed. Name where it goes with -o.")
        sys.stdout.flush()
        STREAMED[form](rooms, sys.stdout.buffer)
        sys.stdout.buffer.flush()
        return
    try:
        if form == "convokit":
            with atomic(path) as scratch:
                _convokit(rooms, scratch)
        elif path.is_char_device() or path.is_fifo():  # these must be written to, and never replaced
            with path.open("wb") as out:
                STREAMED[form](rooms, out)
        else:
            with atomic(path.resolve()) as scratch, scratch.open("wb") as out:
                out.write("\ufeff".encode() if form == "csv" else b"")  # tells a spreadsheet that it is UTF-8
                STREAMED[form](rooms, out)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror or error}. Name another place with -o.") from error


def _records(rooms: Iterable[Room]) -> Iterator[dict[str, Any]]:
    return (utterance.record(room.name) for room in rooms for utterance in room)


def _json_line(value: object) -> bytes:
    line = msgspec.json.encode(value) + b"\n"
    return line if line.isascii() else LINE_BREAKS.sub(lambda found: b"\\u%04x" % ord(found[0].decode()), line)


def _jsonl(rooms: Iterable[Room], out: IO[bytes]) -> None:
    out.writelines(map(_json_line, _records(rooms)))


def _csv(rooms: Iterable[Room], out: IO[bytes]) -> None:
    text = io.TextIOWrapper(out, "utf-8", newline="")
    try:
        writer = csv.writer(text)
        writer.writerow(RECORD)
        for record in _records(rooms):
            record["addressees"] = _listed(record["addressees"])
            writer.writerow(guarded(cell) if isinstance(cell, str) else cell for cell in record.values())
    finally:
        text.detach()


def _listed(names: list[str]) -> str:
    return json.dumps(names, ensure_ascii=False) if names else ""


def _parquet(rooms: Iterable[Room], out: IO[bytes]) -> None:
    """Times stay ISO text: one column of timestamps cannot hold both wall time and absolute time."""
    import pyarrow as pa
    from pyarrow import parquet

    types = {"line": pa.int64(), "addressees": pa.list_(pa.string())}
    types |= dict.fromkeys(("confidence", "addressee_confidence"), pa.float64())
    types |= dict.fromkeys(("bot", "edited", "action"), pa.bool_())
    schema, records = pa.schema((name, types.get(name, pa.string())) for name in RECORD), _records(rooms)
    with parquet.ParquetWriter(out, schema) as writer:
        while batch := list(islice(records, 50_000)):
            writer.write_table(pa.Table.from_pylist(batch, schema))


def _graphml(rooms: Iterable[Room], out: IO[bytes]) -> None:
    """One graph for all the rooms. Nodes are named `room/type/id`."""
    import networkx as nx

    whole: nx.MultiDiGraph[str] = nx.MultiDiGraph()
    edges = 0
    for room in rooms:
        graph = room.to_networkx()
        names = {node: NOT_XML.sub("", "/".join((room.name, *node))) for node in graph}
        for node, fields in graph.nodes(data=True):
            fields = {("message_id" if key == "id" else key): value for key, value in fields.items()}
            whole.add_node(names[node], **_attributes({"room": room.name, **fields}))
        for source, target, fields in graph.edges(data=True):
            whole.add_edge(names[source], names[target], key=f"e{(edges := edges + 1)}", **fields)
    nx.write_graphml(whole, out)


def _attributes(fields: dict[str, Any]) -> dict[str, Any]:
    """GraphML has no lists, nulls or control characters."""
    flat = {key: _listed(value) if isinstance(value, list) else value for key, value in fields.items()}
    return {
        key: NOT_XML.sub("", value) if isinstance(value, str) else value
        for key, value in flat.items()
        if value is not None
    }


def _convokit(rooms: Iterable[Room], folder: Path) -> None:
    """Each thread is a conversation, and `meta` holds the utterance record."""
    speakers: dict[str, Any] = {}
    conversations: dict[str, Any] = {}
    kinds: dict[str, set[type]] = {field: set() for field in RECORD if field != "text"}
    folder.mkdir()
    with (folder / "utterances.jsonl").open("w", encoding="ascii") as out:
        for room in rooms:
            threads: dict[str | None, str] = {}
            for turn, utterance in enumerate(room):
                record, name = utterance.record(room.name), f"{room.name}/{utterance.id}"
                thread = threads[utterance.id] = threads.get(utterance.reply_to, name)
                is_absolute = utterance.time is not None and utterance.time.tzinfo is not None
                row = {
                    "id": name,
                    "conversation_id": thread,
                    "speaker": utterance.speaker_id,
                    "text": record.pop("text"),
                    "reply-to": None if thread == name else f"{room.name}/{utterance.reply_to}",
                    "timestamp": int(utterance.time.timestamp()) if utterance.time and is_absolute else turn,
                    "meta": record,
                    "vectors": [],
                }
                print(json.dumps(row), file=out)
                speakers[utterance.speaker_id] = {"meta": {"name": utterance.speaker}, "vectors": []}
                conversations[thread] = {"meta": {"room": room.name}, "vectors": []}
                for field, value in record.items():
                    kinds[field].add(type(value))
    index = {
        "utterances-index": {field: sorted(map(str, found - {type(None)})) for field, found in kinds.items()},
        "speakers-index": {"name": [str(str)]},
        "conversations-index": {"room": [str(str)]},
        "overall-index": {},
        "version": 1,
        "vectors": [],
    }
    for name, content in {"speakers": speakers, "conversations": conversations, "corpus": {}, "index": index}.items():
        (folder / f"{name}.json").write_text(json.dumps(content), "ascii")


STREAMED: dict[str, Callable[[Iterable[Room], IO[bytes]], None]] = {
    "jsonl": _jsonl,
    "csv": _csv,
    "parquet": _parquet,
    "graphml": _graphml,
}
