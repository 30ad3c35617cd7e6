from hetergraph.graph.schema import NODE_TYPES, RELATIONS
from tests.tiny import room


def test_the_graph_has_three_node_types_and_six_relations(engine):
    graph = engine.graph(engine.link(room("ann: hello?", "bob>0: hi", "ann>1: bob: good")))
    assert graph.validate()
    assert set(graph.node_types) == set(NODE_TYPES)
    assert {relation for _, relation, _ in graph.edge_types} == set(RELATIONS)
    assert graph["interlocutor"].id == ["ann", "bob"]
    assert graph["utterance", "reply", "utterance"].edge_index.tolist() == [[1, 2], [0, 1]]
    assert graph["utterance", "replied_by", "utterance"].edge_index.tolist() == [[0, 1], [1, 2]]
    assert graph["interlocutor", "speak", "utterance"].edge_index.tolist() == [[0, 1, 0], [0, 1, 2]]
    assert graph["utterance", "address", "interlocutor"].edge_index.tolist() == [[1, 2], [0, 1]]


def test_networkx_has_the_same_edges_as_the_heterodata(engine):
    linked = engine.link(room("ann: hello?", "bob>0: hi", "cat: ann: me too"))
    graph = engine.graph(linked)
    edges = {
        ((source, graph[source].id[a]), (target, graph[target].id[b]), relation)
        for (source, relation, target), index in graph.edge_index_dict.items()
        for a, b in index.T.tolist()
    }
    assert set(linked.to_networkx().edges(keys=True)) == edges


def test_pandas_has_a_row_for_each_utterance():
    table = room("ann: hello?", "bob>0: hi").to_pandas()
    assert table[["room", "speaker", "thread"]].values.tolist() == [["test", "ann", "0"], ["test", "bob", "0"]]


def test_a_room_of_one_message_or_none_has_a_graph(engine):
    assert engine.graph(room("ann: hello")).num_nodes == 2
    assert engine.graph(engine.link(room())).num_edges == 0
