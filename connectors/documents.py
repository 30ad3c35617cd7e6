"""JSON documents and JSON Lines, decoded straight into the types that a format declares."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from tempfile import SpooledTemporaryFile
from typing import IO, Annotated, Any, Generic, TypeVar

import msgspec

from hetergraph.connectors.exports import File
from hetergraph.connectors.scanning import Scanner, malformed
from hetergraph.errors import InputError

T = TypeVar("T")
Milliseconds = Annotated[int, msgspec.Meta(ge=0, lt=1 << 47)]  # since 1970, and within what `datetime` holds

SPREAD_OVER_LINES = re.compile(r"\s*(\[|\{([^\r\n]*[\[{,])?[ \t]*[\r\n])")  # the first line opens and does not close
IN_MEMORY = 32 << 20  # bytes of messages that may wait there; more go to a temporary file
BATCH = 500
FAULTS = (msgspec.MsgspecError, ValueError, RecursionError)


class Entry(msgspec.Struct, gc=False, omit_defaults=True):
    """The base of what formats decode. An export holds millions, and the garbage collector need not visit them."""


class Messages(Generic[T]):
    """A document's messages, set aside while the rest of it is read. They can be gone through more than once."""

    def __init__(self, messages: Iterator[T], shape: type[T], aside: IO[bytes]) -> None:
        self._aside, self._start, self._decoder = aside, aside.tell(), _decoder(list[shape])  # type: ignore[valid-type]
        self._sizes: list[int] = []
        while batch := list(islice(messages, BATCH)):
            self._sizes.append(aside.write(msgspec.json.encode(batch)))

    def __iter__(self) -> Iterator[T]:
        start = self._start
        for size in self._sizes:
            start = self._aside.seek(start) + size
            yield from self._decoder.decode(self._aside.read(size))


def document(file: File, shape: type[T]) -> T:
    """A small document, decoded at once."""
    with file.stream() as stream:
        text = stream.read()
    try:
        return _decode(text, _decoder(shape))
    except FAULTS as fault:
        raise _explained(fault, file, None) from fault


@contextmanager
def chat(file: File, shape: type[T], message: type[Any]) -> Iterator[T]:
    """A document of any size. Each array under the key `messages` comes as `Messages`, good until leaving."""
    with SpooledTemporaryFile(IN_MEMORY) as aside:
        with _scanning(file) as scanner:
            outline = _outline(scanner, message, aside)
        try:
            export = msgspec.convert(outline, shape, strict=False)
        except FAULTS as fault:
            raise _explained(fault, file, None) from fault
        yield export


def entries(file: File, shape: type[T]) -> Iterator[tuple[int | None, T]]:
    """The objects of a file that has one a line, with their lines; or those of an array; or the only one."""
    decoder = _decoder(shape)
    if SPREAD_OVER_LINES.match(file.head):
        with _scanning(file) as scanner:
            for _ in scanner.members("[]") if scanner.peek() == "[" else [None]:
                yield None, _decode(scanner.value(), decoder)
        return
    for number, line in enumerate(file.lines(), 1):
        if not line.isspace():
            try:
                yield number, _decode(line, decoder)
            except FAULTS as fault:
                raise _explained(fault, file, number) from fault


@contextmanager
def _scanning(file: File) -> Iterator[Scanner]:
    with file.stream() as stream:
        scanner = Scanner(file, stream)
        try:
            yield scanner
        except InputError:
            raise
        except FAULTS as fault:
            raise _explained(fault, file, scanner.place()[0]) from fault
        scanner.finish()


def _outline(scanner: Scanner, message: type[Any], aside: IO[bytes]) -> Any:
    if scanner.peek() == "[":
        return [_outline(scanner, message, aside) for _ in scanner.members("[]")]
    if scanner.peek() != "{":
        return _decode(scanner.value(), _decoder(object))
    found: dict[str, Any] = {}
    for _ in scanner.members("{}"):
        key = _decode(scanner.value(), _decoder(str))
        scanner.take(":")
        if key == "messages" and scanner.peek() == "[":
            decoder = _decoder(message)
            found[key] = Messages((_decode(scanner.value(), decoder) for _ in scanner.members("[]")), message, aside)
        else:
            found[key] = _outline(scanner, message, aside)
    return found


def _decoder(shape: type[T]) -> msgspec.json.Decoder[T]:
    return msgspec.json.Decoder(shape, strict=False)


def _decode(text: str, decoder: msgspec.json.Decoder[T]) -> T:
    try:
        return decoder.decode(text)
    except msgspec.ValidationError:
        raise
    except msgspec.DecodeError:
        # `json` finds a fault's line. It also takes NaN and half an emoji, which real exports have.
        lenient = json.loads(text.strip("\ufeff"), parse_constant=lambda _: None)
        return decoder.decode(json.dumps(lenient, ensure_ascii=False).encode(errors="replace"))


def _explained(fault: Exception, file: File, line: int | None) -> InputError:
    if isinstance(fault, json.JSONDecodeError):
        return malformed(file, fault.msg, line or fault.lineno, fault.colno)
    if isinstance(fault, UnicodeError):
        return file.error("the JSON is not Unicode. Save it as UTF-8.", line)
    if isinstance(fault, RecursionError):
        return file.error("the JSON is nested too deeply to be a chat export. Check the file.", line)
    return file.error(f"{fault}. Correct that entry, or name another format with --format.", line)
