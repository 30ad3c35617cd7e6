"""The decoding step of a Llama-style language model, with its own key-value cache."""

from collections.abc import Callable, Sequence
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


class Attention:
    """Over the new tokens alone. All is `[batch, rows, kv_heads * head_size]`, so a cache's start is contiguous."""

    def __init__(self, shape: Shape) -> None:
        self.shape = shape

    def __call__(self, queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor) -> Tensor:
        q, k, v = (x.unflatten(2, (self.shape.kv_heads, -1)).transpose(1, 2) for x in (queries, keys, values))
        return functional.scaled_dot_product_attention(q, k, v, mask).transpose(1, 2).flatten(2)


class Cache(Attention):
    """Over the earlier tokens of one sequence too, whose keys and values are in space that is set aside once."""

    def __init__(self, shape: Shape, capacity: int, like: Tensor) -> None:
        super().__init__(shape)
        self.keys, self.values = (like.new_empty(1, capacity, shape.kv_heads * shape.head_size) for _ in range(2))
        self.length = 0

    def extend(self, keys: Tensor, values: Tensor) -> tuple[Tensor, Tensor]:
        start, self.length = self.length, self.length + keys.shape[1]
        self.keys[:, start : self.length], self.values[:, start : self.length] = keys, values
        return self.keys[:, : self.length], self.values[:, : self.length]

    def __call__(self, queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor) -> Tensor:
        return super().__call__(queries, *self.extend(keys, values), mask)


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

    def forward(self, h: Tensor, cos: Tensor, sin: Tensor, mask: Tensor, attend: Attention) -> Tensor:
        """The heads that share a key head become further rows of its queries; `mask` is repeated to match."""
        batch, size, kv_width = len(h), self.shape.head_size, self.shape.kv_heads * self.shape.head_size
        width, half, hidden = self.shape.heads * size, size // 2, self.shape.hidden
        projected = self.qkv(self.attention_norm(h))
        turning = projected[..., :-kv_width].view(batch, -1, self.shape.heads + self.shape.kv_heads, size)
        turned = turning * cos + torch.cat([turning[..., half:], turning[..., :half]], dim=3) * sin
        turned = turned.view(batch, -1, width + kv_width)
        queries = turned[..., :width].reshape(batch, -1, kv_width)
        h = h + self.out(attend(queries, turned[..., width:], projected[..., -kv_width:], mask).view(batch, -1, width))
        both = self.gate_up(self.mlp_norm(h))
        updated: Tensor = h + self.down(functional.silu(both[..., :hidden]) * both[..., hidden:])
        return updated


class Llama(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape = shape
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
        # Query heads are ordered so that each run of `kv_heads` has one head for every key head.
        order = torch.arange(shape.heads * shape.head_size).view(shape.kv_heads, -1, shape.head_size)
        for name in found:
            if name.endswith(("q_proj.weight", "o_proj.weight")):
                found[name] = found[name].index_select(int("o_proj" in name), order.transpose(0, 1).flatten())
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
        self,
        tokens: Tensor,
        positions: Tensor,
        mask: Tensor,
        cache: Sequence[Attention] | None,
        after_layer: AfterLayer,
    ) -> Tensor:
        """Final states for `tokens`, `[batch, new]`. `mask`, `[batch, 1, new, all]`, is added to the attention."""
        h = self.embedding(tokens).to(self.norm.weight.dtype)
        steps = torch.arange(0, self.shape.head_size, 2, device=h.device) / self.shape.head_size
        angles = positions[:, :, None, None] * self.shape.rope_base**-steps
        cos, sin = angles.cos().tile(2).to(h.dtype), torch.cat([-angles.sin(), angles.sin()], dim=3).to(h.dtype)
        mask = mask.unsqueeze(3).expand(-1, -1, -1, self.shape.heads // self.shape.kv_heads, -1).flatten(2, 3)
        for number, block in enumerate(self.blocks):
            h = after_layer(number, block(h, cos, sin, mask, cache[number] if cache else Attention(self.shape)))
        states: Tensor = self.norm(h)
        return states
