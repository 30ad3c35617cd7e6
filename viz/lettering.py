"""Fitting any text into a given width, in whichever installed fonts can draw it. Lengths are in points."""

from bisect import bisect_right
from contextlib import suppress
from functools import cache, lru_cache
from itertools import groupby
from typing import NamedTuple

import regex
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from matplotlib.textpath import text_to_path
from PIL import Image, ImageDraw, ImageFont

FAMILY = "DejaVu Sans"  # comes with matplotlib
MISSING = "□"
BITMAP_EMOJI = {"NotoColorEmoji.ttf": 109, "Apple Color Emoji.ttc": 160}  # each file, and a size that it holds
EMOJI_HEIGHT = 1.15  # in ems

GRAPHEME = regex.compile(r"\X")
EMOJI = regex.compile(r"[\p{Emoji_Presentation}\p{Emoji_Modifier}\ufe0f]")
BLANK = regex.compile(r"[\s\p{Cc}]+")
INVISIBLE = regex.compile(r"\p{Default_Ignorable_Code_Point}")
STRAY = regex.compile(r"[\p{Cs}\p{Bidi_Control}]|(?<=\p{M}{3})\p{M}")  # would spill over the text around it


class Run(NamedTuple):
    """A stretch of a line that is drawn at once: text in a font, or one colour emoji."""

    content: str | Image.Image
    width: float
    font: FontProperties | None = None
    incomplete: bool = False


class Style(NamedTuple):
    size: float
    bold: bool = False

    def runs(self, line: str) -> tuple[Run, ...]:
        return _runs(line, self)

    def width(self, line: str) -> float:
        return sum(run.width for run in self.runs(line))

    def fit(self, text: str, width: float) -> str:
        """The text on one line, cut short with an ellipsis if need be."""
        return self.wrap(text, width, 1)[0]

    def wrap(self, text: str, width: float, most: int) -> list[str]:
        """The text on at least one and at most `most` lines."""
        bound = int(6 * most * width / self.size)  # more than can fit, even of the narrowest letters
        rest = GRAPHEME.findall(BLANK.sub(" ", STRAY.sub("", text[: 20 * bound])).strip())[:bound]
        lines: list[str] = []
        while self.width("".join(rest)) > width:
            if len(lines) == most - 1:
                return [*lines, "".join(rest[: self._count(rest, width, "…")]).rstrip() + "…"]
            end = max(1, self._count(rest, width, ""))
            end = next((gap for gap in range(min(end, len(rest) - 1), end // 2, -1) if rest[gap] == " "), end)
            lines.append("".join(rest[:end]))
            rest = rest[end + (rest[end : end + 1] == [" "]) :]
        return [*lines, "".join(rest)]

    def _count(self, graphemes: list[str], width: float, tail: str) -> int:
        """How many of the graphemes fit before `tail`."""
        ends = range(1, len(graphemes) + 1)
        return bisect_right(ends, width, key=lambda end: self.width("".join(graphemes[:end]) + tail))


@lru_cache(4096)
def _runs(line: str, style: Style) -> tuple[Run, ...]:
    runs = []
    for plain, graphemes in groupby(GRAPHEME.findall(line), lambda grapheme: _emoji(grapheme) is None):
        if plain:
            runs.append(_text_run("".join(graphemes), style))
        else:
            for image in filter(None, map(_emoji, graphemes)):
                runs.append(Run(image, EMOJI_HEIGHT * style.size * image.width / image.height))
    return tuple(runs)


def _text_run(text: str, style: Style) -> Run:
    found = [(letter, _family(letter)) for letter in text]
    found = [(letter, family) for letter, family in found if family == FAMILY or not INVISIBLE.match(letter)]
    text = "".join(letter if family else MISSING for letter, family in found)
    families = list(dict.fromkeys([FAMILY, *(family for _, family in found if family)]))
    bold = style.bold and all(ord(letter) in _letters(family, bold=True) for letter, family in found if family)
    font = FontProperties(family=families, size=style.size, weight="bold" if bold else "normal")
    # matplotlib measures ink, so fence the text in to count the spaces at its ends
    fenced, fence = (text_to_path.get_text_width_height_descent(f"|{s}|", font, False)[0] for s in (text, ""))
    return Run(text, fenced - fence, font, incomplete=not all(family for _, family in found))


@cache
def _weights() -> dict[str, set[int | str]]:
    """The upright weights of each installed family, those that best match ours first."""
    weights: dict[str, set[int | str]] = {FAMILY: set()}
    for entry in sorted(fontManager.ttflist, key=lambda e: ("Sans" not in e.name, "Mono" in e.name, e.name)):
        if entry.style == "normal" and not entry.name.startswith(("Last Resort", ".LastResort", "cm")):
            weights.setdefault(entry.name, set()).add(entry.weight)
    return weights


@cache
def _letters(family: str, bold: bool = False) -> frozenset[int]:
    """The code points that a family can draw. matplotlib draws outlines only."""
    if bold and 700 not in _weights()[family]:
        return frozenset()
    weight = 700 if bold else min(_weights()[family], key=lambda weight: (weight != 400, str(weight)))
    font = get_font(findfont(FontProperties(family=[family], weight=weight)))
    return frozenset(font.get_charmap() if font.scalable and "Color" not in family else ())


@cache
def _family(letter: str) -> str | None:
    return next((family for family in _weights() if ord(letter) in _letters(family)), None)


@cache
def _emoji_font() -> ImageFont.FreeTypeFont | None:
    for name, size in BITMAP_EMOJI.items():
        with suppress(OSError):  # not installed
            return ImageFont.truetype(name, size)
    return None


@lru_cache(4096)
def _emoji(grapheme: str) -> Image.Image | None:
    """A colour emoji as a picture, since matplotlib cannot draw bitmap fonts."""
    if not EMOJI.search(grapheme) or (font := _emoji_font()) is None:
        return None
    _, top, right, bottom = font.getbbox(grapheme)
    image = Image.new("RGBA", (int(right), int(bottom - top)), "#ffffff00")
    ImageDraw.Draw(image).text((0, -top), grapheme, font=font, embedded_color=True)
    return image if image.getbbox() else None
