"""The pages for a browser: the list of rooms, and each room's own."""

from urllib.parse import quote

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from hetergraph.app.server import rooms
from hetergraph.app.server.service import Served
from hetergraph.store.protocol import Store
from hetergraph.viz.live import index_page, live_page

router = APIRouter(include_in_schema=False)

SHOWN = 1_000


@router.get("/")
async def show_rooms(request: Request, service: Served) -> HTMLResponse:
    found = await service.reader.run(request, rooms.sizes)
    return HTMLResponse(index_page((name, size, f"/rooms/{quote(name, safe='')}") for name, size in found.items()))


@router.get(f"/rooms{rooms.ROOM}")
async def show_room(
    request: Request, service: Served, room: rooms.Name, last: rooms.Last = SHOWN, at: rooms.At = None
) -> HTMLResponse:
    def job(store: Store) -> str:
        address = f"{rooms.router.prefix}/{quote(room, safe='')}"
        return live_page(rooms.stretch(store, room, last, at), address, is_latest=at is None)

    return HTMLResponse(await service.reader.run(request, job))
