"""Linking a long room, beside sentence-transformers merely embedding its messages with the same model.

usage: python -m tests.benchmarks.linking IRC_LOG... (needs `pip install sentence-transformers`)

Takes the logs' first 20,000 messages as one room. Times are CPU seconds. Exits 1 above 1.5 times the peer's time.
"""

import sys
import time

from msgspec.structs import replace
from sentence_transformers import SentenceTransformer

from hetergraph import Engine, Room
from hetergraph.connectors import read

MESSAGES = 20_000
MOST_RATIO = 1.5


def seconds(job):
    start = time.process_time()
    job()
    return time.process_time() - start


def main(logs):
    said = [utterance for log in logs for room in read(log) for utterance in room][:MESSAGES]
    room = Room("benchmark", tuple(replace(utterance, id=str(number)) for number, utterance in enumerate(said)))
    engine = Engine.load()
    peer = SentenceTransformer(engine.encoder.config.text_model)
    theirs = seconds(lambda: peer.encode([utterance.text for utterance in room]))
    ours = seconds(lambda: engine.link(room))
    print(f"{len(room):,} messages: linking {ours:.1f} s, embedding {theirs:.1f} s, ratio {ours / theirs:.2f}")
    sys.exit(ours > MOST_RATIO * theirs)


if __name__ == "__main__":
    main(sys.argv[1:])
