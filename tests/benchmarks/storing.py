"""How `ingest --no-link` and reading a window scale from 200,000 messages to 2 million.

usage: python -m tests.benchmarks.storing [FORMAT] [SMALL LARGE]

Times are CPU seconds, so that other work on the machine counts little. Exits 1 if a target is missed.
"""

import datetime as dt
import os
import pty
import random
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from hetergraph.app.sources import Origin
from hetergraph.store import open_store
from tests.connectors.exporters import EXPORTERS, Said

MOST_RATIO = 12
MOST_BYTES = 10**9


class Run(NamedTuple):
    seconds: float
    peak_bytes: int
    showed_bar: bool


def write_export(folder: Path, form: str, messages: int) -> Path:
    """500 people, a message every 20 seconds or so, of about 110 characters. One in five is a reply."""
    chance, when, log = random.Random(0), dt.datetime(2020, 1, 13, tzinfo=dt.UTC), []
    words = ["".join(chance.choices("etaoinshrdlu", k=chance.randint(2, 7))) for _ in range(5000)]
    for number in range(messages):
        when += dt.timedelta(seconds=chance.randrange(40))
        text = " ".join(chance.choices(words, k=chance.randint(1, 39)))
        parent = number - chance.randint(1, 9) if number > 9 and chance.random() < 0.2 else None
        log.append(Said(number, f"person{chance.randrange(500)}", text, when, parent))
    return EXPORTERS[form](log, folder)


def ingest(log: Path, store: Path) -> Run:
    """Run the command with a terminal for its standard error."""
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "hetergraph", "ingest", log, "--db", store, "--no-link"]
    process = subprocess.Popen(command, stderr=terminal, stdout=subprocess.DEVNULL, env=os.environ | {"TERM": "xterm"})
    os.close(terminal)
    shown = b""
    with suppress(OSError):  # how Linux reports that the other end has closed
        while more := os.read(screen, 1 << 16):
            shown += more
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(shown[-2000:].decode(errors="replace"))
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Run(usage.ru_utime + usage.ru_stime, peak, b"Storing" in shown and b"%" in shown)


def window_seconds(store: Path) -> float:
    with open_store(store) as opened, opened.transaction():
        room = opened.heads()[0].name
    times = []
    for _ in range(9):
        start = time.process_time()
        Origin(str(store), room).window(people=["person1", "person2"])
        times.append(time.process_time() - start)
    return min(times)


def measure(form: str, messages: int) -> Run:
    with TemporaryDirectory() as folder:
        with ProcessPoolExecutor(1) as apart:  # a child's peak memory starts at its parent's
            log = apart.submit(write_export, Path(folder), form, messages).result()
        run = ingest(log, store := Path(folder, "store.db"))
        print(
            f"{messages:>9,} messages: ingest {run.seconds:.1f} s in {run.peak_bytes / 1e6:.0f} MB, "
            f"window {window_seconds(store) * 1000:.0f} ms, store {store.stat().st_size / 1e6:.0f} MB",
            flush=True,
        )
    return run


def main(form: str = "whatsapp", small: str = "200000", large: str = "2000000") -> None:
    few, many = measure(form, int(small)), measure(form, int(large))
    ratio = many.seconds / few.seconds
    print(f"ratio {ratio:.1f} (target {MOST_RATIO}), progress bar {'shown' if many.showed_bar else 'missing'}")
    sys.exit(ratio > MOST_RATIO or many.peak_bytes >= MOST_BYTES or not many.showed_bar)


if __name__ == "__main__":
    main(*sys.argv[1:])
