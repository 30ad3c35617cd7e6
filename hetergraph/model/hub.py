"""Pretrained models by name or folder, and the hardware to run them on."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch
import transformers
from huggingface_hub import snapshot_download, try_to_load_from_cache
from tokenizers import Tokenizer
from transformers.utils import logging

from hetergraph.errors import InputError

DEVICE = "HETERGRAPH_DEVICE"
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


def tokenizer_in(folder: Path) -> Tokenizer:
    """It neither pads nor truncates, and reads a special token's name in a user's text as text."""
    if (path := folder / "tokenizer.json").is_file():  # which spares a slow import
        tokenizer = Tokenizer.from_file(str(path))
    else:
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder).backend_tokenizer
    tokenizer.no_padding()
    tokenizer.no_truncation()
    tokenizer.encode_special_tokens = True
    return tokenizer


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
    """CUDA, Apple's GPU or the CPU; or the one of them that the environment names."""
    here = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    usable = [name for name, is_here in here.items() if is_here]
    if (name := os.environ.get(DEVICE) or usable[0]) not in usable:
        raise InputError(f"{DEVICE} is {name!r}, which this computer lacks. Set it to {' or '.join(usable)}.")
    torch.backends.cuda.enable_cudnn_sdp(False)  # it plans anew for each shape, and no two batches of chat share one
    return torch.device(name)


def best_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware has it; emulated, it is several times slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32
