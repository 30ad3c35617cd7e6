"""Each test that takes `store`, `connect` or `databases` runs on every implementation of the protocol."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from functools import partial

import pytest

from hetergraph.store import open_store
from hetergraph.store.protocol import Store

Connect = Callable[[], AbstractContextManager[Store]]


@pytest.fixture(scope="session", params=["sqlite"])
def databases(tmp_path_factory: pytest.TempPathFactory) -> Callable[[], Connect]:
    """Each call makes an empty database, and returns the way to connect to it."""
    return lambda: partial(open_store, tmp_path_factory.mktemp("store") / "store.db", create=True)


@pytest.fixture
def connect(databases: Callable[[], Connect]) -> Connect:
    return databases()


@pytest.fixture
def store(connect: Connect) -> Iterator[Store]:
    with connect() as opened:
        yield opened
