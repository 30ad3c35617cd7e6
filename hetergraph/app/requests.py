"""A reply request and its answer, as JSON."""

import datetime as dt
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from hetergraph.casting import cast, choose_skill
from hetergraph.connectors.drafts import MAX_TEXT
from hetergraph.conversation import Link, Reply, Room, Utterance, with_threads
from hetergraph.errors import InputError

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


class Request(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True, extra="forbid")

    messages: list[Message] = Field(min_length=1, max_length=MOST_MESSAGES)
    speaker: str
    to: str | None = None
    reply_to: str | None = None
    knowledge: list[Any] | None = None
    profile: dict[str, Any] | list[str] | None = None
    skill: str | None = None
    style: str | None = None
    seed: int | None = None

    def room(self) -> Room:
        """A `reply_to` that names no earlier message is unknown, like a missing one."""
        said: dict[str, Utterance] = {}
        for number, message in enumerate(self.messages, 1):
            key = str(number) if message.id is None else message.id
            if key in said:
                raise InputError(f"Two messages have the id {key!r}. Give each its own.")
            parent = message.reply_to if message.reply_to in said else None
            time = message.time.astimezone(dt.UTC) if message.time and message.time.tzinfo else message.time
            who = message.speaker_id or message.speaker
            link: Link | None = None if parent is None else "stated"
            said[key] = Utterance(key, message.speaker, who, message.text, time, reply_to=parent, link=link)
        return Room("request", tuple(with_threads(said.values())))

    def check(self) -> None:
        """Refuse now what the engine would refuse later."""
        if unsupported := [name for name in ("knowledge", "profile", "style") if getattr(self, name)]:
            raise InputError(f"This version cannot use {' or '.join(unsupported)}. Leave it out.")
        choose_skill(self.skill)
        cast(room := self.room(), self.speaker, self.to)
        if self.reply_to is not None:
            room.index(self.reply_to)

    def answer(self, engine: "Engine", seed: int) -> Reply:
        seed = seed if self.seed is None else self.seed
        return engine.reply(self.room(), self.speaker, self.to, reply_to=self.reply_to, skill=self.skill, seed=seed)


def read_requests(path: Path) -> list[Request]:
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
                requests[-1].check()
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
