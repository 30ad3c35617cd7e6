"""One reply's passes through the decoder, in whichever runtime is fastest here."""

import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import numpy as np
import torch
from torch import Tensor

from hetergraph.model.bridge import Memory
from hetergraph.model.decoder import Decoder
from hetergraph.model.prepared import open_session, plugs, prepare
from hetergraph.progress import stderr

opening = threading.Lock()


class Pass:
    """In torch, with a cache for `capacity` tokens."""

    stepping = nullcontext

    def __init__(self, decoder: Decoder, memory: Memory | None, capacity: int) -> None:
        self.decoder, self.memory, self.cache = decoder, memory, decoder.backbone.model.new_cache(capacity)

    def __call__(
        self, tokens: Tensor, positions: Tensor, visible: Tensor, prompt: int, scored: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The new tokens' states, and the next token's log-probabilities after the rows `scored`."""
        inputs = (tensor.to(self.decoder.device) for tensor in (tokens, positions, visible))
        states = self.decoder(*inputs, self.memory, self.cache, prompt)[0]
        return states, self.decoder.backbone.model.head(states[scored]).float().log_softmax(1)


class PreparedPass:
    """The same in the prepared graph, which writes into the cache in place."""

    def __init__(self, session: Any, decoder: Decoder, memory: Memory | None, capacity: int) -> None:
        shape, bridge = decoder.backbone.shape, decoder.bridge.config
        assert shape
        self.session, self.binding, self.device = session, session.io_binding(), decoder.device
        self.held = np.empty((2 * shape.depth, capacity, shape.kv_heads * shape.head_size), np.float32)
        blank = torch.zeros(1, bridge.heads, 1, bridge.width // bridge.heads)
        self.given: dict[str, Tensor] = {}  # a binding does not own its inputs
        given = {"keys": memory.keys if memory else blank, "values": memory.values if memory else blank}
        taken = {node.name for node in session.get_inputs()}  # with no gates, a graph has no use for the bridge
        self.bind(**{name: tensor for name, tensor in (given | plugs(decoder)).items() if name in taken})

    def bind(self, **inputs: Tensor) -> None:
        for name, tensor in inputs.items():
            self.given[name] = tensor.cpu().contiguous()
            self.binding.bind_cpu_input(name, self.given[name].numpy())

    def __call__(
        self, tokens: Tensor, positions: Tensor, visible: Tensor, prompt: int, scored: Tensor
    ) -> tuple[Tensor, Tensor]:
        _, new, length = visible.shape
        self.bind(tokens=tokens, positions=positions, visible=visible, scored=scored)
        self.bind(prompt=torch.tensor([prompt]), start=torch.tensor([length - new]))
        self.binding.clear_binding_outputs()
        self.binding.bind_output("states")
        self.binding.bind_output("chances")
        (_, capacity, width), address, stride = self.held.shape, self.held.ctypes.data, self.held.strides[0]
        assert length <= capacity
        for number in range(len(self.held)):
            place = ("cpu", 0, np.float32, (1, length, width), address + number * stride)
            self.binding.bind_input(f"held{number}", *place)
            self.binding.bind_output(f"filled{number}", *place)
        self.session.run_with_iobinding(self.binding)
        states, chances = (torch.from_numpy(out.numpy()[0].copy()) for out in self.binding.get_outputs()[:2])
        return states.to(self.device), chances.to(self.device)

    @contextmanager
    def stepping(self) -> Iterator[None]:
        """Between steps torch keeps to one thread, since its idle ones spin and would hold up the graph's."""
        threads = torch.get_num_threads()
        torch.set_num_threads(1)
        try:
            yield
        finally:
            torch.set_num_threads(threads)


def opened(decoder: Decoder) -> Any:
    """None if the cache is read-only, full or damaged. A damaged graph is made anew next time."""
    graph = None
    try:
        return open_session(graph := prepare(decoder))
    except Exception as error:  # the runtime's errors have no class in common
        if graph:
            shutil.rmtree(graph.parent, ignore_errors=True)
        stderr.print(f"Replies are slower without the prepared model: {str(error).partition(chr(10))[0]}")
        return None


def session(decoder: Decoder) -> Any:
    """The backbone's graph, or None where torch writes."""
    sessions = decoder.backbone.sessions
    with opening:
        if decoder.backbone.rounds and decoder.attending not in sessions:
            sessions[decoder.attending] = opened(decoder)
    return sessions.get(decoder.attending)


def begin(decoder: Decoder, memory: Memory | None, capacity: int) -> Pass | PreparedPass:
    graph = session(decoder)
    return PreparedPass(graph, decoder, memory, capacity) if graph else Pass(decoder, memory, capacity)
