"""The store's protocol, in Cypher. `docs/neo4j.md` describes the nodes."""

from collections import Counter
from collections.abc import Collection, Sequence
from operator import attrgetter
from typing import Any

from hetergraph.store.entries import Entry
from hetergraph.store.neo4j_database import groups
from hetergraph.store.neo4j_edges import PEOPLE, Neo4jEdges
from hetergraph.store.neo4j_nodes import COLUMNS, FILL, FROM, entries_of, entry_of, properties, utterance
from hetergraph.store.neo4j_shelves import lucene
from hetergraph.store.protocol import Field, Head

BY_POSITION = FROM.format("position")
IN_SPAN = f"{BY_POSITION} WHERE u.position >= $start AND u.position < $stop"
EVERY = f"{BY_POSITION} WHERE u.position IS NOT NULL"
ENDS = f"""RETURN COLLECT {{ {EVERY} RETURN u.position ORDER BY u.scope, u.position LIMIT 1 }}
    + COLLECT {{ {EVERY} RETURN u.position ORDER BY u.scope DESC, u.position DESC LIMIT 1 }}"""
EDGES = f"""UNWIND $ids AS id {utterance("id")}
    RETURN collect([id, [u.speaker_id, u.speaker, u.reply_to, coalesce(u.addressees, [])]])"""
BY_ID = "MATCH (u:HgUtterance) USING INDEX SEEK u:HgUtterance(id, scope)"


class Neo4jStore(Neo4jEdges):
    def heads(self, *, name: str | None = None, key: str | None = None) -> list[Head]:
        wanted = "scope: $scope" if name is not None else "store: $store" + ", key: $key" * (key is not None)
        query = f"""MATCH (r:HgRoom {{{wanted}}}) WHERE $key IS NULL OR r.key = $key
            RETURN [r.name, r.key, r.forgotten] ORDER BY r.number"""
        rows = self.run(query, scope=self.scope(name), key=key)
        return [Head(name, key, frozenset(forgotten)) for name, key, forgotten in rows]

    def put_head(self, head: Head) -> None:
        query = """MATCH (s:HgStore {name: $store}) MERGE (r:HgRoom {scope: $scope})
            ON CREATE SET s.rooms = coalesce(s.rooms, 0) + 1, r.number = s.rooms
            SET r:Hetergraph, r.store = $store, r.name = $room, r.key = $key, r.forgotten = $forgotten"""
        self._in(head.name, query, key=head.key, forgotten=sorted(head.forgotten))

    def drop(self, room: str) -> None:
        for shelf in self.shelves():
            if shelf.scope.room == room:
                self.put_notes(shelf, [])
        self._in(room, f"{EVERY} DETACH DELETE u")
        self._in(room, f"{PEOPLE} DETACH DELETE p")
        self._in(room, "MATCH (r:HgRoom {scope: $scope}) DETACH DELETE r")

    def holders(self, ids: Sequence[str], most: int) -> Counter[str]:
        query = f"""UNWIND $ids AS id
            CALL (id) {{ {BY_ID} WHERE u.id = id AND u.scope STARTS WITH $tag RETURN u.room AS room LIMIT $most }}
            WITH room, count(*) AS held RETURN [room, held]"""
        return sum(
            (Counter(dict(self.run(query, ids=some, tag=self.tag, most=most))) for some in groups(ids)), Counter()
        )

    def span(self, room: str) -> range:
        [ends] = self._in(room, ENDS)
        return range(ends[0], ends[1] + 1) if ends else range(0)

    def read(self, room: str, span: range) -> list[Entry]:
        return entries_of(self._in(room, f"{IN_SPAN} RETURN collect({COLUMNS})", start=span.start, stop=span.stop))

    def where(self, room: str, field: Field, values: Collection[str]) -> list[Entry]:
        match = utterance("value") if field == "id" else f"{FROM.format(field)} WHERE u.{field} = value"
        query = f"UNWIND $values AS value {match} RETURN collect({COLUMNS})"
        found = (entry for some in groups(set(values)) for entry in entries_of(self._in(room, query, values=some)))
        return sorted(found, key=attrgetter("position"))

    def starting(self, room: str, prefix: str, before: int, most: int) -> list[str]:
        query = f"""{BY_ID} WHERE u.id STARTS WITH $prefix AND u.scope = $scope AND u.position < $before
            RETURN u.id ORDER BY u.id LIMIT $most"""
        return self._in(room, query, prefix=prefix, before=before, most=most)

    def first_unlinked(self, room: str, start: int) -> int | None:
        query = f"""{FROM.format("linked, position")} WHERE u.linked = false AND u.position >= $start
            RETURN u.position ORDER BY u.scope, u.linked, u.position LIMIT 1"""
        return next(iter(self._in(room, query, start=start)), None)

    def asked(self, room: str, words: Sequence[str], before: int, most: int) -> list[Entry]:
        query = f"""CALL db.index.fulltext.queryNodes('hg_utterances', $terms) YIELD node AS u, score
            WHERE score > 0 AND u.position < $before RETURN {COLUMNS} LIMIT $most"""
        terms = lucene("asked_in", [self.scope(room)], "question", words)
        return [entry_of(row) for row in self.run(query, terms=terms, before=before, most=most)] if words else []

    def put(self, room: str, entries: Sequence[Entry]) -> None:
        scope = self.scope(room)
        for some in groups({entry.utterance.id: entry for entry in entries}.values()):
            rows = {entry.utterance.id: properties(entry, scope) for entry in some}
            old = dict(self._in(room, EDGES, ids=[*rows])[0])
            same = {message for message, ends in old.items() if ends == _ends(rows[message])}
            touched = self._cut(room, [*old.keys() - same])
            if old:
                self._in(room, f"UNWIND $rows AS row {utterance('row.id')} {FILL}", rows=[*map(rows.pop, old)])
            if rows:
                self._in(room, f"UNWIND $rows AS row CREATE (u:Hetergraph:HgUtterance) {FILL}", rows=[*rows.values()])
            if unjoined := [entry for entry in some if entry.utterance.id not in same]:
                self._settle(room, touched | self._join(room, unjoined))

    def shift(self, room: str, span: range, by: int) -> None:
        query = f"{IN_SPAN} WITH collect(u) AS moved UNWIND moved AS u SET u.position = u.position + $by"
        self._in(room, query, start=span.start, stop=span.stop, by=by)

    def remove(self, room: str, ids: Collection[str]) -> None:
        for some in groups(ids):
            touched = self._cut(room, some)
            self._in(room, f"UNWIND $ids AS id {utterance('id')} DETACH DELETE u", ids=some)
            self._settle(room, touched)

    def _in(self, room: str, query: str, **parameters: object) -> list[Any]:
        return self.run(query, room=room, scope=self.scope(room), **parameters)


def _ends(row: dict[str, Any]) -> list[object]:
    """What an utterance's edges follow from, as `EDGES` gives it."""
    return [row["speaker_id"], row["speaker"], row.get("reply_to"), [*row.get("addressees", ())]]
