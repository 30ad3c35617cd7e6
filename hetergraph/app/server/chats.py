"""An OpenAI chat request, as a request for a reply."""

import re
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field

from hetergraph.app.requests import Message, Request
from hetergraph.connectors.drafts import MAX_TEXT
from hetergraph.errors import InputError
from hetergraph.knowledge.passages import sentences

MOST_CHOICES = 8
ABOUT_THE_SPEAKER = re.compile(r"(?:I|my|your?)\b", re.IGNORECASE)
FIRST_PERSON = {  # in this order
    r"\byou(?: are|['’]re)\b": "I am",
    r"\byou were\b": "I was",
    r"\byourself\b": "myself",
    r"\byour\b": "my",
    r"\b(about|ask|asks|at|by|call|calls|for|from|of|to|with) you\b": r"\1 me",
    r"\byou(?=[.,;!?]|$)": "me",
    r"\byou\b": "I",
}


def _joined(content: Any) -> Any:
    """Content may be a string, null, or a list of parts."""
    if not isinstance(content, list):
        return "" if content is None else content
    if not all(isinstance(part, dict) and isinstance(part.get("text"), str) for part in content):
        raise ValueError("the model reads only text parts")
    return "\n".join(part["text"] for part in content)


class Turn(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: Annotated[str, Field(max_length=MAX_TEXT), BeforeValidator(_joined)] = ""
    name: str | None = Field(None, description="Who says it. By default, the role.")

    @property
    def speaker(self) -> str:
        return (self.name or "").strip() or self.role


class StreamOptions(BaseModel):
    include_usage: bool | None = None


class TextFormat(BaseModel):
    type: Literal["text"]


class Chat(BaseModel):
    """OpenAI's other parameters, such as `temperature` and `tools`, are accepted and have no effect."""

    model: str
    messages: list[Turn] = Field(min_length=1)
    n: int | None = Field(None, ge=1, le=MOST_CHOICES)
    seed: int | None = None
    stop: str | Annotated[list[str], Field(max_length=16)] | None = None
    max_tokens: int | None = Field(None, ge=1)
    max_completion_tokens: int | None = Field(None, ge=1)
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    response_format: TextFormat | None = None
    tool_choice: Literal["none", "auto"] | None = None

    speaker: str | None = Field(None, description="Who replies. By default, the last `assistant` message's speaker.")
    to: str | None = Field(None, description="Whom it is for. By default, it answers the latest message by another.")
    knowledge: list[Any] | None = None
    profile: dict[str, Any] | list[str] | None = None
    skill: str | None = None
    style: str | None = None

    def request(self, *, has_profile: bool) -> Request:
        """System messages and tool results are knowledge. What they say of the speaker stands in for a profile."""
        turns = [turn for turn in self.messages if turn.role in ("user", "assistant") and turn.content.strip()]
        if not turns:
            raise InputError("No user or assistant message has any text. Give one to reply to.")
        own = (turn.speaker for turn in reversed(turns) if turn.role == "assistant")
        speaker = self.speaker or next(own, "assistant")
        others = [str(number) for number, turn in enumerate(turns, 1) if turn.speaker != speaker]
        is_dialogue = len({speaker, *(turn.speaker for turn in turns)}) <= 2  # then each message answers the last
        told = self._sentences("system", "developer")
        persona = [_in_first_person(sentence) for sentence in told if ABOUT_THE_SPEAKER.match(sentence)]
        facts = [sentence for sentence in told if not ABOUT_THE_SPEAKER.match(sentence)]
        if has_profile or self.profile:
            facts, persona = facts + persona, []
        return Request(
            messages=[
                Message(speaker=turn.speaker, text=turn.content, reply_to=str(earlier) if is_dialogue else None)
                for earlier, turn in enumerate(turns)
            ],
            speaker=speaker,
            to=self.to,
            reply_to=others[-1] if others and self.to is None else None,
            knowledge=[*(self.knowledge or ()), *facts, *self._sentences("tool", "function")],
            profile=self.profile or persona,
            skill=self.skill,
            style=self.style,
        )

    def _sentences(self, *roles: str) -> list[str]:
        lines = (line for turn in self.messages if turn.role in roles for line in turn.content.splitlines())
        return [sentence.text for line in lines for sentence in sentences(line)]


def _in_first_person(sentence: str) -> str:
    """A system message says "You live in Oslo", where a profile says "I live in Oslo"."""
    if sentence.lower().startswith("you"):
        for pattern, replacement in FIRST_PERSON.items():
            sentence = re.sub(pattern, replacement, sentence, flags=re.IGNORECASE)
    return sentence[0].upper() + sentence[1:]
