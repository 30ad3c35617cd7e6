"""Walking through a JSON document of any size, with only a block of its text in memory."""

import json
import re
from collections.abc import Iterator
from typing import IO

from hetergraph.connectors.exports import File
from hetergraph.errors import InputError

BLOCK = 1 << 16
MARGIN = 3  # a number that ends this near the end of a block may go on in the next, as in `1e+|5`
SPACE = re.compile(r"[ \t\r\n]*(.?)", re.DOTALL)
PARSER = json.JSONDecoder()


def malformed(file: File, cause: str, line: int, column: int) -> InputError:
    return file.error(
        f"the JSON is cut off or malformed ({cause}: column {column}). Export again, or correct it.", line
    )


class Scanner:
    """A place in a document. It finds where each value ends, and leaves decoding it to the caller."""

    def __init__(self, file: File, stream: IO[str]) -> None:
        self.file, self._stream = file, stream
        self._text, self._at = "", 0
        self._start = 1, 1  # the line and column at which `_text` starts

    def peek(self) -> str:
        """The next character after any white space, or nothing at the end."""
        while True:
            found = SPACE.match(self._text, self._at)
            assert found, "every part of the pattern is optional"
            self._at = found.start(1)
            if found[1] or not self._read_on():
                return found[1]

    def take(self, expected: str) -> str:
        """Pass over one of these characters."""
        if not (found := self.peek()) or found not in expected:
            raise malformed(self.file, f"Expecting {' or '.join(map(repr, expected))}", *self.place())
        self._at += 1
        return found

    def members(self, brackets: str) -> Iterator[None]:
        """Stop before each member of an array or object, which the caller must then pass over."""
        opening, closing = brackets[0], brackets[1]
        self.take(opening)
        if self.peek() == closing:
            self.take(closing)
            return
        yield
        while self.take("," + closing) == ",":
            yield

    def value(self) -> str:
        """Pass over the next value, and return its text."""
        self.peek()
        while True:
            try:
                _, end = PARSER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                if not self._read_on():
                    raise malformed(self.file, error.msg, *self.place(error.pos - self._at)) from error
            else:
                if end + MARGIN < len(self._text) or not self._read_on():
                    start, self._at = self._at, end
                    return self._text[start:end]

    def finish(self) -> None:
        if self.peek():
            raise malformed(self.file, "Extra data", *self.place())

    def place(self, ahead: int = 0) -> tuple[int, int]:
        """The line and column."""
        at, (line, column) = self._at + ahead, self._start
        breaks = self._text.count("\n", 0, at)
        return line + breaks, at - self._text.rindex("\n", 0, at) if breaks else column + at

    def _read_on(self) -> bool:
        if more := self._stream.read(max(BLOCK, len(self._text) - self._at)):
            self._start, self._text, self._at = self.place(), self._text[self._at :] + more, 0
        return bool(more)
