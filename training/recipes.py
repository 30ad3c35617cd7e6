"""What each part is trained on, and for how long."""

import random
from collections.abc import Sequence
from pathlib import Path

import torch

from hetergraph.model.config import BridgeConfig, EncoderConfig, SkillConfig
from hetergraph.model.decoder import Decoder
from hetergraph.model.encoder import Encoder
from hetergraph.model.hub import best_device
from hetergraph.progress import stderr
from hetergraph.training.calibration import calibrate
from hetergraph.training.corpora import corpus
from hetergraph.training.examples import Example, balance, examples
from hetergraph.training.excerpts import Pool, to_sheet
from hetergraph.training.loop import Schedule, fit
from hetergraph.training.skill import SkillTask
from hetergraph.training.structure import StructureTask

ENCODER = Schedule(steps=1100, rate=1.2e-3, seed=1, subject="encoder")
LABELLED = {"irc": 260, "written": 50, "molweni": 15, "two-party": 5}  # targets a batch
UNLABELLED = (("irc", "gitter", "games"), 300)

CHAT = Schedule(steps=2060, rate=1e-3, subject="chat")
CHAT_BATCH = 64
CHAT_PASSES = {"irc": 1.0, "written": 2.0, "two-party": 0.5, "molweni": 0.25, "gitter": 1.0, "games": 1.0}


def pools(folder: Path, encoder: Encoder) -> list[tuple[Pool, int]]:
    names, count = UNLABELLED
    sheets = {name: [to_sheet(room, encoder.text) for room in corpus(name, folder)] for name in {*LABELLED, *names}}
    unlabelled = Pool([sheet for name in names for sheet in sheets[name]], unlabelled=True)
    return [*((Pool(sheets[name]), share) for name, share in LABELLED.items()), (unlabelled, count)]


def train_encoder(folder: Path, config: EncoderConfig, schedule: Schedule, snapshot: Path) -> Encoder:
    """From the pretrained text model, on the corpora in `folder`; calibrated on the IRC dev set."""
    torch.manual_seed(schedule.seed)
    encoder = Encoder(config).to(best_device())
    stderr.print("Reading the corpora.")
    fit(StructureTask(encoder, pools(folder, encoder), schedule), snapshot)
    calibrate(encoder, corpus("irc", folder, held_out=True))
    return encoder


def chat_examples(name: str, folder: Path, encoder: Encoder) -> list[Example]:
    """One corpus's part of the mix: a share of its rooms, or all of them several times over."""
    rng, passes = random.Random(0), CHAT_PASSES[name]
    rooms = [labelled.room for labelled in corpus(name, folder) if rng.random() < passes]
    return balance(examples(encoder, rooms), rng) * max(1, round(passes))


def chat_mix(folder: Path, encoder: Encoder) -> list[Example]:
    return [example for name in CHAT_PASSES for example in chat_examples(name, folder, encoder)]


def train_chat(
    encoder: Encoder,
    mix: Sequence[Example],
    bridge: BridgeConfig,
    skill: SkillConfig,
    schedule: Schedule,
    snapshot: Path,
) -> Decoder:
    """A new bridge and `chat` adapter, on the frozen encoder."""
    torch.manual_seed(schedule.seed)
    decoder = Decoder(encoder, bridge, skill)
    size = CHAT_BATCH if encoder.device.type == "cuda" else CHAT_BATCH // 16
    fit(SkillTask(encoder, decoder, mix, size, schedule), snapshot)
    return decoder
