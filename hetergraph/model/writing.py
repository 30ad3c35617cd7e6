"""From a scene to ranked candidate replies."""

import math
from collections.abc import Sequence

import torch

from hetergraph.conversation import Candidate, Utterance
from hetergraph.model.bridge import Memory
from hetergraph.model.decoder import Decoder
from hetergraph.model.faults import fault
from hetergraph.model.sampling import Sample, sample

CANDIDATES = 8
TEMPERATURES = (0.7, 0.9, 1.1)  # a further, bolder round follows only if too few candidates are sound
LIKELIHOOD_WEIGHT = 1.5


def judge(found: Sample, earlier: Sequence[Utterance]) -> Candidate:
    score = found.fit + LIKELIHOOD_WEIGHT * found.likelihood
    flaw = fault(found.text, earlier) or (None if found.finished else "cut off")
    return Candidate(found.text, score, 1 / (1 + math.exp(-found.fit)), found.likelihood, flaw)


def write(
    decoder: Decoder, prompt: list[int], memory: Memory | None, earlier: Sequence[Utterance], wanted: int, seed: int
) -> list[Candidate]:
    """Distinct candidates, best first, of which `wanted` are sound if the model can manage it."""
    generator = torch.Generator().manual_seed(seed % 2**63)
    candidates: dict[str, Candidate] = {}
    for temperature in TEMPERATURES:
        for found in sample(decoder, prompt, memory, max(CANDIDATES, 2 * wanted), temperature, generator):
            candidates.setdefault(found.text.casefold(), judge(found, earlier))
        if sum(candidate.fault is None for candidate in candidates.values()) >= wanted:
            break
    return sorted(candidates.values(), key=lambda c: (c.fault == "empty", c.fault is not None, -c.score))
