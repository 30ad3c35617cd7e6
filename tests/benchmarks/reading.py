"""How fast `read` is on each format, and against whatstk on the same WhatsApp export.

    python -m tests.benchmarks.reading [--messages 200000] [--peer PYTHON]

PYTHON is an interpreter that has whatstk. Each figure is the least CPU time of `--runs` fresh processes, not
counting imports. Exits 1 if `read` is under twice whatstk's speed, or a format takes over twice WhatsApp's time.
"""

import argparse
import datetime as dt
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import get_args

from hetergraph.connectors import read
from hetergraph.connectors.writers import Form, write
from tests.connectors.exporters import EXPORTERS, Said

PHRASES = "the beans are up|who has the shed key?|ok|I can water on Friday|café at noon|slugs again|see you there 🌱"
TIMED = """
import sys, time
{}
start = time.process_time()
count = {}
print((time.process_time() - start) / count, count)
"""
OURS = TIMED.format("from hetergraph.connectors import read", "sum(map(len, rooms := read(sys.argv[1])))")
WHATSTK = TIMED.format("from whatstk import df_from_whatsapp", "len(frame := df_from_whatsapp(sys.argv[1]))")


def chatter(count: int) -> Iterator[Said]:
    """Twelve people, about a minute apart. One message in five is a reply."""
    chance, time = random.Random(0), dt.datetime(2023, 1, 1, tzinfo=dt.UTC)
    for number in range(count):
        time += dt.timedelta(seconds=chance.randrange(120))
        text = " ".join(chance.choices(PHRASES.split("|"), (4, 4, 4, 4, 1, 4, 1), k=chance.randint(1, 5)))
        parent = number - chance.randint(1, 9) if number > 9 and chance.random() < 0.2 else None
        yield Said(number, f"Gardener{chance.randrange(12)}", text, time, parent)


def microseconds(python: str, program: str, export: Path, messages: int) -> float:
    each, count = subprocess.check_output([python, "-c", program, export], text=True).split()
    if int(count) != messages:
        sys.exit(f"{export.name} gave {count} messages, not {messages}.")
    return float(each) * 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--messages", type=int, default=200_000)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--peer")
    options = parser.parse_args()
    log = list(chatter(options.messages))
    with tempfile.TemporaryDirectory() as folder:
        exports = {name: export(log, Path(folder)) for name, export in EXPORTERS.items()}
        rooms = read(exports["telegram"])
        for form in set(get_args(Form)) - {"graphml", "convokit"}:
            write(rooms, form, exports.setdefault(f"own {form}", Path(folder, f"own.{form}")))
        jobs = {name: (sys.executable, OURS, export) for name, export in exports.items()}
        if options.peer:
            jobs["whatstk"] = (options.peer, WHATSTK, exports["whatsapp"])
        runs = [{name: microseconds(*job, len(log)) for name, job in jobs.items()} for _ in range(options.runs)]
    best = {name: min(run[name] for run in runs) for name in jobs}
    ratios = {name: each / best["whatsapp"] for name, each in best.items()}
    for name, each in best.items():
        print(f"{name:12} {1e6 / each:9,.0f} messages/s {each:6.1f} µs each {ratios[name]:5.2f} × WhatsApp's time")
    sys.exit(ratios.pop("whatstk", 2) < 2 or max(ratios.values()) > 2)


if __name__ == "__main__":
    main()
