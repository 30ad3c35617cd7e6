"""The frozen language model with a skill plugged in.

A prompt and all its candidate replies share one sequence. A token sees only the prompt and its own reply. So the
prompt is read once, in training and in writing alike.
"""

import copy
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor, nn

from hetergraph.errors import InputError
from hetergraph.knowledge.facts import Fact
from hetergraph.model import checkpoint
from hetergraph.model.adapters import Skill
from hetergraph.model.backbone import Backbone
from hetergraph.model.bridge import Bridge, Memory, Nodes
from hetergraph.model.config import BridgeConfig, SkillConfig
from hetergraph.model.encoder import Encoder
from hetergraph.model.prompt import Prompt
from hetergraph.model.scene import Scene


class Decoder(nn.Module):
    """Built from configs, its adapters are fresh and it is the plain backbone. `exact` rules out 8-bit matrices."""

    def __init__(self, encoder: Encoder, bridge: BridgeConfig, skill: SkillConfig, *, exact: bool = False) -> None:
        super().__init__()
        self.backbone = Backbone(skill.backbone, encoder.device, exact=exact)
        self.prompter, self.dtype = self.backbone.prompter, self.backbone.dtype
        self.bridge = Bridge(bridge, encoder.text.width, encoder.config.width, self.backbone.width)
        self.skill = Skill(skill, self.backbone.width, self.backbone.depth)
        self.attending = tuple(self.skill.gates)  # the layers at which any skill plugged in here may have gates
        self.to(encoder.device)

    @classmethod
    def untrained(cls, encoder: Encoder, backbone: str) -> Self:
        return cls(encoder, BridgeConfig(), SkillConfig(backbone=backbone, layers=0)).eval()

    @classmethod
    def load(cls, encoder: Encoder, bridge_file: Path, skill_file: Path, backbone: str | None, exact: bool) -> Self:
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
        decoder = cls(encoder, bridge, skill, exact=exact)
        checkpoint.restore(decoder.bridge, bridge_weights, bridge_file)
        checkpoint.restore(decoder.skill, skill_weights, skill_file)
        return decoder.eval()

    def save(self, encoder: Encoder, bridge_file: Path, skill_file: Path) -> None:
        marks = [checkpoint.fingerprint(checkpoint.learned(part)) for part in (encoder, self.bridge)]
        checkpoint.save(bridge_file, self.bridge.config.model_copy(update={"encoder": marks[0]}), self.bridge)
        checkpoint.save(skill_file, self.skill.config.model_copy(update={"bridge": marks[1]}), self.skill)

    def plugged(self, config: SkillConfig) -> Self:
        """The same backbone with another skill, whose adapters are fresh."""
        other = copy.copy(self)
        other._modules = dict(self._modules)
        other.skill = Skill(config, self.backbone.width, self.backbone.depth).to(self.device).eval()
        return other

    def for_writing(self) -> Self:
        """With our own weights in the backbone's type. Training keeps them in float32."""
        for part in (self.bridge, self.skill):
            part.to(self.dtype)
        return self

    @property
    def device(self) -> torch.device:
        return self.bridge.out.weight.device

    def prompt(self, scene: Scene, notes: Sequence[Fact] = (), examples: Sequence[str] = ()) -> Prompt:
        config = self.skill.config
        return self.prompter.prompt(scene, config.context, notes if config.grounded else None, examples)

    def remember(self, nodes: Nodes, encoder: Encoder) -> Memory | None:
        return self.bridge.remember(nodes, encoder.text) if self.skill.gates else None

    def forward(
        self,
        tokens: Tensor,
        positions: Tensor,
        visible: Tensor,
        memory: Memory | None,
        cache: Any = None,
        prompt: int | Tensor = 0,
    ) -> Tensor:
        """Final states for the new `tokens`. `visible`, `[batch, new, all]`, covers the cached tokens too.

        The adapters leave the positions before `prompt` alone, so a grounded skill takes no gradient through them.
        """
        adapted = (positions >= prompt).unsqueeze(2).to(self.dtype)

        def after_layer(number: int, h: Tensor) -> Tensor:
            layer = str(number)
            if memory and layer in self.skill.gates:
                h = h + self.skill.gates[layer].to(h.dtype) * self.bridge(h, memory)
            return self.skill.adapters[layer](h, adapted) if layer in self.skill.adapters else h

        mask = torch.where(visible, 0.0, torch.finfo(self.dtype).min).to(self.dtype).unsqueeze(1)
        states: Tensor = self.backbone.model(tokens, positions, mask, cache, after_layer)
        return states

    def fit(self, states: Tensor) -> Tensor:
        """From the state at a reply's line end, the log-odds that it belongs here. Untrained for that, even odds."""
        if self.skill.fit is None or not self.skill.adapters:
            return torch.zeros(states.shape[:-1], device=states.device)
        odds: Tensor = self.skill.fit(states).squeeze(-1).float()
        return odds
