"""Rooms kept in a database. `protocol` says what a database offers; the other modules work with any that does."""

from contextlib import AbstractContextManager, closing
from pathlib import Path

from hetergraph.store.protocol import Store
from hetergraph.store.sqlite import SqliteStore
from hetergraph.store.sqlite_file import is_sqlite

NEO4J_SCHEMES = ("neo4j", "bolt")


def is_store(source: str) -> bool:
    return is_neo4j(source) or is_sqlite(Path(source))


def is_neo4j(source: str) -> bool:
    scheme, is_address, _ = source.partition("://")
    return bool(is_address) and scheme.lower().partition("+")[0] in NEO4J_SCHEMES


def open_store(source: str | Path, *, create: bool = False) -> AbstractContextManager[Store]:
    if is_neo4j(str(source)):
        from hetergraph.store.neo4j import Neo4jStore  # the driver takes half a second to import

        return closing(Neo4jStore(str(source), create=create))
    return closing(SqliteStore(Path(source), create=create))
