"""The index of facts, in Cypher. A fact is a run of triple nodes, and the first holds what it is searched by."""

from collections.abc import Collection, Iterable, Sequence
from itertools import groupby
from typing import Any

from hetergraph.conversation import Source, Triple
from hetergraph.knowledge import vectors
from hetergraph.knowledge.facts import Fact, Kind
from hetergraph.knowledge.fulltext import MOST_TERMS
from hetergraph.knowledge.index import Note, Scope, Shelf, roles
from hetergraph.knowledge.sqlite_index import RESCORED
from hetergraph.knowledge.words import name_of
from hetergraph.store.neo4j_database import Neo4jDatabase, groups, tag

SHELVES = "MATCH (s:HgShelf) USING INDEX SEEK s:HgShelf(scope)"
TRIPLES = """MATCH (t:HgTriple {shelf: shelf}) USING INDEX SEEK t:HgTriple(shelf, note, part)
    WHERE t.part IS NOT NULL AND t.note"""
FACT = "t.kind, t.subject, t.relation, t.object, t.origin"
KNOW = f"""
    {SHELVES} WHERE s.scope IN $scopes AND s.key = coalesce($shelf, s.key)
    MATCH (r:HgRoom {{store: $store}}) WHERE r.name = coalesce($room, r.name)
    MATCH (p:HgInterlocutor {{scope: r.scope, id: s.speaker_id}}) USING INDEX SEEK p:HgInterlocutor(scope, id)
    WITH p, s.key AS shelf {TRIPLES} >= 0
    CREATE (p)-[:SPEAK]->(t)-[:SPOKEN_BY]->(p)
    WITH p, t WHERE t.kind = 'profile' CREATE (t)-[:ADDRESS]->(p)-[:ADDRESSED_BY]->(t)
"""

Place = Sequence[Any]  # a shelf's key, and a note's number on it


