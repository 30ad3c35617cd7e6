"""Real servers on loopback, in this process or in their own, and a crowd of clients for them."""

import os
import random
import socket
import subprocess
import sys
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx

from hetergraph.app.server.api import server
from hetergraph.app.server.guard import Rules
from hetergraph.app.server.service import Service, worker

TALK = [
    {"id": "1", "speaker": "ann", "text": "does anyone know when the laser cutter is free?"},
    {"id": "2", "speaker": "cat", "text": "I lost my keys"},
    {"id": "3", "speaker": "bob", "text": "ann: after six, I think", "reply_to": "1"},
    {"id": "4", "speaker": "ann", "text": "thanks! where do you live, bob?", "reply_to": "3"},
]


def connect(address, **options):
    return httpx.Client(base_url=address, timeout=300, trust_env=False, verify=False, **options)


@contextmanager
def running(engine, db, knowledge=(), profile=None, **rules):
    """Yields a client."""
    with socket.create_server(("127.0.0.1", 0)) as listener, worker(str(db)) as writer, worker(str(db)) as reader:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        service = Service(engine, str(db), writer, reader, writer, knowledge, profile)
        serving = server(service, Rules(**{"most_bytes": 100_000, "queue": 8} | rules))
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=serving.run, args=([listener],))
        thread.start()
        try:
            with connect(address) as client:
                yield client
        finally:
            serving.should_exit = True
            thread.join()


@contextmanager
def command(*options, stderr=None, **variables):
    """`hetergraph serve` on a free port. Yields the process and its address."""
    program = [sys.executable, "-m", "hetergraph", "serve", "--port", "0", *map(str, options)]
    with subprocess.Popen(program, stdout=subprocess.PIPE, stderr=stderr, text=True, env=os.environ | variables) as run:
        try:
            yield run, run.stdout.readline().strip()
        finally:
            run.kill()


class Watched:
    """The engine, with a note of each reply's arguments. `before` runs first, and may wait or raise."""

    def __init__(self, engine):
        self.engine, self.calls, self.before = engine, [], lambda: None

    def __getattr__(self, name):
        return getattr(self.engine, name)

    def reply(self, room, speaker, to, **options):
        self.calls.append({"room": room, "speaker": speaker, "to": to, **options})
        self.before()
        return self.engine.reply(room, speaker, to, **options)


def refused(response, status, *phrases):
    error = response.json()["error"]
    assert set(error) == {"message", "type", "param", "code"}
    return response.status_code == status and all(phrase in error["message"] for phrase in phrases)


def crowd(address, clients, requests, tag="", pause=lambda: None):
    """Each client has a room of its own, and checks every answer. Returns how often each status came."""
    with ThreadPoolExecutor(clients) as pool:
        visits = pool.map(lambda number: _visit(address, f"{tag}r{number}", requests, pause), range(clients))
        return sum(visits, Counter())


def _visit(address, room, requests, pause):
    chance, statuses, kept = random.Random(room), Counter(), []
    speaker, path = f"{room}-bot", f"/v1/rooms/{room}"

    def message(number):
        text = f"who left a bag on shelf {room}-{number}?"
        return {"id": f"{room}-{number}", "speaker": f"{room}-{number % 3}", "text": text}

    def is_own(reply):
        ids = [reply["reply_to"], reply["to"], *reply["context"]]
        strangers = [source for source in reply["sources"] if f"{room}-" not in str(source)]
        return reply["speaker"] == speaker and all(key.startswith(f"{room}-") for key in ids) and not strangers

    with connect(address) as client:
        for _ in range(requests):
            kind = chance.choice(["append", "repeat", "reply", "stateless", "chat", "messages", "threads", "graph"])
            kind, given = kind if kept else "append", [message(number) for number in range(3)]
            new, ids = [message(len(kept) + number) for number in range(2)], [said["id"] for said in kept]
            turns = [{"role": "user", "name": said["speaker"], "content": said["text"]} for said in given]
            target, body = {
                "append": (f"{path}/messages", {"messages": new}),
                "repeat": (f"{path}/messages", {"messages": kept[-2:]}),
                "reply": (f"{path}/reply", {"speaker": speaker}),
                "stateless": ("/v1/reply", {"messages": given, "speaker": speaker}),
                "chat": ("/v1/chat/completions", {"model": "hetergraph", "messages": turns, "speaker": speaker}),
            }.get(kind, (f"{path}/{kind}", None))
            response = client.request("POST" if body else "GET", target, json=body)
            statuses[response.status_code] += 1
            if response.status_code != 200:
                pause()
                continue
            answer = response.json()
            match kind:
                case "append":
                    kept += new
                    assert answer["added"] == 2
                case "repeat":
                    assert answer["added"] == 0
                case "reply" | "stateless":
                    assert is_own(answer), answer
                case "chat":
                    reply = answer["choices"][0]["hetergraph"]
                    assert (reply["speaker"], reply["to"]) == (speaker, f"{room}-2")
                case "messages":
                    assert [said["id"] for said in answer["messages"]] == ids
                case "threads":
                    assert sorted(key for thread in answer["threads"] for key in thread["messages"]) == sorted(ids)
                case "graph":
                    said = [node["id"] for node in answer["nodes"] if node["type"] == "utterance"]
                    assert said == [f"utterance:{key}" for key in ids]
    return statuses
