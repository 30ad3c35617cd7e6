"""A reply request and its answer, as JSON."""

import datetime as dt
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from hetergraph.casting import SKILLS, STYLES, cast, check_name
from hetergraph.connectors.drafts import MAX_TEXT
from hetergraph.conversation import Link, Reply, Room, Utterance, with_threads
from hetergraph.errors import InputError
from hetergraph.knowledge.facts import Knowledge
from hetergraph.knowledge.profiles import Profile, profile_facts
from hetergraph.knowledge.reading import facts_of

if TYPE_CHECKING:
    from hetergraph.engine import Engine

MOST_MESSAGES = 100_000


class Message(BaseModel):
    """Other keys are ignored, so that an exported utterance record is a message too."""

    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)

    id: str | None = None
    speaker: str = Field(min_length=1)
    speaker_id: str | None = None
    text: str = Field(max_length=MAX_TEXT)
    time: dt.datetime | None = None
    reply_to: str | None = None

    @field_validator("time")
    @classmethod
    def in_utc(cls, time: dt.datetime | None) -> dt.datetime | None:
        try:
            return time.astimezone(dt.UTC) if time and time.tzinfo else time
        except OverflowError as error:
            raise ValueError("the time is out of range") from error


class Ask(BaseModel):
    """What to write, in a room that is known already. Nothing in it names a file, an address or a model."""

    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True, extra="forbid")

    speaker: str
    to: str | None = None
    reply_to: str | None = None
    knowledge: list[Any] | None = None
    profile: dict[str, Any] | list[str] | None = None
    skill: str | None = None
    style: str | None = None
    seed: int | None = None

    def check_in(self, room: Room, skills: Sequence[str] = SKILLS) -> None:
        """Refuse now what the engine would refuse later."""
        check_name("skill", self.skill, skills)
        check_name("style", self.style, STYLES)
        cast(room, self.speaker, self.to)
        if self.reply_to is not None:
            room.index(self.reply_to)
        facts_of(self.knowledge or ())
        profile_facts(self.speaker, self.profile or ())

    def answer_in(
        self,
        room: Room,
        engine: "Engine",
        seed: int,
        knowledge: Iterable[Knowledge] = (),
        profile: Profile | None = None,
    ) -> Reply:
        """The request's own knowledge adds to `knowledge`; its seed and profile take the place of those given."""
        return engine.reply(
            room,
            self.speaker,
            self.to,
            reply_to=self.reply_to,
            knowledge=[*(self.knowledge or ()), *knowledge],
            profile=self.profile or profile,
            skill=self.skill,
            style=self.style,
            seed=seed if self.seed is None else self.seed,
        )


class Request(Ask):
    messages: list[Message] = Field(min_length=1, max_length=MOST_MESSAGES)

    def room(self) -> Room:
        """A `reply_to` that names no earlier message is unknown, like a missing one."""
        said: dict[str, Utterance] = {}
        for number, message in enumerate(self.messages, 1):
            key = str(number) if message.id is None else message.id
            if key in said:
                raise InputError(f"Two messages have the id {key!r}. Give each its own.")
            parent = message.reply_to if message.reply_to in said else None
            who = message.speaker_id or message.speaker
            link: Link | None = None if parent is None else "stated"
            said[key] = Utterance(key, message.speaker, who, message.text, message.time, reply_to=parent, link=link)
        return Room("request", tuple(with_threads(said.values())))

    def check(self, skills: Sequence[str] = SKILLS) -> None:
        self.check_in(self.room(), skills)

    def answer(
        self, engine: "Engine", seed: int, knowledge: Iterable[Knowledge] = (), profile: Profile | None = None
    ) -> Reply:
        return self.answer_in(self.room(), engine, seed, knowledge, profile)


def read_requests(path: Path, skills: Sequence[str]) -> list[Request]:
    """Every line is checked before any is answered."""
    try:
        lines = path.read_text("utf-8-sig").split("\n")
    except UnicodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8, with one JSON request a line.") from error
    requests = []
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                requests.append(Request.model_validate_json(line))
                requests[-1].check(skills)
        except ValidationError as error:
            first = error.errors()[0]
            field = ".".join(map(str, first["loc"])) or "the request"
            raise InputError(
                f"{path}, line {number}: {field}: {first['msg']}. docs/replies.md gives the shape."
            ) from error
        except InputError as error:
            raise InputError(f"{path}, line {number}: {error}") from error
    if not requests:
        raise InputError(f"{path} holds no request. Write one JSON request a line.")
    return requests


def record(reply: Reply, *, explain: bool = False) -> str:
    """The reply record, on one line."""
    fields = msgspec.to_builtins(reply)
    return msgspec.json.encode({key: value for key, value in fields.items() if explain or key != "candidates"}).decode()
