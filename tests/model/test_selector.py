import random

import pytest
import torch
from torch_geometric.data import Batch

from hetergraph.conversation import Source, Triple
from hetergraph.graph.schema import DRAW_ON, KNOW
from hetergraph.knowledge.facts import Fact, Kind
from hetergraph.knowledge.index import MOST
from hetergraph.model.evidence import READ, RECENT, evidence
from hetergraph.model.meaning import Meaning
from hetergraph.model.selector import FIRST_FACT, Selector
from hetergraph.training.grounded import fact, sentence
from tests.tiny import WORDS, chatter, room

FACTS = [
    sentence("The lathe stands in room B2.", "Machines"),
    sentence("Membership costs 28 euros a month."),
    fact(Kind.ROW, [("Kiln", "name", "Kiln"), ("Kiln", "fee", "12 euros")]),
    fact(Kind.PATH, [("Dune", "written by", "Frank Herbert")]),
    fact(Kind.ANSWER, [("how do i reset the router?", "answered", "hold the back button")]),
]
THREAD = room(
    "ann: what does it cost?", "bob: Membership costs 28 euros a month", "ann: where is the lathe?"
).utterances


@pytest.fixture(scope="module")
def meaning(pretrained):
    return Meaning(str(pretrained / "bert"))


@pytest.fixture(scope="module")
def selector(tiny_model):
    return Selector.load(tiny_model / "selector.safetensors")


def test_any_thread_and_offer_give_ranked_probabilities_that_sum_to_one(selector, meaning):
    rng = random.Random(0)
    odd = ["", "?", "the", "日本語のテキスト", "[END]", "word " * 5000]
    for seed in range(20):
        texts = [" ".join(rng.choices(WORDS, k=9)), *odd]
        thread = [*chatter(rng.randint(0, 14), seed), *room(f"ann: {rng.choice(texts)}")]
        facts = rng.sample([*FACTS, *map(sentence, texts)], rng.randint(0, 9))
        ranked, needless, lacking = selector.choose(meaning, thread, rng.choice(["ann", "bob", "new"]), facts)
        chances = [chance for _, chance in ranked]
        assert {known for known, _ in ranked} == set(facts)
        assert chances == sorted(chances, reverse=True)
        assert sum(chances) + needless + lacking == pytest.approx(1, abs=1e-5)


def test_a_reply_to_nothing_needs_no_knowledge(selector, meaning):
    assert selector.choose(meaning, [], "bob", FACTS[:1]) == ([(FACTS[0], 0)], 1, 0)


def test_the_order_of_a_small_offer_does_not_matter(selector, meaning):
    forwards, backwards = (selector.choose(meaning, THREAD, "bob", facts) for facts in (FACTS, FACTS[::-1]))
    assert dict(forwards.ranked) == pytest.approx(dict(backwards.ranked), abs=1e-5)


def test_of_a_full_search_the_passage_that_reads_best_is_chosen(selector, meaning, monkeypatch):
    facts = [sentence(f"Fact number {number}.") for number in range(MOST)]
    monkeypatch.setattr(selector, "read", lambda question, text: 5.0 if "number 12." in text else -2.0)
    choice = selector.choose(meaning, THREAD, "bob", facts)
    assert choice.ranked[0][0] == facts[12]
    assert choice.needless + choice.lacking + sum(dict(choice.ranked).values()) == pytest.approx(1)


def test_graphs_in_a_batch_do_not_touch(selector, meaning):
    graphs = [evidence(THREAD, "bob", facts, meaning, None) for facts in (FACTS[:2], [], FACTS)]
    together = selector(Batch.from_data_list(graphs)).softmax(1)
    for graph, row in zip(graphs, together, strict=True):
        alone = selector(Batch.from_data_list([graph]))[0, : FIRST_FACT + graph["triple"].num_nodes].softmax(0)
        torch.testing.assert_close(row[: len(alone)], alone)


def test_the_speaker_knows_every_fact_and_an_earlier_message_draws_on_the_one_it_used(meaning):
    graph = evidence(THREAD, "bob", FACTS, meaning, None)
    assert graph[KNOW].edge_index.tolist() == [[0] * 5, [0, 1, 2, 3, 4]]
    drawn = dict(graph[DRAW_ON].edge_index.T.tolist())
    assert drawn[2] == 1
    assert 0 not in drawn


def test_the_work_is_bounded_however_long_the_thread_and_the_offer(meaning):
    read = []
    facts = [sentence(f"Fact number {number}.") for number in range(40)]
    graph = evidence(chatter(50).utterances, "bob", facts, meaning, lambda _, text: read.append(text) or 0.0)
    assert (graph["utterance"].num_nodes, len(read)) == (RECENT + 1, READ)


def test_the_cross_encoder_is_not_loaded_until_a_fact_is_on_offer(selector, meaning):
    stranded = Selector(selector.config.model_copy(update={"reader": "/no/such/model"})).eval()
    assert stranded.choose(meaning, THREAD, "bob", []).ranked == []


def test_a_saved_selector_chooses_the_same(selector, meaning, tmp_path):
    selector.save(tmp_path / "selector.safetensors")
    again = Selector.load(tmp_path / "selector.safetensors")
    assert again.choose(meaning, THREAD, "bob", FACTS) == selector.choose(meaning, THREAD, "bob", FACTS)


@pytest.mark.parametrize(
    ("text", "origin"), [("how do I fire it?", "guide.md"), ("what is new in 2.1?", "CHANGELOG.md")]
)
def test_a_changelog_gives_way_unless_the_question_is_about_changes(selector, meaning, text, origin, monkeypatch):
    monkeypatch.setattr(selector, "read", lambda question, passage: 0.0)
    origins = ["CHANGELOG.md", *["guide.md"] * MOST]
    facts = [Fact(Kind.PASSAGE, (Source(Triple("", "says", f"Fact {n}."), place),)) for n, place in enumerate(origins)]
    chosen, _ = selector.choose(meaning, room(f"ann: {text}").utterances, "bob", facts).ranked[0]
    assert chosen.sources[0].origin == origin
