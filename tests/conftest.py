import io
import json
import sys
from typing import NamedTuple

import pytest

from hetergraph.app.cli import main


class Done(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def records(self):
        assert self.code == 0, self.err
        return [json.loads(line) for line in self.out.split("\n") if line]

    def refused(self, *phrases):
        return (self.code, self.out) == (2, "") and all(phrase in self.err for phrase in phrases)


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    """Runs the command in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, typed=""):
        capsys.readouterr()
        monkeypatch.setattr(sys, "argv", ["hetergraph", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        with pytest.raises(SystemExit) as stop:
            main()
        return Done(stop.value.code, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def pretrained(tmp_path_factory):
    from tests.tiny import save_pretrained

    folder = tmp_path_factory.mktemp("pretrained")
    save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def new_encoder(pretrained):
    import torch

    from hetergraph.model.config import EncoderConfig
    from hetergraph.model.encoder import Encoder

    def build(**changes):
        torch.manual_seed(0)
        size = {"window": 12, "neighbours": 8, "width": 16, "heads": 2, "layers": 2, "tuned_layers": 1}
        return Encoder(EncoderConfig(text_model=str(pretrained / "bert"), **{**size, **changes})).eval()

    return build


@pytest.fixture(scope="session")
def new_decoder(pretrained):
    """In float32 on any hardware. `noise` makes its adapters and gates do something."""
    import torch

    from hetergraph.model import backbone as backbones
    from hetergraph.model import decoder
    from hetergraph.model.config import BridgeConfig, SkillConfig

    def build(encoder, backbone="llama", noise=0.0):
        torch.manual_seed(0)
        skill = SkillConfig(backbone=str(pretrained / backbone), bottleneck=16, attend_every=1)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(backbones, "best_dtype", lambda device: torch.float32)
            built = decoder.Decoder(encoder, BridgeConfig(width=12, heads=2), skill).eval()
        for parameter in built.skill.parameters():
            parameter.data += noise * torch.randn_like(parameter)
        return built

    return build


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory, pretrained, new_encoder, new_decoder):
    """A folder for `--model`."""
    from hetergraph.casting import SKILLS
    from hetergraph.model import checkpoint
    from hetergraph.model.backward import Backward, BackwardConfig
    from hetergraph.model.detector import Detector, DetectorConfig
    from hetergraph.model.manager import Manager, ManagerConfig
    from hetergraph.model.selector import Selector, SelectorConfig
    from hetergraph.model.styles import Styles
    from hetergraph.model.weights import Weights
    from tests.tiny import grounded

    folder, encoder = tmp_path_factory.mktemp("model"), new_encoder()
    Weights(folder).save(encoder, chat := new_decoder(encoder, noise=0.2))
    for skill in SKILLS[1:]:
        Weights(folder).save_skill(skill, grounded(chat, copying=8 * (skill == "knowledge")))
    Manager(ManagerConfig(width=encoder.text.width)).save(folder / "manager.safetensors")
    choosing = SelectorConfig(reader=str(pretrained / "reader"), text_width=encoder.text.width, width=12)
    Selector(choosing).save(folder / "selector.safetensors")
    Styles().save(folder / "styles.safetensors")
    detector = Detector(DetectorConfig(text_width=encoder.text.width, width=8))
    backward = Backward(BackwardConfig(words=("I", "am", "a"), text_width=encoder.text.width, embedding=8, width=8))
    for part, head in (("detector", detector), ("backward", backward)):
        checkpoint.save(folder / f"{part}.safetensors", head.config, head)
    return folder


@pytest.fixture(scope="session")
def engine(tiny_model):
    from hetergraph import Engine

    return Engine.load(tiny_model)


@pytest.fixture(scope="session")
def shipped():
    from hetergraph import Engine

    return Engine.load()
