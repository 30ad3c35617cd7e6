import json
import re
from pathlib import Path

import pytest

from hetergraph.data import SAMPLE
from hetergraph.training.corpora import written


def parts(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*.*")}


@pytest.fixture
def logs(run):
    """Three rooms with stated links."""
    records = [said.record(room.name) for room, _ in written()[:3] for said in room]
    Path("logs.jsonl").write_text("".join(f"{json.dumps(record)}\n" for record in records))
    return "logs.jsonl"


def test_train_adapts_to_a_users_logs_and_reply_uses_the_result(run, logs, tiny_model):
    done = run("train", logs, "--model", tiny_model, "--part", "all", "--steps", 8, "-o", "mine")
    before, after = map(float, re.search(r"perplexity on \d+ held back: (\S+) before, (\S+) after", done.out).groups())
    assert after < before
    assert "link F1 on " in done.out
    assert parts(Path("mine")).keys() == parts(tiny_model).keys()
    old, new = (
        run("reply", SAMPLE, "--speaker", "x", "--json", "--explain", "--model", m) for m in (tiny_model, "mine")
    )
    assert old.records != new.records
    assert run("train", logs, "-o", "mine").refused("already holds a model")


def test_train_makes_adapters_for_another_backbone(run, logs, tiny_model, pretrained):
    assert (
        run("train", logs, "--model", tiny_model, "--backbone", pretrained / "gpt2", "--steps", 2, "-o", "m").code == 0
    )
    assert run("reply", SAMPLE, "--speaker", "x", "--model", "m").code == 0
    assert run("reply", SAMPLE, "--speaker", "x", "--model", "m", "--backbone", pretrained / "llama").refused("gpt2")


def test_a_new_skill_leaves_the_other_skills_bit_for_bit_the_same(run, logs, tiny_model):
    done = run("train", logs, "--skill", "banter", "--model", tiny_model, "--steps", 3, "-o", "mine")
    assert "perplexity on " in done.out
    old, new = parts(tiny_model), parts(Path("mine"))
    assert new.keys() - old.keys() == {"skills/banter.safetensors", "routes/banter.safetensors"}
    assert all(new[name] == content for name, content in old.items())

    def records(skill, model):
        return run("reply", SAMPLE, "--speaker", "x", "--json", "--explain", "--skill", skill, "--model", model).records

    assert all(records(skill, "mine") == records(skill, tiny_model) for skill in ("chat", "empathy"))
    assert records("banter", "mine")[0]["skill"] == "banter"


@pytest.mark.parametrize("name", ["chat", "../up", "Two Words"])
def test_a_new_skill_needs_a_plain_name_of_its_own(run, logs, name):
    assert run("train", logs, "--skill", name).refused("cannot name a new skill")


def test_evaluate_measures_against_a_users_corrections(run, tiny_model):
    run("ingest", SAMPLE, "--model", tiny_model)
    assert run("evaluate", "hetergraph.db", "--model", tiny_model).refused("states no reply links")
    linked = [record for record in run("export", "hetergraph.db", "--model", tiny_model).records if record["reply_to"]]
    run("correct", "hetergraph.db", linked[5]["id"], "--reply-to", linked[5]["reply_to"])
    run("correct", "hetergraph.db", linked[9]["id"], "--opens-thread")
    assert "link_f1=50.0" in run("evaluate", "hetergraph.db", "--model", tiny_model, "--replies", 0).out


def test_evaluate_reports_links_next_speakers_and_perplexity(run, logs, tiny_model):
    lines = run("evaluate", logs, "--model", tiny_model, "--replies", 5).out.splitlines()
    assert [line.partition(":")[0] for line in lines] == ["links", "next speaker", "perplexity of 5 replies"]


def test_too_little_to_learn_from_is_refused_and_nothing_is_written(run, tiny_model):
    Path("short.log").write_text("[09:00] <ann> hello there\n[09:01] <bob> ann: good morning\n")
    assert run("train", "short.log", "--model", tiny_model).refused("are needed")
    assert run("train", "short.log", "--model", tiny_model, "--part", "encoder").refused("hetergraph correct")
    assert not Path("hetergraph-model").exists()
