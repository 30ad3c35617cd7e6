"""From a room to a figure, and to a file."""

from os import PathLike
from pathlib import Path
from typing import Any

from matplotlib import style
from matplotlib.figure import Figure

from hetergraph.conversation import Reply, Room
from hetergraph.errors import InputError, unknown
from hetergraph.files import atomic
from hetergraph.viz.excerpt import behind, window
from hetergraph.viz.graph import graph_view
from hetergraph.viz.lettering import FAMILY
from hetergraph.viz.page import page
from hetergraph.viz.people import people_view
from hetergraph.viz.threads import threads_view

VIEWS = {"graph": graph_view, "threads": threads_view, "people": people_view}
USUAL = {"graph": 16, "threads": 120, "people": 5_000, "page": 100_000}  # messages shown, unless asked otherwise
MOST = {"graph": 200, "page": 300_000}  # a taller picture is no use; browsers cannot scroll through more rows
SAVING: dict[str, dict[str, Any]] = {  # with no dates, so that the same room gives the same bytes
    ".png": {},
    ".svg": {"metadata": {"Date": None}, "dpi": 400},
    ".pdf": {"metadata": {"CreationDate": None}, "dpi": 400},
}
PAGE = ".html"
SETTINGS = {"svg.hashsalt": "hetergraph", "text.hinting": "none", "image.composite_image": False}


def draw(
    room: Room,
    path: str | PathLike[str] | None = None,
    *,
    view: str = "graph",
    reply: Reply | None = None,
    last: int | None = None,
    at: str | None = None,
    thread: str | None = None,
) -> Figure:
    """Draw the room with the links that it has, and return the figure.

    Args:
        path: Where to save it: a `.png`, `.svg` or `.pdf` picture, or an `.html` page to explore the room.
        view: `graph`, `threads` or `people`.
        reply: Show this reply, the messages that it read and the triples that it drew on.
        last: How many messages to show. Each view has a default that keeps it legible.
        at: The id of the message to end at.
        thread: Show only the thread that holds the message with this id.
    """
    target = None if path is None else check_target(path)
    if reply and (view, last, at, thread) != ("graph", None, None, None):
        raise InputError("A reply is drawn as a graph of what it read. Leave out view, last, at and thread.")
    size = extent(target, view, last)
    excerpt = behind(room, reply) if reply else window(room, size, at, thread)
    if target and target.suffix.lower() == PAGE:
        with atomic(target) as scratch:
            scratch.write_text(page(excerpt, view), encoding="utf-8", newline="\n")
        return draw(room, view=view, reply=reply, at=at, thread=thread)
    with style.context(["default", SETTINGS]):
        figure = VIEWS[view](excerpt)
        if target:
            save(figure, target)
    return figure


def save(figure: Figure, target: Path) -> None:
    # Publishers ask for TrueType (42) in a PDF, but matplotlib mislabels OpenType fonts, such as Noto CJK, as that.
    one_font = all(text.get_fontfamily() == [FAMILY] for text in figure.axes[0].texts)
    with style.context({"pdf.fonttype": 42 if one_font else 3}), atomic(target) as scratch:
        figure.savefig(scratch, **SAVING[target.suffix.lower()])


def check_target(path: str | PathLike[str]) -> Path:
    """The path, if a drawing can be saved there. Call this before slow work."""
    target = Path(path)
    if target.suffix.lower() not in (*SAVING, PAGE):
        raise InputError(f"Cannot tell what to draw from the name {target}. End it with {', '.join(SAVING)} or {PAGE}.")
    if not target.parent.is_dir():
        raise InputError(f"Cannot write {target}: there is no folder {target.parent}. Create it first.")
    if target.is_dir():
        raise InputError(f"Cannot write {target}: it is a folder. Give the name of a file.")
    return target


def extent(target: Path | None, view: str, last: int | None) -> int:
    """How many messages a drawing shows at most, and so how many need links."""
    if view not in VIEWS:
        raise unknown("view", view, VIEWS)
    kind = "page" if target and target.suffix.lower() == PAGE else view
    if last is None:
        return USUAL[kind]
    if last < 1:
        raise InputError(f"Cannot draw the last {last} messages. Ask for 1 or more.")
    if last > MOST.get(kind, last):
        raise InputError(f"A {kind} holds at most {MOST[kind]:,} messages. Ask for fewer, or draw the threads view.")
    return last
