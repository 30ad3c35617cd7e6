"""The pages as a server gives them: a room's, with controls that ask it for a reply, and the list of rooms."""

from collections.abc import Iterable
from html import escape
from string import Template

from hetergraph.conversation import Room
from hetergraph.viz.excerpt import Excerpt
from hetergraph.viz.page import asset, page
from hetergraph.wording import counted


def live_page(room: Room, address: str, *, is_latest: bool) -> str:
    """`room` is a stretch of the stored room whose endpoints are under `address`."""
    size = counted(len(room), "message")
    excerpt = Excerpt(room, room, f"The latest {size}" if is_latest else size)
    live = {"address": address, "isLatest": is_latest, "ids": [utterance.id for utterance in room]}
    return page(excerpt, "graph", live)


def index_page(rooms: Iterable[tuple[str, int, str]]) -> str:
    """From each room's name, number of messages and address."""
    links = "\n".join(
        f'<a class="quote" href="{escape(address)}"><span class="name">{escape(name)}</span>'
        f'<span class="meta">{counted(size, "message")}</span></a>'
        for name, size, address in rooms
    )
    empty = "<p>None yet. Add a log with <kbd>hetergraph ingest</kbd>, or post messages to the API.</p>"
    return Template(asset("index.html")).substitute(style=asset("page.css"), rooms=links or empty)
