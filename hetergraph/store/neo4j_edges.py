"""Keeping the interlocutors and the six relations in step with the utterances. The store itself reads properties."""

from collections.abc import Collection, Iterable, Sequence

from hetergraph.store.entries import Entry
from hetergraph.store.neo4j_nodes import COLUMNS, FROM, entries_of, utterance
from hetergraph.store.neo4j_shelves import Neo4jShelves
from hetergraph.store.protocol import Alias

PERSON = "MATCH (p:HgInterlocutor {scope: $scope, id: person}) USING INDEX SEEK p:HgInterlocutor(scope, id)"
PEOPLE = "MATCH (p:HgInterlocutor {scope: $scope}) USING INDEX SEEK p:HgInterlocutor(scope, id) WHERE p.id IS NOT NULL"
CUT = f"""UNWIND $ids AS id {utterance("id")}
    CALL (u) {{ MATCH (u)-[e:REPLY]->(:HgUtterance) DELETE e }}
    CALL (u) {{ MATCH (u)<-[e:REPLIED_BY]-(:HgUtterance) DELETE e }}
    MATCH (u)-[e:SPEAK|SPOKEN_BY|ADDRESS|ADDRESSED_BY]-(p:HgInterlocutor) DELETE e RETURN DISTINCT p.id"""
JOIN = f"""UNWIND $rows AS row {utterance("row[0]")}
    CALL (u) {{ WITH u.speaker_id AS person {PERSON} CREATE (p)-[:SPEAK]->(u)-[:SPOKEN_BY]->(p) }}
    CALL (u, row) {{ UNWIND row[1] AS person {PERSON} CREATE (u)-[:ADDRESS]->(p)-[:ADDRESSED_BY]->(u) }}
    WITH u AS reply WHERE reply.reply_to IS NOT NULL {utterance("reply.reply_to")}
    CREATE (reply)-[:REPLY]->(u)-[:REPLIED_BY]->(reply)"""
LATEST = f"""{FROM.format("speaker_id, speaker, position")}
    WHERE u.speaker_id = person AND u.speaker = name AND u.position < $before
    WITH u ORDER BY u.scope DESC, u.speaker_id DESC, u.speaker DESC, u.position DESC LIMIT 1"""
RENAME = f"""UNWIND $people AS person {PERSON}
    WITH p, person, p.names AS old, COLLECT {{
        UNWIND p.names AS name CALL (person, name) {{ {LATEST} RETURN u.position AS last }} RETURN name ORDER BY last
    }} AS names
    SET p.names = names, p.name = coalesce(names[-1], person)
    WITH person, old, names WHERE size(names) < size(old) RETURN person"""
DISMISS = f"""UNWIND $people AS person {PERSON}
    WHERE p.names = [] AND NOT EXISTS {{ (p)-[:ADDRESSED_BY]->(:HgUtterance) }} DETACH DELETE p"""
END = 2**63 - 1  # after every position


class Neo4jEdges(Neo4jShelves):
    """As in `graph.schema.edges`, a name means whoever holds it, and is the id of one who never speaks."""

    def aliases(self, room: str) -> list[Alias]:
        query = f"{PEOPLE} UNWIND p.names AS name RETURN collect([p.id, name])"
        return [Alias(*pair) for pair in self.run(query, scope=self.scope(room))[0]]

    def latest(self, room: str, alias: Alias, before: int) -> Entry | None:
        query = f"WITH $person AS person, $name AS name {LATEST} RETURN collect({COLUMNS})"
        found = self.run(query, scope=self.scope(room), person=alias.speaker_id, name=alias.name, before=before)
        return next(iter(entries_of(found)), None)

    def _cut(self, room: str, ids: Sequence[str]) -> set[str]:
        """Delete the edges that these utterances' properties stand for, and return the people who had some."""
        return set(self.run(CUT, scope=self.scope(room), ids=ids) if ids else ())

    def _join(self, room: str, entries: Sequence[Entry]) -> set[str]:
        """Make the edges of stored entries that have none. Returns the people whom `_settle` must look at."""
        spoken = {Alias(entry.utterance.speaker_id, entry.utterance.speaker) for entry in entries}
        named = {name for entry in entries for name in entry.utterance.addressees}
        query = f"""{PEOPLE} AND (p.id IN $ids OR any(name IN p.names WHERE name IN $names))
            RETURN collect([p.id, p.names])"""
        ids = [*named, *{part for alias in spoken for part in alias}]
        old: dict[str, list[str]] = dict(self.run(query, scope=self.scope(room), ids=ids, names=[*named])[0])
        people = {person: [*names] for person, names in old.items()}
        for person, name in sorted(spoken):
            if name not in people.setdefault(person, []):
                people[person].append(name)
        rows = self._addressed(room, entries, people, named)
        people |= {person: [] for _, addressees in rows for person in addressees if person not in people}
        self._enrol(room, {person: names for person, names in people.items() if old.get(person) != names}, old)
        self.run(JOIN, scope=self.scope(room), rows=rows)
        claimed = {name for person, name in spoken if person != name and old.get(name) == []}
        return {person for person, _ in spoken if len(people[person]) > 1} | self._rejoin(room, claimed)

    def _settle(self, room: str, people: set[str]) -> None:
        """Drop the names that these people no longer speak under, and those of them whom nothing concerns."""
        if people:
            lost = self.run(RENAME, scope=self.scope(room), people=[*people], before=END)
            self.run(DISMISS, scope=self.scope(room), people=[*(people | self._rejoin(room, lost))])

    def _rejoin(self, room: str, people: Collection[str]) -> set[str]:
        """Work out afresh who is meant by the utterances that address these people."""
        if not people:
            return set()
        query = f"""UNWIND $people AS person {PERSON} MATCH (p)-[:ADDRESSED_BY]->(u:HgUtterance)
            WITH DISTINCT u RETURN collect({COLUMNS})"""
        entries = entries_of(self.run(query, scope=self.scope(room), people=[*people]))
        touched = self._cut(room, [entry.utterance.id for entry in entries])
        return touched | (self._join(room, entries) if entries else set())

    def _addressed(
        self, room: str, entries: Sequence[Entry], people: dict[str, list[str]], named: set[str]
    ) -> list[tuple[str, list[str]]]:
        """Each entry's id, and the ids of its addressees."""
        holders: dict[str, list[Alias]] = {}
        for alias in (Alias(person, name) for person, names in people.items() for name in names if name in named):
            holders.setdefault(alias.name, []).append(alias)

        def holder(name: str, position: int) -> str:
            namesakes = holders.get(name, [Alias(name, name)])
            last = (self.latest(room, alias, position + 1) for alias in namesakes if len(namesakes) > 1)
            latest = max(filter(None, last), key=lambda entry: entry.position, default=None)
            return (latest.utterance if latest else min(namesakes)).speaker_id

        return [(e.utterance.id, [*{holder(name, e.position) for name in e.utterance.addressees}]) for e in entries]

    def _enrol(self, room: str, people: dict[str, list[str]], known: Iterable[str]) -> None:
        if people:
            query = """UNWIND $people AS row MERGE (p:HgInterlocutor {scope: $scope, id: row[0]})
                SET p:Hetergraph, p.room = $room, p.names = row[1], p.name = coalesce(row[1][-1], row[0])"""
            self.run(query, scope=self.scope(room), room=room, people=[*people.items()])
            self._introduce(room, people.keys() - known)
