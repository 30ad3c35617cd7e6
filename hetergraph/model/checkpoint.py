"""Weights on disk: one safetensors file a part, with its versioned config in the header."""

import hashlib
import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.torch import save as serialise
from torch import Tensor, nn

from hetergraph.errors import InputError
from hetergraph.files import atomic
from hetergraph.model.config import Config

VERSION = 2
C = TypeVar("C", bound=Config)
M = TypeVar("M", bound=nn.Module)


def write(path: Path, config: Config, tensors: Mapping[str, Tensor]) -> None:
    header = {"hetergraph": json.dumps({"version": VERSION, "config": config.model_dump()})}
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic(path) as scratch:
        scratch.write_bytes(serialise({name: t.detach().cpu().contiguous() for name, t in tensors.items()}, header))


def read(path: Path, kind: type[C]) -> tuple[C, dict[str, Tensor]]:
    try:
        with safe_open(path, "pt") as file:
            header = json.loads((file.metadata() or {})["hetergraph"])
            if header["version"] > VERSION:
                raise InputError(f"{path} has format {header['version']}; this hetergraph reads {VERSION}. Upgrade it.")
            return kind.model_validate(header["config"]), {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (SafetensorError, KeyError, ValidationError, json.JSONDecodeError) as error:
        raise InputError(
            f"{path} is damaged, or was not written by `hetergraph train`. Restore or retrain it."
        ) from error


def learned(module: nn.Module) -> dict[str, Tensor]:
    """The parameters that are ours to train and to save; the rest come from a pretrained model."""
    return {name: parameter for name, parameter in module.named_parameters() if parameter.requires_grad}


def save(path: Path, config: Config, module: nn.Module) -> None:
    write(path, config, {name: tensor.half() for name, tensor in learned(module).items()})


def restore(module: nn.Module, tensors: Mapping[str, Tensor], path: Path) -> None:
    if {name: t.shape for name, t in tensors.items()} != {name: t.shape for name, t in learned(module).items()}:
        raise InputError(f"The weights in {path} do not fit the model that its config names. Restore or retrain it.")
    module.load_state_dict(tensors, strict=False)


def load(path: Path, kind: type[C], build: Callable[[C], M]) -> M:
    config, tensors = read(path, kind)
    module = build(config)
    restore(module, tensors, path)
    return module.eval()


def fingerprint(tensors: Mapping[str, Tensor]) -> str:
    """Names a part's weights as they are saved, so that what was trained on top of them can tell if they changed."""
    digest = hashlib.sha256()
    for _, tensor in sorted(tensors.items()):
        digest.update(tensor.detach().half().cpu().numpy().tobytes())
    return digest.hexdigest()[:12]
