"""From a scene to ranked candidate replies."""

import math
from collections.abc import Sequence

import torch
from scipy.special import log_expit

from hetergraph.conversation import Candidate, Utterance
from hetergraph.model.bridge import Memory
from hetergraph.model.decoder import Decoder
from hetergraph.model.faults import FILLER, fault
from hetergraph.model.sampling import Sample, sample

CANDIDATES = 8
TEMPERATURES = (0.55, 0.8, 1.1)  # a further, bolder round follows only if too few candidates are sound
FIT_WEIGHT = 4
GRAVITY = {None: 0, "filler": 1, "cut off": 2, "parroting": 2, "loop": 3}  # any other fault is graver still


def judge(found: Sample, earlier: Sequence[Utterance]) -> Candidate:
    """A doubtful fit costs much; among candidates that all fit, the likelier wording wins."""
    log_fit = float(log_expit(found.fit))
    flaw = fault(found.text, earlier) or (None if found.finished else "cut off")
    flaw = flaw or ("filler" if FILLER.search(found.text) else None)
    return Candidate(found.text, FIT_WEIGHT * log_fit + found.likelihood, math.exp(log_fit), found.likelihood, flaw)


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
    return sorted(candidates.values(), key=lambda c: (GRAVITY.get(c.fault, len(GRAVITY)), -c.score))
