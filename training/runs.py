"""One `train` command: from the weights that it starts with to the folder that it fills."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch

from hetergraph.conversation import Room
from hetergraph.data import WEIGHTS
from hetergraph.model.config import DEFAULT_BACKBONE, BridgeConfig, EncoderConfig, SkillConfig
from hetergraph.model.decoder import Decoder
from hetergraph.model.encoder import Encoder
from hetergraph.model.weights import Weights, canonical
from hetergraph.training import processes, recipes
from hetergraph.training.adapting import Change, adapt_chat, adapt_encoder
from hetergraph.training.loop import Schedule

LINKED = ("encoder", "bridge", "chat")  # parts that stand on one another


@dataclass(frozen=True)
class Run:
    base: Weights
    output: Weights
    backbone: str | None
    steps: int | None
    seed: int

    def __post_init__(self) -> None:
        processes.join()

    def snapshot(self, part: str) -> Path:
        return self.output.folder / f"{part}.unfinished"

    def schedule(self, recipe: Schedule) -> Schedule:
        return recipe.model_copy(update={"steps": self.steps or recipe.steps, "seed": recipe.seed + self.seed})

    def base_backbone(self) -> str:
        return self.base.backbone() if self.base.path("chat").exists() else DEFAULT_BACKBONE

    def skill(self) -> SkillConfig:
        return SkillConfig(backbone=canonical(self.backbone) if self.backbone else self.base_backbone())

    def afresh(self, corpora: Path, *, encoder: bool, chat: bool) -> None:
        """Train from the pretrained models. A new encoder takes the base's text model."""
        trained, decoder = self.base.encoder(), None
        if encoder:
            config = EncoderConfig.model_validate({**trained.config.model_dump(), "opening_bias": 0})
            trained = recipes.train_encoder(corpora, config, self.schedule(recipes.ENCODER), self.snapshot("encoder"))
        if chat:
            mix, schedule = recipes.chat_mix(corpora, trained), self.schedule(recipes.CHAT)
            decoder = recipes.train_chat(trained, mix, BridgeConfig(), self.skill(), schedule, self.snapshot("chat"))
        self.finish(trained, decoder)

    def adapt(self, rooms: Sequence[Room], *, encoder: bool, chat: bool) -> list[Change]:
        """Go on from the base's weights. Another backbone starts with fresh adapters."""
        torch.manual_seed(self.seed)
        trained, changes, decoder = self.base.encoder(), [], None
        if chat:
            same = self.base.path("chat").exists() and self.skill().backbone == self.base.backbone()
            decoder = self.base.decoder(trained) if same else Decoder(trained, BridgeConfig(), self.skill()).eval()
        if encoder:
            changes.append(adapt_encoder(trained, rooms, self.steps, self.seed, self.snapshot("encoder")))
        if decoder:
            changes.append(adapt_chat(trained, decoder, rooms, self.steps, self.seed, self.snapshot("chat")))
        self.finish(trained, decoder)
        return changes

    def finish(self, encoder: Encoder, decoder: Decoder | None) -> None:
        """Save, carry over the base's own heads and skills that this run did not replace, and drop the snapshots."""
        if not processes.is_first():
            return
        self.output.save(encoder, decoder)
        same_backbone = self.skill().backbone == self.base_backbone()
        for path in [] if self.base.folder == WEIGHTS else self.base.folder.rglob("*.safetensors"):
            place = path.relative_to(self.base.folder)
            fits = same_backbone or place.parent.name not in ("skills", "routes")
            if fits and str(place.with_suffix("")) not in LINKED and not (self.output.folder / place).exists():
                (self.output.folder / place).parent.mkdir(exist_ok=True)
                shutil.copyfile(path, self.output.folder / place)
        for snapshot in self.output.folder.glob("*.unfinished"):
            snapshot.unlink()
