import pytest
import torch
from transformers import AutoModelForCausalLM

from hetergraph.errors import InputError
from hetergraph.model import checkpoint, sampling, turns
from hetergraph.model.bridge import gather
from hetergraph.model.config import EncoderConfig
from hetergraph.model.weights import Weights
from hetergraph.training.skill import pack, surprise
from tests.tiny import chatter

BACKBONES = pytest.mark.parametrize("backbone", ["llama", "gpt2"])


def posed(encoder, decoder):
    room = chatter(15)
    scene = turns.stage(encoder, room, turns.plan(encoder, room, "ann", "bob", None))
    return scene, decoder.prompter.prompt(scene).tokens, decoder.remember(gather([scene], encoder.text), encoder)


@BACKBONES
def test_with_fresh_adapters_every_branch_has_the_logits_of_transformers(
    new_encoder, new_decoder, pretrained, backbone
):
    decoder = new_decoder(encoder := new_encoder(), backbone)
    _, prompt, memory = posed(encoder, decoder)
    replies = [[5, 6, 7], [8, 9]]
    batch = pack([(prompt, replies)])
    logits = decoder.backbone.model.head(decoder(*batch[:3], memory))[0]
    reference = AutoModelForCausalLM.from_pretrained(pretrained / backbone)
    for end, reply in zip(batch.ends[0], replies, strict=True):
        ours = logits[batch.visible[0, end]]
        torch.testing.assert_close(ours, reference(torch.tensor([prompt + reply])).logits[0], atol=1e-4, rtol=1e-4)


@BACKBONES
def test_cached_and_uncached_decoding_agree(new_encoder, new_decoder, backbone, monkeypatch):
    decoder = new_decoder(encoder := new_encoder(), backbone, noise=0.2)
    scene, prompt, memory = posed(encoder, decoder)
    end = decoder.prompter.newline
    replies = [[300, end], [301, 302, 303, end], [301, 302, 306, 303, 308, end], [304, 302, 303, end], [300, end]]
    steps = iter([[reply[step] for reply in replies if step < len(reply)] for step in range(6)])
    monkeypatch.setattr(sampling, "choose", lambda *_: torch.tensor(next(steps)).unsqueeze(1))
    sampler = sampling.Sampler(decoder, decoder.prompt(scene), memory, 20)
    samples = sampler.sample([[]] * 5, 1.0, torch.Generator(), None)
    for found, reply in zip(samples, replies, strict=True):
        batch = pack([(prompt, [reply])])
        states = decoder(*batch[:3], memory).detach()
        assert found.likelihood == pytest.approx(-surprise(decoder, states, batch.labels).mean().item(), abs=1e-4)
        assert found.fit == pytest.approx(decoder.fit(states[0, -1]).item(), abs=1e-4)


def test_the_encoders_states_reach_the_decoder_once_the_gates_open(new_encoder, new_decoder):
    encoder = new_encoder()
    for noise in (0.0, 0.2):
        decoder = new_decoder(encoder, noise=noise)
        scene, prompt, memory = posed(encoder, decoder)
        other = decoder.remember(gather([scene._replace(states=-scene.states)], encoder.text), encoder)
        batch = pack([(prompt, [[5]])])
        assert torch.equal(decoder(*batch[:3], memory), decoder(*batch[:3], other)) == (noise == 0)


def test_adapters_for_another_backbone_or_encoder_are_refused_by_name(tiny_model, new_encoder, pretrained):
    weights = Weights(tiny_model)
    with pytest.raises(InputError, match=r"chat.safetensors was made for the backbone .*llama, not .*gpt2"):
        weights.decoder(weights.encoder(), str(pretrained / "gpt2"))
    with pytest.raises(InputError, match=r"bridge.safetensors was made for the encoder"):
        weights.decoder(new_encoder(layers=1))


def test_a_model_that_cannot_write_is_refused_as_a_backbone(new_encoder, new_decoder):
    with pytest.raises(InputError, match="not a causal language model"):
        new_decoder(new_encoder(), "bert")


def test_damaged_and_newer_checkpoints_are_refused(tiny_model, tmp_path, monkeypatch):
    path = tmp_path / "encoder.safetensors"
    path.write_bytes((tiny_model / path.name).read_bytes()[:-100])
    with pytest.raises(InputError, match="damaged"):
        checkpoint.read(path, EncoderConfig)
    with monkeypatch.context() as later:
        later.setattr(checkpoint, "VERSION", checkpoint.VERSION + 1)
        checkpoint.write(path, EncoderConfig(), {})
    with pytest.raises(InputError, match="Upgrade"):
        checkpoint.read(path, EncoderConfig)
