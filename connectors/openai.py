"""OpenAI-style `messages`, and ShareGPT's `conversations`: one dialogue a line, and each a room."""

import re
from sys import intern
from typing import Any

from msgspec import field

from hetergraph.connectors.documents import Entry, document, entries
from hetergraph.connectors.drafts import Draft, Reading
from hetergraph.connectors.exports import File
from hetergraph.connectors.media import placeholder
from hetergraph.conversation import Utterance

BOTS = {"assistant", "gpt", "model", "bot"}
NOT_SPEECH = {"system": "system prompt", "developer": "system prompt"}
NOT_SPEECH |= dict.fromkeys(("tool", "function", "function_call", "observation"), "tool use")


class Part(Entry):
    type: str = "text"
    text: str | None = None
    refusal: str | None = None


class Turn(Entry):
    role: str | None = None
    name: str | None = None
    content: str | list[Part | str] | dict[str, Any] | None = None  # an object is a tool's result
    refusal: str | None = None
    sender: str | None = field(default=None, name="from")
    value: str | None = None


class Dialogue(Entry):
    messages: list[Turn] | None = None
    conversations: list[Turn] | None = None


def recognises(file: File) -> bool:
    is_dialogue = file.has_keys("messages", "role") or file.has_keys("conversations", "from", "value")
    return (is_dialogue and not file.has_keys("speaker")) or _is_bare(file)


def _is_bare(file: File) -> bool:
    """Whether the file is one dialogue's array of turns, with nothing around it."""
    return re.match(r'\s*\[\s*\{\s*"role"\s*:', file.head) is not None and file.has_keys("content")


def read(file: File, into: Reading) -> None:
    stem = file.path.stem
    if _is_bare(file):
        _add(document(file, list[Turn]), into.room(stem, file), file, None)
        return
    for number, (line, dialogue) in enumerate(entries(file, Dialogue), 1):
        if (turns := dialogue.messages if dialogue.conversations is None else dialogue.conversations) is None:
            raise file.error("the entry has no `messages`. Correct or remove it.", line)
        _add(turns, into.room(f"{stem}-{number}", file), file, line)


def _add(turns: list[Turn], room: Draft, file: File, line: int | None) -> None:
    for turn in turns:
        if not (role := turn.role or turn.sender):
            raise file.error("a message has no `role`. Correct or remove it.", line)
        if isinstance(turn.content, dict) and role not in NOT_SPEECH:
            raise file.error("a message's `content` is an object. Make it text or a list of parts.", line)
        text = _joined(turn.content) if isinstance(turn.content, list) else turn.content or turn.value or turn.refusal
        if role in NOT_SPEECH or not (text and isinstance(text, str)):
            room.skipped[NOT_SPEECH.get(role, "tool use" if role in BOTS else "empty")] += 1
        else:
            name = intern(turn.name or role)
            room.said.append(Utterance("", name, name, text, bot=role in BOTS))


def _joined(content: list[Part | str]) -> str:
    parts = [Part(text=part) if isinstance(part, str) else part for part in content]
    media = [found[0] for part in parts if (found := re.search("image|audio|file", part.type))]
    return "\n".join(filter(None, (part.text or part.refusal for part in parts))) or (
        placeholder(*media) if media else ""
    )
