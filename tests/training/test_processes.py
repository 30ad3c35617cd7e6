import json
import os
import random
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from hetergraph.model import checkpoint
from hetergraph.training.corpora import written
from tests.training.process import Watched


@pytest.fixture(scope="module")
def pair(tmp_path_factory, tiny_model):
    """The folder that two CPU processes worked in, with what they printed."""
    folder = tmp_path_factory.mktemp("processes")
    for rank in "01":
        (folder / rank).mkdir()
    logs = folder / "logs.jsonl"
    logs.write_text("".join(f"{json.dumps(said.record(room.name))}\n" for room, _ in written()[:2] for said in room))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    torchrun = ["torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={port}"]
    done = subprocess.run(
        [sys.executable, "-m", *torchrun, "-m", "tests.training.process", folder, tiny_model, logs],
        cwd=Path(__file__).parents[2],
        env={**os.environ, "CUDA_VISIBLE_DEVICES": "", "GLOO_SOCKET_IFNAME": socket.if_indextoname(1)},
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert done.returncode == 0, done.stderr
    (folder / "printed").write_text(done.stdout)
    return folder


def results(folder, name):
    return [torch.load(folder / rank / f"{name}.pt") for rank in "01"]


def alone(task, rounds):
    """One process and no Lightning, with one update on the mean loss of each round's steps."""
    optimizer, schedule = task.cpu().train().configure_optimizers()["optimizer"], task.schedule
    for steps in rounds:
        for step in steps:
            torch.manual_seed(schedule.seed_at(step))
            batch = task.draw(step, random.Random(schedule.seed_at(step)))
            torch.manual_seed(schedule.seed_at(step))
            (task.loss(batch) / len(steps)).backward()
        torch.nn.utils.clip_grad_norm_(task.parameters(), 1.0)
        for group in optimizer.param_groups:
            group["lr"] = group["initial_lr"] * schedule.factor(steps[0])
        optimizer.step()
        optimizer.zero_grad()
    return checkpoint.learned(task)


def distance(weights, others):
    return torch.cat([(weights[name] - others[name]).flatten() for name in weights]).norm().item()


def test_two_processes_learn_what_one_does_from_two_batches_at_a_time(pair, tiny_model):
    first, second = results(pair, "whole")
    assert (first["drawn"], second["drawn"]) == ([0, 2, 4, 6], [1, 3, 5, 6])
    assert distance(first["weights"], second["weights"]) == 0
    expected = alone(Watched(tiny_model), [(0, 1), (2, 3), (4, 5), (6,)])
    without_the_second = alone(Watched(tiny_model), [(0,), (2,), (4,), (6,)])
    assert distance(first["weights"], expected) < 0.02 * distance(first["weights"], without_the_second)


def test_all_processes_resume_from_the_snapshot_that_only_the_first_has(pair):
    assert [path.parent.name for path in pair.glob("*/resumed.unfinished")] == ["0"]
    resumed = results(pair, "resumed")
    assert [result["drawn"] for result in resumed] == [[4, 6], [5, 6]]
    for result, whole in zip(resumed, results(pair, "whole"), strict=True):
        torch.testing.assert_close(result["weights"], whole["weights"])


def test_only_the_first_process_saves_the_model_and_prints_results(pair):
    assert {"bridge", "chat", "encoder"} <= {path.stem for path in (pair / "0/mine").glob("*.safetensors")}
    assert not (pair / "1/mine").exists()
    printed = (pair / "printed").read_text()
    assert [printed.count(phrase) for phrase in ("link F1 on", "perplexity on", "Saved.")] == [1, 1, 1]
