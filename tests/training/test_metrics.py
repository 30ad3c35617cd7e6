import pytest
from msgspec.structs import replace

from hetergraph.training.corpora import annotated, untokenise
from hetergraph.training.labelled import from_turns
from hetergraph.training.metrics import link_scores


def test_link_scores_of_a_worked_example():
    turns = [(name, "hi") for name in "abcdab"]
    truth = from_turns("room", turns, [(0, 0), (1, 0), (2, 2), (3, 2), (4, 4), (5, 4)])
    guess = from_turns("room", turns, [(0, 0), (1, 0), (2, 2), (3, 2), (4, 3), (5, 4)]).room
    guess = guess.holding(replace(u, confidence=1.0, addressees=("a",)) for u in guess)
    expected = {"link_f1": 500 / 6, "conversation_f1": 40, "one_to_one": 400 / 6, "addressee": 200 / 3}
    assert link_scores([truth], [guess]) == pytest.approx({**expected, "calibration_error": 100 / 6})


def test_annotations_count_lines_from_zero_and_keep_second_parents(tmp_path):
    (tmp_path / "a.ascii.txt").write_text("[09:00] <a> one\n=== c has joined #x\n[09:01] <b> two\n[09:02] <c> three\n")
    (tmp_path / "a.annotation.txt").write_text("0 0 -\n1 1 -\n2 2 -\n0 3 -\n2 3 -\n")
    [(room, links)] = annotated(tmp_path)
    assert [u.reply_to for u in room] == [None, None, room.utterances[1].id]
    assert len(links) == 5


def test_tokenised_text_is_put_back_together():
    assert untokenise("i do n't know , is it `` new '' ( really ) ?") == 'I don\'t know, is it "new" (really)?'
