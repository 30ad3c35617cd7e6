import pytest
import torch

from hetergraph.graph.schema import DRAW_ON, REPLY, SPEAK, inverse
from hetergraph.model.config import EncoderConfig
from hetergraph.model.conv import HeterMPCConv

EDGE = torch.tensor([[1], [0]])


def layer_and_nodes(**changes):
    torch.manual_seed(0)
    layer = HeterMPCConv(EncoderConfig(width=8, heads=2, **changes)).eval()
    return layer, {"utterance": torch.randn(3, 8), "interlocutor": torch.randn(2, 8)}


@pytest.mark.parametrize("typed", [True, False])
def test_changing_an_edges_relation_changes_the_output_unless_relations_share_weights(typed):
    layer, x = layer_and_nodes(relation_types=typed)
    one, other = (layer(x, {kind: EDGE})["utterance"] for kind in (REPLY, inverse(REPLY)))
    assert torch.equal(one[0], other[0]) != typed
    assert torch.equal(one[1:], other[1:])


def test_nodes_that_no_edge_reaches_are_kept():
    layer, x = layer_and_nodes()
    for edges in ({}, {SPEAK: EDGE[:, :0]}):
        out = layer(x, edges)
        assert {name: states.shape for name, states in out.items()} == {
            name: states.shape for name, states in x.items()
        }
        assert all(states.isfinite().all() for states in out.values())


def test_many_edges_of_one_relation_do_not_drown_another():
    layer, x = layer_and_nodes()
    few, many = (layer(x, {SPEAK: EDGE, REPLY: EDGE.repeat(1, count)})["utterance"] for count in (1, 30))
    torch.testing.assert_close(few, many)


def test_triple_weights_matter_only_to_a_graph_with_triples():
    layer, x = layer_and_nodes()
    graphs = [(x, {REPLY: EDGE}), ({**x, "triple": torch.randn(2, 8)}, {inverse(DRAW_ON): EDGE})]
    before = [layer(*graph)["utterance"] for graph in graphs]
    for parameter in layer.nodes["triple"].parameters():
        parameter.data += 1
    assert [torch.equal(layer(*graph)["utterance"], old) for graph, old in zip(graphs, before, strict=True)] == [
        True,
        False,
    ]
