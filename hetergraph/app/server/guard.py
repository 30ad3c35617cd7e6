"""What a request must pass before it reaches an endpoint."""

import asyncio
import time
from base64 import b64decode
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from secrets import compare_digest

from pydantic_core import from_json
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hetergraph.app.server.errors import RETRY, Refusal, log, refusal

HEALTH = "/health"
LOOPBACK = frozenset({"localhost", "127.0.0.1", "::1"})
MOST_READS = 64
HEADERS = [(b"x-content-type-options", b"nosniff"), (b"x-frame-options", b"DENY"), (b"cache-control", b"no-store")]


@dataclass(frozen=True)
class Rules:
    most_bytes: int  # in a body
    queue: int  # POST requests under way at once
    token: str | None = field(default=None, repr=False)
    hosts: frozenset[str] = frozenset()  # the server's names, besides its own address
    patience: float = 30  # seconds for a body to arrive


class Guard:
    def __init__(self, app: ASGIApp, rules: Rules) -> None:
        self.app, self.rules = app, rules
        self._under_way = Counter[bool]()  # by whether they need the engine

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, started, status = Request(scope, receive), time.monotonic(), None

        async def answer(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, message = message["status"], {**message, "headers": [*message["headers"], *HEADERS]}
            await send(message)

        try:
            await self._admit(request, answer)
        except ClientDisconnect:
            pass
        except Exception as error:
            response = refusal(error).response
            if status is None:
                await response(scope, receive, answer)
        if request.method != "GET" or status != 200:
            route = getattr(scope.get("route"), "path", "-")  # the pattern: the path itself is the client's text
            log.info("%s %s %.2f s", status or "abandoned", route, time.monotonic() - started)

    async def _admit(self, request: Request, send: Send) -> None:
        self._check_site(request)
        if (request.method, request.scope["path"]) == ("GET", HEALTH):
            return await self.app(request.scope, request.receive, send)
        self._check_token(request)
        self._check_size(int(request.headers.get("content-length", 0)))
        with self._place(request.method == "POST"):
            unread = [{"type": "http.request", "body": await self._body(request)}]

            async def replay() -> Message:
                return unread.pop() if unread else await request.receive()

            return await self.app(request.scope, replay, send)

    def _check_site(self, request: Request) -> None:
        """Keep out other sites' pages, and names that have been pointed at this machine."""
        host = request.headers.get("host", "").lower()
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        if name not in {*LOOPBACK, *self.rules.hosts, request.scope["server"][0]}:
            raise Refusal(403, "foreign_host", "The server does not go by this Host. Start it with --allow-host NAME.")
        if request.headers.get("origin", f"http://{host}").lower() not in (f"http://{host}", f"https://{host}"):
            raise Refusal(403, "foreign_origin", "Another site's page may not call this server. Call it from code.")

    def _check_token(self, request: Request) -> None:
        if self.rules.token is None:
            return
        scheme, _, credentials = request.headers.get("authorization", "").partition(" ")
        given = credentials.encode("latin-1") if scheme.lower() == "bearer" else b""
        if scheme.lower() == "basic":  # which a browser asks its user for
            with suppress(ValueError):
                given = b64decode(credentials).partition(b":")[2]
        if not compare_digest(given, self.rules.token.encode()):
            message = "Send the server's token as `Authorization: Bearer TOKEN`, or as the password in a browser."
            raise Refusal(401, "invalid_api_key", message, headers={"WWW-Authenticate": 'Basic realm="hetergraph"'})

    def _check_size(self, size: int) -> None:
        if size > self.rules.most_bytes:
            message = f"The body has over {self.rules.most_bytes:,} bytes. Send fewer messages at a time."
            raise Refusal(413, "request_too_large", message)

    @contextmanager
    def _place(self, needs_engine: bool) -> Iterator[None]:
        """Taken before the body is read, so the limits on places and on size together bound the memory."""
        most = self.rules.queue if needs_engine else MOST_READS
        if self._under_way[needs_engine] >= most:
            raise Refusal(429, "queue_full", f"The queue of {most} is full. Try again shortly.", headers=RETRY)
        self._under_way[needs_engine] += 1
        try:
            yield
        finally:
            self._under_way[needs_engine] -= 1

    async def _body(self, request: Request) -> bytes:
        body = bytearray()
        try:
            async with asyncio.timeout(self.rules.patience):
                async for chunk in request.stream():
                    body += chunk
                    self._check_size(len(body))
        except TimeoutError:
            message = f"The body took over {self.rules.patience:g} seconds to arrive. Send it again."
            raise Refusal(408, "request_timeout", message, headers={"Connection": "close"}) from None
        if body:
            _check_json(body, request.headers.get("content-type", ""))
        return bytes(body)


def _check_json(body: bytearray, media_type: str) -> None:
    """Stricter than FastAPI's parser: no deep nesting, no NaN, no half of a surrogate pair."""
    if media_type.partition(";")[0].strip().lower() != "application/json":
        raise Refusal(415, "unsupported_media_type", "Send JSON, with `Content-Type: application/json`.")
    try:
        from_json(body, allow_inf_nan=False)
    except ValueError as error:
        raise Refusal(400, "invalid_json", f"The body is not valid JSON: {error}. Correct it.") from None
