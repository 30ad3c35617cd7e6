"""How `ingest --no-link` and reading a window scale from 200,000 messages to 2 million.

usage: python tests/benchmarks/storing.py [whatsapp|irc|jsonl] [SMALL LARGE]

Times are CPU seconds, so that other work on the machine counts little. Exits 1 if a target is missed.
"""

import datetime as dt
import json
import os
import pty
import random
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from hetergraph.app.sources import Origin

MOST_RATIO = 12
MOST_BYTES = 10**9

LINES = {
    "irc": lambda when, who, text: f"[{when:%Y-%m-%d %H:%M:%S}] <{who}> {text}",
    "whatsapp": lambda when, who, text: f"{when:%d/%m/%Y, %H:%M} - {who}: {text}",
    "jsonl": lambda when, who, text: json.dumps({"speaker": who, "time": when.isoformat(), "text": text}),
}


class Run(NamedTuple):
    seconds: float
    peak_bytes: int
    showed_bar: bool


def write_log(path: Path, form: str, messages: int) -> None:
    """500 people, a message every 20 seconds or so, of about 55 characters."""
    chance, when = random.Random(0), dt.datetime(2020, 1, 13)
    words = ["".join(chance.choices("etaoinshrdlu", k=chance.randint(2, 7))) for _ in range(5000)]
    with path.open("w") as log:
        for _ in range(messages):
            when += dt.timedelta(seconds=chance.randrange(40))
            text = " ".join(chance.choices(words, k=chance.randint(1, 19)))
            print(LINES[form](when, f"person{chance.randrange(500)}", text), file=log)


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
    times = []
    for _ in range(9):
        start = time.process_time()
        Origin(str(store)).window(people=["person1", "person2"])
        times.append(time.process_time() - start)
    return min(times)


def measure(form: str, messages: int) -> Run:
    with TemporaryDirectory() as folder:
        log, store = Path(folder, "room.jsonl" if form == "jsonl" else "room.txt"), Path(folder, "store.db")
        write_log(log, form, messages)
        first, again = ingest(log, store), ingest(log, store)
        print(
            f"{messages:>9,} messages: ingest {first.seconds:.1f} s in {first.peak_bytes / 1e6:.0f} MB, "
            f"again {again.seconds:.1f} s in {again.peak_bytes / 1e6:.0f} MB, "
            f"window {window_seconds(store) * 1000:.0f} ms, "
            f"log {log.stat().st_size / 1e6:.0f} MB, store {store.stat().st_size / 1e6:.0f} MB",
            flush=True,
        )
    return first


def main(form: str = "whatsapp", small: str = "200000", large: str = "2000000") -> None:
    few, many = measure(form, int(small)), measure(form, int(large))
    ratio = many.seconds / few.seconds
    print(f"ratio {ratio:.1f} (target {MOST_RATIO}), progress bar {'shown' if many.showed_bar else 'missing'}")
    sys.exit(ratio > MOST_RATIO or many.peak_bytes >= MOST_BYTES or not many.showed_bar)


if __name__ == "__main__":
    main(*sys.argv[1:])
