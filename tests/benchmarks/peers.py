"""Replies against llama.cpp and `transformers`, side by side, on the same weights and threads.

usage: python -m tests.benchmarks.peers LOG GGUF [PART...]
LOG is a real chat of 700 messages or more, and GGUF the backbone as a Q8_0 file. The parts are `replies`, `rounding`,
`clients` and `start`. In `replies` every candidate is held to exactly 20 tokens, as the peers' single one is.
"""

import argparse
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import fmean, median
from unittest.mock import patch

import torch
from msgspec.structs import replace
from transformers import AutoModelForCausalLM

from hetergraph import Engine, Room
from hetergraph.connectors import read
from hetergraph.model import passes, turns
from hetergraph.model.bridge import gather
from hetergraph.model.config import DEFAULT_BACKBONE
from hetergraph.model.hub import best_dtype, fetch
from hetergraph.model.sampling import Sampler
from hetergraph.training.examples import examples
from tests.app.server.running import command, connect
from tests.benchmarks.commands import measured

WRITTEN, PROMPT, MESSAGES, ROOMS, LATER = 20, 150, 50, 6, 3
BARE = f"""
from transformers import AutoModelForCausalLM, AutoTokenizer
folder = {str(fetch(DEFAULT_BACKBONE))!r}
model = AutoModelForCausalLM.from_pretrained(folder, dtype={str(best_dtype(torch.device("cpu")))[6:]!r})
prompt = AutoTokenizer.from_pretrained(folder)("<ann> hello", return_tensors="pt")
model.generate(**prompt, min_new_tokens={WRITTEN}, max_new_tokens={WRITTEN})
"""


