import csv
import json
import random

import pytest
import torch

from hetergraph.knowledge.facts import SAYS
from hetergraph.model import checkpoint
from hetergraph.model.asking import Reader, sentences_of
from hetergraph.model.backward import Backward, BackwardConfig, Prompt, tokens_of
from hetergraph.model.detector import FIRST_FACT, LACKING, ORDINARY, Detector
from hetergraph.model.faults import states
from hetergraph.training import personas, positions, questioning
from hetergraph.training.attributes import SLOT, attributes, fact, filled, marked, text_of
from hetergraph.training.detecting import DetectingTask
from hetergraph.training.loop import Schedule, fit
from hetergraph.training.questioning import Case, about_another, by_key


@pytest.fixture(scope="module")
def task(engine):
    age, city = by_key("age"), by_key("city")
    pools = {
        "asked": [
            Case(about.exchanges[0][0], (LACKING,), about, source=about.exchanges[0][0]) for about in (age, city)
        ],
        "decoys": [Case("the printer is jammed", (ORDINARY,), age)],
    }
    torch.manual_seed(0)
    return DetectingTask(Reader(engine.meaning), pools, Schedule(steps=60, rate=5e-3))


def test_every_written_reply_has_one_place_for_its_value():
    for attribute in attributes() + attributes(held_out=True):
        assert len(attribute.values) >= 3
        assert attribute.decoys
        assert all(reply.count(SLOT) == 1 for _, reply in attribute.exchanges)
    assert all(states(turn.reply, turn.value) for turn in personas.written() if turn.value)


def test_nothing_that_is_measured_is_trained_on():
    trained = {sentences_of(case.sentence)[-1].lower() for _, case in questioning.written(random.Random(0))}
    assert not {about.key for about in attributes(held_out=True)} & {s for a in attributes() for s in a.spellings}
    reworded = [line.lower() for mark in "QN" for line in marked(text_of("reworded"), mark)]
    assert reworded
    assert not trained.intersection(reworded)


@pytest.mark.parametrize(
    ("reply", "value", "expected"),
    [
        ("I'm a {}.", "architect", "I'm an architect."),
        ("{}, please.", "green tea", "Green tea, please."),
        ("{} works.", "kit@example.com", "kit@example.com works."),
        ('I like "{}".', "be kind", 'I like "be kind".'),
    ],
)
def test_a_reply_is_fitted_to_its_value(reply, value, expected):
    assert filled(reply, value) == expected


def test_a_question_is_turned_on_somebody_else_only_where_no_you_is_left():
    assert about_another("How old are you?", "I", "my") == "How old am I?"
    assert about_another("Where do you keep your car?", "your son", "his") == "Where does your son keep his car?"
    assert about_another("What should I call you?", "she", "her") is None


def test_a_dialogues_turn_gets_the_sentence_that_it_states_of_its_own_speaker(tmp_path):
    path = tmp_path / "synthetic-persona-chat/data/Chat_test.csv"
    path.parent.mkdir(parents=True)
    turns = ["Do you keep bees?", "Yes, I keep bees.", "I keep bees too, [name].", "I drive a tram."]
    with path.open("w", newline="") as file:
        chat = "\n".join(f"User {1 + place % 2}: {text}" for place, text in enumerate(turns))
        header = ["user 1 personas", "user 2 personas", "Best Generated Conversation"]
        csv.writer(file).writerows([header, ["I keep bees.", "I drive a tram.\nI keep bees.", chat]])
    assert personas.dialogues(tmp_path, held_out=True) == [(turns[:1], turns[1], [fact(SAYS, "I keep bees.")], None)]


def test_persona_chat_is_untokenised_and_recased(tmp_path):
    path = tmp_path / "personachat/data/persona/valid.json"
    path.parent.mkdir(parents=True)
    path.write_text(json.dumps([{"meta": ["i surf."], "dialogue": [["hi", "hey ! do n't mind me , i surf"]]}]))
    assert list(personas.persona_chat(tmp_path)) == [(["Hi.", "Hey! Don't mind me, I surf."], ([], ["I surf."]))]


def test_a_case_never_recalls_its_own_question_and_is_lacking_only_without_its_key(task):
    case, outcomes = task.pools["asked"][0], set()
    for seed in range(40):
        profile, right, recalled = task.posed(case, random.Random(seed))
        assert not recalled[task.place[case.source]]
        holds = [seen for seen in profile if any(states(seen.value, value) for value in case.about.values)]
        assert right.sum() == 1
        assert right[LACKING] or (right[FIRST_FACT] and profile[0] in holds)
        outcomes.add(bool(right[LACKING]))
    assert outcomes == {True, False}


def test_a_trained_detector_finds_what_is_asked_and_keeps_what_it_remembers(task, engine, tmp_path):
    remembered = task.detector.familiar.questions.detach().clone()
    fit(task, tmp_path / "snapshot")
    checkpoint.save(tmp_path / "detector", task.detector.config, task.detector.cpu())
    asked, right, recalled = task.draw(0, random.Random(1))
    chosen = Detector.load(tmp_path / "detector")(asked, recalled).argmax(1, keepdim=True)
    assert torch.equal(chosen[:, 0] == ORDINARY, right[:, ORDINARY])
    assert right.gather(1, chosen).float().mean() > 0.7
    assert torch.equal(task.detector.familiar.questions, remembered)


def test_the_position_detector_marks_the_word_most_like_the_value(engine):
    assert positions.position(engine.meaning, ["I", "play", "Chess,", "mostly."], "chess") == 2


def test_a_trained_backward_decoder_writes_the_opening_that_suits_the_key(engine, tmp_path):
    openings = {("job", "actor"): "I work as an", ("city", "Ulm"): "My city is"}
    halves = [positions.Half(Prompt("you?", *told), tokens_of(text, told[0])) for told, text in openings.items()]
    torch.manual_seed(0)
    size = {"text_width": engine.meaning.text.width, "embedding": 16, "width": 32}
    backward = Backward(BackwardConfig(words=positions.vocabulary(halves), **size))
    fit(positions.BackwardTask(backward, engine.meaning, halves, [], Schedule(steps=60, rate=2e-2)), tmp_path / "left")
    for told, text in openings.items():
        assert backward.cpu().halves(engine.meaning, "you?", fact(*told), 1, torch.Generator()) == [f"{text} {told[1]}"]
