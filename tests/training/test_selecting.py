import random

import numpy as np
import pytest

from hetergraph.model.meaning import Meaning
from hetergraph.model.selector import FIRST_FACT, LACKING, NEEDLESS, SelectorConfig
from hetergraph.training import choices, corpora, grounded, selecting
from hetergraph.training.loop import Schedule
from tests.training.grounded_corpora import lay_out


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return lay_out(tmp_path_factory.mktemp("corpora"))


def test_a_varied_question_keeps_its_own_fact_as_the_right_one_or_lacks_it():
    turns = grounded.written(held_out=True)
    used = {turn.history[-1].rstrip("?.!"): turn.fact.sources[0].triple.object for turn in turns if turn.fact}
    cases = list(choices.questions(turns, random.Random(0)))
    for history, facts, [right] in cases:
        offered = [fact.sources[0].triple.object for fact in facts]
        assert len(set(facts)) == len(facts)
        assert right < FIRST_FACT or offered[right - FIRST_FACT] in (
            answer for question, answer in used.items() if history[-1].startswith(question)
        )
    assert {NEEDLESS, LACKING} < {case.right[0] for case in cases}


def test_the_speaker_wrote_every_other_turn_and_never_the_last():
    thread = choices.Case(["a", "b", "c", "d"], [], (NEEDLESS,)).thread
    assert [said.speaker_id == choices.SPEAKER for said in thread] == [True, False, True, False]


@pytest.mark.parametrize(("cosine", "count"), [(0.3, 0), (0.7, 2), (0.95, 0)])
def test_only_a_question_that_is_alike_but_not_the_same_is_a_wrong_answer(folder, cosine, count):
    vectors = np.array([[1, 0], [cosine, (1 - cosine**2) ** 0.5]])
    cases = list(choices.similar_questions(folder, lambda texts: vectors))
    wrong = ["how do i erase a disk?: use wipefs", "how do i mount a disk?: use mount"]
    assert sorted(case.facts[0].text for case in cases) == wrong[:count]


def test_training_teaches_a_selector_to_choose_in_dialogues_it_has_not_seen(folder, pretrained, tmp_path, monkeypatch):
    subject = [turn for turn in grounded.written() if turn.topic == "Film graph"]
    rooms, wizard = corpora.corpus("written", folder)[:1], grounded.wizard
    monkeypatch.setattr(grounded, "written", lambda held_out=False: subject)
    monkeypatch.setattr(grounded, "wizard", lambda folder, held_out=False: wizard(folder, held_out)[:30])
    monkeypatch.setattr(corpora, "corpus", lambda name, folder: rooms)
    meaning = Meaning(str(pretrained / "bert"))
    config = SelectorConfig(reader=str(pretrained / "reader"), text_width=32, width=12, layers=1)
    selector = selecting.train_selector(folder, meaning, tmp_path / "run", config, Schedule(steps=40, rate=2e-2))
    figures = selecting.measure(selector, meaning, folder)
    assert figures["Wizard of Wikipedia, unseen topics"]["turns"] == 30
    assert figures["Wizard of Wikipedia, unseen topics"]["ranked_first"] > 40  # of 30 facts
    assert figures["Wizard of Wikipedia, seen topics"] == {"turns": 0}
    assert {"chosen", "lacking", "needless"} < set(figures["model-written questions"])
