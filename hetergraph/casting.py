"""Who speaks a reply, whom it is for, and with which skill and style."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from hetergraph.conversation import Room
from hetergraph.errors import InputError, unknown

GOALS = ("weather", "restaurants", "hotels", "flights", "buses", "movies", "music", "events")
SKILLS = ("chat", "knowledge", "persona", "empathy", *GOALS)
STYLES = (
    *("positive", "negative", "question", "business", "sport", "science"),
    *("anger", "fear", "joy", "sadness", "surprise", "polite"),
)


class Person(NamedTuple):
    id: str
    name: str


def cast(room: Room, speaker: str, to: str | None) -> tuple[Person, Person | None]:
    """The speaker may be new to the room; the addressee must have spoken in it."""
    if not room:
        raise InputError(f"The room {room.name!r} has no message to reply to.")
    if not speaker.strip():
        raise InputError("The speaker's name is empty. Give the name of someone in the room, or a new one.")
    people, own = room.people(), room.person(speaker) or speaker
    who = Person(own, people.get(own, speaker))
    if to is None:
        return who, None
    if (addressee := room.person(to)) is None:
        raise unknown("addressee", to, people.values())
    if addressee == own:
        raise InputError(f"{who.name} is both the speaker and the addressee. Name somebody else, or no addressee.")
    return who, Person(addressee, people[addressee])


def skills(model: Path | None) -> tuple[str, ...]:
    """The built-in skills, and those that were taught to the model in this folder."""
    taught = sorted(path.stem for path in (model / "skills").glob("*.safetensors")) if model else []
    return tuple(dict.fromkeys([*SKILLS, *taught]))


def check_name(kind: str, asked: str | None, names: Sequence[str]) -> None:
    if asked is not None and asked not in names:
        raise unknown(kind, asked, names)
