"""How the graph's states reach the decoder: written back into tokens, then read by cross-attention."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from hetergraph.model.config import BridgeConfig
from hetergraph.model.scene import Role, Scene
from hetergraph.model.text import PAD, TextEncoder


class Nodes(NamedTuple):
    """The utterance nodes of some scenes, one row each. A reply node has the tokens of an empty text."""

    tokens: Tensor
    states: Tensor
    roles: Tensor
    scene: Tensor


class Memory(NamedTuple):
    keys: Tensor  # [scenes, heads, tokens, size]
    values: Tensor
    mask: Tensor | None = None


def gather(scenes: Sequence[Scene], text: TextEncoder) -> Nodes:
    bodies = [body for scene in scenes for body in ("", *(line.body for line in scene.lines))]
    roles = [role for scene in scenes for role in (Role.REPLY, *(line.role for line in scene.lines))]
    owners = [number for number, scene in enumerate(scenes) for _ in range(len(scene.states))]
    states = torch.cat([scene.states for scene in scenes])
    return Nodes(text.tokenize(bodies), states, torch.tensor(roles), torch.tensor(owners))


class Bridge(nn.Module):
    def __init__(self, config: BridgeConfig, text_width: int, node_width: int, decoder_width: int) -> None:
        super().__init__()
        width = config.width
        self.config = config
        self.token = nn.Linear(text_width, width)
        self.node = nn.Linear(node_width, width)
        self.role = nn.Embedding(len(Role), width)
        self.fuse = nn.Linear(2 * width, width)
        self.spread = nn.TransformerEncoderLayer(width, config.heads, 2 * width, 0.0, batch_first=True)
        self.key_value = nn.Linear(width, 2 * width)
        self.query = nn.Sequential(nn.LayerNorm(decoder_width), nn.Linear(decoder_width, width))
        self.out = nn.Linear(width, decoder_width)

    def remember(self, nodes: Nodes, text: TextEncoder) -> Memory:
        """Fuse each node's new state with its old one, write that into its first token, and let a layer spread it."""
        tokens, states, roles, scene = (column.to(self.out.weight.device) for column in nodes)
        tokens, dtype = tokens[:, : self.config.max_tokens], self.out.weight.dtype
        present = tokens != PAD
        with torch.no_grad():
            words = torch.zeros(*tokens.shape, text.width, device=tokens.device, dtype=dtype)
            for rows, read in text.read(tokens):
                words[rows, : read.shape[1]] = read.to(dtype)
        x = self.token(words)
        node = self.fuse(torch.cat([x[:, 0], self.node(states.to(dtype))], dim=1))
        x = torch.cat([node.unsqueeze(1), x[:, 1:]], dim=1) + 0.3 * self.role(roles).unsqueeze(1)
        x = self.spread(x, src_key_padding_mask=~present)[present]
        lengths = scene.unsqueeze(1).expand_as(present)[present].bincount()
        mask = torch.arange(int(lengths.max()), device=x.device) < lengths.unsqueeze(1)
        packed = self.key_value(x)
        padded = packed.new_zeros(*mask.shape, packed.shape[1]).index_put((mask,), packed)
        keys, values = padded.unflatten(2, (2, self.config.heads, -1)).permute(2, 0, 3, 1, 4)
        return Memory(keys, values, mask[:, None, None])

    def forward(self, h: Tensor, memory: Memory) -> Tensor:
        queries = self.query(h).unflatten(2, (self.config.heads, -1)).transpose(1, 2)
        read: Tensor = self.out(nn.functional.scaled_dot_product_attention(queries, *memory).transpose(1, 2).flatten(2))
        return read
