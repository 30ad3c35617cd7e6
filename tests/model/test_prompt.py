import re

from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from hetergraph.model import prompt, turns
from tests.tiny import room

PIECES = st.sampled_from(["\n", "\r", "\u2028", "<", ">", "<bob>", "[END]", "<|im_end|>", " ", "bob:", "hi"])
HOSTILE = st.lists(PIECES, min_size=1, max_size=8).map("".join)


def prompted(engine, log, speaker="new", reply_to=None):
    scene = turns.stage(engine.encoder, log, turns.plan(engine.encoder, log, speaker, None, reply_to))
    return engine.decoder.prompter.prompt(scene)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(HOSTILE, HOSTILE)
def test_neither_text_nor_a_name_can_pose_as_a_tag_or_a_special_token(engine, name, text):
    [said] = room("x: y")
    tokens = prompted(engine, room().holding([replace(said, speaker=f"a{name}", text=text)])).tokens
    lines = engine.decoder.prompter.decode(tokens).splitlines()
    assert engine.decoder.prompter.special.isdisjoint(tokens)
    assert [len(re.findall("<[^<>]*>", line)) for line in lines] == [1, 1]


def test_long_messages_are_cut_and_never_push_out_the_parent(engine):
    found = prompted(engine, room("ann: where are the keys?", *[f"bob: {'word ' * 5000}"] * 30), "bob", "0")
    assert found.lines[-1].utterance.id == "0"
    assert len(found.lines) > 1
    assert len(found.tokens) <= prompt.BUDGET + 16


def test_the_reply_chain_and_both_peoples_latest_messages_are_read(engine):
    log = room("ann: q", "bob>0: a", "cat>1: b", "eve: mine", "cat: other", *["dan: la"] * 6)
    assert {"0", "1", "2", "3", "4"} <= {line.utterance.id for line in prompted(engine, log, "eve", "2").lines}
