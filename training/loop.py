"""The training loop that every part shares: seeded, and resumable after a kill."""

import logging
import math
import os
import random
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import lightning
import torch
from lightning.pytorch.callbacks import TQDMProgressBar
from lightning.pytorch.callbacks.progress.tqdm_progress import Tqdm
from lightning.pytorch.utilities.types import OptimizerLRScheduler
from torch import nn
from torch.utils.data import DataLoader, Dataset

from hetergraph.errors import InputError
from hetergraph.model import checkpoint
from hetergraph.model.config import Config
from hetergraph.model.hub import best_device, best_dtype
from hetergraph.progress import stderr

SNAPSHOT_SECONDS = 60.0


class Schedule(Config):
    steps: int
    rate: float
    seed: int = 0
    subject: str = ""  # what is trained, and on what: a snapshot of another run is not resumed

    def seed_at(self, step: int) -> int:
        return self.seed * 1_000_003 + step

    def factor(self, step: int) -> float:
        """A short warm-up, then half a cosine."""
        return min(1, (step + 1) / (0.04 * self.steps + 1)) * (1 + math.cos(math.pi * step / self.steps)) / 2


class Batches(Dataset[Any]):
    """A step's batch depends on the seed and the step alone, so a resumed run sees what it would have seen."""

    def __init__(self, draw: Callable[[int, random.Random], Any], schedule: Schedule, start: int) -> None:
        self.draw, self.schedule, self.start = draw, schedule, start

    def __len__(self) -> int:
        return self.schedule.steps - self.start

    def __getitem__(self, index: int) -> Any:
        seed = self.schedule.seed_at(self.start + index)
        torch.manual_seed(seed)
        return self.draw(self.start + index, random.Random(seed))


class Task(lightning.LightningModule):
    """Trains the parameters that need gradients. Subclasses give `draw` and `loss`."""

    def __init__(self, schedule: Schedule) -> None:
        super().__init__()
        self.schedule = schedule
        self.done = 0
        self.snapshot: Path | None = None
        self.saved_at = time.monotonic()
        self.moments: dict[int, dict[str, torch.Tensor]] = {}

    def draw(self, step: int, rng: random.Random) -> Any:
        raise NotImplementedError

    def loss(self, batch: Any) -> torch.Tensor:
        raise NotImplementedError

    def pace(self, name: str) -> float:
        """A parameter's share of the learning rate."""
        return 1.0

    def dtype_on(self, device: torch.device) -> torch.dtype:
        return best_dtype(device)

    def training_step(self, batch: Any) -> torch.Tensor:
        torch.manual_seed(self.schedule.seed_at(self.done))
        loss = self.loss(batch)
        self.log("loss", loss, prog_bar=True, batch_size=1)
        return loss

    def configure_optimizers(self) -> OptimizerLRScheduler:
        groups: dict[tuple[float, float], list[nn.Parameter]] = {}
        for name, parameter in self.named_parameters():
            if parameter.requires_grad:
                groups.setdefault((self.pace(name), 0.05 * (parameter.ndim > 1)), []).append(parameter)
        optimizer = torch.optim.AdamW(
            [
                {"params": p, "lr": self.schedule.rate * pace, "weight_decay": decay}
                for (pace, decay), p in groups.items()
            ],
            betas=(0.9, 0.98),
        )
        optimizer.load_state_dict({**optimizer.state_dict(), "state": self.moments})
        start = self.done
        rates = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: self.schedule.factor(start + step))
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": rates, "interval": "step"}}

    def on_train_batch_end(self, *_: object) -> None:
        self.done += 1
        due = time.monotonic() - self.saved_at >= SNAPSHOT_SECONDS or self.done == self.schedule.steps
        if self.snapshot and due:
            state = self.trainer.optimizers[0].state_dict()["state"]
            tensors = {f"moment/{n}/{key}": value for n, moments in state.items() for key, value in moments.items()}
            tensors |= checkpoint.learned(self) | {"done": torch.tensor(self.done)}
            checkpoint.write(self.snapshot, self.schedule, tensors)
            self.saved_at = time.monotonic()

    def resume(self, snapshot: Path) -> None:
        schedule, tensors = checkpoint.read(snapshot, Schedule)
        if schedule != self.schedule:
            raise InputError(f"{snapshot} is from an unfinished run with other settings. Repeat those, or delete it.")
        self.done = int(tensors.pop("done"))
        for name in [name for name in tensors if name.startswith("moment/")]:
            _, number, key = name.split("/")
            self.moments.setdefault(int(number), {})[key] = tensors.pop(name)
        checkpoint.restore(self, tensors, snapshot)
        stderr.print(f"Resuming at step {self.done} of {schedule.steps}.")


class Bar(TQDMProgressBar):
    """Lightning's own bars write to standard output."""

    def init_train_tqdm(self) -> Any:
        return Tqdm(file=sys.stderr, dynamic_ncols=True, disable=not stderr.is_terminal)


def fit(task: Task, snapshot: Path) -> None:
    """Train to the end of the schedule, from `snapshot` if a killed run left it. The caller deletes it once saved."""
    if snapshot.exists():
        task.resume(snapshot)
    task.snapshot, device = snapshot, best_device()
    on_gpu = device.type == "cuda"
    workers = min(4, os.cpu_count() or 1) if on_gpu else 0
    batches = DataLoader(Batches(task.draw, task.schedule, task.done), batch_size=None, num_workers=workers)
    logging.getLogger("lightning.pytorch").setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="lightning")
        trainer = lightning.Trainer(
            accelerator=device.type,
            devices=1,
            precision="bf16-mixed" if task.dtype_on(device) == torch.bfloat16 else "32-true",
            max_epochs=1,
            gradient_clip_val=1.0,
            callbacks=[Bar()],
            logger=False,
            enable_checkpointing=False,
            enable_model_summary=False,
        )
        if task.done < task.schedule.steps:
            trainer.fit(task.train(), batches)
    task.to(device).eval()
