"""BM25 in SQLite's FTS5, at a cost that stays bounded however common the words are."""

import sqlite3
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

FTS = "fts5(text, tokenize = 'porter unicode61 remove_diacritics 2')"
SECTION = 1 << 36  # row ids to a section
MOST_SCORED = 5000  # rows, for one search
MOST_TERMS = 32


class Section(NamedTuple):
    """One run of a full-text table's row ids. FTS5 seeks to it, so other sections' rows are never read."""

    db: sqlite3.Connection
    table: str
    number: int = 0

    def ranked(self, words: Sequence[str]) -> Iterator[tuple[float, int]]:
        """Scores and row ids, lowest and best first. Words too common to score find rows only together, and last."""
        counts = {word: self._count(word) for word in words[:MOST_TERMS]}
        present = sorted(filter(counts.get, counts), key=counts.__getitem__)
        rare = sum(total <= MOST_SCORED for total in accumulate(map(counts.__getitem__, present)))
        scores = dict(self._select(f"rowid, bm25({self.table})", "OR", present[:rare])) if rare else {}
        yield from sorted((score, row) for row, score in scores.items())
        if common := present[rare:]:
            yield from ((0.0, row) for row in self.having(common, MOST_SCORED // 25) if row not in scores)

    def having(self, words: Sequence[str], most: int) -> list[int]:
        """The first rows that have all the words."""
        return [row for (row,) in self._select("rowid", "AND", words[:MOST_TERMS], most)]

    def _count(self, word: str) -> int:
        query = f"SELECT count(*) FROM (SELECT 1 FROM {self._clause([word])} LIMIT {MOST_SCORED + 1})"
        count: int = self.db.execute(query, {"terms": _quoted(word)}).fetchone()[0]
        return count

    def _select(self, columns: str, operator: str, words: Sequence[str], most: int = -1) -> sqlite3.Cursor:
        values = {"terms": f" {operator} ".join(map(_quoted, words)), "most": most}
        return self.db.execute(f"SELECT {columns} FROM {self._clause(words)} LIMIT :most", values)

    def _clause(self, words: Sequence[str]) -> str:
        inside = f"rowid >= {self.number * SECTION} AND rowid < {(self.number + 1) * SECTION}"
        return f"{self.table} WHERE {inside}" + (f" AND {self.table} MATCH :terms" if words else "")


def _quoted(word: str) -> str:
    return '"' + word.replace('"', '""') + '"'
