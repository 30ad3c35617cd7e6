"""The text of a user's file, in whichever encoding and line endings it was saved."""

import io
import json
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PurePath
from typing import IO

from ftfy import guess_bytes

from hetergraph.errors import InputError

HEAD = 1 << 16
OLD_MAC = re.compile(r"[^\r\n]*\r(?!\r*\n)")  # a lone CR ends lines only in a file whose first line ends so


def located(place: object, problem: str, line: int | None = None) -> InputError:
    return InputError(f"{place}, line {line}: {problem}" if line else f"{place}: {problem}")


@dataclass(frozen=True, eq=False)
class TextFile:
    path: PurePath
    open: Callable[[], IO[bytes]]

    @staticmethod
    def at(path: Path) -> "TextFile":
        return TextFile(path, lambda: path.open("rb"))

    def error(self, problem: str, line: int | None = None) -> InputError:
        return located(self.path, problem, line)

    @contextmanager
    def stream(self, newline: str | None = "\n") -> Iterator[IO[str]]:
        """The text, with bytes that are not Unicode kept as surrogate escapes."""
        try:
            with self.open() as raw:
                encoding = json.detect_encoding(raw.read(4))
                raw.seek(0)
                yield io.TextIOWrapper(raw, encoding, "surrogateescape", newline)
        except (OSError, EOFError, UnicodeError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
            raise self.error(f"it cannot be read ({error}). Check that it is whole, and yours to read.") from error

    def lines(self) -> Iterator[str]:
        """Each line with its ending. Lines are decoded one by one, because old logs mix encodings."""
        with self.stream(None if OLD_MAC.match(self.head) else "\n") as stream:
            yield from map(_decoded, stream)

    @property
    def head(self) -> str:
        """The start of the text, to recognise the format by."""
        return _head(self)

    def first_lines(self, count: int) -> list[str]:
        """The first lines without their endings, cut short if they are very long."""
        return re.split("\r" if OLD_MAC.match(self.head) else "\r?\n", self.head, maxsplit=count)[:count]

    def text(self) -> str:
        """All of it, with plain line feeds."""
        text = re.sub(r"\r+\n|\r", "\n", "".join(self.lines()))
        if "\0" in text:
            raise self.error("it is not text. Save it as UTF-8 text, or give it the extension of its real format.")
        return text


@lru_cache(maxsize=1)
def _head(file: TextFile) -> str:
    with file.stream() as stream:
        try:
            return "".join(map(_decoded, stream.read(HEAD).splitlines(keepends=True)))
        except UnicodeError:
            return "\0"  # binary, such as an attachment, which no format will recognise


def _decoded(line: str) -> str:
    return line if line.isascii() else guess_bytes(line.encode(errors="surrogateescape"))[0]
