import pytest
import torch

from hetergraph.knowledge.reading import facts_of
from hetergraph.model import checkpoint, copying, sampling
from hetergraph.training import lessons
from hetergraph.training.lessons import Lesson, LessonTask, PointingTask
from hetergraph.training.loop import Schedule, fit
from tests.tiny import grounded

LESSON = Lesson(["where is the key?"], "it hangs by the lathe", facts_of(["Keys hang by the lathe.", "Doors lock."]))


@pytest.fixture(scope="module")
def chat(new_encoder, new_decoder):
    return new_decoder(new_encoder(), noise=0.2)


@pytest.mark.parametrize("backbone", ["llama", "gpt2"])
@pytest.mark.parametrize("copies", [0, 8])
def test_training_and_writing_give_a_reply_the_same_likelihood(new_encoder, new_decoder, backbone, copies):
    decoder = grounded(new_decoder(new_encoder(), backbone), copies)
    with torch.no_grad():
        expected = -lessons.surprise(decoder, lessons.read(decoder, LESSON)).mean()
        sampler = sampling.Sampler(decoder, decoder.prompt(LESSON.scene(), LESSON.facts), None, 100)
        rounds = [sampler.sample([decoder.prompter.reply(LESSON.reply)], 1, torch.Generator(), None) for _ in "12"]
    for [found] in rounds:
        assert (found.text, found.likelihood) == (LESSON.reply, pytest.approx(float(expected), abs=1e-4))
        assert " ".join(text for text, _ in found.spans) == (LESSON.reply if copies else "")


@pytest.mark.parametrize("facts", [LESSON.facts, []])
def test_each_processor_copies_only_from_its_own_text(chat, facts):
    decoder = grounded(chat, 8)
    reading = lessons.read(decoder, LESSON._replace(facts=facts))
    tokens, owners = torch.tensor([reading.prompt.tokens, reading.prompt.owners])
    pages = decoder.skill.copier.read(reading.read, tokens, owners)
    logits, attention = decoder.skill.copier(pages, reading.states[:1], reading.model[:1], tokens[None, :3])
    weighted = logits.softmax(1)[0, 1:, None] * attention[0]
    assert not weighted[0, owners != copying.DIALOGUE].any() and not weighted[1, owners < 1].any()
    assert copying.mix(pages, reading.model[:1], logits.softmax(1), attention).exp().sum().item() == pytest.approx(1)


def test_each_token_of_the_notes_belongs_to_its_triple(chat):
    prompt = grounded(chat).prompt(LESSON.scene(), LESSON.facts)
    owned = [[token for token, owner in zip(prompt.tokens, prompt.owners, strict=True) if owner == n] for n in (1, 2)]
    assert [chat.prompter.decode(tokens).strip(" |") for tokens in owned] == ["Keys hang by the lathe.", "Doors lock."]


def test_a_skill_learns_its_lessons_and_leaves_chat_and_the_pretrained_heads_alone(chat, tmp_path):
    decoder = grounded(chat, 8, noise=0)
    copier = decoder.skill.copier
    parts = chat, copier.context_keys, copier.knowledge_encoder
    untouched = [checkpoint.fingerprint(part.state_dict()) for part in parts]
    fit(PointingTask(decoder, [LESSON], Schedule(steps=5, rate=1e-2)), tmp_path / "a")
    pretrained = [checkpoint.fingerprint(part.state_dict()) for part in parts]
    assert [a == b for a, b in zip(untouched, pretrained, strict=True)] == [True, False, False]
    before = lessons.perplexity(decoder, [LESSON])
    fit(LessonTask(decoder, [LESSON], 1, Schedule(steps=60, rate=4e-3)), tmp_path / "b")
    assert lessons.perplexity(decoder, [LESSON]) < before / 5
    assert [checkpoint.fingerprint(part.state_dict()) for part in parts] == pretrained


def test_a_lesson_read_after_an_earlier_turn_of_its_dialogue_has_the_same_loss(chat):
    decoder, later = grounded(chat, 8), LESSON._replace(history=[*LESSON.history, LESSON.reply, "and then?"])
    first = lessons.read(decoder, LESSON)
    alone, resumed = (lessons.surprise(decoder, lessons.read(decoder, later, earlier)) for earlier in (None, first))
    torch.testing.assert_close(resumed, alone, atol=1e-3, rtol=1e-3)
