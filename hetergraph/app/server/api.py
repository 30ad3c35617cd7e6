"""The application: every endpoint, behind the guard."""

from importlib.metadata import version

import uvicorn
from fastapi import APIRouter, Depends, FastAPI, Request
from fastapi.responses import Response
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline

from hetergraph.app import requests
from hetergraph.app.server import completions, pages, rooms
from hetergraph.app.server.errors import Failure, explain_errors
from hetergraph.app.server.guard import HEALTH, Guard, Rules
from hetergraph.app.server.service import Served, Service

router = APIRouter(tags=["Replies"])


@router.post("/v1/reply")
async def reply(request: Request, service: Served, body: requests.Request) -> Response:
    """Write a reply to the given messages. Nothing is read from the store, or written to it."""
    return rooms.as_json(await service.replier.run(request, lambda _: service.reply(body.room(), body)))


async def health() -> dict[str, str]:
    """Answers at once, even while the queue is full. Needs no token."""
    return {"status": "ok"}


def application(service: Service, rules: Rules) -> FastAPI:
    app = FastAPIOffline(
        title="hetergraph",
        summary="Keep group chats, find who answers whom, and write the next reply.",
        version=version("hetergraph"),
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},  # or the page would send the API's address to swagger.io
        responses={"4XX": {"model": Failure, "description": "Refused"}},
        telemetry={"logs": False},  # they would quote messages
    )
    app.state.service = service
    app.get(HEALTH, tags=["Health"])(health)
    described = [Depends(HTTPBearer(auto_error=False))] if rules.token else []  # for the docs; the guard enforces it
    for routes in (router, rooms.router, completions.router, pages.router):
        app.include_router(routes, dependencies=described)
    explain_errors(app)
    app.add_middleware(Guard, rules=rules)
    return app


def server(service: Service, rules: Rules) -> uvicorn.Server:
    """Without uvicorn's access log, which would hold each request's path and query."""
    app = application(service, rules)
    return uvicorn.Server(uvicorn.Config(app, lifespan="off", ws="none", access_log=False, log_level="warning"))
