import pytest

from hetergraph.app.voice import load_knowledge
from hetergraph.errors import InputError
from hetergraph.knowledge.index import Scope
from hetergraph.store import neo4j_graph, open_store
from hetergraph.store.knowing import put_profile
from hetergraph.store.merging import ingest
from hetergraph.store.neo4j_graph import Graph
from tests.knowledge.asking import dialogue
from tests.store.rooms import log, said

FILMS = """
CREATE (film:Films {title: 'Amélie', releaseYear: 2001, embedding: [0.1, 0.2]}),
    (film)<-[:DIRECTED]-(:Films {name: 'Jean-Pierre Jeunet'})-[:BORN_IN]->(:Films {name: 'Roanne'}),
    (film)-[:HAS_GENRE]->(genre:Films {name: 'comedy'}), (genre)-[:COINED_BY]->(:Films {name: 'Aristotle'})
FOREACH (n IN range(1, 300) | CREATE (:Films {title: 'Picture ' + n})-[:HAS_GENRE]->(genre))
"""


@pytest.fixture(scope="module")
def films(neo4j):
    neo4j.run(FILMS)
    [graph] = load_knowledge([neo4j.address])
    yield graph
    neo4j.run("MATCH (n:Films) DETACH DELETE n")


def found(graph, text):
    return [fact.text for fact in graph.find(dialogue(text))]


def test_relationships_and_properties_are_found_however_the_name_is_spelt(films):
    assert found(films, "who directed AMELIE?")[0] == "Jean-Pierre Jeunet directed Amélie"
    assert found(films, "release year of amelie?")[0] == "Amélie release year 2001"
    assert found(films, "where was jeunet born?")[0] == "Jean-Pierre Jeunet born in Roanne"


def test_a_path_takes_two_hops(films):
    path = "Jean-Pierre Jeunet directed Amélie; Jean-Pierre Jeunet born in Roanne"
    assert path in found(films, "where was the man who directed Amélie born?")[:2]


def test_a_hubs_rare_relation_is_found_among_its_many_edges(films):
    assert found(films, "who coined comedy?")[0] == "comedy coined by Aristotle"


def test_a_message_that_names_nothing_finds_nothing_and_cypher_in_it_is_text(neo4j, films):
    assert found(films, "'}) DETACH DELETE n //") == []
    assert neo4j.run("MATCH (n:Films) RETURN count(*) AS nodes") == [{"nodes": 305}]


def test_rooms_and_profiles_in_the_same_database_are_never_read(neo4j, films):
    with open_store(f"{neo4j.address}?store=beside-films", create=True) as store:
        ingest(store, [log([said(0, speaker="Zelda", text="the secret is kumquat")], "vault")])
        with store.transaction(write=True):
            put_profile(store, Scope("vault", "Zelda"), "Zelda", {"secret": "kumquat"})
    neo4j.run("MATCH (film:Films {title: 'Amélie'}), (n:Hetergraph {room: 'vault'}) CREATE (n)-[:LIKES]->(film)")
    texts = " ".join(found(Graph(neo4j.address), "who likes Amélie? Zelda? what is the secret in vault m0?"))
    assert "Amélie" in texts
    assert not any(word in texts for word in ("Zelda", "kumquat", "vault", "m0", "likes"))


def test_new_entities_are_found_once_the_names_are_listed_again(neo4j, films, monkeypatch):
    neo4j.run("CREATE (:Films {title: 'Delicatessen', releaseYear: 1991})")
    assert found(films, "when was Delicatessen?") == []
    monkeypatch.setattr(neo4j_graph, "FRESH", 0)
    assert found(films, "when was Delicatessen?") == ["Delicatessen release year 1991"]


def test_a_graph_of_too_many_entities_is_refused(neo4j, films, monkeypatch):
    monkeypatch.setattr(neo4j_graph, "MOST_ENTITIES", 100)
    with pytest.raises(InputError, match="over 100 entities"):
        Graph(neo4j.address)
