"""The decoder as an ONNX Runtime graph, which is exported once and kept beside the downloaded models."""

import hashlib
import os
import shutil
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock
from huggingface_hub import cached_assets_path
from torch import Tensor

from hetergraph.files import atomic
from hetergraph.model.adapters import Adapter
from hetergraph.model.decoder import Decoder
from hetergraph.progress import stderr

GRAPH = "decoder.onnx"
TRACED = ("adapters", "bridge", "decoder", "exporting", "int8", "llama", "prepared")  # the modules that shape it


@cache
def runtime() -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # or it reports to Microsoft from the moment of its import
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    return onnxruntime


def plugs(decoder: Decoder) -> dict[str, Tensor]:
    """The weights that the graph takes as inputs. Where the skill has no adapter or gate, one that does nothing."""
    width, skill = decoder.backbone.width, decoder.skill
    idle = Adapter(width, 2).state_dict()
    found: dict[str, Tensor] = {}
    for layer in map(str, range(decoder.backbone.depth)):
        own = skill.adapters[layer].state_dict() if layer in skill.adapters else idle
        found |= {f"skill.adapters.{layer}.{name}": tensor for name, tensor in own.items()}
    found |= {f"skill.gates.{layer}": skill.gates.get(layer, torch.zeros(width)) for layer in decoder.attending}
    for part in ("query", "out"):
        found |= decoder.bridge.get_submodule(part).state_dict(prefix=f"bridge.{part}.")
    return {name: tensor.detach().cpu() for name, tensor in found.items()}


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def prepare(decoder: Decoder) -> Path:
    """The decoder's graph. One made from other weights of that name, or by another version, gives way to it."""
    backbone, bridge = decoder.backbone, decoder.bridge.config
    home = cached_assets_path(
        "hetergraph", digest(backbone.name, decoder.attending, bridge.width, bridge.heads), "onnx"
    )
    files = [(path.name, path.stat().st_size, path.stat().st_mtime) for path in sorted(backbone.folder.glob("model*"))]
    code = [Path(__file__).with_stem(module).read_bytes() for module in TRACED]
    folder = home / digest(files, code, version("onnxruntime"))
    if not folder.exists():
        with FileLock(home.with_suffix(".lock")):
            if not folder.exists():
                stderr.print(f"Preparing {backbone.name} for this computer. It takes about a minute, only this once.")
                for stale in home.iterdir():
                    shutil.rmtree(stale, ignore_errors=True)
                with atomic(folder) as scratch:
                    build(decoder, scratch)
    return folder / GRAPH


def build(decoder: Decoder, folder: Path) -> None:
    from hetergraph.model.exporting import export

    ort, traced = runtime(), folder.with_name("traced.onnx")
    folder.mkdir()
    export(decoder, plugs(decoder), traced)
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_EXTENDED  # the last to suit any processor
    options.optimized_model_filepath, options.log_severity_level = str(folder / GRAPH), 3
    options.add_session_config_entry("session.optimized_model_external_initializers_file_name", "weights")
    ort.InferenceSession(traced, options, ["CPUExecutionProvider"])


def open_session(graph: Path) -> Any:
    ort = runtime()
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = torch.get_num_threads()
    options.enable_mem_pattern = False  # no two steps have the same shapes
    options.add_session_config_entry("session.force_spinning_stop", "1")  # between steps, the cores are torch's
    return ort.InferenceSession(graph, options, ["CPUExecutionProvider"])
