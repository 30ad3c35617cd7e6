import shutil
import subprocess

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hetergraph.viz import draw
from hetergraph.viz.lettering import MISSING, Style
from tests.viz.rooms import room_of, said

STYLE = Style(9)
pytestmark = pytest.mark.filterwarnings("error::UserWarning")  # such as matplotlib's about a missing glyph


def needs_font(pattern):
    installed = shutil.which("fc-list") and subprocess.run(["fc-list", "-q", pattern]).returncode == 0
    return pytest.mark.skipif(not installed, reason=f"no font matches {pattern}")


def rendered(text):
    figure = draw(room_of(said("1", "ann", text)))
    figure.canvas.draw()
    return figure, [label.get_text() for label in figure.axes[0].texts]


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.text(max_size=150), st.floats(40, 300), st.integers(1, 3))
def test_any_text_fits_its_width_and_its_lines(text, width, most):
    lines = STYLE.wrap(text, width, most)
    assert 1 <= len(lines) <= most
    assert all(STYLE.width(line) <= width + 0.5 for line in lines)


def test_lines_break_between_words_and_only_a_cut_gets_an_ellipsis():
    text = "the long clamps are on the wall behind the bandsaw"
    assert " ".join(STYLE.wrap(text, 100, 5)) == text
    assert STYLE.fit(text * 10_000, 100).endswith("…")


@pytest.mark.parametrize("text", ["$x$", r"$\frac{1}{$", "Tromsø, Việt Nam, Привет"])
def test_dollars_and_accents_stay_as_written(text):
    figure, labels = rendered(text)
    assert text in labels
    assert not any(label.get_parse_math() for label in figure.axes[0].texts)


@needs_font("Noto Sans CJK JP")
def test_chinese_japanese_and_korean_use_an_installed_font():
    assert "你好 こんにちは 안녕" in rendered("你好 こんにちは 안녕")[1]


@needs_font("Noto Color Emoji")
def test_emoji_are_drawn_in_colour():
    figure, labels = rendered("pizza 🍕 tonight")
    [image] = figure.axes[0].images
    assert {"pizza ", " tonight"} <= set(labels)
    assert np.ptp(image.get_array()[..., :3], axis=-1).max() > 100


def test_a_name_is_not_bold_if_the_bold_font_lacks_its_letters():
    [plain], [rare] = (Style(9, bold=True).runs(name) for name in ("ann", "\U0001ee08"))
    assert (plain.font.get_weight(), rare.font.get_weight()) == ("bold", "normal")


def test_a_character_that_no_font_has_is_marked_and_explained():
    _, labels = rendered("a\U000dfff0b")
    assert f"a{MISSING}b" in labels and labels[-1].startswith(f"{MISSING} stands for")
