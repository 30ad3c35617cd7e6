"""A room as a networkx graph and as a pandas table."""

import networkx as nx
import pandas as pd

from hetergraph.conversation import Room, Utterance
from hetergraph.graph.schema import INVERSE, Node, edges


def to_networkx(room: Room) -> "nx.MultiDiGraph[Node]":
    graph: nx.MultiDiGraph[Node] = nx.MultiDiGraph(name=room.name)
    for person, name in room.people().items():
        graph.add_node(("interlocutor", person), type="interlocutor", name=name)
    for utterance in room:
        graph.add_node(("utterance", utterance.id), type="utterance", **utterance.record(room.name))
    for (source_type, relation, target_type), source, target in edges(room):
        start, end = (source_type, source), (target_type, target)
        if end not in graph:
            graph.add_node(end, type=target_type, name=target)
        graph.add_edge(start, end, key=relation, relation=relation)
        graph.add_edge(end, start, key=INVERSE[relation], relation=INVERSE[relation])
    return graph


def to_pandas(room: Room) -> pd.DataFrame:
    columns = ["id", "room", *Utterance.__struct_fields__[1:]]
    records = [{**utterance.record(room.name), "time": utterance.time} for utterance in room]
    return pd.DataFrame(records, columns=columns)
