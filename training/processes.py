"""The processes of a run that `torchrun` started. Started in any other way, there is just one."""

import atexit
import os
import sys
from pathlib import Path
from typing import TypeVar

import torch
from torch import distributed

T = TypeVar("T")


def join() -> None:
    """Meet the other processes. Call it before loading a model, which then goes to this process's own GPU.

    All of them work out the same results, so only the first keeps its standard output.
    """
    if "TORCHELASTIC_RUN_ID" not in os.environ or joined():
        return
    if on_gpu := torch.cuda.is_available():
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    distributed.init_process_group("nccl" if on_gpu else "gloo")
    atexit.register(distributed.destroy_process_group)
    if not is_first():
        sys.stdout = Path(os.devnull).open("w", encoding="utf-8")  # noqa: SIM115


def joined() -> bool:
    return distributed.is_available() and distributed.is_initialized()


def count() -> int:
    return distributed.get_world_size() if joined() else 1


def on_this_machine() -> int:
    return int(os.environ["LOCAL_WORLD_SIZE"]) if joined() else 1


def rank() -> int:
    return distributed.get_rank() if joined() else 0


def is_first() -> bool:
    """Only the first process reads and writes snapshots and saves weights, so machines need not share a disk."""
    return rank() == 0


def agreed(value: T) -> T:
    """The first process's value, in all of them."""
    box = [value]
    if joined():
        distributed.broadcast_object_list(box)
    return box[0]
