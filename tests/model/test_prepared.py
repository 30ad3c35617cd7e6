import os
import subprocess
import sys

import pytest
import torch
from transformers import LlamaConfig, LlamaForCausalLM

from hetergraph.model import passes, prepared, turns
from hetergraph.model.bridge import gather
from hetergraph.model.config import BridgeConfig, SkillConfig
from hetergraph.model.decoder import Decoder
from tests.tiny import chatter, grounded, save_tokenizer


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A backbone that is wide enough to be rounded, and a cache of its own."""
    folder = tmp_path_factory.mktemp("rounded")
    torch.manual_seed(0)
    size = {"hidden_size": 256, "intermediate_size": 192, "num_attention_heads": 4, "num_key_value_heads": 2}
    LlamaForCausalLM(LlamaConfig(vocab_size=512, num_hidden_layers=3, **size)).save_pretrained(folder)
    save_tokenizer(folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HETERGRAPH_DEVICE", "cpu")
        patch.setattr("huggingface_hub.utils._cache_assets.HF_ASSETS_CACHE", folder / "assets")
        patch.setattr("hetergraph.model.backbone.best_dtype", lambda _: torch.float32)
        yield folder


def built(encoder, folder, **options):
    torch.manual_seed(0)
    config = SkillConfig(backbone=str(folder), layers=2, bottleneck=8, attend_every=2)
    decoder = Decoder(encoder, BridgeConfig(width=12, heads=2), config, **options).eval()
    for parameter in decoder.skill.parameters():
        parameter.data += 0.05 * torch.randn_like(parameter)
    return decoder


@torch.inference_mode()
def chances(encoder, decoder):
    """After a prompt, and then after two tokens that do not see each other."""
    room = chatter(15)
    scene = turns.stage(encoder, room, turns.plan(encoder, room, "ann", "bob", None))
    run = passes.begin(decoder, decoder.remember(gather([scene], encoder.text), encoder), 40)
    places = torch.arange(30)
    _, first = run(100 + places[None], places[None], (places[:, None] >= places)[None], 9, places[-3:])
    visible = torch.cat([torch.ones(2, 30), torch.eye(2)], dim=1).bool()
    _, then = run(torch.tensor([[7, 8]]), torch.tensor([[30, 30]]), visible[None], 0, torch.arange(2))
    both = torch.cat([first, then])
    return type(run), both - both.mean(1, keepdim=True)


def test_one_graph_writes_as_the_unrounded_model_does_with_any_skill(folder, new_encoder):
    encoder, found = new_encoder(), []
    for exact in (False, True):
        chat = built(encoder, folder, exact=exact)
        found.append([chances(encoder, decoder) for decoder in (chat, grounded(chat, noise=0.05))])
    for (kind, ours), (other, theirs) in zip(*found, strict=True):
        assert (kind, other) == (passes.PreparedPass, passes.Pass)
        assert (ours - theirs).norm() < 0.06 * theirs.norm()
    assert (found[0][0][1] - found[0][1][1]).norm() > 0.3 * found[0][0][1].norm()


def test_a_graph_is_made_once_and_gives_way_when_the_weights_change(folder, new_encoder, capsys):
    decoder = built(new_encoder(), folder)
    first = prepared.prepare(decoder)
    capsys.readouterr()
    assert prepared.prepare(decoder) == first and not capsys.readouterr().err
    os.utime(folder / "model.safetensors", (1, 1))
    assert prepared.prepare(decoder).exists() and not first.exists()
    assert "model" not in vars(decoder.backbone)  # writing never loads the torch module


def test_where_no_graph_can_be_kept_torch_writes_and_says_so(folder, new_encoder, monkeypatch, capsys):
    monkeypatch.setattr(prepared, "cached_assets_path", lambda *_: folder / "config.json" / "assets")
    encoder = new_encoder()
    assert chances(encoder, built(encoder, folder))[0] is passes.Pass
    assert "slower" in capsys.readouterr().err


def test_a_damaged_graph_is_done_without_and_then_made_anew(folder, new_encoder):
    encoder = new_encoder()
    weights = prepared.prepare(built(encoder, folder)).with_name("weights")
    weights.unlink()
    weights.write_bytes(b"cut short")
    assert [chances(encoder, built(encoder, folder))[0] for _ in range(2)] == [passes.Pass, passes.PreparedPass]


def test_the_runtime_is_imported_only_after_its_telemetry_is_off():
    program = (
        "import os, sys, hetergraph.engine, hetergraph.model.exporting as e, hetergraph.model.prepared as p\n"
        "assert 'onnxruntime' not in sys.modules\n"
        "p.runtime(); print(os.environ['ORT_DISABLE_TELEMETRY'])"
    )
    bare = {name: value for name, value in os.environ.items() if not name.startswith("ORT_")}
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, env=bare).stdout == "1\n"
