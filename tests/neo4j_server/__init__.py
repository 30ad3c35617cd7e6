"""A real Neo4j Community server on loopback, from the jars that `make neo4j` fetches."""

import secrets
import socket
import subprocess
import time
from pathlib import Path

from neo4j import GraphDatabase

JARS = Path(__file__).parents[2] / "build" / "neo4j"
SMALL = ("-Xmx768m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1")  # starts soonest
SETTINGS = """
server.bolt.listen_address=127.0.0.1:{port}
server.bolt.advertised_address=127.0.0.1:{port}
server.http.enabled=false
server.memory.pagecache.size={cache}
dbms.usage_report.enabled=false
db.tx_log.preallocate=false
"""


class Server:
    """Keeps its data in `home`, and can be killed and started again."""

    def __init__(self, home: Path, java: tuple[str, ...] = SMALL, cache: str = "128m") -> None:
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.home, self.java, self.password = home, java, secrets.token_hex()
        self.address = f"bolt://127.0.0.1:{self.port}"
        (home / "neo4j.conf").write_text(SETTINGS.format(port=self.port, cache=cache))

    def __enter__(self) -> "Server":
        self.start()
        try:
            with GraphDatabase.driver(self.address, auth=("neo4j", "neo4j")) as driver:
                change = "ALTER CURRENT USER SET PASSWORD FROM 'neo4j' TO $password"
                driver.execute_query(change, password=self.password, database_="system")
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def start(self) -> None:
        command = ["java", *self.java, "-cp", JARS / "*", "org.neo4j.server.CommunityEntryPoint"]
        command += ["--home-dir", self.home, "--config-dir", self.home, "--console-mode"]
        with (output := self.home / "output").open("w") as file:
            self.process = subprocess.Popen(command, stdout=file, stderr=subprocess.STDOUT)
        deadline = time.monotonic() + 600
        while "Started." not in output.read_text():
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.kill()
                raise RuntimeError(f"Neo4j did not start:\n{output.read_text()}")
            time.sleep(0.2)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def run(self, query: str, **parameters: object) -> list[dict]:
        """Cypher, as a user would send it."""
        with GraphDatabase.driver(self.address, auth=("neo4j", self.password)) as driver:
            return [record.data() for record in driver.execute_query(query, parameters).records]
