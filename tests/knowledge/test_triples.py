import socket

import pytest

from hetergraph.errors import InputError
from tests.knowledge.files import facts, placed, texts

PREFIXES = "@prefix : <http://example.org/> .\n@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .\n"


def test_turtle_gives_labels_in_place_of_iris_and_the_line_of_each_statement(tmp_path):
    turtle = """
:q1 :p7 :q2 ;
    :homePage <https://example.org/ann/cv> .
# a comment

:q2 rdfs:label "Norwegen"@de, "Norway"@en-GB ; :capitalCity :Oslo_S ;
    :code "012"^^<http://www.w3.org/2001/XMLSchema#integer> .
:q1 rdfs:label "Ann" . :p7 rdfs:label "lives in" .
"""
    assert placed(tmp_path, "a.ttl", PREFIXES + turtle) == [
        ("Ann", "lives in", "Norway", "a.ttl:4"),
        ("Ann", "home page", "https://example.org/ann/cv", "a.ttl:4"),
        ("Norway", "label", "Norwegen", "a.ttl:8"),
        ("Norway", "capital city", "Oslo S", "a.ttl:8"),
        ("Norway", "code", "012", "a.ttl:8"),
    ]


def test_blank_nodes_and_collections_read_as_plain_edges(tmp_path):
    found = texts(tmp_path, "a.ttl", PREFIXES + ':ann :address [ :city "Oslo" ] ; :plays (:oboe "drums") .')
    assert sorted(found) == [
        "ann address ann's address",
        "ann plays drums",
        "ann plays oboe",
        "ann's address city Oslo",
    ]


def test_n_triples_are_read_without_the_network(tmp_path, monkeypatch):
    monkeypatch.delattr(socket, "socket")
    lines = '\n<http://example.org/Troms%C3%B8> <http://example.org/v#motto> "caf\\u00E9"@en .\n'
    assert placed(tmp_path, "a.nt", lines) == [("Tromsø", "motto", "café", "a.nt:2")]


@pytest.mark.parametrize(
    "broken", [":a :b", ':a :b "open', "x:a :b :c .", ":a :b <open", ":a :b " + "[ :b " * 2000], ids=len
)
def test_a_broken_statement_is_refused_with_its_line(tmp_path, broken):
    with pytest.raises(InputError, match=r"a\.ttl, line 4: the statement"):
        facts(tmp_path, "a.ttl", f"{PREFIXES}:a :b :c .\n{broken}")
