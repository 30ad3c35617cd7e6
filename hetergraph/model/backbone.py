"""The frozen language model: our own Llama module where it fits, and `transformers` for any other."""

import inspect
import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor, nn

from hetergraph.errors import InputError
from hetergraph.model import int8
from hetergraph.model.hub import best_dtype, fetch, quietly
from hetergraph.model.llama import AfterLayer, Llama, Shape
from hetergraph.model.prompt import Prompter


class AnyCausalModel(nn.Module):
    """A `transformers` model behind the interface of `Llama`."""

    def __init__(self, folder: Path, dtype: torch.dtype) -> None:
        super().__init__()
        with quietly():
            self.model: Any = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=dtype)
        if "position_ids" not in inspect.signature(self.model.forward).parameters:
            raise ValueError("it takes no token positions, which writing several candidates at once needs")
        self.depth: int = self.model.config.get_text_config().num_hidden_layers

    def head(self, states: Tensor) -> Tensor:
        logits: Tensor = self.model.get_output_embeddings()(states)
        return logits

    def new_cache(self, capacity: int) -> object:
        return transformers.DynamicCache()

    def forward(self, tokens: Tensor, positions: Tensor, mask: Tensor, cache: Any, after_layer: AfterLayer) -> Tensor:
        def hook(number: int, _layer: nn.Module, _inputs: object, out: Any) -> Any:
            return (after_layer(number, out[0]), *out[1:]) if isinstance(out, tuple) else after_layer(number, out)

        layers = next(m for m in self.model.modules() if isinstance(m, nn.ModuleList) and len(m) == self.depth)
        hooks = [layer.register_forward_hook(partial(hook, number)) for number, layer in enumerate(layers)]
        try:
            states: Tensor = self.model.base_model(
                input_ids=tokens,
                position_ids=positions,
                attention_mask=mask,
                cache=cache,
                use_cache=cache is not None,
            ).last_hidden_state
        finally:
            for handle in hooks:
                handle.remove()
        return states


def llama_shape(config: dict[str, Any]) -> Shape | None:
    """From a config.json, the shape of a model that `Llama` can run; or None."""
    rope = config.get("rope_parameters") or config.get("rope_scaling") or {"rope_type": "default"}
    kind = (config.get("model_type"), config.get("hidden_act"), rope.get("rope_type"))
    if kind != ("llama", "silu", "default") or config.get("attention_bias") or config.get("mlp_bias"):
        return None
    width, heads = config["hidden_size"], config["num_attention_heads"]
    return Shape(
        vocabulary=config["vocab_size"],
        width=width,
        hidden=config["intermediate_size"],
        depth=config["num_hidden_layers"],
        heads=heads,
        kv_heads=config.get("num_key_value_heads") or heads,
        head_size=config.get("head_dim") or width // heads,
        epsilon=config.get("rms_norm_eps", 1e-6),
        rope_base=(config | rope).get("rope_theta", 10_000),
    )


def any_size(folder: Path) -> tuple[int, int]:
    """The width and depth of any causal model."""
    config = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)
    if config.is_encoder_decoder or not getattr(config, "is_decoder", True):
        raise ValueError("it is not a causal language model")
    return config.get_text_config().hidden_size, config.get_text_config().num_hidden_layers


@contextmanager
def refusing(name: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise InputError(f"{name} cannot be the backbone: {str(error).splitlines()[0]}. Choose another.") from error


class Backbone:
    """Its torch module is loaded only if something needs it. `exact` rules out 8-bit matrices."""

    def __init__(self, name: str, device: torch.device, *, exact: bool = False) -> None:
        self.name, self.folder, self.device = name, fetch(name), device
        with refusing(name):
            self.shape = llama_shape(json.loads((self.folder / "config.json").read_bytes()))
            self.width, self.depth = (self.shape.width, self.shape.depth) if self.shape else any_size(self.folder)
        self.prompter = Prompter(self.folder)
        self.rounds = bool(self.shape and int8.suits(self.shape)) and device.type != "cuda" and not exact
        self.dtype = torch.float32 if self.rounds else best_dtype(device)  # of its states
        self.sessions: dict[tuple[str, ...], Any] = {}  # its prepared graphs, by the layers that attend to the bridge

    def rounded(self) -> Llama:
        assert self.shape
        return int8.quantise(Llama.load(self.folder, self.shape, None), self.prompter.encode(int8.CALIBRATION))

    @cached_property
    def model(self) -> Llama | AnyCausalModel:
        if self.rounds and int8.runs_in_torch(self.device):
            return self.rounded()
        with refusing(self.name), torch.inference_mode(False):
            model = (
                Llama.load(self.folder, self.shape, self.dtype)
                if self.shape
                else AnyCausalModel(self.folder, self.dtype)
            )
            return model.requires_grad_(False).eval().to(self.device)
