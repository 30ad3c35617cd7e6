"""The frozen language model: our own Llama module where it fits, and `transformers` for any other."""

import inspect
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoConfig, AutoModelForCausalLM, DynamicCache

from hetergraph.errors import InputError
from hetergraph.model import int8
from hetergraph.model.hub import quietly
from hetergraph.model.llama import AfterLayer, Llama, Shape


class AnyCausalModel(nn.Module):
    """A `transformers` model behind the interface of `Llama`."""

    def __init__(self, folder: Path, dtype: torch.dtype) -> None:
        super().__init__()
        with quietly():
            self.model: Any = AutoModelForCausalLM.from_pretrained(folder, dtype=dtype)
        if "position_ids" not in inspect.signature(self.model.forward).parameters:
            raise ValueError("it takes no token positions, which writing several candidates at once needs")
        config = self.model.config.get_text_config()
        self.width: int = config.hidden_size
        self.depth: int = config.num_hidden_layers

    def head(self, states: Tensor) -> Tensor:
        logits: Tensor = self.model.get_output_embeddings()(states)
        return logits

    def new_cache(self, capacity: int) -> DynamicCache:
        return DynamicCache()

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


Backbone = Llama | AnyCausalModel


def llama_shape(config: Any) -> Shape | None:
    """The shape of a model that `Llama` can run, or None."""
    if config.model_type != "llama" or config.attention_bias or config.mlp_bias or config.hidden_act != "silu":
        return None
    if config.rope_parameters["rope_type"] != "default":
        return None
    return Shape(
        vocabulary=config.vocab_size,
        width=config.hidden_size,
        hidden=config.intermediate_size,
        depth=config.num_hidden_layers,
        heads=config.num_attention_heads,
        kv_heads=config.num_key_value_heads,
        head_size=config.head_dim,
        epsilon=config.rms_norm_eps,
        rope_base=config.rope_parameters["rope_theta"],
    )


def load_backbone(
    name: str, folder: Path, device: torch.device, dtype: torch.dtype, calibration: list[int] | None
) -> tuple[Backbone, torch.dtype]:
    """The model, and the type of its states. Given tokens to calibrate on, it is in 8 bits where those are faster."""
    try:
        config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
        if config.is_encoder_decoder or not getattr(config, "is_decoder", True):
            raise ValueError("it is not a causal language model")
        shape = llama_shape(config)
        if shape and calibration and int8.suits((shape.vocabulary, shape.width, shape.hidden, shape.head_size), device):
            int8.quantise(rounded := Llama.load(folder, shape, None), calibration)
            return rounded.requires_grad_(False).eval(), torch.float32
        backbone = Llama.load(folder, shape, dtype) if shape else AnyCausalModel(folder, dtype)
    except ValueError as error:
        raise InputError(f"{name} cannot be the backbone: {str(error).splitlines()[0]}. Choose another.") from error
    return backbone.requires_grad_(False).eval(), dtype
