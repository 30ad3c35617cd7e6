"""Rooms whose reply links are known."""

from collections.abc import Iterable
from typing import NamedTuple

from msgspec.structs import replace

from hetergraph.conversation import Room, Utterance, with_threads

Links = set[tuple[str, str]]  # (child, parent) ids; a message that opens a thread is its own parent


class Labelled(NamedTuple):
    """A room that states its known links. `links` may hold more: second parents, and lines that are not messages."""

    room: Room
    links: Links


def hidden(room: Room) -> Room:
    """The room as a log without links would give it."""
    bare = (replace(u, confidence=None, addressees=(), addressee_confidence=None) for u in room)
    return room.holding(replace(u, reply_to=u.root, link="thread" if u.root else None) for u in bare)


def from_room(room: Room) -> Labelled:
    """A user's room, labelled by the links that its log states and those that they corrected."""
    return Labelled(room, {(u.id, u.reply_to or u.id) for u in room if u.link == "stated"})


def from_links(room: Room, links: Links) -> Labelled:
    """State each message's nearest labelled parent."""
    position = {utterance.id: place for place, utterance in enumerate(room)}
    inside = [link for link in links if link[0] in position and link[1] in position]
    parent = dict(sorted(inside, key=lambda link: (link[0] != link[1], position[link[1]])))
    stated = (
        replace(u, reply_to=None if parent[u.id] == u.id else parent[u.id], link="stated") if u.id in parent else u
        for u in room
    )
    return Labelled(room.holding(with_threads(stated)), links)


def from_turns(name: str, turns: Iterable[tuple[str, str]], links: Iterable[tuple[int, int]] = ()) -> Labelled:
    """A room of (speaker, text) turns, with links between their positions."""
    utterances = tuple(Utterance(str(place), who, who, text) for place, (who, text) in enumerate(turns))
    return from_links(Room(name, utterances), {(str(child), str(parent)) for child, parent in links})
