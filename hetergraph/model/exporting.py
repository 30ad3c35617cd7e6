"""The decoder's own torch modules, traced into one ONNX graph with 8-bit matrices.

The backbone's weights are in the graph. A skill's and the bridge's are inputs, so one graph serves every skill.
"""

import copy
import logging
import warnings
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.export import Dim

from hetergraph.model.bridge import Memory
from hetergraph.model.decoder import Decoder
from hetergraph.model.llama import Attention, Shape

OPSET = 24


class InPlace(Attention):
    """A layer's cache, whose last rows the runtime fills with the new keys and values."""

    def __init__(self, shape: Shape, start: Tensor, *held: Tensor) -> None:
        super().__init__(shape)
        self.start, self.held = start, held

    def __call__(self, queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor) -> Tensor:
        def node(kind: str, *inputs: Tensor, **attributes: int) -> Tensor:
            like = inputs[0]
            return torch.onnx.ops.symbolic(kind, inputs, dict(attributes), dtype=like.dtype, shape=like.shape)

        pairs, heads = zip(self.held, (keys, values), strict=True), self.shape.kv_heads
        self.held = tuple(node("TensorScatter", old, new, self.start) for old, new in pairs)
        return node("Attention", queries, *self.held, mask, q_num_heads=heads, kv_num_heads=heads)


class Step(nn.Module):
    """A decoder with an adapter at every layer, and with the gates of `like`."""

    def __init__(self, like: Decoder, names: list[str]) -> None:
        super().__init__()
        decoder = like.plugged(like.skill.config.model_copy(update={"layers": like.backbone.depth, "attend_every": 0}))
        decoder.skill.gates.update({layer: torch.zeros(like.backbone.width) for layer in like.attending})
        decoder.backbone = copy.copy(like.backbone)
        self.model = decoder.backbone.model = like.backbone.rounded()
        self.frozen, self.names = (decoder,), names  # in a tuple, so that none of its own weights is exported

    def forward(self, given: list[Tensor], weights: list[Tensor], held: list[Tensor]) -> list[Tensor]:
        tokens, positions, visible, prompt, scored, start, keys, values = given
        cache = [InPlace(self.model.shape, start, *pair) for pair in zip(held[::2], held[1::2], strict=True)]
        arguments = (tokens, positions, visible, Memory(keys, values), cache, prompt)
        states = torch.func.functional_call(self.frozen[0], dict(zip(self.names, weights, strict=True)), arguments)
        chances = self.model.head(states.index_select(1, scored)).log_softmax(2)
        return [states, chances, *(tensor for layer in cache for tensor in layer.held)]


@torch.inference_mode(False)
@torch.no_grad()
def export(decoder: Decoder, weights: dict[str, Tensor], path: Path) -> None:
    """`weights` are examples of the inputs that stand for the decoder's parameters of the same names."""
    step, bridge, free = Step(decoder, [*weights]).eval(), decoder.bridge.config, Dim.DYNAMIC
    shape, memory = step.model.shape, (1, bridge.heads, 7, bridge.width // bridge.heads)
    given = {  # an example of each input, and its sizes that vary
        "tokens": (torch.zeros(1, 5).long(), {1: free}),
        "positions": (torch.zeros(1, 5).long(), {1: free}),
        "visible": (torch.ones(1, 5, 11).bool(), {1: free, 2: free}),
        "prompt": (torch.zeros(1).long(), {}),
        "scored": (torch.zeros(3).long(), {0: free}),
        "start": (torch.zeros(1).long(), {}),
        "keys": (torch.zeros(memory), {2: free}),
        "values": (torch.zeros(memory), {2: free}),
    }
    held = [torch.zeros(1, 11, shape.kv_heads * shape.head_size) for _ in range(2 * shape.depth)]
    widths = [{0: free} if ".down." in name else {1: free} if ".up." in name else {} for name in weights]
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            step,
            ([example for example, _ in given.values()], [weight.clone() for weight in weights.values()], held),
            path,
            input_names=[*given, *weights, *(f"held{n}" for n in range(len(held)))],
            output_names=["states", "chances", *(f"filled{n}" for n in range(len(held)))],
            dynamic_shapes=([sizes for _, sizes in given.values()], widths, [{1: free}] * len(held)),
            opset_version=OPSET,
            optimize=False,
            verbose=False,
        )
