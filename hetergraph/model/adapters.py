"""A skill: residual adapters for the frozen decoder (Madotto et al., 2020)."""

import torch
from torch import Tensor, nn

from hetergraph.model.config import SkillConfig
from hetergraph.model.copying import Copier


class Adapter(nn.Module):
    """`h + ReLU(LN(h) W_down) W_up`, which starts as the identity."""

    def __init__(self, width: int, bottleneck: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.down = nn.Linear(width, bottleneck, bias=False)
        self.up = nn.Linear(bottleneck, width, bias=False)
        nn.init.zeros_(self.up.weight)

    def forward(self, h: Tensor, adapted: Tensor) -> Tensor:
        """`adapted` is 0 for a token to leave alone, and else 1."""
        update: Tensor = self.up(self.down(self.norm(h)).relu() * adapted)
        return h + update


class Skill(nn.Module):
    """The adapters and cross-attention gates by layer number, a head that judges a reply's fit, and the copy heads."""

    def __init__(self, config: SkillConfig, width: int, depth: int) -> None:
        super().__init__()
        self.config = config
        layers = [str(number) for number in range(depth)[::-1][: config.layers]]
        attending = layers[:: config.attend_every] if config.attend_every else []
        self.adapters = nn.ModuleDict({layer: Adapter(width, config.bottleneck) for layer in layers})
        self.gates = nn.ParameterDict({layer: nn.Parameter(torch.zeros(width)) for layer in attending})
        self.fit = None if config.grounded else nn.Sequential(nn.Linear(width, 64), nn.GELU(), nn.Linear(64, 1))
        self.copier = Copier(width, config.copying) if config.copying else None
