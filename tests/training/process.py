"""What each process runs in `test_processes`, in a folder of its own, as if on its own machine."""

import contextlib
import os
import sys
from pathlib import Path

import torch

from hetergraph.app.cli import main
from hetergraph.model import checkpoint
from hetergraph.model.weights import Weights
from hetergraph.training import loop
from hetergraph.training.corpora import written
from hetergraph.training.excerpts import Pool, to_sheet
from hetergraph.training.structure import StructureTask


class Watched(StructureTask):
    """Seven steps, so that the last round is short."""

    def __init__(self, model, dies_at=None):
        encoder = Weights(Path(model)).encoder()
        pool = Pool([to_sheet(written()[0], encoder.text)])
        super().__init__(encoder, [(pool, 4)], loop.Schedule(steps=7, rate=1e-2))
        self.dies_at, self.drawn = dies_at, []

    def draw(self, step, rng):
        self.drawn.append(step)
        return super().draw(step, rng)

    def loss(self, batch):
        return 1 / 0 if self.done == self.dies_at else super().loss(batch)


def train(name, task):
    loop.fit(task, Path(f"{name}.unfinished"))
    torch.save({"weights": checkpoint.learned(task), "drawn": task.drawn}, f"{name}.pt")


if __name__ == "__main__":
    folder, model, logs = sys.argv[1:]
    os.chdir(Path(folder, os.environ["RANK"]))
    loop.SNAPSHOT_SECONDS = 0
    train("whole", Watched(model))
    with contextlib.suppress(ZeroDivisionError):
        train("resumed", Watched(model, dies_at=4))
    train("resumed", Watched(model))
    sys.argv[1:] = ["train", logs, "--model", model, "--part", "all", "--steps", "4", "-o", "mine"]
    main()
