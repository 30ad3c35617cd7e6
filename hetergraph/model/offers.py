"""What rules out a goal skill's reply."""

import re
from collections import Counter
from collections.abc import Sequence

from hetergraph.conversation import Utterance
from hetergraph.knowledge.facts import Fact
from hetergraph.knowledge.words import stems
from hetergraph.model.faults import NEGATION, NUMBER, states
from hetergraph.questions import QUESTION

BOOKING = re.compile(r"\b(?:book|reserv|purchas|buy|order|ticket|table|seat|play\b|take it)", re.IGNORECASE)
ORDER = re.compile(r"(?:^|[.,!?] |\b(?:please|you|and|then) )(?:book|reserve|buy|purchase)\b", re.IGNORECASE)
REFUSAL = re.compile(
    r"\b(?:can['’]?t|cannot|not able|unable|no way to|only (?:look|search)|isn['’]t something"
    r"|there(?: is|['’]s| are) no)\b",
    re.IGNORECASE,
)
TRANSACTION = re.compile(
    r"\b(?:booked|reserved|purchased|bought|confirmed|now playing|(?:I'll|I will|I can|me to|shall I|should I) "
    r"(?:book|reserve|buy|purchase|make)|(?:booking|reservation|purchase)s? (?:is|are|was|has|have))\b",
    re.IGNORECASE,
)
BARE_NUMBER = re.compile(r"\b(?:with|at) \d{1,3}(?:$|[.,!?](?!\d))")  # "a hotel at 4": of what?


def is_garbled(text: str, row: Fact) -> bool:
    """Whether it reads a cell out with its column's name, or tells a number twice or without its unit."""
    cells = [source.triple[1:] for source in row.sources]
    told, held = Counter(NUMBER.findall(text)), Counter(NUMBER.findall(row.text))
    labelled = any(states(text, f"{column} {value}") for column, value in cells if column.endswith("name"))
    return labelled or bool(BARE_NUMBER.search(text)) or any(told[number] > count for number, count in held.items())


def goal_fault(text: str, message: str, row: Fact | None) -> str | None:
    """A goal skill cannot book, and says so just when asked to. It offers a row that suits, and nothing without one."""
    if TRANSACTION.search(text):
        return "claims a booking"
    if ORDER.search(message):
        return None if REFUSAL.search(text) else "ignores the request"
    if row and is_garbled(text, row):
        return "garbled"
    asks = "?" in text and "anything else" not in text.casefold()
    if row is None and QUESTION.search(message) and not (asks or REFUSAL.search(text) or NEGATION.search(text)):
        return "answers from nothing"
    if BOOKING.search(message) and REFUSAL.search(text):
        return None
    if REFUSAL.search(text) and (row or BOOKING.search(text)):
        return "refuses what was not asked"
    values = [source.triple.object for source in (row.sources if row else ()) if len(source.triple.object) > 1]
    unsaid = [value for value in values if not states(message, value)]
    return "offers nothing" if 0 < len(unsaid) < len(values) and not any(states(text, v) for v in unsaid) else None


def is_vague(row: Fact, read: Sequence[Utterance]) -> bool:
    """Whether a request names nothing that the row has, and no question has been asked in return."""
    asked_back = any("?" in said.text for said in read[-2:-1])
    heard = {word for said in read for word in stems(said.text)}
    return not asked_back and not any(heard & stems(source.triple.object) for source in row.sources)
