"""One graph layer of HeterMPC."""

import math
from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch_geometric.utils import softmax

from hetergraph.graph.schema import NODE_TYPES, RELATIONS, EdgeType, NodeType
from hetergraph.model.config import EncoderConfig


class NodeWeights(nn.Module):
    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.project = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.merge = nn.Sequential(nn.Linear(width, width), nn.Dropout(dropout))
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width),
            nn.Linear(width, 2 * width),
            nn.GELU(),
            nn.Linear(2 * width, width),
            nn.Dropout(dropout),
        )

    def forward(self, x: Tensor, message: Tensor) -> Tensor:
        x = x + self.merge(message)
        updated: Tensor = x + self.feed_forward(x)
        return updated


class RelationWeights(nn.Module):
    def __init__(self, heads: int, size: int) -> None:
        super().__init__()
        self.key = nn.Parameter(torch.randn(heads, size, size) / math.sqrt(size))
        self.value = nn.Parameter(torch.randn(heads, size, size) / math.sqrt(size))
        self.prior = nn.Parameter(torch.ones(heads))

    def forward(self, query: Tensor, key: Tensor, value: Tensor, index: Tensor) -> Tensor:
        """What each target gathers along the edges `index`. All states are `[nodes, heads, size]`."""
        source, target = index
        key = torch.einsum("ehi,hij->ehj", key.index_select(0, source), self.key)
        value = torch.einsum("ehi,hij->ehj", value.index_select(0, source), self.value)
        scores = (query.index_select(0, target) * key).sum(-1).float() * self.prior / math.sqrt(key.shape[-1])
        messages = softmax(scores, target, num_nodes=len(query)).unsqueeze(-1) * value
        return torch.zeros_like(query, dtype=messages.dtype).index_add_(0, target, messages)


class HeterMPCConv(nn.Module):
    """Attention with weights for each node type and each relation (Gu et al., ACL 2022).

    Unlike PyG's `HGTConv`, it takes one softmax a relation, so that a speaker's one edge is not drowned by many
    replies, and it keeps the nodes that no edge reaches. States are `[nodes, width]`, by node type.
    """

    def __init__(self, config: EncoderConfig) -> None:
        super().__init__()
        self.heads = config.heads
        self.node_key = {name: name if config.node_types else "any" for name in NODE_TYPES}
        self.relation_key = {name: name if config.relation_types else "any" for name in RELATIONS}
        self.nodes = nn.ModuleDict(
            {key: NodeWeights(config.width, config.dropout) for key in dict.fromkeys(self.node_key.values())}
        )
        size = config.width // config.heads
        self.relations = nn.ModuleDict(
            {key: RelationWeights(config.heads, size) for key in dict.fromkeys(self.relation_key.values())}
        )

    def forward(
        self, x_dict: Mapping[NodeType, Tensor], edge_index_dict: Mapping[EdgeType, Tensor]
    ) -> dict[NodeType, Tensor]:
        query, key, value, gathered = {}, {}, {}, {}
        for name, x in x_dict.items():
            projected = self.nodes.get_submodule(f"{self.node_key[name]}.project")(x)
            query[name], key[name], value[name] = projected.unflatten(1, (3, self.heads, -1)).unbind(1)
            gathered[name] = torch.zeros_like(x)
        for (source, relation, target), index in edge_index_dict.items():
            message = self.relations[self.relation_key[relation]](query[target], key[source], value[source], index)
            gathered[target] = gathered[target] + message.flatten(1)
        return {name: self.nodes[self.node_key[name]](x, gathered[name]) for name, x in x_dict.items()}
