"""Turtle and N-Triples, with labels in place of IRIs. An IRI is only a name here: it is never fetched."""

import logging
import re
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import unquote

from rdflib import RDF, BNode, Graph, Literal, URIRef
from rdflib.plugins.parsers.notation3 import BadSyntax, RDFSink, SinkParser
from rdflib.term import Node

from hetergraph.knowledge.facts import Fact
from hetergraph.knowledge.items import facts_in
from hetergraph.knowledge.values import worded
from hetergraph.textfile import TextFile

LABELS = ("label", "prefLabel", "name", "title")  # of any vocabulary; the first is preferred
LINKS = re.compile(
    r"page|url|link|site|see ?also|mbox|mail|same ?as", re.IGNORECASE
)  # relations whose IRI is the point


class Edge(NamedTuple):
    subject: Node
    relation: Node
    object: Node
    line: int  # where its statement starts


class Sink(RDFSink):
    """Keeps the edges in order, and literals as they were typed."""

    def __init__(self) -> None:
        super().__init__(Graph())
        self.edges: list[Edge] = []
        self.line = 1

    def newLiteral(self, s: str, dt: URIRef | None, lang: str | None) -> Literal:
        return Literal(s, lang)

    def makeStatement(self, quadruple: tuple[Any, Node, Node, Node], why: Any = None) -> None:
        formula, *terms = quadruple
        relation, subject, value = (self.normalise(formula, term) for term in terms)
        self.edges.append(Edge(subject, relation, value, self.line))


class Parser(SinkParser):
    """Tells the sink each statement's line, which rdflib's own count overshoots."""

    def __init__(self, sink: Sink) -> None:
        super().__init__(sink, baseURI="file:///", turtle=True)
        self.sink, self.counted = sink, 0

    def directiveOrStatement(self, argstr: str, h: int) -> int:
        self.sink.line += argstr.count("\n", self.counted, h)
        self.counted = h
        return super().directiveOrStatement(argstr, h)


def read_rdf(file: TextFile) -> Iterator[Fact]:
    logging.getLogger("rdflib.term").setLevel(logging.ERROR)  # it warns of IRIs that it could not write out again
    sink, text = Sink(), file.text()
    try:
        Parser(sink).loadBuf(text + "\n")
    except Exception as error:  # for a statement that is cut off, rdflib raises IndexError and AssertionError too
        cause = f" ({error._why})" if isinstance(error, BadSyntax) else ""
        raise file.error(f"the statement is cut off or malformed{cause}. Correct it.", sink.line) from error
    edges = list(_without_lists(sink.edges))
    names = _names(edges)
    for subject, relation, value, line in edges:
        said = names.get(relation) or re.sub(r"(?<=[a-z])(?=[A-Z])", " ", _named(relation)).lower()
        is_link = isinstance(value, URIRef) and LINKS.search(said)
        triple = names.get(subject) or _named(subject), said, names.get(value) or (value if is_link else _named(value))
        if all(map(worded, triple)) and not (triple[0] == triple[2] and _named(relation) in LABELS):
            yield from facts_in(triple, f"{file.path}:{line}")


def _named(term: Node) -> str:
    """A literal's text, or the last part of an IRI."""
    if isinstance(term, URIRef):
        return unquote(re.split(r"[#/]|^mailto:|^urn:.*:", term)[-1]).replace("_", " ") or str(term)
    return "something" if isinstance(term, BNode) else worded(term)


def _without_lists(edges: list[Edge]) -> Iterator[Edge]:
    """An edge to a collection becomes an edge to each member."""
    first, rest, end = RDF.first, RDF.rest, RDF.nil
    members = {edge.subject: edge.object for edge in edges if edge.relation == first}
    tails = {edge.subject: edge.object for edge in edges if edge.relation == rest}
    for edge in edges:
        if edge.relation not in (first, rest):
            cell, seen = edge.object, set[Node]()
            while cell in members and cell not in seen:
                yield edge._replace(object=members[cell])
                seen.add(cell)
                cell = tails.get(cell, end)
            if not seen and cell != end:
                yield edge


def _names(edges: list[Edge]) -> dict[Node, str]:
    """Labels, in English where there is a choice. A blank node is named after what leads to it: "Ann's address"."""
    labels = [
        ((value.language or "en").lower().split("-")[0] != "en", LABELS.index(kind), subject, worded(value))
        for subject, relation, value, _ in edges
        if isinstance(value, Literal) and (kind := _named(relation)) in LABELS
    ]
    names: dict[Node, str] = {}
    for *_, subject, label in sorted(labels, key=lambda label: label[:2]):
        names.setdefault(subject, label)
    for subject, relation, value, _ in reversed(edges):  # the parser gives a nested node's edges before its owner's
        if isinstance(value, BNode):
            names.setdefault(value, f"{(names.get(subject) or _named(subject))[:100]}'s {_named(relation)}")
    return names
