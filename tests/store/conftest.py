"""Each test that takes `store`, `connect` or `databases` runs on every implementation of the protocol."""

import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from functools import partial
from uuid import uuid4

import pytest

from hetergraph.store import open_store
from hetergraph.store.protocol import Store

Connect = Callable[[], AbstractContextManager[Store]]


@pytest.fixture(scope="session")
def neo4j(tmp_path_factory: pytest.TempPathFactory):
    """A running server, with its password in the environment."""
    from tests.neo4j_server import JARS, Server

    if not (JARS / "fetched").exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("The Neo4j tests need `make neo4j`.")
    with Server(tmp_path_factory.mktemp("neo4j")) as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("NEO4J_USERNAME", "neo4j")
        patch.setenv("NEO4J_PASSWORD", server.password)
        yield server


@pytest.fixture(scope="session", params=["sqlite", "neo4j"])
def databases(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Callable[[], Connect]:
    """Each call makes an empty database, and returns the way to connect to it."""
    if request.param == "neo4j":
        server = request.getfixturevalue("neo4j")
        return lambda: partial(open_store, f"{server.address}?store={uuid4().hex}", create=True)
    return lambda: partial(open_store, tmp_path_factory.mktemp("store") / "store.db", create=True)


@pytest.fixture
def connect(databases: Callable[[], Connect]) -> Connect:
    return databases()


@pytest.fixture
def store(connect: Connect) -> Iterator[Store]:
    with connect() as opened:
        yield opened