def timed(job):
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def stretches(log, count, length):
    """Raw messages from evenly spaced places in the log."""
    raw = [replace(said, reply_to=None, link=None, thread=None) for said in log]
    return [raw[start : start + length] for start in range(0, len(raw), len(raw) // count)][:count]


@contextmanager
def held_to_length(prompter):
    sample, ends = (
        Sampler.sample,
        [*prompter.special, *(t for t in range(prompter.tokenizer.get_vocab_size()) if "\n" in prompter.decode([t]))],
    )
    ends = torch.tensor(ends)

    def steer(written, scores):
        if len(written[0]) < WRITTEN - 1:
            return scores.index_fill_(1, ends, -torch.inf)
        return scores.index_fill_(1, torch.tensor([prompter.newline]), 1e3)

    with patch.object(Sampler, "sample", lambda self, *given: sample(self, *given[:3], steer)):
        yield


def replies(log, gguf):
    from llama_cpp import Llama

    engine, threads = Engine.load(), torch.get_num_threads()
    decoder, encoder = engine.skilled("chat"), engine.encoder
    llama = Llama(gguf, n_ctx=4096, n_threads=threads, n_threads_batch=threads, verbose=False)
    model = AutoModelForCausalLM.from_pretrained(decoder.backbone.folder, dtype=best_dtype(torch.device("cpu")))

    def by_llama(tokens):
        list(islice(llama.generate(tokens), WRITTEN))  # it keeps whatever start the last prompt shares

    def by_transformers(tokens):
        ids = torch.tensor([tokens])
        model.generate(ids, attention_mask=torch.ones_like(ids), min_new_tokens=WRITTEN, max_new_tokens=WRITTEN)

    def transcript(said, speaker):
        return decoder.prompter.encode("".join(f"<{u.speaker}> {u.text}\n" for u in said) + f"<{speaker}>")

    def one_candidate(prompt, memory):
        Sampler(decoder, prompt, memory, WRITTEN).sample([[]], 1.0, torch.Generator(), None)

    def hear_and_reply(live, said, speaker):
        live.append(engine.link(live[-1].holding([*live[-1], said]), start=-1))
        engine.reply(live[-1], speaker)

    found = {name: {} for name in ("50 raw messages", "150-token prompt, one candidate", "live room")}
    raw, short, living = found.values()
    with held_to_length(decoder.prompter), torch.inference_mode():
        for said in stretches(log, ROOMS + 1, MESSAGES + LATER + 1):
            room, speaker = Room("room", tuple(said[:MESSAGES])), said[MESSAGES].speaker
            tokens = transcript(room, speaker)
            raw.setdefault("hetergraph", []).append(timed(partial(engine.reply, room, speaker)))
            scene = turns.stage(encoder, room, turns.plan(encoder, room, speaker, None, None))
            prompt = decoder.prompt(scene)._replace(tokens=tokens[-PROMPT:])
            memory = decoder.remember(gather([scene], encoder.text), encoder)
            short.setdefault("hetergraph", []).append(timed(partial(one_candidate, prompt, memory)))
            for name, peer in (("llama.cpp", by_llama), ("transformers", by_transformers)):
                short.setdefault(name, []).append(timed(partial(peer, prompt.tokens)))
                raw.setdefault(name, []).append(timed(partial(peer, tokens)))
            live = [engine.link(room)]
            for count in range(MESSAGES + 1, len(said)):
                new, speaker = said[count - 1], said[count].speaker
                living.setdefault("hetergraph", []).append(timed(partial(hear_and_reply, live, new, speaker)))
                living.setdefault("llama.cpp", []).append(timed(partial(by_llama, transcript(said[:count], speaker))))
    for task, times in found.items():
        ours, *theirs = (seconds := {name: median(each[1:]) for name, each in times.items()}).values()  # once warm
        listed = ", ".join(f"{name} {taken:.2f} s" for name, taken in seconds.items())
        print(f"{task}: {listed}; {min(theirs) / ours:.2f} times as fast as the faster peer")


@torch.inference_mode()
def rounding(log, _):
    engine, figures = Engine.load(), []
    encoder, cases = engine.encoder, list(islice(examples(engine.encoder, [log]), 60))
    for decoder in (engine.skilled("chat"), engine.weights.decoder(encoder, exact=True).for_writing()):
        losses = []
        for case in cases:
            prompt, reply = decoder.prompt(case.scene).tokens, decoder.prompter.reply(case.text)
            tokens = torch.tensor([prompt + reply])
            places = torch.arange(tokens.shape[1])
            run = passes.begin(decoder, decoder.remember(gather([case.scene], encoder.text), encoder), len(places))
            _, chances = run(tokens, places[None], (places[:, None] >= places)[None], 0, places[len(prompt) - 1 : -1])
            losses += (-chances[range(len(reply)), reply]).tolist()
        figures.append(float(torch.tensor(fmean(losses)).exp()))
    rounded, exact = figures
    print(f"perplexity of {len(cases)} replies: {rounded:.2f}, unrounded {exact:.2f}; {rounded / exact:.3f} times")


def clients(log, _):
    asked = [
        {"messages": [{"speaker": u.speaker, "text": u.text} for u in said[:-1]], "speaker": said[-1].speaker}
        for said in stretches(log, 16, MESSAGES + 1)
    ]

    def rate(count, workers):
        with (
            tempfile.TemporaryDirectory() as folder,
            command("--db", Path(folder, "db"), "--workers", workers, stderr=subprocess.DEVNULL) as (_, address),
            connect(address) as client,
            ThreadPoolExecutor(count) as pool,
        ):
            seconds = timed(lambda: [*pool.map(lambda body: client.post("/v1/reply", json=body).json()["text"], asked)])
            return len(asked) / seconds

    alone = rate(1, 1)
    print(f"one client: {alone:.2f} replies a second")
    for workers in (1, torch.get_num_threads()):
        print(f"eight clients, --workers {workers}: {rate(8, workers) / alone:.2f} times as many")


def start(log, _):
    [said] = stretches(log, 1, MESSAGES)
    with tempfile.NamedTemporaryFile("w", suffix=".log") as file:
        print(*(f"[12:00] <{u.speaker}> {u.text}" for u in said), sep="\n", file=file, flush=True)
        programs = [["-m", "hetergraph", "reply", file.name, "--speaker", "helper"], ["-c", BARE]]
        runs = [[measured(*program) for program in programs] for _ in range(3)]
    (ours, memory), (bare, its_memory) = (map(median, zip(*each, strict=True)) for each in zip(*runs, strict=True))
    print(f"one-shot reply: {ours:.1f} s, {memory:.2f} GB; bare script: {bare:.1f} s, {its_memory:.2f} GB")
    print(f"{bare / ours:.2f} times as fast")


def main():
    parts = {part.__name__: part for part in (replies, rounding, clients, start)}
    parser = argparse.ArgumentParser(description=__doc__)
    for name, count in (("log", None), ("gguf", None), ("parts", "*")):
        parser.add_argument(name, nargs=count)
    given = parser.parse_args()
    [log] = read(given.log)
    for name in given.parts or parts:
        parts[name](log, given.gguf)


if __name__ == "__main__":
    main()
