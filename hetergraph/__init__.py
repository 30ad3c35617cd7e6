"""hetergraph: read group chats, find who answers whom, write the next reply, and draw the conversation."""

from typing import TYPE_CHECKING

from hetergraph.conversation import Forecast, Reply, Room, Source, Triple, Utterance
from hetergraph.errors import InputError

if TYPE_CHECKING:
    from hetergraph.engine import Engine

__all__ = ["Engine", "Forecast", "InputError", "Reply", "Room", "Source", "Triple", "Utterance"]


def __getattr__(name: str) -> "type[Engine]":
    """Import the engine, and with it torch, only for those who ask for it."""
    if name != "Engine":
        raise AttributeError(f"module 'hetergraph' has no attribute {name!r}")
    from hetergraph.engine import Engine

    return Engine
