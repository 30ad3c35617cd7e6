"""The training loop that every part shares: seeded, and resumable after a kill.

Under `torchrun` the steps are dealt out in rounds, one to each process; a round makes one update on their mean loss.
"""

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
from lightning.pytorch.strategies import DDPStrategy
from lightning.pytorch.utilities.types import OptimizerLRScheduler
from torch import nn
from torch.utils.data import DataLoader, Dataset

from hetergraph.errors import InputError
from hetergraph.model import checkpoint
from hetergraph.model.config import Config
from hetergraph.model.hub import best_device, best_dtype
from hetergraph.progress import stderr
from hetergraph.training import processes

SNAPSHOT_SECONDS = 60.0


class Schedule(Config):
    steps: int
    rate: float
    seed: int = 0
    subject: str = ""  # what is trained, and on what: a snapshot of another run is not resumed

    def seed_at(self, step: int) -> int:
        return self.seed * 1_000_003 + step

    def own_step(self, done: int) -> int:
        """This process's step in the round after `done` steps. If the last round has none for it, it repeats one."""
        return min(done + processes.rank(), self.steps - 1)

    def weight(self, done: int) -> float:
        """Of that step's loss, so that a repeat counts for nothing in the mean over all processes."""
        busy = min(processes.count(), self.steps - done)
        return processes.count() / busy if processes.rank() < busy else 0.0

    def factor(self, step: int) -> float:
        """A short warm-up, then half a cosine."""
        return min(1, (step + 1) / (0.04 * self.steps + 1)) * (1 + math.cos(math.pi * step / self.steps)) / 2


class Batches(Dataset[Any]):
    """A step's batch depends on the seed and the step alone, so a resumed run sees what it would have seen."""

    def __init__(self, draw: Callable[[int, random.Random], Any], schedule: Schedule, start: int) -> None:
        self.draw, self.schedule = draw, schedule
        self.steps = [schedule.own_step(done) for done in range(start, schedule.steps, processes.count())]

    def __len__(self) -> int:
        return len(self.steps)

    def __getitem__(self, index: int) -> Any:
        seed = self.schedule.seed_at(self.steps[index])
        torch.manual_seed(seed)
        return self.draw(self.steps[index], random.Random(seed))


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
        torch.manual_seed(self.schedule.seed_at(self.schedule.own_step(self.done)))
        loss = self.loss(batch)
        self.log("loss", loss, prog_bar=True, batch_size=1)
        return loss * self.schedule.weight(self.done)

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
        start, stride = self.done, processes.count()
        rates = torch.optim.lr_scheduler.LambdaLR(
            optimizer, lambda rounds: self.schedule.factor(start + rounds * stride)
        )
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": rates, "interval": "step"}}

    def on_train_batch_end(self, *_: object) -> None:
        self.done = min(self.done + processes.count(), self.schedule.steps)
        due = time.monotonic() - self.saved_at >= SNAPSHOT_SECONDS or self.done == self.schedule.steps
        if self.snapshot and due and processes.is_first():
            state = self.trainer.optimizers[0].state_dict()["state"]
            tensors = {f"moment/{n}/{key}": value for n, moments in state.items() for key, value in moments.items()}
            tensors |= checkpoint.learned(self) | {"done": torch.tensor(self.done)}
            checkpoint.write(self.snapshot, self.schedule, tensors)
            self.saved_at = time.monotonic()

    def resume(self, snapshot: Path) -> None:
        """Go on from the first process's snapshot, if a killed run left one."""
        left = processes.is_first() and snapshot.exists()
        if not (found := processes.agreed(checkpoint.read(snapshot, Schedule) if left else None)):
            return
        schedule, tensors = found
        if schedule != self.schedule:
            raise InputError(f"{snapshot} is from an unfinished run with other settings. Repeat those, or delete it.")
        self.done = int(tensors.pop("done"))
        for name in [name for name in tensors if name.startswith("moment/")]:
            _, number, key = name.split("/")
            self.moments.setdefault(int(number), {})[key] = tensors.pop(name)
        checkpoint.restore(self, tensors, snapshot)
        if left:
            stderr.print(f"Resuming at step {self.done} of {schedule.steps}.")


class Bar(TQDMProgressBar):
    """Lightning's own bars write to standard output."""

    def init_train_tqdm(self) -> Any:
        return Tqdm(file=sys.stderr, dynamic_ncols=True, disable=not stderr.is_terminal)


def fit(task: Task, snapshot: Path) -> None:
    """Train to the end of the schedule, from `snapshot` if a killed run left it. The caller deletes it once saved."""
    processes.join()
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
            devices=processes.on_this_machine(),
            num_nodes=processes.count() // processes.on_this_machine(),
            # A batch need not reach every parameter: one with no triples leaves their weights unused.
            strategy=DDPStrategy(find_unused_parameters=True) if processes.joined() else "auto",
            use_distributed_sampler=False,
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
