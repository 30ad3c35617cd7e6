import pytest
import torch

from hetergraph.casting import STYLES
from hetergraph.errors import InputError
from hetergraph.model.prompt import Prompter
from hetergraph.model.styles import PATIENCE, Styles, read_examples, shipped
from tests.knowledge.asking import Bag
from tests.tiny import VOCABULARY, room

LINES = ["laser beams cut through everything", "mind the laser, matey", "laser power ahoy", "one laser rules them"]


@pytest.fixture
def file(tmp_path):
    (tmp_path / "own.txt").write_text("\n\n".join(LINES))
    return tmp_path / "own.txt"


@pytest.fixture
def style(file):
    return Styles().get(Bag(), file)


@pytest.fixture(scope="module")
def prompter(pretrained):
    return Prompter(pretrained / "llama")


def test_a_style_is_learned_from_a_file_of_examples(style):
    styled, plain = style.scores(["what a laser", "I had some soup"])
    assert styled > -0.7 > plain
    assert "laser" in style.taste.cues


def test_a_copy_of_an_example_ranks_below_a_reply_with_no_style(style):
    copy, plain = style.scores([LINES[0], "I had some soup"])
    assert copy < plain


def test_the_seed_chooses_the_examples_shown(style):
    shown = {tuple(style.examples(seed)) for seed in range(9)}
    assert len(shown) > 1
    assert tuple(style.examples(3)) in shown
    assert {line for lines in shown for line in lines} <= set(LINES)


def test_steering_grows_until_the_style_shows_and_then_stops(style, prompter):
    cue, filler = prompter.encode(" laser"), prompter.encode(" soup")
    written = [[], filler, cue[:1], cue, cue + filler, filler * PATIENCE[1]]
    start, later, begun, *left = style.steer(prompter)(written, scores := torch.zeros(len(written), VOCABULARY))
    assert begun[cue[1]] > later[cue[0]] > start[cue[0]] > 0 > later[prompter.newline]
    assert not torch.stack(left).any()
    assert not scores.any()


def test_a_styled_reply_has_more_of_the_style(engine, file):
    def cues(style):
        reply = engine.reply(room("ann: what is new?"), "bob", style=style)
        return sum("laser" in candidate.text for candidate in reply.candidates)

    assert cues(file) > cues(None)


def test_a_saved_style_scores_as_before(style, tmp_path):
    Styles({"joy": style.taste}).save(tmp_path / "styles.safetensors")
    loaded = Styles.load(tmp_path / "styles.safetensors").get(Bag(), "joy")
    assert loaded.scores(["a laser"]) == pytest.approx(style.scores(["a laser"]), abs=1e-6)
    assert loaded.taste.cues == style.taste.cues


def test_no_two_shipped_styles_share_an_example():
    lines = [line for name in (*STYLES, "plain") for line in shipped(name)]
    assert len(set(lines)) == len(lines)


def test_a_string_is_never_read_as_a_path(file):
    with pytest.raises(InputError, match="There is no style"):
        Styles().get(Bag(), str(file))


@pytest.mark.parametrize("text", ["", "one\ntwo", "line\n" * 201, "a\nb\n" + "c" * 301, "a\nb\n\0"])
def test_a_file_that_is_no_style_is_refused_by_name(file, text):
    file.write_text(text)
    with pytest.raises(InputError, match=r"own\.txt"):
        read_examples(file)


def test_examples_with_no_words_still_make_a_style(file, prompter):
    file.write_text(":)\n:D\n!!")
    steered = Styles().get(Bag(), file).steer(prompter)([[]], torch.zeros(1, VOCABULARY))
    assert steered.max() == 0
