"""Which files make up a model: those in a user's folder, over the shipped ones."""

from dataclasses import dataclass
from pathlib import Path

from hetergraph.data import WEIGHTS
from hetergraph.errors import InputError
from hetergraph.model import checkpoint
from hetergraph.model.config import SkillConfig
from hetergraph.model.decoder import Decoder
from hetergraph.model.encoder import Encoder
from hetergraph.model.hub import best_device
from hetergraph.progress import stderr

PARTS = ("encoder", "bridge", "chat")


def part_file(folder: Path, part: str) -> Path:
    return folder / f"{part}.safetensors"


def canonical(backbone: str) -> str:
    """A folder is known by its full path, so that it is the same backbone from any working directory."""
    return str(Path(backbone).resolve()) if Path(backbone).is_dir() else backbone


@dataclass(frozen=True)
class Weights:
    folder: Path = WEIGHTS

    def __post_init__(self) -> None:
        if not any(part_file(self.folder, part).is_file() for part in PARTS):
            raise InputError(f"{self.folder} holds no hetergraph weights. Give a folder that `hetergraph train` wrote.")

    def file(self, part: str) -> Path:
        own = part_file(self.folder, part)
        return own if own.is_file() else part_file(WEIGHTS, part)

    def encoder(self) -> Encoder:
        return Encoder.load(self.file("encoder")).to(best_device())

    def decoder(self, encoder: Encoder, backbone: str | None = None) -> Decoder:
        """With a backbone that the shipped adapters were not made for, the backbone alone."""
        skill, backbone = self.file("chat"), backbone and canonical(backbone)
        made_for = checkpoint.read(skill, SkillConfig)[0].backbone
        if backbone not in (None, made_for) and skill.parent == WEIGHTS:
            stderr.print(f"The shipped adapters were made for {made_for}, so {backbone} runs without any.")
            return Decoder.untrained(encoder, backbone or made_for)
        return Decoder.load(encoder, self.file("bridge"), skill, backbone)
