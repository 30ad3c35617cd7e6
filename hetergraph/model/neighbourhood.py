"""The bounded graph around a message."""

import torch
from torch import Tensor
from torch_geometric.data import HeteroData

from hetergraph.graph.hetero import connect
from hetergraph.graph.schema import ADDRESS, REPLY, SPEAK


def neighbourhoods(x: Tensor, valid: Tensor, key: Tensor, parent: Tensor, speaker: Tensor, to: Tensor) -> HeteroData:
    """One graph with a separate component for each row, so that no row learns anything from another.

    `x` is `[rows, slots, width]` and the rest `[rows, slots]`. Slot 0 is the message in focus, and earlier messages
    follow, latest first. An interlocutor's `x` is their place in that speaking order.
    """
    rows, slots = valid.shape
    node = torch.arange(rows * slots, device=x.device).view(rows, slots)
    both = valid.unsqueeze(2) & valid.unsqueeze(1)
    same = speaker.unsqueeze(2) == speaker.unsqueeze(1)
    introduces = valid & ~(same & both).tril(-1).any(2)  # the slot where each person first appears
    person = introduces.flatten().cumsum(0).view(rows, slots) - 1

    def edges(matches: Tensor, targets: Tensor) -> Tensor:
        row, source, target = (matches & both).nonzero(as_tuple=True)
        return torch.stack([node[row, source], targets[row, target]])

    forward = {
        REPLY: edges((parent.unsqueeze(2) == key.unsqueeze(1)).triu(1), node),
        SPEAK: edges(same & introduces.unsqueeze(1), person).flip(0),
        ADDRESS: edges((to.unsqueeze(2) == speaker.unsqueeze(1)) & ~same & introduces.unsqueeze(1), person),
    }
    return connect({"utterance": x.flatten(0, 1), "interlocutor": (introduces.cumsum(1) - 1)[introduces]}, forward)
