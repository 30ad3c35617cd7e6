"""How the server's memory holds under a crowd, and what each endpoint takes in a small and a large room.

usage: python -m tests.benchmarks.serving crowd|endpoints [OPTIONS OF SERVE...]

Times are the server's CPU seconds, so that other work on the machine counts little. Exits 1 if a target is missed.
For the tiny model, run `pytest --basetemp /tmp/tiny tests/app/server -k docs`, and give `--model /tmp/tiny/model0`.
"""

import sys
import time
from itertools import count
from pathlib import Path
from statistics import median
from subprocess import DEVNULL
from tempfile import TemporaryDirectory

import psutil

from hetergraph.connectors import read
from hetergraph.conversation import Room, Utterance
from hetergraph.data import SAMPLE
from hetergraph.store import open_store
from hetergraph.store.merging import ingest
from tests.app.server.running import TALK, command, connect, crowd

ROUNDS, MOST_GROWTH = 3, 1.03
SIZES = (1_000, 200_000)


def under_a_crowd(db: Path, options: list[str]) -> bool:
    """Rounds of 400 requests from 20 clients, in new rooms. The first round warms up."""
    sizes, statuses = [], set()
    with command("--db", db, *options, stderr=DEVNULL) as (process, address):
        for number in range(ROUNDS):
            answers = crowd(address, 20, 20, f"round{number}", lambda: time.sleep(1))
            sizes.append(psutil.Process(process.pid).memory_info().rss)
            statuses |= set(answers)
            print(f"round {number + 1}: {dict(answers)}, {sizes[-1] / 1e6:.0f} MB", flush=True)
    return statuses <= {200, 429} and max(sizes) <= MOST_GROWTH * sizes[0]


def repeated(size: int) -> Room:
    """The sample over and over. Every size ends alike, so that replies read the same words."""
    [sample] = read(SAMPLE)
    said = ((number, sample.utterances[(number - size) % len(sample)]) for number in range(size))
    return Room(str(size), tuple(Utterance(f"m{number:06}", u.speaker, u.speaker, u.text) for number, u in said))


def endpoints(db: Path, options: list[str]) -> bool:
    with open_store(db, create=True) as store:
        for size in SIZES:
            ingest(store, [repeated(size)], into=str(size))
    fresh, turns = count(), [{"role": "user", "name": said["speaker"], "content": said["text"]} for said in TALK]
    with command("--db", db, *options, stderr=DEVNULL) as (process, address), connect(address) as client:

        def milliseconds(path: str, body=lambda: None, samples: int = 3, batch: int = 10) -> float:
            """The median of some batches, after a request that warms up. The CPU clock ticks every 10 ms."""
            used = []
            for size in (1, *[batch] * samples):
                before = sum(psutil.Process(process.pid).cpu_times()[:2])
                for _ in range(size):
                    sent = body()
                    client.request("POST" if sent else "GET", path, json=sent).raise_for_status()
                used.append((sum(psutil.Process(process.pid).cpu_times()[:2]) - before) / size)
            return 1000 * median(used[1:])

        print(f"/health: {milliseconds('/health', batch=100):.1f} ms")
        print(f"/v1/rooms: {milliseconds('/v1/rooms', batch=100):.1f} ms")
        for path, body in [
            ("/v1/reply", {"messages": TALK, "speaker": "bob"}),
            ("/v1/chat/completions", {"model": "hetergraph", "messages": turns, "speaker": "bob"}),
        ]:
            print(f"{path}: {milliseconds(path, body.copy, batch=1):.0f} ms", flush=True)
        ratios = []
        for path, body, batch in [
            ("/v1/rooms/{}/reply", lambda: {"speaker": "bob"}, 1),
            ("/v1/rooms/{}/messages", lambda: {"messages": [TALK[0] | {"id": f"new{next(fresh)}"}]}, 1),
            *((f"/v1/rooms/{{}}/{part}", lambda: None, 10) for part in ("messages", "threads", "graph")),
            ("/rooms/{}", lambda: None, 5),
        ]:
            small, large = (milliseconds(path.format(size), body, batch=batch) for size in SIZES)
            print(f"{'POST' if body() else 'GET'} {path.format('ROOM')}: {small:.0f} ms, {large:.0f} ms", flush=True)
            ratios += [large / small] if path.endswith("reply") else []
        print(f"memory: {psutil.Process(process.pid).memory_info().rss / 1e6:.0f} MB")
    return max(ratios) <= 1.2


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        measure = {"crowd": under_a_crowd, "endpoints": endpoints}[sys.argv[1]]
        sys.exit(not measure(Path(folder) / "store.db", sys.argv[2:]))
