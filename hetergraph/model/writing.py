"""From a prompt to ranked candidate replies."""

import math
from collections.abc import Sequence
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np
import torch

from hetergraph.conversation import Candidate, Utterance
from hetergraph.model.bridge import Memory
from hetergraph.model.decoder import Decoder
from hetergraph.model.faults import FILLER, fault, gravest, gravity
from hetergraph.model.grounding import Grounds
from hetergraph.model.prompt import Prompt, one_line
from hetergraph.model.sampling import Sample, Sampler, longest
from hetergraph.model.styles import Style

CANDIDATES = 8
TEMPERATURES = (0.55, 0.8, 1.1)  # a further, bolder round follows only if too few candidates are sound
FIT_WEIGHT = 4


class Brief(NamedTuple):
    """All that a reply is written from, and checked against."""

    prompt: Prompt
    memory: Memory | None
    earlier: Sequence[Utterance]
    grounds: Grounds
    style: Style | None = None


def judge(found: Sample, brief: Brief, grounded: bool) -> Candidate:
    """A doubtful fit costs much; among candidates that all fit, the likelier wording wins."""
    text, unfinished = found.text, None if found.finished else "cut off"
    if grounded:
        read = [line.utterance for line in brief.prompt.lines]
        flaw = gravest(brief.grounds.fault(text, read, brief.earlier), unfinished)
        fit, merit = brief.grounds.fit(text, read)
    else:
        flaw = fault(text, brief.earlier) or unfinished or ("filler" if FILLER.search(text) else None)
        log_fit = -float(np.logaddexp(0, -found.fit))
        fit, merit = math.exp(log_fit), FIT_WEIGHT * log_fit
    if brief.style:
        merit += brief.style.weight * brief.style.scores([text])[0]
    return Candidate(text, merit + found.likelihood, fit, found.likelihood, flaw, found.spans)


def write(decoder: Decoder, brief: Brief, wanted: int, generator: torch.Generator) -> list[Candidate]:
    """Distinct candidates, best first, of which `wanted` are sound if the model can manage it."""
    prompter, count = decoder.prompter, max(CANDIDATES, 2 * wanted)
    openings = [prompter.encode(f" {one_line(half)}") for half in brief.grounds.openings] or [[]]
    sampler = Sampler(decoder, brief.prompt, brief.memory, len(TEMPERATURES) * count * longest(decoder, openings))
    steer, starts = brief.style.steer(prompter) if brief.style else None, cycle(openings)
    candidates: dict[str, Candidate] = {}
    for temperature in TEMPERATURES:
        for found in sampler.sample([*islice(starts, count)], temperature, generator, steer):
            if (key := found.text.casefold()) not in candidates:
                candidates[key] = judge(found, brief, decoder.skill.config.grounded)
        if sum(candidate.fault is None for candidate in candidates.values()) >= wanted:
            break
    return sorted(candidates.values(), key=lambda c: (gravity(c.fault), -c.score))
