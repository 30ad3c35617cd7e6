"""JSON documents and JSON Lines, decoded straight into the types that a format declares."""

import json
import re
from collections.abc import Iterator
from typing import Annotated, Any, TypeVar, cast

import msgspec

from hetergraph.connectors.exports import File

T = TypeVar("T")
Milliseconds = Annotated[int, msgspec.Meta(ge=0, lt=1 << 47)]  # since 1970, and within what `datetime` holds

SPREAD_OVER_LINES = re.compile(r"\s*(\[|\{([^\r\n]*[\[{,])?[ \t]*[\r\n])")  # the first line opens and does not close


class Entry(msgspec.Struct, gc=False):
    """The base of what formats decode. An export holds millions, and the garbage collector need not visit them."""


def document(file: File, shape: type[T]) -> T:
    data = bytearray()
    with file.stream() as stream:
        while block := stream.read(1 << 16):
            data += block.encode(errors="surrogateescape")
    return _decode(data, _decoder(shape), file, None)


def entries(file: File, shape: type[T]) -> Iterator[tuple[int | None, T]]:
    """The objects of a file that has one a line, with their lines; or those of an array; or the only one."""
    if SPREAD_OVER_LINES.match(file.head):
        whole: Any = document(file, cast(Any, list[shape] | shape))  # type: ignore[valid-type]
        yield from ((None, entry) for entry in drained(whole if isinstance(whole, list) else [whole]))
        return
    decoder = _decoder(shape)
    for number, line in enumerate(file.lines(), 1):
        if not line.isspace():
            yield number, _decode(line, decoder, file, number)


def drained(items: list[T]) -> Iterator[T]:
    """Each item in order, taken out of the list so that its memory is free for what is made of it."""
    items.reverse()
    while items:
        yield items.pop()


def _decoder(shape: type[T]) -> msgspec.json.Decoder[T]:
    return msgspec.json.Decoder(shape, strict=False)


def _decode(data: bytearray | str, decoder: msgspec.json.Decoder[T], file: File, line: int | None) -> T:
    try:
        try:
            return decoder.decode(data)
        except msgspec.ValidationError:
            raise
        except msgspec.DecodeError:
            # `json` finds a fault's line. It also takes NaN and half an emoji, which real exports have.
            lenient = json.loads(data if isinstance(data, bytearray) else data.strip("\ufeff"), parse_constant=_null)
            return decoder.decode(json.dumps(lenient, ensure_ascii=False).encode(errors="replace"))
    except json.JSONDecodeError as error:
        problem = f"the JSON is cut off or malformed ({error.msg}: column {error.colno}). Export again, or correct it."
        raise file.error(problem, line or error.lineno) from error
    except UnicodeError as error:
        raise file.error("the JSON is not Unicode. Save it as UTF-8.", line) from error
    except RecursionError as error:
        raise file.error("the JSON is nested too deeply to be a chat export. Check the file.", line) from error
    except (msgspec.MsgspecError, ValueError) as error:
        raise file.error(f"{error}. Correct that entry, or name another format with --format.", line) from error


def _null(constant: str) -> None:
    return None
