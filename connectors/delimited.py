"""CSV and TSV with a header row."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from hetergraph.connectors.cells import unguarded
from hetergraph.connectors.columns import is_record, places, suffice
from hetergraph.connectors.drafts import MAX_TEXT, Reading
from hetergraph.connectors.exports import File
from hetergraph.connectors.tables import Header, Row, Table

DELIMITERS = ",;\t|"
LOG_LINE = re.compile(r"\W*\d.*\d[:.]\d\d|[{<]")
TITLE_ROWS = 12


@dataclass
class Sheet:
    file: File
    header: Header
    delimiter: str
    line: int  # of the header
    is_padded: bool  # with a space after each delimiter

    def rows(self) -> Iterator[Row]:
        """Each row that is not blank, as wide as the header."""
        csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_TEXT))
        lines = islice(self.file.lines(), self.line, None)
        header, width, is_ours = self.header, len(self.header), is_record(self.header)
        reader = csv.reader(lines, delimiter=self.delimiter, strict=True, skipinitialspace=self.is_padded)
        line, names = self.line + 1, list(header)
        try:
            for row in reader:
                if any(row) and row != names:
                    if len(row) != width:
                        row = self._fitted(row, line)
                    if is_ours:
                        row = [unguarded(cell) if "'" in cell else cell for cell in row]
                    if row:
                        yield line, header, row
                line = self.line + reader.line_num + 1
        except csv.Error as error:
            problem = f"the row is cut off or malformed ({error}). Close its quotes, and double any inside the text."
            raise self.file.error(problem, line) from error

    def _fitted(self, row: list[str], line: int) -> list[str]:
        """Some writers leave off the empty cells at the end of a row, and some add one."""
        width = len(self.header)
        if not "".join(row).strip():
            return []
        found = places(self.header, {})
        needed = max(found.get(field, 0) for field in ("speaker", "time", "text")) + 1
        if any(row[width:]) or len(row) < needed:
            problem = f"the row has {len(row)} cells and the header has {width}."
            raise self.file.error(f"{problem} Complete it, or quote any text that holds {self.delimiter!r}.", line)
        return (row + [""] * width)[:width]


def find_header(file: File, fits: Callable[[Sequence[str]], bool]) -> Sheet | None:
    """The first row that `fits`, under any title rows. It also tells the delimiter."""
    for number, line in enumerate(file.first_lines(TITLE_ROWS), 1):
        if LOG_LINE.match(line) or "\r" in line:
            break
        for delimiter in sorted(filter(line.count, DELIMITERS), key=line.count, reverse=True):
            header = tuple(
                name.strip() for name in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            )
            if fits(header):
                return Sheet(file, header, delimiter, number, f"{delimiter} " in line)
    return None


def recognises(file: File) -> bool:
    return find_header(file, lambda header: suffice(places(header, {}))) is not None


def read(file: File, into: Reading) -> None:
    sheet = find_header(file, lambda header: suffice(places(header, into.columns)))
    if not (sheet := sheet or find_header(file, lambda header: len([*filter(None, header)]) > 1)):
        raise file.error("there is no header row. Add one that names the columns, such as speaker,time,text.", 1)
    Table(sheet.rows, file.path, into).read()
