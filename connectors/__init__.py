"""Reading chat exports into rooms. Each format is one module, listed in `registry`."""

from collections import Counter
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from hetergraph.connectors import registry
from hetergraph.connectors.dates import DateOrder
from hetergraph.connectors.drafts import Draft, Reading
from hetergraph.connectors.exports import File, unpacked
from hetergraph.connectors.frames import read_frame
from hetergraph.conversation import Room
from hetergraph.errors import InputError, unknown
from hetergraph.progress import stderr

if TYPE_CHECKING:
    from pandas import DataFrame

__all__ = ["DateOrder", "Draft", "File", "Reading", "formats", "read", "read_all"]


def formats() -> list[str]:
    """The names that `format` takes."""
    return sorted(registry.known())


def read(
    source: "str | Path | DataFrame",
    *,
    format: str | None = None,
    date_order: DateOrder | None = None,
    columns: Mapping[str, str] | None = None,
) -> list[Room]:
    """The rooms of a chat export: a file, a zip, a folder or a data frame.

    `format` overrides the detected one. `date_order` settles dates that could be day first or month first.
    `columns` names a table's column for any field, as in `{"speaker": "agent"}`. Bad input raises `InputError`.
    """
    return read_all([source], format=format, date_order=date_order, columns=columns)


def read_all(
    sources: "Iterable[str | Path | DataFrame]",
    *,
    format: str | None = None,
    date_order: DateOrder | None = None,
    columns: Mapping[str, str] | None = None,
    for_store: bool = False,
) -> list[Room]:
    """Like `read`, for several sources. Those that hold parts of one room give one room.

    Rooms read `for_store` are only for `merging.ingest`: they are packed, and keep replies to messages that they lack.
    """
    if date_order not in (None, "dmy", "mdy"):
        raise unknown("date order", str(date_order), ("dmy", "mdy"))
    wanted = registry.named(format) if format else None
    reading, places = Reading(date_order, columns or {}, for_store), list[str]()
    for source in sources:
        if not isinstance(source, str | PathLike):
            places.append(f"table-{len(places) + 1}" if places else "table")
            read_frame(source, places[-1], reading)
            continue
        places.append(str(source))
        with unpacked(Path(source)) as files:
            if not (assigned := registry.assign(files, wanted, reading)):
                raise InputError(f"{source} holds no file in a known chat format: {', '.join(formats())}.")
            for file, reader in assigned:
                reader.read(file, reading)
    if not (rooms := reading.finish()):
        raise _no_messages(reading, places)
    for remark in reading.notes:
        stderr.print(remark)
    return rooms


def _no_messages(reading: Reading, places: list[str]) -> InputError:
    skipped = sum((Counter(draft.skipped) for draft in reading.drafts.values()), Counter[str]())
    counts = ", ".join(f"{reason}: {count}" for reason, count in skipped.items())
    found = f"{', '.join(places)} holds no messages" + (f" (skipped {counts})" if counts else "")
    return InputError(f"{found}. Check that this is the whole export, or name its format with --format.")
