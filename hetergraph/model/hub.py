"""Pretrained models by name or folder, and the hardware to run them on."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch
from huggingface_hub import snapshot_download, try_to_load_from_cache
from transformers.utils import logging

from hetergraph.errors import InputError

FILES = ["*.json", "*.txt", "*.model", "model*.safetensors"]


def fetch(name: str) -> Path:
    """The folder of a Hugging Face model. One that is already here is used without asking the network."""
    if Path(name, "config.json").is_file():
        return Path(name)
    try:
        config = try_to_load_from_cache(name, "config.json")
        if isinstance(config, str) and is_whole(Path(config).parent):
            return Path(config).parent
        folder = Path(snapshot_download(name, allow_patterns=FILES, ignore_patterns="*/*"))
    except Exception as error:  # the hub, its HTTP client and the file system each have their own errors
        cause = str(error).strip().split("\n")[0]
        raise InputError(
            f"Cannot download the model {name!r}: {cause} Check the name and the connection, or give a model's folder."
        ) from error
    if not any(folder.glob("model*.safetensors")):
        raise InputError(
            f"The model {name!r} has no safetensors weights here. Check the connection, or choose another."
        )
    return folder


def is_whole(folder: Path) -> bool:
    """Whether a download got as far as the tokenizer and the weights, with all their shards."""
    shards = [path.stem for path in folder.glob("model*.safetensors")]
    weights = shards == ["model"] or (bool(shards) and shards[0].endswith(f"-of-{len(shards):05}"))
    return weights and all((folder / name).exists() for name in ("tokenizer.json", "tokenizer_config.json"))


@contextmanager
def quietly() -> Iterator[None]:
    """Without the bar that `transformers` shows for a moment's loading."""
    shown = logging.is_progress_bar_enabled()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        if shown:
            logging.enable_progress_bar()


def best_device() -> torch.device:
    if not torch.cuda.is_available():
        return torch.device("cpu")
    torch.backends.cuda.enable_cudnn_sdp(False)  # it plans anew for each shape, and no two batches of chat share one
    return torch.device("cuda")


def best_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware has it; emulated, it is several times slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32
