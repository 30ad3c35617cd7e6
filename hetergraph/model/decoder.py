"""The frozen language model with a skill plugged in.

A prompt and all its candidate replies share one sequence. Each token has a branch, 0 for the prompt, and sees only
the prompt and its own branch. So the prompt is read once, in training and in writing alike.
"""

from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor, nn

from hetergraph.errors import InputError
from hetergraph.model import checkpoint
from hetergraph.model.adapters import Skill
from hetergraph.model.backbone import load_backbone
from hetergraph.model.bridge import Bridge, Memory, Nodes
from hetergraph.model.config import BridgeConfig, SkillConfig
from hetergraph.model.encoder import Encoder
from hetergraph.model.hub import best_dtype, fetch
from hetergraph.model.prompt import Prompter


class Decoder(nn.Module):
    """Built from configs, its adapters are fresh and it is the plain backbone."""

    def __init__(self, encoder: Encoder, bridge: BridgeConfig, skill: SkillConfig) -> None:
        super().__init__()
        folder = fetch(skill.backbone)
        self.dtype = best_dtype(encoder.device)
        self.backbone = load_backbone(skill.backbone, folder, self.dtype)
        self.prompter = Prompter(folder)
        self.bridge = Bridge(bridge, encoder.text.width, encoder.config.width, self.backbone.width)
        self.skill = Skill(skill, self.backbone.width, self.backbone.depth)
        self.to(encoder.device)

    @classmethod
    def untrained(cls, encoder: Encoder, backbone: str) -> Self:
        return cls(encoder, BridgeConfig(), SkillConfig(backbone=backbone, layers=0)).eval()

    @classmethod
    def load(cls, encoder: Encoder, bridge_file: Path, skill_file: Path, backbone: str | None = None) -> Self:
        """Trained weights, if they were made for this encoder, this backbone and each other."""
        bridge, bridge_weights = checkpoint.read(bridge_file, BridgeConfig)
        skill, skill_weights = checkpoint.read(skill_file, SkillConfig)
        for file, part, needed, given in [
            (skill_file, "backbone", skill.backbone, backbone or skill.backbone),
            (skill_file, "bridge", skill.bridge, checkpoint.fingerprint(bridge_weights)),
            (bridge_file, "encoder", bridge.encoder, checkpoint.fingerprint(checkpoint.learned(encoder))),
        ]:
            if needed != given:
                raise InputError(f"{file} was made for the {part} {needed}, not {given}. Retrain it: hetergraph train.")
        decoder = cls(encoder, bridge, skill)
        checkpoint.restore(decoder.bridge, bridge_weights, bridge_file)
        checkpoint.restore(decoder.skill, skill_weights, skill_file)
        return decoder.eval()

    def save(self, encoder: Encoder, bridge_file: Path, skill_file: Path) -> None:
        marks = [checkpoint.fingerprint(checkpoint.learned(part)) for part in (encoder, self.bridge)]
        checkpoint.save(bridge_file, self.bridge.config.model_copy(update={"encoder": marks[0]}), self.bridge)
        checkpoint.save(skill_file, self.skill.config.model_copy(update={"bridge": marks[1]}), self.skill)

    @property
    def device(self) -> torch.device:
        return self.bridge.out.weight.device

    def remember(self, nodes: Nodes, encoder: Encoder) -> Memory | None:
        return self.bridge.remember(nodes, encoder.text) if self.skill.gates else None

    def forward(
        self, tokens: Tensor, positions: Tensor, branches: Tensor, memory: Memory | None, cache: Any = None
    ) -> Tensor:
        """Final states for the new `tokens`. `branches` covers the cached tokens too."""

        def after_layer(number: int, h: Tensor) -> Tensor:
            layer = str(number)
            if memory and layer in self.skill.gates:
                h = h + self.skill.gates[layer].to(h.dtype) * self.bridge(h, memory)
            return self.skill.adapters[layer](h) if layer in self.skill.adapters else h

        new, seen = tokens.shape[1], branches.unsqueeze(1)
        visible = ((seen == 0) | (seen == branches[:, -new:, None])).tril(branches.shape[1] - new).unsqueeze(1)
        mask = torch.zeros_like(visible, dtype=self.dtype).masked_fill(~visible, torch.finfo(self.dtype).min)
        states: Tensor = self.backbone(tokens, positions, mask, cache, after_layer)
        return states

    def fit(self, states: Tensor) -> Tensor:
        """From the state at a reply's line end, the log-odds that it belongs here. Without adapters, even odds."""
        odds: Tensor = self.skill.fit(states).squeeze(-1).float()
        return odds if self.skill.adapters else torch.zeros_like(odds)
