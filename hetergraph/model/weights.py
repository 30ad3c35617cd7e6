"""A model on disk: a folder with one file a part."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from hetergraph.data import WEIGHTS
from hetergraph.errors import InputError
from hetergraph.model import checkpoint
from hetergraph.model.config import SkillConfig
from hetergraph.model.decoder import Decoder
from hetergraph.model.encoder import Encoder
from hetergraph.model.hub import best_device
from hetergraph.progress import stderr


def canonical(backbone: str) -> str:
    """A folder is known by its full path, so that it is the same backbone from any working directory."""
    return str(Path(backbone).resolve()) if Path(backbone).is_dir() else backbone


@dataclass(frozen=True)
class Weights:
    folder: Path

    @classmethod
    def find(cls, model: str | Path | None) -> Self:
        """The user's folder, or else the shipped one."""
        return cls(WEIGHTS if model is None else Path(model))

    def path(self, part: str) -> Path:
        return self.folder / f"{part}.safetensors"

    def file(self, part: str) -> Path:
        if not self.path(part).is_file():
            raise InputError(f"There is no {self.path(part)}. Give a folder that `hetergraph train` wrote it to.")
        return self.path(part)

    def part(self, name: str) -> Path:
        """A head or a grounded skill. None stands on the encoder or on `chat`, so the shipped one serves any model."""
        return self.path(name) if self.path(name).is_file() else Weights(WEIGHTS).file(name)

    def backbone(self) -> str:
        """The backbone that the adapters were made for."""
        return checkpoint.read(self.file("chat"), SkillConfig)[0].backbone

    def encoder(self) -> Encoder:
        return Encoder.load(self.file("encoder")).to(best_device())

    def decoder(self, encoder: Encoder, backbone: str | None = None, *, exact: bool = False) -> Decoder:
        """Adapters made for another backbone are refused; the shipped ones, which nobody asked for, stand aside."""
        backbone = backbone and canonical(backbone)
        if backbone and self.folder == WEIGHTS and backbone != self.backbone():
            decoder = Decoder.untrained(encoder, backbone)
            stderr.print(f"The shipped adapters were made for {self.backbone()}, so {backbone} runs without any.")
            return decoder
        return Decoder.load(encoder, self.file("bridge"), self.file("chat"), backbone, exact)

    def skill(self, chat: Decoder, name: str) -> Decoder:
        """A grounded skill on `chat`'s backbone. As there, only shipped adapters stand aside for another backbone."""
        path, backbone = self.part(f"skills/{name}"), chat.skill.config.backbone
        config, tensors = checkpoint.read(path, SkillConfig)
        if config.backbone == backbone:
            decoder = chat.plugged(config)
            checkpoint.restore(decoder.skill, tensors, path)
            return decoder
        if not path.is_relative_to(WEIGHTS):
            raise InputError(f"{path} was made for the backbone {config.backbone}, not {backbone}. Retrain it.")
        return chat.plugged(config.model_copy(update={"backbone": backbone, "layers": 0, "copying": 0}))

    def save_skill(self, name: str, decoder: Decoder) -> None:
        checkpoint.save(self.path(f"skills/{name}"), decoder.skill.config, decoder.skill)

    def save(self, encoder: Encoder, decoder: Decoder | None) -> None:
        """Every part is written, so that the folder still opens when the shipped weights change."""
        checkpoint.save(self.path("encoder"), encoder.config, encoder)
        if decoder:
            decoder.save(encoder, self.path("bridge"), self.path("chat"))
