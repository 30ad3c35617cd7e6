"""Passages and edges of a base in memory."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, strategies

from hetergraph.knowledge import fulltext
from hetergraph.knowledge.base import Base
from hetergraph.knowledge.index import MOST
from hetergraph.knowledge.reading import facts_of
from tests.knowledge.asking import Bag, dialogue, texts, unused
from tests.store.rooms import quick

FILLER = [f"Locker {number} belongs to member x{number}." for number in range(100)]
FILMS = [
    ["Alien", "director", "Ridley Scott"],
    ["Alien", "genre", "Horror"],
    ["Alien Nation", "director", "Graham Baker"],
    ["Ridley Scott", "birthplace", "South Shields"],
    ["Dune", "author", "Frank Herbert"],
    ["Dune", "year", "1965"],
    *([f"Scream {number}", "genre", "Horror"] for number in range(200)),
    ["Horror", "origin", "Gothic fiction"],
]


def found(items, *turns, **options):
    return texts(Base(facts_of(items)).find(dialogue(*turns, **options)))


def test_a_small_base_gives_all_its_passages_and_embeds_nothing():
    offered = found(FILLER[:MOST], "whose is locker 7?", embed=unused)
    assert (offered[0], sorted(offered)) == (FILLER[7], sorted(FILLER[:MOST]))


@pytest.mark.parametrize("message", ["where are the kettles descaled?", "automobile?", "KÉTTLE"])
def test_a_large_base_finds_a_passage_by_its_words_or_by_its_meaning(message):
    wanted = "Descale the kettle in the car."
    offered = found([*FILLER, wanted], message)
    assert (offered[0], len(offered)) == (wanted, MOST)


def test_the_thread_settles_a_follow_up_and_gives_way_to_a_new_subject():
    items = [*FILLER, "The lathe costs five pounds.", "The kiln costs nine pounds.", "Parking is behind the library."]
    assert "kiln" in found(items, "Tell me about the kiln", "It fires pots.", "what does it cost?")[0]
    assert "lathe" in found(items, "Tell me about the lathe", "It turns wood.", "what does it cost?")[0]
    assert "Parking" in found(items, "Tell me about the kiln", "It fires pots.", "is there parking at the library?")[0]


def test_a_base_is_embedded_once_whichever_threads_use_it():
    base, bag = Base(facts_of(FILLER + FILLER)), Bag()
    with ThreadPoolExecutor(4) as pool:
        firsts = list(pool.map(lambda n: base.find(dialogue(f"x{n}", embed=bag))[0].text, range(8)))
    assert (firsts, bag.texts.count(FILLER[0])) == (FILLER[:8], 1)


def test_words_too_common_to_score_still_find_what_has_them_all(monkeypatch):
    monkeypatch.setattr(fulltext, "MOST_SCORED", 50)
    edges = [[f"{word} {number}", "is", "here"] for word in ("red", "door") for number in range(60)]
    assert found([*edges, ["red oak door", "is", "there"]], "the red door")[0] == "red oak door is there"


@pytest.mark.parametrize(
    ("turns", "first"),
    [
        (["who is the director of alien?"], "Alien director Ridley Scott"),
        (["who is the director of Alien Nation?"], "Alien Nation director Graham Baker"),
        (["who wrote Dune?"], "Dune author Frank Herbert"),
        (["I loved Dune", "So did I.", "which year was that?"], "Dune year 1965"),
        (["I loved Alien Nation", "So did I.", "and Alien, who was its director?"], "Alien director Ridley Scott"),
        (["anything by Herbert?"], "Dune author Frank Herbert"),
        (["what is the origin of horror?"], "Horror origin Gothic fiction"),
    ],
)
def test_the_first_edge_leaves_the_entity_by_the_relation_asked_for(turns, first):
    assert found(FILMS, *turns)[0] == first


def test_a_second_hop_reaches_an_entity_that_nobody_named():
    walk = "Alien director Ridley Scott; Ridley Scott birthplace South Shields"
    assert walk in found(FILMS, "what is the birthplace of the director of Alien?")[:2]


def test_a_large_graph_offers_nothing_to_small_talk():
    assert found(FILMS, "good morning, how are you all?", embed=unused) == []


def test_each_kind_of_fact_gets_a_turn():
    offered = found([*FILLER, *FILMS, {"title": "Dune", "shelf": "B4"}], "where is Dune?")
    assert {"title: Dune; shelf: B4", "Dune author Frank Herbert", "Dune year 1965"} <= set(offered[:5])


MIXED = Base(facts_of([*FILLER, *FILMS, {"name": "?", "price": "$1,200.50", "day": "2024-13-45", "": "yes"}]))
TRICKY = strategies.sampled_from(['"', "*", "NEAR(", "AND", "text:", "\0", "\ud800", "under $1", "²", "9" * 400, " "])


@quick
@given(strategies.lists(strategies.text(max_size=8) | TRICKY).map(" ".join))
def test_any_message_is_only_text_to_a_search(message):
    offered = MIXED.find(dialogue(message))
    assert len(set(offered)) == len(offered) == MOST
