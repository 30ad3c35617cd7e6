"""Seconds and peak memory of each command, from its start, on a small input and a large one.

usage: python -m tests.benchmarks.commands LOG [COMMAND...]
LOG is a real chat, which is cut or repeated to 50 and to 5,000 messages. Those are the knowledge too, as paragraphs.
`serve` is timed by `tests.benchmarks.serving`; `bot` does the work of its endpoints.
"""

import datetime as dt
import json
import subprocess
import sys
import time
from contextlib import chdir, suppress
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from hetergraph.connectors import read

SIZES = (50, 5_000)
COMMANDS = [
    "rooms room.jsonl",
    "export room.jsonl --no-link",
    "export room.jsonl",
    "ingest room.jsonl",
    "threads hetergraph.db",
    "threads room.jsonl",
    "next room.jsonl",
    "reply room.jsonl --speaker helper",
    "reply --batch request.jsonl",
    "reply room.jsonl --speaker helper --knowledge notes.md",
    "learn notes.md",
    "reply hetergraph.db --speaker helper",
    "chat",
    "draw room.jsonl -o room.png",
    "draw hetergraph.db -o room.html",
    "profile helper me.yaml",
    "correct hetergraph.db m00009 --opens-thread",
    "evaluate hetergraph.db --replies 2",
    "train hetergraph.db --steps 1 -o mine",
    "forget hetergraph.db --room room --yes",
]


def measured(*arguments, typed=b""):
    """Seconds and gigabytes of a Python program."""
    start, most = time.perf_counter(), 0
    process = psutil.Popen([sys.executable, *arguments], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL)
    with process.stdin as pipe:
        pipe.write(typed)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            most = max(most, process.memory_info().rss)
        time.sleep(0.01)
    assert process.returncode == 0, arguments
    return time.perf_counter() - start, most / 1e9


def lay_out(log, size):
    start = dt.datetime(2024, 1, 1)
    messages = [
        {"id": f"m{n:05}", "speaker": u.speaker, "text": u.text, "time": str(start + dt.timedelta(seconds=10 * n))}
        for n, u in enumerate(islice(cycle(log), size))
    ]
    Path("room.jsonl").write_text("\n".join(map(json.dumps, messages)))
    Path("request.jsonl").write_text(json.dumps({"messages": messages, "speaker": "helper"}))
    Path("notes.md").write_text("\n\n".join(f"Note {said['id']}: {said['text']}" for said in messages))
    Path("me.yaml").write_text("city: Leeds\n")


def main(path, *wanted):
    [log], rows = read(path), {command: "" for command in COMMANDS if not wanted or command.split()[0] in wanted}
    for size in SIZES:
        with TemporaryDirectory() as folder, chdir(folder):
            lay_out(log, size)
            for command in rows:
                typed = b"Nice day, isn't it?\n" * (1 if size == SIZES[0] else 10) * (command == "chat")
                rows[command] += "{:7.1f} s{:5.1f} GB".format(
                    *measured("-m", "hetergraph", *command.split(), typed=typed)
                )
                print(f"{command:56}{rows[command]}", file=sys.stdout if size == SIZES[-1] else sys.stderr, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
