import pytest
import torch

from hetergraph.knowledge.profiles import profile_facts
from hetergraph.model.asking import Reader, views
from hetergraph.model.detector import FIRST_FACT, MOST_FACTS, Detection, Detector, DetectorConfig
from tests.tiny import room

FACTS = profile_facts("bob", {"age": 41, "city": "Ulm", "favourite_kind_of_food": "soup"})
THREAD = room("ann: where do you live?").utterances


@pytest.fixture
def detector(engine):
    torch.manual_seed(0)
    detector = Detector(DetectorConfig(text_width=engine.meaning.text.width, width=8, familiar=((2, 1), (1, 3))))
    for remembered in detector.familiar.parameters():
        remembered.data.normal_(std=0.2)
    return detector.eval()


def leaning(detector, personal, answered):
    detector.gate[-1].bias.data[0], detector.match[-1].bias.data[0] = personal, answered
    return detector


def logits(detector, meaning, sentences, *profiles):
    return detector(Reader(meaning).asked(sentences, [[views(fact) for fact in facts] for facts in profiles]))


def test_a_message_is_ordinary_or_lacking_or_answered(detector, engine):
    assert leaning(detector, -50, 0).detect(engine.meaning, THREAD, FACTS) == Detection(None, personal=False)
    assert leaning(detector, 50, -50).detect(engine.meaning, THREAD, FACTS) == Detection(None, personal=True)
    [row] = logits(leaning(detector, 50, 5), engine.meaning, [THREAD[0].text], FACTS)
    assert detector.detect(engine.meaning, THREAD, FACTS) == Detection(FACTS[row[FIRST_FACT:].argmax()], personal=True)


def test_a_facts_score_depends_on_neither_its_place_nor_its_company(detector, engine):
    [alone] = logits(detector, engine.meaning, ["age?"], FACTS[:1])
    among, short = logits(detector, engine.meaning, ["age?", "and where do you live now?"], FACTS[::-1], FACTS[:1])
    torch.testing.assert_close(among[[0, 1, -1]], alone, atol=1e-3, rtol=0)
    assert short.softmax(0)[FIRST_FACT + 1 :].sum() == 0


def test_a_forgotten_key_has_no_say(detector):
    sentences, keys = torch.randn(1, detector.config.text_width), torch.randn(1, 2, detector.config.text_width)
    recalled = torch.tensor([[False, False, True]])
    before = detector.familiar(sentences, keys, recalled)
    detector.familiar.questions.data[:2] = sentences
    detector.familiar.spellings.data[0] = keys[0, 0]
    torch.testing.assert_close(detector.familiar(sentences, keys, recalled), before)
    assert not torch.allclose(detector.familiar(sentences, keys, None), before)


@pytest.mark.parametrize(("thread", "facts"), [((), FACTS), (THREAD, []), (room("ann:  ").utterances, FACTS)])
def test_nothing_is_asked_without_a_message_and_a_profile(detector, engine, thread, facts):
    assert leaning(detector, 50, 50).detect(engine.meaning, thread, facts) == Detection(None, personal=False)


def test_of_a_long_profile_only_the_nearest_facts_are_judged(detector, engine):
    facts, judged = profile_facts("bob", [f"I own {number} hats" for number in range(3 * MOST_FACTS)]), []
    detector.register_forward_hook(lambda _, __, output: judged.append(output.shape[1] - FIRST_FACT))
    assert leaning(detector, 50, 50).detect(engine.meaning, THREAD, facts).fact in facts
    assert judged == [MOST_FACTS]
