"""The files of an export, whether it is one file, a folder or a zip."""

import io
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from mimetypes import guess_type
from pathlib import Path, PurePath
from typing import IO

from ftfy import guess_bytes

from hetergraph.errors import InputError
from hetergraph.textfile import TextFile

MAX_UNPACKED = 4 << 30  # bytes of text that one zip may hold
UTF8_NAME = 0x800  # the zip flag that marks a member's name as UTF-8


@dataclass(frozen=True, eq=False)
class File(TextFile):
    """One file of an export. In its path, a zip counts as a folder."""

    neighbours: dict[PurePath, "File"]  # every file of the same export

    def has_keys(self, *keys: str) -> bool:
        """Whether the file is JSON that uses all these keys near its start."""
        is_json = re.match(r'\s*(\[\s*)?\{\s*"', self.head) is not None
        return is_json and all(re.search(rf'"{re.escape(key)}"\s*:', self.head) for key in keys)


@contextmanager
def unpacked(source: Path) -> Iterator[list[File]]:
    """The files that could hold messages, in order of name."""
    if not source.exists():
        raise InputError(f"{source} does not exist. Give the path of a chat export: a file, a zip or a folder.")
    paths = [source := source.absolute()]  # a log's date and channel may be in the names of the folders above it
    if source.is_dir():
        paths = sorted(path for path in source.rglob("*") if _wanted(path.relative_to(source)) and path.is_file())
    files: dict[PurePath, File] = {}
    with ExitStack() as archives:
        for path in paths:
            for place, opener in _contents(path, archives):
                files[place] = File(place, opener, files)
        yield list(files.values())


def _contents(path: Path, archives: ExitStack) -> Iterator[tuple[PurePath, Callable[[], IO[bytes]]]]:
    if path.is_fifo():  # which can be read only once
        yield path, partial(io.BytesIO, path.read_bytes())
    elif path.suffix.lower() == ".zip" or (not path.suffix and zipfile.is_zipfile(path)):
        archive = archives.enter_context(_archive(path))
        yield from ((path / name, partial(archive.open, member)) for name, member in _members(archive, path))
    else:
        yield path, lambda: path.open("rb")


def _wanted(path: PurePath) -> bool:
    is_hidden = any(part.startswith(".") or part == "__MACOSX" for part in path.parts)
    kind, _ = guess_type(f"file{path.suffix}")
    return not is_hidden and not (kind or "").startswith(("image/", "video/", "audio/", "application/pdf"))


def _archive(source: Path) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(source)
    except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError) as error:
        raise InputError(f"{source}: the zip is cut off or damaged ({error}). Download it again.") from error


def _members(archive: zipfile.ZipFile, source: Path) -> list[tuple[str, zipfile.ZipInfo]]:
    named = {_name(member).lstrip("/"): member for member in archive.infolist() if not member.is_dir()}
    members = [(name, named[name]) for name in sorted(named) if _wanted(PurePath(name))]
    if sum(member.file_size for _, member in members) > MAX_UNPACKED:
        raise InputError(f"{source} holds more than {MAX_UNPACKED >> 30} GiB unpacked. Unpack it and read the folder.")
    return members


def _name(member: zipfile.ZipInfo) -> str:
    """Slack writes names in UTF-8 without saying so, and `zipfile` then shows them as code page 437."""
    return member.filename if member.flag_bits & UTF8_NAME else guess_bytes(member.filename.encode("cp437"))[0]
