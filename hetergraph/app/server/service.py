"""What the endpoints stand on: the engine, the server's own knowledge, and the threads that do the work."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, TypeVar

from fastapi import Depends, Request
from starlette.requests import ClientDisconnect

from hetergraph.app.requests import Ask
from hetergraph.app.server.errors import Refusal
from hetergraph.casting import skills
from hetergraph.conversation import Reply, Room
from hetergraph.knowledge.facts import Knowledge
from hetergraph.knowledge.profiles import Profile
from hetergraph.store import open_store
from hetergraph.store.protocol import Store

if TYPE_CHECKING:
    from hetergraph.engine import Engine

T = TypeVar("T")

MOST_ITEMS = 5_000  # of knowledge in one request: indexing them holds up the queue


class Worker:
    """Threads, each with its own connection to the store, that take jobs in order of arrival."""

    def __init__(self, threads: Sequence[tuple[ThreadPoolExecutor, Store]]) -> None:
        self._idle, self._turn = list(threads), asyncio.Semaphore(len(threads))

    async def run(self, request: Request, job: Callable[[Store], T]) -> T:
        """A job whose client has left by its turn is dropped."""
        async with self._turn:
            if await request.is_disconnected():
                raise ClientDisconnect
            thread, store = self._idle.pop()
            try:
                return await asyncio.wrap_future(thread.submit(job, store))
            finally:
                self._idle.append((thread, store))


@contextmanager
def _connected(address: str) -> Iterator[tuple[ThreadPoolExecutor, Store]]:
    with ThreadPoolExecutor(1) as thread:
        opened = ExitStack()
        store = thread.submit(lambda: opened.enter_context(open_store(address, create=True))).result()
        try:
            yield thread, store
        finally:
            thread.submit(opened.close).result()


@contextmanager
def worker(address: str, threads: int = 1) -> Iterator[Worker]:
    with ExitStack() as stack:
        yield Worker([stack.enter_context(_connected(address)) for _ in range(threads)])


@dataclass(frozen=True)
class Service:
    """`writer` has one thread, so that messages are stored and linked in order."""

    engine: "Engine"
    address: str  # the store's
    writer: Worker
    reader: Worker
    replier: Worker
    knowledge: Sequence[Knowledge] = ()
    profile: Profile | None = None

    def reply(
        self, room: Room, asked: Ask, stored: Sequence[Knowledge] = (), own: Profile | None = None, seed: int = 0
    ) -> Reply:
        """All knowledge adds up. The request's profile outranks the speaker's `own`, and that the server's."""
        if len(asked.knowledge or ()) > MOST_ITEMS:
            message = f"The knowledge has over {MOST_ITEMS:,} items. Give them to the server once, with --knowledge."
            raise Refusal(413, "request_too_large", message, "knowledge")
        asked.check_in(room, skills(self.engine.weights.folder))
        return asked.answer_in(room, self.engine, seed, [*stored, *self.knowledge], own or self.profile)


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


Served = Annotated[Service, Depends(_service)]
