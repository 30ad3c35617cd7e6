"""Rooms kept in a database. `protocol` says what a database offers; the other modules work with any that does."""

from contextlib import AbstractContextManager, closing
from pathlib import Path

from hetergraph.errors import InputError
from hetergraph.store.protocol import Store
from hetergraph.store.sqlite import SqliteStore
from hetergraph.store.sqlite_file import is_sqlite

NEO4J_SCHEMES = ("neo4j", "bolt")


def is_store(source: str) -> bool:
    return _is_neo4j(source) or is_sqlite(Path(source))


def open_store(source: str | Path, *, create: bool = False) -> AbstractContextManager[Store]:
    if _is_neo4j(str(source)):  # the address is not repeated, since it may hold a password
        raise InputError("Neo4j addresses are not supported. Give the path of a store file.")
    return closing(SqliteStore(Path(source), create=create))


def _is_neo4j(source: str) -> bool:
    scheme, is_address, _ = source.partition("://")
    return bool(is_address) and scheme.lower().partition("+")[0] in NEO4J_SCHEMES
