import pytest
import torch
from msgspec.structs import replace

from hetergraph.errors import InputError
from hetergraph.model import checkpoint
from hetergraph.model.bridge import gather
from hetergraph.training import evaluation, loop
from hetergraph.training.corpora import written
from hetergraph.training.examples import examples
from hetergraph.training.excerpts import Pool, to_sheet
from hetergraph.training.loop import Schedule, fit
from hetergraph.training.skill import SkillTask, pack, perplexity
from hetergraph.training.structure import StructureTask
from tests.tiny import room

TALK = room(
    "ann: is the oven on?",
    "bob>0: since eight this morning",
    "ann>1: good, the bread can go in",
    "cat>2: save me a slice",
    "ann>3: there will be plenty",
)


def structure_task(encoder, steps):
    return StructureTask(encoder, [(Pool([to_sheet(written()[0], encoder.text)]), 1)], Schedule(steps=steps, rate=1e-2))


def test_a_tiny_encoder_overfits_a_tiny_room(new_encoder, tmp_path):
    encoder = new_encoder(width=32, dropout=0.0, window=24, neighbours=12)
    assert evaluation.links(encoder, written()[:1])["link_f1"] < 50
    fit(structure_task(encoder, 150), tmp_path / "snapshot")
    assert evaluation.links(encoder, written()[:1])["link_f1"] > 90


def test_a_tiny_decoder_overfits_a_tiny_set_and_its_frozen_parts_stay(new_encoder, new_decoder, tmp_path):
    decoder = new_decoder(encoder := new_encoder())
    found = list(examples(encoder, [TALK]))
    frozen = [checkpoint.fingerprint(part.state_dict()) for part in (encoder, decoder.backbone.model)]
    assert perplexity(encoder, decoder, found) > 100
    fit(SkillTask(encoder, decoder, found, 4, Schedule(steps=250, rate=4e-3)), tmp_path / "snapshot")
    assert perplexity(encoder, decoder, found) < 5
    assert [checkpoint.fingerprint(part.state_dict()) for part in (encoder, decoder.backbone.model)] == frozen


def test_a_targets_own_text_and_later_messages_change_none_of_the_states_that_predict_it(new_encoder, new_decoder):
    decoder = new_decoder(encoder := new_encoder(), noise=0.2)
    changed = [*TALK.utterances[:3], *(replace(u, text="quite other words, bob") for u in TALK.utterances[3:])]
    states = []
    for log in (TALK, TALK.holding(changed)):
        example = next(example for example in examples(encoder, [log]) if example.scene.turn.after == 2)
        prompt = decoder.prompter.prompt(example.scene).tokens
        batch = pack([(prompt, [decoder.prompter.reply(text) for text in (example.text, *example.misfits)])])
        memory = decoder.remember(gather([example.scene], encoder.text), encoder)
        states.append(decoder(*batch[:3], memory)[0, : len(prompt)])
    torch.testing.assert_close(*states, atol=1e-3, rtol=1e-3)


def test_bots_commands_and_calls_are_left_out_of_the_targets(new_encoder):
    log = room("ann: help me please", "bob>0: !usb ann", "ubottu>1: see the wiki page", "cat>0: ann: what is wrong?")
    assert [example.text for example in examples(new_encoder(), [log])] == ["what is wrong?"]


def test_a_killed_run_resumes_to_the_same_weights(new_encoder, tmp_path, monkeypatch):
    whole, killed, resumed = (structure_task(new_encoder(), 6) for _ in range(3))
    fit(whole, tmp_path / "whole")
    monkeypatch.setattr(loop, "SNAPSHOT_SECONDS", 0)
    monkeypatch.setattr(killed, "loss", lambda batch: StructureTask.loss(killed, batch) if killed.done < 3 else 1 / 0)
    with pytest.raises(ZeroDivisionError):
        fit(killed, tmp_path / "snapshot")
    with pytest.raises(InputError, match="other settings"):
        fit(structure_task(new_encoder(), 7), tmp_path / "snapshot")
    drawn = []
    monkeypatch.setattr(resumed, "draw", lambda step, rng: drawn.append(step) or StructureTask.draw(resumed, step, rng))
    fit(resumed, tmp_path / "snapshot")
    assert drawn == [3, 4, 5]
    torch.testing.assert_close(resumed.state_dict(), whole.state_dict())