class Neo4jShelves(Neo4jDatabase):
    def shelves(self) -> dict[Shelf, int]:
        query = f"{SHELVES} WHERE s.scope STARTS WITH $tag RETURN [s.name, s.room, s.speaker_id, s.triples]"
        return {Shelf(name, Scope(*scope)): triples for name, *scope, triples in self.run(query, tag=self.tag)}

    def notes(self, shelf: Shelf) -> list[Note]:
        query = f"WITH $shelf AS shelf {TRIPLES} >= 0 RETURN [t.note, t.vector, {FACT}] ORDER BY t.note, t.part"
        return _notes(self.run(query, shelf=self._key(shelf)))

    def put_notes(self, shelf: Shelf, notes: Sequence[Note]) -> None:
        key, scope = self._key(shelf), self.scope(*shelf.scope)
        self.run(f"WITH $shelf AS shelf {TRIPLES} >= 0 DETACH DELETE t", shelf=key)
        self.run("MATCH (n:HgName {shelf: $shelf}) USING INDEX SEEK n:HgName(shelf) DELETE n", shelf=key)
        self.run("MATCH (s:HgShelf {key: $shelf}) USING INDEX SEEK s:HgShelf(key) DETACH DELETE s", shelf=key)
        if not notes:
            return
        notes = sorted(notes, key=lambda note: not note.vector)  # a vector's place among the signs is its number
        coded = [note.vector for note in notes if note.vector]
        head = {"key": key, "scope": scope, "name": shelf.name, **shelf.scope._asdict()}
        head |= {"triples": sum(len(note.fact.sources) for note in notes), "vectors": len(coded)}
        head |= {"width": len(coded[0]) if coded else 0, "signs": b"".join(map(vectors.signs, coded))}
        self._add("HgShelf", [head])
        self._add("HgTriple", (row for n, note in enumerate(notes) for row in _triples(key, scope, n, note)))
        self._add("HgName", _names(key, scope, notes))
        if shelf.scope.speaker_id is not None:
            self.run(KNOW, scopes=[scope], shelf=key, room=shelf.scope.room)

    def search(self, scope: Scope, kind: Kind, words: Sequence[str], most: int, *, every: bool = False) -> list[Fact]:
        if not (words or every):
            return []
        tags = [tag(self.scope(*seen), kind) for seen in scope.seen()]
        query = """CALL db.index.fulltext.queryNodes('hg_facts', $terms, {limit: $most}) YIELD node, score
            WHERE score > 0 OR $every RETURN [node.shelf, node.note]"""
        terms = lucene("tag", tags, "words", words, every=every)
        return [note.fact for note in self._at(self.run(query, terms=terms, most=most, every=every))]

    def nearest(self, scope: Scope, vector: bytes, most: int) -> list[Fact]:
        query = (
            f"{SHELVES} WHERE s.scope IN $scopes AND s.width > 0 RETURN [s.name, s.width, s.key, s.vectors, s.signs]"
        )
        shelves = self.run(query, scopes=[self.scope(*seen) for seen in scope.seen()])
        for name, width, *_ in shelves:
            vectors.check_width(name, width, vector)
        places = [(key, number) for _, _, key, size, _ in shelves for number in range(size)]
        alike = vectors.alike(b"".join(signs for *_, signs in shelves), vector, max(most, RESCORED))
        close = self._at([places[place] for place in alike])
        return [close[place].fact for place in vectors.by_cosine([note.vector or b"" for note in close], vector)[:most]]

    def named(self, scope: Scope, kind: Kind, names: Collection[str], most: int) -> list[Fact]:
        query = """UNWIND $keys AS key MATCH (n:HgName {key: key}) USING INDEX SEEK n:HgName(key)
            WITH key, n ORDER BY n.shelf UNWIND n.notes[..$most] AS note
            WITH key, n.role AS role, collect([n.shelf, note])[..$most] AS places UNWIND places AS place
            RETURN DISTINCT place ORDER BY place"""
        keys = [tag(where, kind, name) for where in (self.scope(*seen) for seen in scope.seen()) for name in names]
        return [note.fact for note in self._at(self.run(query, keys=keys, most=most))]

    def _introduce(self, room: str, people: Collection[str]) -> None:
        """Join a room's new interlocutors to the triples that they know."""
        scopes = [self.scope(where, person) for person in people for where in (room, None)]
        self.run(KNOW, scopes=scopes, shelf=None, room=room)

    def _key(self, shelf: Shelf) -> str:
        return self.scope(*shelf.scope, shelf.name)

    def _add(self, label: str, rows: Iterable[dict[str, Any]]) -> None:
        for some in groups(rows):
            self.run(f"UNWIND $rows AS row CREATE (n:Hetergraph:{label}) SET n = row", rows=some)

    def _at(self, places: Sequence[Place]) -> list[Note]:
        query = f"""UNWIND range(0, size($places) - 1) AS rank WITH rank, $places[rank][0] AS shelf
            {TRIPLES} = $places[rank][1] RETURN [rank, t.vector, {FACT}] ORDER BY rank, t.part"""
        return _notes(self.run(query, places=[list(place) for place in places])) if places else []


def lucene(limit: str, tags: Sequence[str], field: str, words: Sequence[str], *, every: bool = False) -> str:
    """A query for some or all of the words, among the nodes that have one of the tags. The tags add no score."""
    terms = " ".join(f'{"+" * every}"{name_of(word)}"' for word in words[:MOST_TERMS])
    return f"+{limit}:({' '.join(tags)})^0" + (f" +{field}:({terms})" if terms else "")


def _triples(shelf: str, scope: str, number: int, note: Note) -> Iterable[dict[str, Any]]:
    kind = note.fact.kind.value
    first = {"words": name_of(note.fact.text), "tag": tag(scope, kind), "vector": note.vector}
    for part, source in enumerate(note.fact.sources):
        row = {"shelf": shelf, "note": number, "part": part, "kind": kind, "origin": source.origin}
        yield row | source.triple._asdict() | ({} if part else first)


def _names(shelf: str, scope: str, notes: Sequence[Note]) -> Iterable[dict[str, Any]]:
    numbers: dict[tuple[str, str], list[int]] = {}
    for number, note in enumerate(notes):
        for name, role in roles(note.fact):
            numbers.setdefault((tag(scope, note.fact.kind, name), role), []).append(number)
    return ({"shelf": shelf, "key": key, "role": role, "notes": found} for (key, role), found in numbers.items())


def _notes(rows: list[list[Any]]) -> list[Note]:
    """From a row for each triple: which note it is in, a vector, and the columns of `FACT`."""
    notes = []
    for _, group in groupby(rows, key=lambda row: row[0]):
        triples = list(group)
        _, vector, kind, *_ = triples[0]
        notes.append(Note(Fact(Kind(kind), tuple(Source(Triple(*row[3:6]), row[6]) for row in triples)), vector))
    return notes
