"""What 8-bit matrices cost in perplexity and gain in time, on the sample room's replies.

usage: python -m tests.benchmarks.rounding
"""

import time

from hetergraph.connectors import read
from hetergraph.data import SAMPLE
from hetergraph.model.weights import Weights
from hetergraph.training.examples import examples
from hetergraph.training.skill import perplexity


def main() -> None:
    weights = Weights.find(None)
    encoder = weights.encoder()
    found = list(examples(encoder, read(SAMPLE)))
    for name, exact in (("8-bit", False), ("exact", True)):
        decoder, start = weights.decoder(encoder, exact=exact), time.process_time()
        figure = perplexity(encoder, decoder, found)
        print(f"{name}: perplexity {figure:.2f} on {len(found)} replies, in {time.process_time() - start:.1f} CPU s")


if __name__ == "__main__":
    main()
