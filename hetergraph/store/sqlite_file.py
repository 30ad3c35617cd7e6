"""The store file: opening it, telling it from other files, and putting SQLite's errors into words."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path

from hetergraph.errors import InputError
from hetergraph.knowledge.sqlite_index import TABLES
from hetergraph.store import sqlite_questions

HEADER = b"SQLite format 3\0"
APPLICATION_ID = int.from_bytes(b"HGRF")
VERSION = 2

REMEDIES = {
    sqlite3.SQLITE_BUSY: "Another program is using the store. Try again when it has finished.",
    sqlite3.SQLITE_CANTOPEN: "Check that it exists and that you may write to its folder.",
    sqlite3.SQLITE_CORRUPT: "Restore it from a backup, or ingest the logs into a new store.",
    sqlite3.SQLITE_FULL: "Free some space and run the command again.",
    sqlite3.SQLITE_IOERR: "Check that the disk has space, and run the command again.",
    sqlite3.SQLITE_NOTADB: "Name a store that `hetergraph ingest` wrote.",
    sqlite3.SQLITE_READONLY: "Check that you may write to it and to its folder.",
}


def is_sqlite(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(HEADER)) == HEADER


class SqliteFile:
    """One connection to a store file. `patience` is how many seconds a writer waits for its turn."""

    db: sqlite3.Connection

    def __init__(self, path: Path, *, create: bool = False, patience: float = 60) -> None:
        self.path = path
        self._refusal: sqlite3.Error | None = None  # why an old file could not be upgraded
        with self._explained():
            address = f"{path.resolve().as_uri()}?mode={'rwc' if create else 'rw'}"
            self.db = sqlite3.connect(address, uri=True, timeout=patience, isolation_level=None)
        try:
            self._prepare(create)
        except BaseException:
            self.close()
            raise

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[None]:
        with self._explained(), self.db:
            if write and self._refusal:  # SQLite would let it write to the stand-in tables, and then lose that
                raise self._refusal
            self.db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            yield

    def scrub(self) -> None:
        with self._explained():
            self.db.execute("VACUUM")
            is_busy, _, _ = self.db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        if is_busy:
            raise InputError(f"{self.path}: another program is still reading it.")

    def close(self) -> None:
        self.db.close()

    def _prepare(self, create: bool) -> None:
        with self.transaction():
            version = self._version()
        if not (version or create):
            raise InputError(f"{self.path} holds no rooms. Add some with `hetergraph ingest`.")
        with self._explained():
            # Foreign keys stay unenforced: checking them would almost double the time of an ingest.
            self.db.executescript("PRAGMA synchronous = FULL; PRAGMA cache_size = -49152")
            if not version:
                self.db.execute("PRAGMA journal_mode = WAL")
            if version < VERSION:
                self._upgrade_or_stand_in(version)

    def _upgrade_or_stand_in(self, version: int) -> None:
        """An old file that cannot be written is read as one that knows no facts."""
        try:
            self._upgrade()
        except sqlite3.OperationalError as error:
            if version and error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_READONLY:
                self._run(TABLES.format(schema="temp"))
                self._refusal = error
            elif "already exists" in str(error):
                raise InputError(f"{self.path} cannot be upgraded: {error}. Rename yours, and try again.") from error
            else:
                raise

    def _upgrade(self) -> None:
        with self.db:
            self.db.execute("BEGIN IMMEDIATE")
            version = self._version()  # another writer may have come first
            if version < 1:
                self._run(files("hetergraph.store").joinpath("schema.sql").read_text("utf-8"))
                self.db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            if version < 2:
                self._run(TABLES.format(schema="main"))
                sqlite_questions.create(self.db, "main")
                self.db.execute("PRAGMA user_version = 2")

    def _run(self, script: str) -> None:
        """Unlike `executescript`, this commits nothing."""
        for statement in script.split(";\n"):
            self.db.execute(statement)

    def _version(self) -> int:
        """0 for a database that is still empty. Refuses one that this version must not touch."""
        application, version, tables = self.db.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if not (application or version or tables):
            return 0
        if application != APPLICATION_ID:
            raise InputError(f"{self.path} is another program's database. {REMEDIES[sqlite3.SQLITE_NOTADB]}")
        if version > VERSION:
            raise InputError(
                f"{self.path} is a store of version {version}, and this hetergraph reads up to version {VERSION}. "
                "Upgrade hetergraph."
            )
        return int(version)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            remedy = REMEDIES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF)  # the low byte is the primary code
            if remedy is None:
                raise
            raise InputError(f"{self.path}: {error}. {remedy}") from error
        except UnicodeEncodeError as error:
            raise InputError(f"{error.object[:80]!r} is not valid Unicode. Give it as UTF-8.") from error
