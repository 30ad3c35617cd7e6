"""A pandas DataFrame, or a Parquet file, with one message a row."""

from collections.abc import Iterator
from functools import partial
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

from hetergraph.connectors.drafts import Reading
from hetergraph.connectors.exports import File
from hetergraph.connectors.tables import Row, Table

if TYPE_CHECKING:
    from pandas import DataFrame, Series

BATCH = 50_000


def recognises(file: File) -> bool:
    return file.head.startswith("PAR1")


def read(file: File, into: Reading) -> None:
    Table(partial(_parquet_rows, file), file.path, into).read()


def read_frame(frame: "DataFrame", name: str, into: Reading) -> None:
    Table(partial(_frame_rows, frame), PurePath(name), into).read()


def _parquet_rows(file: File) -> Iterator[Row]:
    from pyarrow import ArrowException, parquet

    try:
        with file.open() as stream:
            table = parquet.ParquetFile(stream)
            header = tuple(table.schema_arrow.names)
            for batch in table.iter_batches(BATCH):
                for row in zip(*(column.to_pylist() for column in batch.columns), strict=True):
                    yield None, header, row
    except (ArrowException, OSError) as error:
        raise file.error(f"the Parquet file is cut off or damaged ({error}). Export it again.") from error


def _frame_rows(frame: "DataFrame") -> Iterator[Row]:
    if any(frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    header = tuple(map(str, frame.columns))
    for start in range(0, len(frame), BATCH):
        columns = (_plain(column) for _, column in frame.iloc[start : start + BATCH].items())
        for row in zip(*columns, strict=True):
            yield None, header, row


def _plain(column: "Series[Any]") -> list[Any]:
    """The cells as Python's own types, with None for each gap."""
    values = list(column.dt.to_pydatetime()) if column.dtype.kind == "M" else column.tolist()
    if column.dtype.kind == "O":
        values = [value.tolist() if hasattr(value, "tolist") else value for value in values]
    return [None if gap else value for value, gap in zip(values, column.isna().tolist(), strict=True)]
