"""A figure to draw on by position: in points from the top left corner, growing downwards as needed."""

import io
from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.patches import Circle, FancyBboxPatch, Patch, PathPatch, Polygon
from matplotlib.path import Path

from hetergraph.viz.lettering import EMOJI_HEIGHT, MISSING, Style
from hetergraph.viz.palette import INK, LINE, MUTED, PAPER

Point = tuple[float, float]
Head = Literal["solid", "open"] | None
Key = tuple[str, Callable[[float, float], object]]  # a legend's label, and how to draw its mark around a point

WIDTH, MARGIN = 640.0, 20.0
TITLE, BODY, NAME, SMALL = Style(13, bold=True), Style(8.5), Style(8, bold=True), Style(7.2)
LEADING = 11.0


class Picture(Figure):
    """A figure that shows in a notebook without pyplot."""

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        png = io.BytesIO()
        self.savefig(png, format="png", dpi=self.dpi)
        return png.getvalue(), {"width": int(WIDTH * 1.4)}


class Sheet:
    """Starts with a title and a caption; the drawing goes below `top`; `finish` adds the legend."""

    def __init__(self, title: str, caption: str) -> None:
        self.figure = Picture(dpi=180, facecolor=PAPER)
        FigureCanvasAgg(self.figure)
        self.axes = self.figure.add_axes((0, 0, 1, 1))
        self.axes.set_axis_off()
        self.incomplete = False
        self.write(MARGIN, MARGIN + 6, TITLE.fit(title, WIDTH - 2 * MARGIN), TITLE)
        lines = BODY.wrap(caption, WIDTH - 2 * MARGIN, 4)
        self.paragraph(MARGIN, MARGIN + 24, lines, BODY, MUTED)
        self.top = MARGIN + 34 + LEADING * len(lines)

    def write(self, x: float, y: float, line: str, style: Style, colour: str = INK, align: float = 0) -> float:
        """Write a fitted line centred on `y`, with `align` of its width left of `x`. Returns where it ends."""
        x -= align * style.width(line)
        for run in style.runs(line):
            if isinstance(run.content, str):
                baseline = y + 0.35 * style.size
                self.axes.text(x, baseline, run.content, font=run.font, color=colour, parse_math=False, zorder=5)
            else:
                half = EMOJI_HEIGHT * style.size / 2
                self.axes.imshow(run.content, extent=(x, x + run.width, y + half, y - half), aspect="auto", zorder=5)
            self.incomplete |= run.incomplete
            x += run.width
        return x

    def paragraph(self, x: float, y: float, lines: Sequence[str], style: Style, colour: str = INK) -> None:
        for number, line in enumerate(lines):
            self.write(x, y + number * LEADING, line, style, colour)

    def shape(self, patch: Patch, fill: str, edge: str = "none", weight: float = 0.7, layer: float = 3) -> None:
        patch.set(facecolor=fill, edgecolor=edge, linewidth=weight, zorder=layer)
        self.axes.add_artist(patch)

    def disc(self, x: float, y: float, radius: float, colour: str | None) -> None:
        """An interlocutor. Someone with no colour has not spoken."""
        self.shape(Circle((x, y), radius), colour or PAPER, PAPER if colour else MUTED, layer=4)

    def line(self, path: Path, colour: str, weight: float, dashed: bool = False, head: Head = None) -> None:
        """A line, with an arrowhead just beyond its end."""
        patch = PathPatch(path, linestyle=(0, (3.2, 2.2)) if dashed else "solid", capstyle="butt")
        self.shape(patch, "none", colour, weight, layer=2)
        if head:
            before, end = np.asarray(path.vertices)[-2:]
            along = (end - before) / np.hypot(*(end - before)) * head_length(weight)
            across = 0.45 * np.array([-along[1], along[0]])
            fill = colour if head == "solid" else PAPER
            self.shape(Polygon([end + across, end + along, end - across]), fill, colour, layer=2.5)

    def line_key(self, label: str, colour: str, weight: float, dashed: bool = False, head: Head = None) -> Key:
        end = 9 - (head_length(weight) if head else 0)
        return label, lambda x, y: self.line(Path([(x - 9, y), (x + end, y)]), colour, weight, dashed, head)

    def finish(self, bottom: float, keys: Sequence[Key]) -> Figure:
        """Put the legend below `bottom`, and cut the figure to size."""
        self.line(Path([(MARGIN, bottom + 14), (WIDTH - MARGIN, bottom + 14)]), LINE, 0.5)
        x, y = MARGIN, bottom + 28
        for label, mark in keys:
            if x + 22 + SMALL.width(label) > WIDTH - MARGIN:
                x, y = MARGIN, y + 14
            mark(x + 9, y)
            x = self.write(x + 22, y, label, SMALL, MUTED) + 11
        if self.incomplete:
            y += 14
            self.write(MARGIN, y, f"{MISSING} stands for a character that no installed font has.", SMALL, MUTED)
        height = round(y + MARGIN - 4)
        self.figure.set_size_inches(WIDTH / 72, height / 72)
        self.axes.set(xlim=(0, WIDTH), ylim=(height, 0))
        return self.figure


def head_length(weight: float) -> float:
    return 3.4 + 1.5 * weight


def box(left: float, top: float, width: float, height: float, radius: float) -> Patch:
    return FancyBboxPatch((left, top), width, height, boxstyle=f"round,pad=0,rounding_size={radius}")


def curve(*points: Point) -> Path:
    """The Bézier curve with these three or four control points."""
    code = Path.CURVE3 if len(points) == 3 else Path.CURVE4
    return Path(points, [Path.MOVETO, *[code] * (len(points) - 1)])


def spread(wanted: Sequence[float], gap: float, low: float, high: float) -> list[float]:
    """Places at least `gap` apart and near the sorted `wanted` ones, from `low` on, and up to `high` if they fit."""
    offsets = gap * np.arange(len(wanted))
    packed = np.asarray(wanted) - offsets  # apart by `gap` is now just ascending
    pushed_down, pushed_up = np.maximum.accumulate(packed), np.minimum.accumulate(packed[::-1])[::-1]
    ceiling = max(low, high - gap * (len(wanted) - 1))
    return [float(place) for place in np.clip((pushed_down + pushed_up) / 2, low, ceiling) + offsets]
