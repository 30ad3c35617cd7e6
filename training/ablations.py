"""Short, equal training runs that each leave out one part of the model."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch

from hetergraph.model.config import BridgeConfig, EncoderConfig, SkillConfig
from hetergraph.model.encoder import Encoder
from hetergraph.model.hub import best_device
from hetergraph.training import evaluation, recipes
from hetergraph.training.corpora import corpus
from hetergraph.training.loop import fit
from hetergraph.training.skill import perplexity
from hetergraph.training.structure import StructureTask

ENCODER_STEPS = 300
SKILL_STEPS = 200
ENCODERS: dict[str, dict[str, Any]] = {
    "whole encoder": {},
    "no graph layers": {"layers": 0},
    "no node types": {"node_types": False},
    "no relation types": {"relation_types": False},
    "no interlocutors": {"interlocutors": False},
}
SKILLS: dict[str, dict[str, Any]] = {"with encoder states": {}, "no encoder states": {"attend_every": 0}}


def encoders(folder: Path, base: EncoderConfig, steps: int | None) -> Iterator[tuple[str, dict[str, float]]]:
    """Each variant's scores on the IRC dev set, uncalibrated."""
    schedule, pools = recipes.ENCODER.model_copy(update={"steps": steps or ENCODER_STEPS}), None
    for name, changes in ENCODERS.items():
        torch.manual_seed(schedule.seed)
        encoder = Encoder(base.model_copy(update={"opening_bias": 0.0, **changes})).to(best_device())
        pools = pools or recipes.pools(folder, encoder)
        with tempfile.TemporaryDirectory() as scratch:
            fit(StructureTask(encoder, pools, schedule), Path(scratch, "snapshot"))
        yield name, evaluation.links(encoder, corpus("irc", folder, held_out=True))


def skills(
    folder: Path, encoder: Encoder, backbone: str, steps: int | None, count: int
) -> Iterator[tuple[str, dict[str, float]]]:
    """Dev perplexity of adapters that read the same text, with and without the encoder's states."""
    schedule, mix = recipes.CHAT.model_copy(update={"steps": steps or SKILL_STEPS}), recipes.chat_mix(folder, encoder)
    cases = [example for example, _ in evaluation.reply_cases(encoder, corpus("irc", folder, held_out=True), count)]
    for name, changes in SKILLS.items():
        with tempfile.TemporaryDirectory() as scratch:
            skill = SkillConfig(backbone=backbone, **changes)
            decoder = recipes.train_chat(encoder, mix, BridgeConfig(), skill, schedule, Path(scratch, "snapshot"))
        yield name, {"perplexity": perplexity(encoder, decoder, cases)}
