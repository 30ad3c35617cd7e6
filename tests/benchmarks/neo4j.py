"""How ingesting into Neo4j scales from 20,000 messages to 200,000, and a reply from either store from 1,000.

usage: python -m tests.benchmarks.neo4j [SMALL LARGE]

Needs `make neo4j`. Times are CPU seconds, this process's and Neo4j's together, so that other work on the machine counts
little; the clock's are printed too. Exits 1 if a target is missed.
"""

import datetime as dt
import os
import random
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from hetergraph import Engine
from hetergraph.app.sources import Origin
from hetergraph.connectors import read
from hetergraph.conversation import REACH, Room, Utterance
from hetergraph.store import merging, open_store
from hetergraph.store.knowing import Stored
from tests.neo4j_server import Server

SAMPLE = Path(__file__).parents[2] / "data" / "samples" / "makerspace.log"
JAVA = ("-Xmx8g",)  # as in compose.yaml
FEW, REPLIES = 1000, 4
MOST_INGEST_RATIO, MOST_REPLY_RATIO = 12, 1.2


def generate(messages: int) -> list[Utterance]:
    """500 people who say the sample's lines, so each question has been asked many times. Four in five are replies."""
    chance, when, log = random.Random(0), dt.datetime(2020, 1, 13, tzinfo=dt.UTC), []
    lines = [said.text for said in read(SAMPLE)[0]]
    for number in range(messages):
        when += dt.timedelta(seconds=chance.randrange(40))
        parent = log[-chance.randint(1, 9)] if number > 9 and chance.random() < 0.8 else None
        name = f"person{chance.randrange(500)}"
        links = {"reply_to": parent.id, "addressees": (parent.speaker,)} if parent else {}
        log.append(
            Utterance(f"{chance.getrandbits(64):016x}", name, name, chance.choice(lines), when, link="stated", **links)
        )
    return log


def timed(server: Server, work: Callable[[], object]) -> tuple[float, float]:
    def now() -> tuple[float, float]:
        ticks = Path(f"/proc/{server.process.pid}/stat").read_text().split()[13:15]
        return time.process_time() + sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK"), time.perf_counter()

    before = now()
    work()
    after = now()
    return after[0] - before[0], after[1] - before[1]


def ingest(address: str, log: list[Utterance]) -> None:
    with open_store(address, create=True) as store:
        merging.ingest(store, [Room("den", tuple(log))])


def reply(engine: Engine, address: str, speaker: str, question: Utterance, seed: int) -> None:
    """What the command does once the models are loaded."""
    room = Origin(address).window(None, question.id, [speaker])
    stored = Stored(address, room.name)
    engine.reply(room, speaker, reply_to=question.id, knowledge=[stored], profile=stored.profile(speaker), seed=seed)


def compare(title: str, few: tuple[float, float], many: tuple[float, float], most: float) -> bool:
    times = (f"{a:.2f} s and {b:.2f} s, ratio {b / a:.2f}" for a, b in zip(few, many, strict=True))
    print("{}: CPU {}; clock {}; target {}".format(title, *times, most), flush=True)
    return many[0] / few[0] <= most


def reply_times(server: Server, engine: Engine, addresses: list[str], log: list[Utterance]) -> list[tuple[float, ...]]:
    """The median for each store, of replies to the same questions. The stores take turns, after a round unmeasured."""
    questions = [said for said in log[-REACH:] if "?" in said.text][-REPLIES - 1 :]
    rounds = [
        [timed(server, partial(reply, engine, address, log[-50].speaker, question, seed)) for address in addresses]
        for seed, question in enumerate(questions)
    ]
    return [tuple(map(median, zip(*times, strict=True))) for times in zip(*rounds[1:], strict=True)]


def main(small: str = "20000", large: str = "200000") -> None:
    log = generate(int(large))
    with TemporaryDirectory() as folder, Server(Path(folder), JAVA, "512m") as server:
        os.environ.update(NEO4J_USERNAME="neo4j", NEO4J_PASSWORD=server.password)
        neo4j, sqlite = f"{server.address}?store={{}}".format, f"{folder}/{{}}.db".format
        ingest(neo4j("warm-up"), log[: int(small)])  # or compiling would count against the small one
        few, many = (timed(server, partial(ingest, neo4j(size), log[-int(size) :])) for size in (small, large))
        met = [compare(f"Ingesting {small} and {large} into Neo4j", few, many, MOST_INGEST_RATIO)]
        for address, size in ((neo4j(FEW), FEW), (sqlite(FEW), FEW), (sqlite(large), int(large))):
            ingest(address, log[-size:])
        engine = Engine.load()
        for name, store in (("SQLite", sqlite), ("Neo4j", neo4j)):
            few, many = reply_times(server, engine, [store(FEW), store(large)], log)
            met.append(compare(f"A reply from {name} at {FEW} and {large}", few, many, MOST_REPLY_RATIO))
    sys.exit(not all(met))


if __name__ == "__main__":
    main(*sys.argv[1:])
