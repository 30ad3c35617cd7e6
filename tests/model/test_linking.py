import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from hetergraph.model import linking
from tests.tiny import chatter, room


def decisions(linked):
    return [(u.reply_to, u.addressees, u.thread) for u in linked]


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.sampled_from(["ann", "Bo B", "<c>", "❤"]), st.text(max_size=30)), min_size=1, max_size=20))
def test_any_room_gets_earlier_parents_and_probabilities(engine, lines):
    unlinked = room(*(f"x: {text}" for _, text in lines))
    named = [replace(u, speaker=name, speaker_id=name) for u, (name, _) in zip(unlinked, lines, strict=True)]
    linked = engine.link(unlinked.holding(named))
    for said in linked:
        assert said.link == "inferred"
        assert 0 <= said.confidence <= 1 and 0 <= said.addressee_confidence <= 1
        assert said.speaker not in said.addressees
        assert said.reply_to is None or int(said.reply_to) < int(said.id)
        assert said.thread == (said.id if said.reply_to is None else linked.utterances[int(said.reply_to)].thread)


def test_no_link_depends_on_a_later_message(engine):
    whole = chatter(60)
    assert decisions(engine.link(whole.until("m00039"))) == decisions(engine.link(whole))[:40]


def test_blocks_and_appending_give_the_links_of_the_whole_room(engine, monkeypatch):
    whole = chatter(90)
    expected = decisions(engine.link(whole))
    appended = whole.holding((*engine.link(whole.until("m00088")), whole.utterances[-1]))
    assert decisions(engine.link(appended)) == expected
    monkeypatch.setattr(linking, "BLOCK", 7)
    assert decisions(engine.link(whole)) == expected


def test_appending_encodes_only_the_new_messages_context(engine):
    whole = chatter(300)
    appended, read = whole.holding((*engine.link(whole.until("m00298")), whole.utterances[-1])), []
    with engine.encoder.text.register_forward_hook(lambda _, tokens, vectors: read.append(len(vectors))):
        linked = engine.link(appended)
    assert read == [2 * engine.encoder.config.window + 1]
    assert linked.utterances[:-1] == appended.utterances[:-1]


def test_what_the_log_states_always_wins(engine):
    said = list(room("ann: pizza?", "bob: keys?", *["dan: la"] * 20, "cat>0: yes", "cat: ann: hm").utterances)
    said[-1] = replace(said[-1], addressees=("bob",))
    far, mention = engine.link(room().holding(said)).utterances[-2:]
    assert (far.reply_to, far.link, far.confidence, far.addressees) == ("0", "stated", None, ("ann",))
    assert (mention.addressees, mention.addressee_confidence) == (("bob",), None)


def test_a_parent_is_inferred_inside_its_platform_thread_however_far_away(engine):
    said = list(chatter(80))
    members = [30, 55, 79]
    for position in members:
        said[position] = replace(said[position], root="m00002", reply_to="m00002", link="thread")
    linked = engine.link(room().holding(said)).utterances
    inside = {"m00002", *(said[position].id for position in members)}
    assert all(linked[p].link == "inferred" and linked[p].reply_to in inside for p in members)
    assert not any(u.reply_to in inside - {"m00002"} for u in linked if u.root is None)


@pytest.mark.parametrize("position", [0, 7, 19])
def test_a_head_sees_neither_the_edge_that_it_predicts_nor_later_messages(new_encoder, position):
    encoder, said = new_encoder(), list(chatter(20))
    changed = [
        *said[:position],
        replace(said[position], link="stated"),
        *chatter(20, seed=1).utterances[position + 1 :],
    ]
    rows, logits = torch.tensor([position]), []
    for utterances in (said, changed):
        reading, _ = linking.read(encoder, utterances, [list(range(20))])
        logits.append(encoder(reading, reading.features.take(rows), rows)[1].logits)
    torch.testing.assert_close(*logits)
