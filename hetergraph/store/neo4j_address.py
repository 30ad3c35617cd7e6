"""Reaching a Neo4j database: its address, its credentials, and the driver's errors in words."""

import atexit
import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import NamedTuple

from neo4j import READ_ACCESS, WRITE_ACCESS, Driver, GraphDatabase, Session
from neo4j.exceptions import DriverError, Neo4jError

from hetergraph.errors import InputError

ADDRESS = re.compile(
    r"(?P<server>(?:neo4j|bolt)(?:\+s|\+ssc)?://(?:[\w.-]+|\[[\da-f:.]+\])(?::(?P<port>\d{1,5}))?)"
    r"(?:/(?P<database>[\w.-]+)?)?(?:\?store=(?P<store>[\w.-]{1,100}))?",
    re.IGNORECASE | re.ASCII,
)
CREDENTIALS = "Set NEO4J_USERNAME and NEO4J_PASSWORD in the environment."
PATIENCE = 60  # seconds that anything waits for its turn

REMEDIES = {  # by a part of the error's code
    "Security": CREDENTIALS,
    "DatabaseNotFound": "Check the name that follows the port.",
    "LockClientStopped": "Another program is using the store. Try again when it has finished.",
    "Memory": "Give Neo4j a larger heap, or ingest fewer messages at a time.",
    "SyntaxError": "Use Neo4j 5.26 or later.",
}


class Address(NamedTuple):
    """Holds no secret, so it may be printed."""

    server: str
    database: str | None = None  # the user's home database
    store: str = "default"

    @classmethod
    def of(cls, text: str) -> "Address":
        """The errors do not repeat the text, since it may hold a password."""
        if "@" in text:
            raise InputError(f"A Neo4j address must hold no user name or password. {CREDENTIALS}")
        if not (found := ADDRESS.fullmatch(text)) or int(found["port"] or 0) > 65535:
            raise InputError("A Neo4j address has the form neo4j[+s]://HOST[:PORT][/DATABASE][?store=NAME], or bolt.")
        return cls(found["server"].lower(), found["database"], found["store"] or "default")

    def session(self, *, write: bool) -> Session:
        password = os.environ.get("NEO4J_PASSWORD")
        auth = (os.environ.get("NEO4J_USERNAME") or "neo4j", password) if password else None
        mode = WRITE_ACCESS if write else READ_ACCESS
        return _driver(self.server, auth).session(database=self.database, default_access_mode=mode)

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except Neo4jError as error:
            remedies = (remedy for part, remedy in REMEDIES.items() if part in (error.code or ""))
            raise self._refusal(error.message, next(remedies, "See Neo4j's log, and try again.")) from error
        except DriverError as error:
            raise self._refusal(error, "Check the address and that Neo4j is running, and try again.") from error
        except UnicodeEncodeError as error:
            raise InputError(f"{error.object[:80]!r} is not valid Unicode. Give it as UTF-8.") from error

    def _refusal(self, cause: object, remedy: str) -> InputError:
        first_line = str(cause).partition("\n")[0]
        return InputError(f"{self.server}: {first_line[:300].rstrip('.:')}. {remedy}")


@cache
def _driver(server: str, auth: tuple[str, str] | None) -> Driver:
    """One pool of connections for the process, so that opening a store again costs little."""
    logging.getLogger("neo4j").addHandler(logging.NullHandler())  # or it prints the errors that it also raises
    driver = GraphDatabase.driver(
        server,
        auth=auth,
        liveness_check_timeout=0,  # a connection from before Neo4j restarted is replaced, not used
        notifications_min_severity="OFF",
        telemetry_disabled=True,
    )
    atexit.register(driver.close)
    return driver
