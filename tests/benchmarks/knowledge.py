"""What a stored base of 500,000 triples adds to a reply, against one of 500.

usage: python -m tests.benchmarks.knowledge [SMALL LARGE] [--replies]

Three bases are timed: all passages, all edges of a graph with hubs, and all cells of a table. The passages get random
vectors, since MiniLM would take an hour over them; a search costs the same whatever their values. Times are CPU
seconds, and each search opens the store anew. Alone, a search embeds with the same stand-in. `--replies` also times
whole replies with the shipped models, and exits 1 if the target is missed.
"""

import random
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import accumulate
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np

from hetergraph.casting import Person
from hetergraph.conversation import Room, Source, Triple, Utterance
from hetergraph.knowledge.facts import SAYS, Fact, Kind, Query
from hetergraph.knowledge.index import Shelf
from hetergraph.store import open_store
from hetergraph.store.knowing import Stored, learn

MOST_RATIO = 1.2
FILE = 1000  # triples
WIDTH = 384

LETTERS = random.Random(0)
WORDS = ["printer", "update", "error", "cable", "driver", "screen", "folder", "network", "backup", "window"]
WORDS += ["".join(LETTERS.choices("etaoinshrdlu", k=LETTERS.randint(5, 9))) for _ in range(50_000)]
ZIPF = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))  # "printer" is in three passages of four
MESSAGES = [
    "How do I update the printer driver?",  # the commonest words, the largest hubs and the commonest values
    "printer update error cable driver screen folder network backup window?",
    f"What is the {WORDS[3]} of {WORDS[0]}?",
    f"Does anyone know about {WORDS[40]} {WORDS[300]} or {WORDS[9000]}?",
    " ".join(WORDS[100:130]),
    "good morning everyone",
]


def passages(size: int, draw: Callable[[int], list[str]]) -> Iterator[Fact]:
    for _ in range(size):
        yield Fact(Kind.PASSAGE, (Source(Triple(*draw(1), SAYS, " ".join(draw(16)) + "."), "generated"),))


def edges(size: int, draw: Callable[[int], list[str]]) -> Iterator[Fact]:
    for number in range(size):
        yield Fact(Kind.PATH, (Source(Triple(" ".join(draw(2)), WORDS[number % 40], *draw(1)), "generated"),))


def cells(size: int, draw: Callable[[int], list[str]]) -> Iterator[Fact]:
    for _ in range(size // 5):
        row = {"name": " ".join(draw(3))} | dict(zip(("city", "kind", "colour", "maker"), draw(4), strict=True))
        yield Fact(Kind.ROW, tuple(Source(Triple(row["name"], *cell), "generated") for cell in row.items()))


def stand_in(texts: Sequence[str]) -> np.ndarray:
    vectors = np.random.default_rng(list(texts[0].encode())).standard_normal((len(texts), WIDTH), np.float32)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def fill(path: Path, make: Callable[..., Iterator[Fact]], size: int) -> Stored:
    chance = random.Random(size)
    with open_store(path, create=True) as store:
        for start in range(0, size, FILE):
            facts = make(min(FILE, size - start), lambda count: chance.choices(WORDS, cum_weights=ZIPF, k=count))
            learn(store, Shelf(f"file {start}"), facts, stand_in)
    return Stored(path, "den")


def room_of(message: str) -> Room:
    texts = ["My printer shows an error.", "Is the network cable in?", message]
    said = (Utterance(str(n), name, name, texts[n]) for n, name in enumerate(("ann", "bob", "ann")))
    return Room("den", tuple(said))


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def searches(base: Stored) -> list[float]:
    rooms = map(room_of, MESSAGES)
    queries = [Query(room, Person("bob", "bob"), room.utterances, stand_in, lambda same: same) for room in rooms]
    return [median(seconds(partial(base.find, query)) for _ in range(3)) for query in queries]


def main(small: str = "500", large: str = "500000", *, replies: bool = False) -> None:
    if replies:
        from hetergraph import Engine

        engine = Engine.load()
        engine.reply(room_of(MESSAGES[0]), "bob", knowledge=["The printer is upstairs."])  # loads the models
    ratios = []
    for make in (passages, edges, cells):
        with TemporaryDirectory() as folder:
            bases = [fill(Path(folder, f"{size}.db"), make, int(size)) for size in (small, large)]
            for size, base in zip((small, large), bases, strict=True):
                times, megabytes = searches(base), Path(base.address).stat().st_size / 1e6
                print(
                    f"{int(size):>7,} {make.__name__}: find takes {median(times) * 1000:.0f} ms, "
                    f"at most {max(times) * 1000:.0f} ms; store {megabytes:.0f} MB",
                    flush=True,
                )
            if replies:
                works = [
                    [partial(engine.reply, room_of(m), "bob", knowledge=[base]) for m in MESSAGES] for base in bases
                ]
                few, many = (sum(map(seconds, some)) / len(some) for some in works)
                ratios.append(many / few)
                print(f"        a reply takes {few:.2f} s, then {many:.2f} s: {many / few:.2f} (target {MOST_RATIO})")
    sys.exit(any(ratio > MOST_RATIO for ratio in ratios))


if __name__ == "__main__":
    main(*(argument for argument in sys.argv[1:] if argument != "--replies"), replies="--replies" in sys.argv)
