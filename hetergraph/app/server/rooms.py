"""The store's rooms: reading them, adding to them, and replying in them."""

import datetime as dt
from collections.abc import Callable
from typing import Annotated, Any

import networkx as nx
from fastapi import APIRouter, Path, Query, Request
from fastapi.responses import JSONResponse, Response
from pydantic import BaseModel, ConfigDict, Field

from hetergraph.app.requests import Ask, Message, record
from hetergraph.app.server.errors import Refusal
from hetergraph.app.server.service import Served, Service
from hetergraph.app.structure import people
from hetergraph.casting import cast
from hetergraph.conversation import Reply, Room, Utterance
from hetergraph.store import reading
from hetergraph.store.appending import append
from hetergraph.store.entries import Correction
from hetergraph.store.knowing import Stored
from hetergraph.store.protocol import Head, Store

router = APIRouter(prefix="/v1/rooms", tags=["Rooms"])

MOST_READ, MOST_APPENDED = 5_000, 1_000
USUAL = 200
ROOM = "/{room:path}"  # a name may hold a slash

Name = Annotated[str, Path(max_length=500, pattern=r"\S", description="The room's exact name.")]
Last = Annotated[int, Query(ge=1, le=MOST_READ, description="How many messages to cover.")]
At = Annotated[str | None, Query(description="The id of the message to end at.")]


class Arrival(Message):
    id: str = Field(min_length=1, max_length=500, description="The sender's own id, by which a repeat is known.")
    bot: bool = False


class Arrivals(BaseModel):
    model_config = ConfigDict(extra="forbid")

    messages: list[Arrival] = Field(min_length=1, max_length=MOST_APPENDED)


class AskInRoom(Ask):
    at: str | None = Field(None, description="Reply just after this message.")


def head_of(store: Store, name: str) -> Head:
    if not (heads := store.heads(name=name)) or not store.span(name):
        raise Refusal(404, "room_not_found", f"There is no room {name!r}. /v1/rooms lists them.", "room")
    return heads[0]


def stretch(store: Store, name: str, last: int, at: str | None) -> Room:
    """The `last` messages up to `at`."""
    with store.transaction():
        head, span = head_of(store, name), store.span(name)
        stop = span.stop if at is None else reading.find(store, name, at, span).position + 1
        return reading.as_room(head, store.read(name, range(stop - last, stop)))


def sizes(store: Store) -> dict[str, int]:
    """How many messages each room holds, of those that hold any."""
    with store.transaction():
        return {head.name: size for head in store.heads() if (size := len(store.span(head.name)))}


def as_json(reply: Reply) -> Response:
    return Response(record(reply), media_type="application/json")


async def _view(
    request: Request, service: Service, room: str, last: int, at: str | None, show: Callable[[Room], object]
) -> Response:
    return await service.reader.run(request, lambda store: JSONResponse(show(stretch(store, room, last, at))))


@router.get("")
async def list_rooms(request: Request, service: Served) -> dict[str, Any]:
    """Each room's name, and how many messages it holds."""
    found = await service.reader.run(request, sizes)
    return {"rooms": [{"room": name, "messages": size} for name, size in found.items()]}


@router.get(f"{ROOM}/messages")
async def read_messages(request: Request, service: Served, room: Name, last: Last = USUAL, at: At = None) -> Response:
    """Utterance records, oldest first."""
    return await _view(request, service, room, last, at, lambda part: {"messages": [u.record(room) for u in part]})


@router.get(f"{ROOM}/threads")
async def read_threads(request: Request, service: Served, room: Name, last: Last = USUAL, at: At = None) -> Response:
    """The same messages' ids, by thread."""

    def threads(part: Room) -> list[dict[str, Any]]:
        return [
            {"thread": thread, "people": people(said), "opening": said[0].text, "messages": [u.id for u in said]}
            for thread, said in part.threads().items()
        ]

    return await _view(request, service, room, last, at, lambda part: {"threads": threads(part)})


@router.get(f"{ROOM}/graph")
async def read_graph(request: Request, service: Served, room: Name, last: Last = USUAL, at: At = None) -> Response:
    """Their graph, in networkx's node-link form. A node's id is `TYPE:ID`."""

    def graph(part: Room) -> object:
        data = nx.node_link_data(part.to_networkx(), edges="edges")
        for node in data["nodes"]:
            node["id"] = ":".join(node["id"])
        for edge in data["edges"]:
            edge["source"], edge["target"] = ":".join(edge["source"]), ":".join(edge["target"])
        return data

    return await _view(request, service, room, last, at, graph)


@router.post(f"{ROOM}/messages")
async def append_messages(request: Request, service: Served, room: Name, body: Arrivals) -> dict[str, Any]:
    """Add the messages that the room lacks to its end, and link them. Creates the room. Safe to repeat."""

    def job(store: Store) -> dict[str, Any]:
        done = append(store, room, _utterances(store, room, body.messages), service.engine.link)
        return {"added": done.added, "messages": [said.record(room) for said in done.utterances]}

    return await service.writer.run(request, job)


@router.post(f"{ROOM}/reply")
async def reply_in_room(request: Request, service: Served, room: Name, body: AskInRoom) -> Response:
    """Write a reply from the room, the store's knowledge and the speaker's stored profile. It is not stored."""

    def job(store: Store) -> Reply:
        with store.transaction():
            named = [name for name in (body.speaker, body.to) if name]
            window = reading.window(store, head_of(store, room), body.at, body.reply_to, named)
        speaker, _ = cast(window, body.speaker, body.to)
        stored = Stored(service.address, room)
        return service.reply(window, body, [stored], stored.profile(speaker.id))

    return as_json(await service.replier.run(request, job))


def _utterances(store: Store, room: str, arrivals: list[Arrival]) -> list[Utterance]:
    """A name without an id is whoever last went by it in the room, and a message without a time is from now."""
    names, now = {arrival.speaker for arrival in arrivals}, dt.datetime.now(dt.UTC)
    with store.transaction():
        spoken = reading.last_words(store, room, store.span(room).stop, lambda alias: alias.name in names)
    ids = {said.speaker: said.speaker_id for said in reading.as_room(Head(room), spoken)}
    utterances = []
    for new in arrivals:
        who = ids[new.speaker] = new.speaker_id or ids.get(new.speaker, new.speaker)
        said = Utterance(new.id, new.speaker, who, new.text, new.time or now, bot=new.bot)
        utterances.append(Correction(new.reply_to).onto(said) if new.reply_to else said)
    return utterances
