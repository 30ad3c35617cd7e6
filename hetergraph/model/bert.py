"""BERT, with Hugging Face's names for its weights. It spares a command the slow import of `transformers`' models."""

import json
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from hetergraph.errors import InputError
from hetergraph.model.config import Config


class BertShape(Config, extra="ignore"):
    hidden_size: int
    intermediate_size: int
    num_attention_heads: int
    num_hidden_layers: int
    layer_norm_eps: float
    hidden_dropout_prob: float
    attention_probs_dropout_prob: float


class Closing(nn.Module):
    """The end of each half of a layer."""

    def __init__(self, inputs: int, shape: BertShape) -> None:
        super().__init__()
        self.dense = nn.Linear(inputs, shape.hidden_size)
        self.dropout = nn.Dropout(shape.hidden_dropout_prob)
        self.LayerNorm = nn.LayerNorm(shape.hidden_size, shape.layer_norm_eps)

    def forward(self, update: Tensor, h: Tensor) -> Tensor:
        closed: Tensor = self.LayerNorm(h + self.dropout(self.dense(update)))
        return closed


class Layer(nn.Module):
    def __init__(self, shape: BertShape) -> None:
        super().__init__()
        self.shape, width = shape, shape.hidden_size
        projections = nn.ModuleDict({name: nn.Linear(width, width) for name in ("query", "key", "value")})
        self.attention = nn.ModuleDict({"self": projections, "output": Closing(width, shape)})
        self.intermediate = nn.ModuleDict({"dense": nn.Linear(width, shape.intermediate_size)})
        self.output = Closing(shape.intermediate_size, shape)

    def forward(self, h: Tensor, mask: Tensor | None) -> Tensor:
        heads, dropout = self.shape.num_attention_heads, self.shape.attention_probs_dropout_prob * self.training
        query, key, value = (p(h).unflatten(2, (heads, -1)).transpose(1, 2) for p in self.attention["self"].children())
        attended = functional.scaled_dot_product_attention(query, key, value, mask, dropout)
        h = self.attention["output"](attended.transpose(1, 2).flatten(2), h)
        updated: Tensor = self.output(functional.gelu(self.intermediate["dense"](h)), h)
        return updated


class Bert(nn.Module):
    """Frozen. `rest` holds the file's other weights, such as a classifier's."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        config = json.loads((folder / "config.json").read_bytes())
        if (config.get("model_type"), config.get("hidden_act")) != ("bert", "gelu"):
            raise InputError(f"{folder} is not a BERT model, as MiniLM is. Choose another.")
        self.shape = shape = BertShape.model_validate(config)
        self.rest = {k.removeprefix("bert."): v.float() for k, v in load_file(folder / "model.safetensors").items()}
        tables = [f"{kind}_embeddings" for kind in ("word", "position", "token_type")]
        self.embeddings = nn.ModuleDict(
            {n: nn.Embedding.from_pretrained(self.rest[f"embeddings.{n}.weight"]) for n in tables}
        )
        with torch.device("meta"):
            self.embeddings["LayerNorm"] = nn.LayerNorm(shape.hidden_size, shape.layer_norm_eps)
            layers = nn.ModuleList(Layer(shape) for _ in range(shape.num_hidden_layers))
        self.encoder = nn.ModuleDict({"layer": layers})
        self.load_state_dict({name: self.rest.pop(name) for name in self.state_dict()}, assign=True)
        self.requires_grad_(False).eval()

    def forward(self, tokens: Tensor, types: Tensor | None = None, present: Tensor | None = None) -> Tensor:
        """One state a token, `[texts, tokens, width]`."""
        word, position, kind, norm = self.embeddings.values()
        places = torch.arange(tokens.shape[1], device=tokens.device)
        h: Tensor = norm(word(tokens) + kind(torch.zeros_like(tokens) if types is None else types) + position(places))
        h = functional.dropout(h, self.shape.hidden_dropout_prob, self.training)
        for layer in self.encoder["layer"].children():
            h = layer(h, None if present is None else present[:, None, None])
        return h
