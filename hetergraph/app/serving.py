"""The `serve` command."""

import logging
import os
import re
import socket
from contextlib import nullcontext, suppress
from ipaddress import ip_address
from typing import Annotated

import typer

from hetergraph.app.printing import note
from hetergraph.app.sources import ModelOption
from hetergraph.app.voice import BackboneOption, Knowing, KnowledgeOption, ProfileOption, load_knowledge
from hetergraph.errors import InputError

commands = typer.Typer()

TOKEN = "HETERGRAPH_TOKEN"
SOUND_TOKEN = re.compile(r"[!-~]{16,}")


@commands.command(cls=Knowing)
def serve(
    db: Annotated[str, typer.Option(metavar="STORE", help="The store, which is created if need be.")] = "hetergraph.db",
    host: Annotated[str, typer.Option(metavar="ADDRESS", help=f"Any but loopback needs ${TOKEN}.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 takes a free one.")] = 8000,
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A name by which clients reach the server. Repeatable.")
    ] = None,
    queue: Annotated[int, typer.Option(min=1, metavar="N", help="Most POST requests under way at once.")] = 16,
    workers: Annotated[
        int, typer.Option(min=1, max=64, metavar="N", help="Replies at once; several get a core each.")
    ] = 1,
    max_body: Annotated[int, typer.Option(min=1, metavar="KIB", help="The largest request body.")] = 1024,
    knowledge: KnowledgeOption = None,
    profile: ProfileOption = None,
    model: ModelOption = None,
    backbone: BackboneOption = None,
) -> None:
    """Serve replies, stored rooms and their pages over HTTP, also in OpenAI's format."""
    from hetergraph.knowledge.profiles import read_profile

    family, address = _resolve(host, port)
    token = _token(is_exposed=bool(allow_host) or not ip_address(address[0]).is_loopback)
    names = frozenset(map(_name, allow_host or ())) | {host.lower()}
    known, persona = load_knowledge(knowledge), None if profile is None else read_profile(profile)
    with _listen(family, address) as listener:
        import torch

        from hetergraph.app.server import api, errors, guard, service
        from hetergraph.engine import Engine

        if workers > 1:
            torch.set_num_threads(1)
        engine = Engine.load(model, backbone)
        engine.warm()
        with (
            service.worker(db) as writer,
            service.worker(db) as reader,
            service.worker(db, workers) if workers > 1 else nullcontext(writer) as replier,
            suppress(KeyboardInterrupt),
        ):
            rules = guard.Rules(max_body * 1024, queue, token, names)
            server = api.server(service.Service(engine, db, writer, reader, replier, known, persona), rules)
            logging.basicConfig(format="%(asctime)s %(message)s")
            errors.log.setLevel(logging.INFO)
            print(f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}", flush=True)
            note("The rooms' pages are at /, and the API's docs at /docs. Ctrl+C stops the server.")
            server.run([listener])


def _token(*, is_exposed: bool) -> str | None:
    token = os.environ.get(TOKEN) or None
    if (token or is_exposed) and not SOUND_TOKEN.fullmatch(token or ""):
        cause = f"{TOKEN} is too weak." if token else "Other machines could reach this server, so it needs a token."
        raise InputError(
            f"{cause} Set {TOKEN} to 16 or more ASCII characters with no spaces, as from `openssl rand -hex 16`."
        )
    return token


def _name(host: str) -> str:
    if not re.fullmatch(r"[\w.-]+|[\da-f]*:[\da-f]*:[\da-f:]*", host.lower()):
        raise InputError(f"--allow-host takes a name or an address with no port, such as chat.lan, not {host!r}.")
    return host.lower()


def _resolve(host: str, port: int) -> tuple[socket.AddressFamily, tuple[str, int]]:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
    except (OSError, UnicodeError) as error:
        raise InputError(f"--host {host!r} is unknown. Give an address of this machine.") from error
    return family, (str(address[0]), port)


def _listen(family: socket.AddressFamily, address: tuple[str, int]) -> socket.socket:
    try:
        listener = socket.create_server(address, family=family)
    except OSError as error:
        raise InputError(f"Cannot listen: {error.strerror}. Choose another --port or --host.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each small answer would wait 40 ms
    return listener
