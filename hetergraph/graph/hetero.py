"""The graph as PyG `HeteroData`."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor
from torch_geometric.data import HeteroData

from hetergraph.conversation import Room, Source
from hetergraph.graph.schema import FORWARD, NODE_TYPES, EdgeType, NodeType, edges, inverse, triple_id


def connect(x: Mapping[NodeType, Tensor], forward: Mapping[EdgeType, Tensor]) -> HeteroData:
    """A graph of the node features `x`, with each of the `forward` edges and its inverse."""
    graph = HeteroData()
    for node_type, features in x.items():
        graph[node_type].x = features
    for edge_type, index in forward.items():
        graph[edge_type].edge_index = index
        graph[inverse(edge_type)].edge_index = index.flip(0)
    return graph


def to_heterodata(room: Room, vectors: Tensor, sources: Sequence[Source] = ()) -> HeteroData:
    """A whole room, with the `sources` that its last utterance draws on.

    `vectors` has a row for each utterance, then for each source. An interlocutor's `x` is their place in speaking
    order.
    """
    places: dict[NodeType, dict[str, int]] = {node_type: {} for node_type in NODE_TYPES}
    places["utterance"] = {utterance.id: place for place, utterance in enumerate(room)}
    places["interlocutor"] = {person: place for place, person in enumerate(room.people())}
    places["triple"] = {triple_id(source): place for place, source in enumerate(sources)}
    pairs: dict[EdgeType, list[tuple[int, int]]] = {edge_type: [] for edge_type in FORWARD}
    for edge_type, start, target in edges(room, sources):
        starts, targets = places[edge_type[0]], places[edge_type[2]]
        pairs[edge_type].append((starts[start], targets.setdefault(target, len(targets))))
    said, known = vectors.tensor_split([len(room)])
    x = {"utterance": said, "interlocutor": torch.arange(len(places["interlocutor"])), "triple": known}
    indexes = {kind: torch.tensor(found, dtype=torch.long).view(-1, 2).T.contiguous() for kind, found in pairs.items()}
    graph = connect(x, indexes)
    for node_type, ids in places.items():
        graph[node_type].id = list(ids)
    return graph
