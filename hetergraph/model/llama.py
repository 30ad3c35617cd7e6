"""The decoding step of a Llama-style language model, with its own key-value cache."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

FEW_ROWS = 32

AfterLayer = Callable[[int, Tensor], Tensor]


@dataclass(frozen=True)
class Shape:
    vocabulary: int
    width: int
    hidden: int
    depth: int
    heads: int
    kv_heads: int
    head_size: int
    epsilon: float
    rope_base: float


class Cache:
    """One layer's keys and values for one sequence, in space that is set aside once."""

    def __init__(self, shape: Shape, capacity: int, like: Tensor) -> None:
        self.keys, self.values = (like.new_empty(1, shape.kv_heads, capacity, shape.head_size) for _ in range(2))
        self.length = 0

    def extend(self, keys: Tensor, values: Tensor) -> tuple[Tensor, Tensor]:
        start, self.length = self.length, self.length + keys.shape[2]
        self.keys[:, :, start : self.length], self.values[:, :, start : self.length] = keys, values
        return self.keys[:, :, : self.length], self.values[:, :, : self.length]


class Projection(nn.Linear):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        """For a few float32 rows, a CPU's BLAS is about twice as fast with the weights on the left."""
        rows = x.flatten(0, -2)
        if x.is_cpu and x.dtype == torch.float32 and 1 < len(rows) <= FEW_ROWS:
            return (self.weight @ rows.T).T.contiguous().view(*x.shape[:-1], -1)
        return super().forward(x)


class Block(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape = shape
        self.attention_norm = nn.RMSNorm(shape.width, shape.epsilon)
        self.qkv = Projection(shape.width, (shape.heads + 2 * shape.kv_heads) * shape.head_size)
        self.out = Projection(shape.heads * shape.head_size, shape.width)
        self.mlp_norm = nn.RMSNorm(shape.width, shape.epsilon)
        self.gate_up = Projection(shape.width, 2 * shape.hidden)
        self.down = Projection(shape.hidden, shape.width)

    def forward(self, h: Tensor, cos: Tensor, sin: Tensor, mask: Tensor, cache: Cache | None) -> Tensor:
        heads, kv_heads, size = self.shape.heads, self.shape.kv_heads, self.shape.head_size
        projected = self.qkv(self.attention_norm(h)).unflatten(2, (-1, size)).transpose(1, 2)
        turning, values = projected.split([heads + kv_heads, kv_heads], dim=1)
        queries, keys = (turning * cos + turning.roll(size // 2, dims=3) * sin).split([heads, kv_heads], dim=1)
        if cache:
            keys, values = cache.extend(keys, values)
        # The heads that share a key head become further rows of its queries; `mask` is repeated to match.
        grouped = queries.reshape(len(h), kv_heads, -1, size)
        attended = functional.scaled_dot_product_attention(grouped, keys, values, mask).reshape(queries.shape)
        h = h + self.out(attended.transpose(1, 2).flatten(2))
        gate, up = self.gate_up(self.mlp_norm(h)).chunk(2, dim=2)
        updated: Tensor = h + self.down(functional.silu(gate) * up)
        return updated


class Llama(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape, self.width, self.depth = shape, shape.width, shape.depth
        self.embedding = nn.Embedding(shape.vocabulary, shape.width, _weight=torch.empty(shape.vocabulary, shape.width))
        self.blocks = nn.ModuleList(Block(shape) for _ in range(shape.depth))
        self.norm = nn.RMSNorm(shape.width, shape.epsilon)
        self.head = Projection(shape.width, shape.vocabulary)

    @classmethod
    def load(cls, folder: Path, shape: Shape, dtype: torch.dtype | None) -> Self:
        """Read Hugging Face weights, as `dtype` or as stored, joining the matrices that multiply the same input."""
        found = {k: v for path in sorted(folder.glob("model*.safetensors")) for k, v in load_file(path).items()}
        parts = {
            "attention_norm": ["input_layernorm"],
            "qkv": ["self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"],
            "out": ["self_attn.o_proj"],
            "mlp_norm": ["post_attention_layernorm"],
            "gate_up": ["mlp.gate_proj", "mlp.up_proj"],
            "down": ["mlp.down_proj"],
        }
        weights = {
            f"blocks.{n}.{ours}.weight": torch.cat(
                [found.pop(f"model.layers.{n}.{name}.weight") for name in theirs]
            ).to(dtype=dtype)
            for n in range(shape.depth)
            for ours, theirs in parts.items()
        }
        weights["norm.weight"] = found["model.norm.weight"].to(dtype=dtype)
        weights["embedding.weight"] = found["model.embed_tokens.weight"].to(dtype=dtype)
        weights["head.weight"] = found.get("lm_head.weight", weights["embedding.weight"]).to(dtype=dtype)
        with torch.device("meta"):
            model = cls(shape)
        model.load_state_dict(weights, assign=True)
        return model

    def new_cache(self, capacity: int) -> list[Cache]:
        return [Cache(self.shape, capacity, self.norm.weight) for _ in self.blocks]

    def forward(
        self, tokens: Tensor, positions: Tensor, mask: Tensor, cache: list[Cache] | None, after_layer: AfterLayer
    ) -> Tensor:
        """Final states for `tokens`, `[batch, new]`. `mask`, `[batch, 1, new, all]`, is added to the attention."""
        h = self.embedding(tokens).to(self.norm.weight.dtype)
        steps = torch.arange(0, self.shape.head_size, 2, device=h.device) / self.shape.head_size
        angles = positions[:, None, :, None] * self.shape.rope_base**-steps
        cos, sin = angles.cos().tile(2).to(h.dtype), torch.cat([-angles.sin(), angles.sin()], dim=3).to(h.dtype)
        mask = mask.repeat(1, 1, self.shape.heads // self.shape.kv_heads, 1)
        for number, block in enumerate(self.blocks):
            h = after_layer(number, block(h, cos, sin, mask, cache[number] if cache else None))
        states: Tensor = self.norm(h)
        return states
