import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from hetergraph.data import SAMPLE

REQUEST = {"messages": [{"id": 1, "speaker": "alice", "text": "where do you live, bob?"}], "speaker": "bob"}


@pytest.fixture
def reply(run, tiny_model):
    return lambda *arguments: run("reply", *arguments, "--model", tiny_model)


def batch(*requests):
    Path("requests.jsonl").write_text("".join(f"{json.dumps(request)}\r\n" for request in requests), "utf-8-sig")
    return "--batch", "requests.jsonl"


def test_a_reply_is_one_line_and_says_on_stderr_what_it_chose_to_answer(reply):
    done = reply(SAMPLE, "--speaker", "helper", "--to", "KOFI")
    assert (done.code, done.out.count("\n")) == (0, 1)
    assert done.err.startswith("helper answers [") and "] kofi: " in done.err


def test_json_gives_the_reply_record_and_takes_id_prefixes(reply, run):
    ids = [record["id"] for record in run("export", SAMPLE, "--no-link").records]
    [record] = reply(SAMPLE, "--speaker", "marge", "--reply-to", ids[3][:6], "--at", ids[4][:6], "--json").records
    assert list(record) == ["text", "speaker", "to", "reply_to", "skill", "context", "sources"]
    assert (record["to"], record["reply_to"], record["skill"]) == ("wren", ids[3], "chat")
    assert set(record["context"]) <= set(ids[:5])


def test_explain_shows_the_messages_and_candidates_and_draw_saves_them(reply):
    done = reply(SAMPLE, "--speaker", "helper", "--to", "priya", "--explain", "--draw", "reply.svg")
    assert "] priya: " in done.out.partition("Candidates:")[0]
    assert done.out.partition("Candidates:")[2].count("%") >= 8
    assert Path("reply.svg").read_text("utf-8").count("<path") > 10


@pytest.mark.parametrize("linking", [[], ["--no-link"]])
@pytest.mark.parametrize("command", [["reply", "--speaker", "hana", "--json"], ["next"], ["threads", "--full"]])
def test_a_store_gives_what_its_file_does(run, tiny_model, linking, command):
    run("ingest", SAMPLE, "--model", tiny_model, *linking)
    stored, filed = (
        run(command[0], source, *command[1:], "--model", tiny_model) for source in ("hetergraph.db", SAMPLE)
    )
    assert (stored.code, stored.out) == (0, filed.out)


def test_a_batch_gives_one_record_a_request_in_order(reply):
    other = {**REQUEST, "speaker": " cat", "to": "alice ", "reply_to": "1", "knowledge": [], "style": None, "seed": 3}
    records = reply(*batch(REQUEST, other, REQUEST)).records
    assert [(r["speaker"], r["to"], r["reply_to"]) for r in records[:2]] == [
        ("bob", "alice", "1"),
        ("cat", "alice", "1"),
    ]
    assert records[0] == records[2]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"to": "alise"}, "The nearest are: alice"),
        ({"reply_to": "7"}, "no message '7'"),
        ({"messages": []}, "messages: List should have at least 1"),
        ({"messages": REQUEST["messages"] * 2}, "Two messages have the id '1'"),
        ({"speeker": "bob"}, "speeker"),
        ({"knowledge": [["only", "two"]]}, "Item 1 of the knowledge"),
        ({"style": "requests.jsonl"}, "no style 'requests.jsonl'"),
        ({"skill": "../chat"}, "no skill '../chat'"),
        ({"messages": [{"speaker": "al", "text": "hi", "time": "0001-01-01T00:00+05:00"}]}, "out of range"),
    ],
)
def test_a_bad_request_is_refused_by_line_before_any_is_answered(reply, changes, message):
    assert reply(*batch(REQUEST, {**REQUEST, **changes})).refused("requests.jsonl, line 2", message)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--to", "kofy"], "The nearest are: kofi"),
        (["--room", "makerspac"], "The nearest are: makerspace"),
        (["--at", "zzz"], "no message 'zzz'"),
        (["--draw", "reply.doc"], ".png"),
        (["--knowledge", "nowhere.md"], "nowhere.md"),
        (["--profile", "nobody.yaml"], "nobody.yaml"),
        (["--style", "jolly"], "no style 'jolly'"),
        (["stray"], "stray"),
        (["--batch", "requests.jsonl"], "With --batch"),
    ],
)
def test_bad_usage_is_refused_with_its_remedy(reply, arguments, message):
    assert reply(SAMPLE, "--speaker", "helper", *arguments).refused(message)


@pytest.mark.parametrize(("content", "cause"), [(b"", "empty"), (bytes(range(256)) * 9, "binary")])
def test_an_empty_or_binary_file_is_refused_with_its_cause(reply, content, cause):
    Path("chat.log").write_bytes(content)
    assert reply("chat.log", "--speaker", "helper").refused("chat.log", cause)


def test_knowledge_takes_several_paths_after_one_flag(reply):
    Path("good.md").write_text("The key hangs by the lathe.")
    Path("bad.pdf").write_text("not a PDF")
    assert reply(SAMPLE, "--speaker", "helper", "--knowledge", "good.md", "bad.pdf").refused("bad.pdf")


def test_a_folder_without_weights_is_refused(run):
    assert run("reply", SAMPLE, "--speaker", "helper", "--model", ".").refused(
        "encoder.safetensors", "hetergraph train"
    )


def test_a_model_that_cannot_be_downloaded_is_named_in_one_line(tmp_path):
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    command = [sys.executable, "-m", "hetergraph", "reply", SAMPLE, "--speaker", "helper"]
    done = subprocess.run(command, capture_output=True, text=True, env=offline)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert "Cannot download the model 'sentence-transformers/all-MiniLM-L6-v2'" in done.stderr


def test_another_backbone_runs_without_the_shipped_adapters_and_says_so(run, pretrained):
    done = run("reply", SAMPLE, "--speaker", "helper", "--backbone", pretrained / "gpt2")
    assert done.code == 0
    assert "gpt2 runs without any" in done.err


def test_the_demo_prints_threads_and_replies_and_saves_a_picture(run, tiny_model):
    done = run("demo", "--model", tiny_model)
    assert "45 messages by 7 people" in done.out and "    helper: " in done.out
    assert Path("hetergraph-demo.png").read_bytes().startswith(b"\x89PNG")
