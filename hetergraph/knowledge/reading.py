"""Facts from files, folders and plain values."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from hetergraph.errors import InputError
from hetergraph.knowledge import documents, tables
from hetergraph.knowledge.facts import Fact
from hetergraph.knowledge.items import facts_in
from hetergraph.progress import stderr
from hetergraph.textfile import TextFile, located
from hetergraph.wording import counted

MOST_BYTES = 256 << 20
NAMED = 5  # files in a note


def _read_rdf(file: TextFile) -> Iterator[Fact]:
    from hetergraph.knowledge.triples import read_rdf  # rdflib is slow to import

    return read_rdf(file)


READERS: dict[str, Callable[[TextFile], Iterator[Fact]]] = {
    **dict.fromkeys((".txt", ".rst"), documents.read_text),
    **dict.fromkeys((".md", ".markdown"), documents.read_markdown),
    **dict.fromkeys((".html", ".htm"), documents.read_html),
    ".pdf": documents.read_pdf,
    **dict.fromkeys((".csv", ".tsv"), tables.read_delimited),
    ".json": tables.read_json,
    **dict.fromkeys((".jsonl", ".ndjson"), tables.read_json_lines),
    **dict.fromkeys((".nt", ".ttl"), _read_rdf),
}


def facts_of(items: Iterable[object], origin: str = "request") -> list[Fact]:
    """Each sentence, triple or row as one fact. A string is never taken for a path."""
    facts = []
    for number, item in enumerate(items, 1):
        try:
            facts += facts_in(item, origin)
        except InputError as error:
            raise InputError(f"Item {number} of the knowledge: {error}") from error
    return facts


def read_facts(paths: Iterable[Path]) -> Iterator[Fact]:
    """The facts of files and folders. A file that two paths lead to is read once."""
    for path in files_in(paths):
        is_empty = True
        for fact in READERS[path.suffix.lower()](TextFile.at(path)):
            is_empty = False
            yield fact
        if is_empty:
            stderr.print(f"{str(path)!r} holds no text, rows or triples, and adds nothing.")


def files_in(paths: Iterable[Path]) -> Iterator[Path]:
    """The files to read, in order of name within a folder. All paths are checked before any file is given."""
    files: dict[Path, Path] = {}
    for path in paths:
        if not path.exists():
            raise InputError(f"{path} does not exist. Give the path of a document, a table, triples or a folder.")
        for file in _folder(path) if path.is_dir() else [path]:
            if not _is_readable(file):
                raise located(file, f"knowledge comes from files that end in {', '.join(READERS)}. Convert it.")
            if file.stat().st_size > MOST_BYTES:
                raise located(file, f"it is over {MOST_BYTES >> 20} MiB. Split it into smaller files.")
            files.setdefault(file.resolve(), file)
    return iter(files.values())


def _is_readable(path: Path) -> bool:
    return path.suffix.lower() in READERS and path.is_file()


def _folder(folder: Path) -> list[Path]:
    found = sorted(_walk(folder))
    if not (files := [path for path in found if _is_readable(path)]):
        raise located(folder, f"no file in it ends in {', '.join(READERS)}. Give another folder.")
    if others := [repr(str(path.relative_to(folder))) for path in found if not _is_readable(path)]:
        more = f" and {len(others) - NAMED:,} more" if len(others) > NAMED else ""
        stderr.print(
            f"{folder}: left out {counted(len(others), 'file')} of another type: {', '.join(others[:NAMED])}{more}."
        )
    return files


def _walk(folder: Path) -> Iterator[Path]:
    """What is not hidden. A link to a folder is not followed, and so counts among the files of another type."""
    try:
        entries = list(os.scandir(folder))
    except OSError as error:
        raise located(folder, f"it cannot be listed ({error.strerror}). Check that it is yours to read.") from error
    for entry in entries:
        if not entry.name.startswith((".", "~$", "__MACOSX")):
            yield from _walk(Path(entry)) if entry.is_dir(follow_symlinks=False) else [Path(entry)]
