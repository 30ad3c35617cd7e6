"""OpenAI's chat completions and models, for programs that already speak them."""

import json
import time
import uuid
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from fastapi import APIRouter, Request
from fastapi.responses import JSONResponse, Response

from hetergraph.app.requests import record
from hetergraph.app.server.chats import Chat
from hetergraph.app.server.errors import Refusal
from hetergraph.app.server.service import Served, Service

if TYPE_CHECKING:
    from hetergraph.model.prompt import Prompter

router = APIRouter(prefix="/v1", tags=["OpenAI"])

MODEL = "hetergraph"
CARD = {"id": MODEL, "object": "model", "created": int(time.time()), "owned_by": MODEL}


@router.get("/models")
async def list_models() -> dict[str, Any]:
    """The one model, which is whatever the server was started with."""
    return {"object": "list", "data": [CARD]}


@router.get("/models/{model:path}")
async def read_model(model: str) -> dict[str, Any]:
    _check_model(model)
    return CARD


@router.post("/chat/completions")
async def complete_chat(request: Request, service: Served, chat: Chat) -> Response:
    """A message's `name` is its speaker. A choice's `hetergraph` key holds its reply record, with its sources."""
    _check_model(chat.model)
    completion = await service.replier.run(request, lambda _: _completion(service, chat))
    if not chat.stream:
        return JSONResponse(completion)
    with_usage = bool(chat.stream_options and chat.stream_options.include_usage)
    events = [*map(json.dumps, _chunks(completion, with_usage)), "[DONE]"]
    return Response("".join(f"data: {event}\n\n" for event in events), media_type="text/event-stream")


def _check_model(name: str) -> None:
    if name != MODEL:
        raise Refusal(404, "model_not_found", f"There is no model {name!r}. Ask for {MODEL!r}.", "model")


def _completion(service: Service, chat: Chat) -> dict[str, Any]:
    asked, prompter = chat.request(has_profile=bool(service.profile)), service.engine.decoder.prompter
    room, choices, read, wrote = asked.room(), [], 0, 0
    for index in range(chat.n or 1):
        reply = service.reply(room, asked, seed=(chat.seed or 0) + index)
        text, why = _cut(reply.text, chat, prompter)
        choice = {"index": index, "message": {"role": "assistant", "content": text}, "finish_reason": why}
        choices.append(choice | {"logprobs": None, "hetergraph": json.loads(record(reply))})
        read += sum(len(prompter.encode(said.text)) for said in room if said.id in reply.context)
        wrote += len(prompter.encode(text))
    return {
        "id": f"chatcmpl-{uuid.uuid4().hex}",
        "object": "chat.completion",
        "created": int(time.time()),
        "model": MODEL,
        "choices": choices,
        "usage": {"prompt_tokens": read, "completion_tokens": wrote, "total_tokens": read + wrote},
    }


def _cut(text: str, chat: Chat, prompter: "Prompter") -> tuple[str, str]:
    """The text up to the first stop sequence or the limit on tokens, and which of them ended it."""
    stops = [chat.stop] if isinstance(chat.stop, str) else chat.stop or []
    text = min((text.partition(stop)[0] for stop in stops if stop), key=len, default=text)
    tokens, most = prompter.encode(text), chat.max_completion_tokens or chat.max_tokens
    return (prompter.decode(tokens[:most]), "length") if most and len(tokens) > most else (text, "stop")


def _chunks(completion: dict[str, Any], with_usage: bool) -> Iterator[dict[str, Any]]:
    """Candidates are ranked when they are whole, so each choice is one piece, and then its end."""
    head = {key: completion[key] for key in ("id", "created", "model")} | {"object": "chat.completion.chunk"}
    for choice in completion["choices"]:
        piece = {"index": choice["index"], "delta": choice["message"], "hetergraph": choice["hetergraph"]}
        yield head | {"choices": [piece | {"finish_reason": None}]}
        yield head | {"choices": [{"index": choice["index"], "delta": {}, "finish_reason": choice["finish_reason"]}]}
    if with_usage:
        yield head | {"choices": [], "usage": completion["usage"]}
