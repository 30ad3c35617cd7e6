import pytest

from tests.app.server.running import Watched, running


@pytest.fixture
def watched(engine):
    return Watched(engine)


@pytest.fixture
def db(tmp_path):
    return tmp_path / "store.db"


@pytest.fixture
def client(watched, db):
    with running(watched, db) as client:
        yield client
