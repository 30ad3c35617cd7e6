"""Cutting a document's blocks into sentences, and gathering those into short passages that stand alone."""

import re
import textwrap
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

from hetergraph.conversation import Source, Triple
from hetergraph.knowledge.facts import SAYS, Fact, Kind

FEWEST, MOST = 15, 60  # words in a passage, where the document allows
SHORT = 8  # words in a title, a label, or a list item that stays with its neighbours
CODE = 30  # words of code that stay with the sentence before them
LONGEST = 700  # characters in a sentence

IN_TICKS = r"(?P<code>`[^`]{1,300}`)"
SENTENCE_END = re.compile(IN_TICKS + r"|[.!?…][\"'”’)\]]{0,3}\s+(?=\S)|[。！？]\s*")
SPACE = re.compile(IN_TICKS + r"|\s+")
NO_END = re.compile(
    r"(?:^|[\s(])(?:(?:[A-Za-z]\.)*[A-Z]|[Ee]\.g|[Ii]\.e|cf|vs|approx|Mrs?|Ms|Dr|Prof|St|Mt|Fig|No(?=\.\s+\d))\.\s+\S$"
)
OPEN_ENDED = re.compile(r"(?:^|\s)(?:[^\s/]*[\w%]|\S*[`)])$")  # a bare link is left alone: a full stop would change it


class Block(NamedTuple):
    role: Literal["heading", "text", "code", "row"]
    text: str  # with the document's line breaks
    line: int
    level: int = 0  # a heading's rank, or how deep in lists the text lies


END = Block("heading", "", 0)  # of a section


class Sentence(NamedTuple):
    text: str
    line: int


class Paragraph(NamedTuple):
    sentences: list[Sentence]
    level: int = 0
    alone: bool = False
    lead: Sentence | None = None  # what introduces a list item


def passages(blocks: Iterable[Block], name: str, place: Callable[[int], str]) -> Iterator[Fact]:
    """`name` is the title until the document gives its own, and `place` words a line as an origin."""
    for title, section in _sections(blocks, name):
        for passage in _gathered(_led(_paragraphs(section))):
            sources = (Source(Triple(title, SAYS, said.text), place(said.line)) for said in passage)
            yield Fact(Kind.PASSAGE, tuple(sources))


def sentences(text: str, line: int = 1) -> list[Sentence]:
    ends = [0]
    for end in SENTENCE_END.finditer(text):
        around = text[max(0, end.start() - 12) : end.end() + 1]
        if not (end["code"] or around[-1].islower() or NO_END.search(around)):
            ends.append(end.end())
    found = []
    for start, stop in pairwise([*ends, len(text)]):
        said = SPACE.sub(lambda space: (space["code"] or " ").replace("\n", " "), text[start:stop]).strip()
        found += [Sentence(piece, line) for piece in _wrapped(said)]
        line += text.count("\n", start, stop)
    return found


def _wrapped(text: str) -> list[str]:
    return textwrap.wrap(text, LONGEST // 2, break_on_hyphens=False) if len(text) > LONGEST else [text] * bool(text)


def _size(*texts: str | Sentence) -> int:
    """In words, or the like for scripts and code that have few spaces."""
    text = " ".join(part.text if isinstance(part, Sentence) else part for part in texts)
    return max(len(text.split()), len(text) // 10)


def _sections(blocks: Iterable[Block], name: str) -> Iterator[tuple[str, list[Block]]]:
    headings, section = {1: name}, list[Block]()
    for block, following in pairwise([*blocks, END]):
        if block.role != "heading":
            section.append(block)
            continue
        yield _title(headings), section
        headings = {rank: text for rank, text in headings.items() if rank < block.level}
        headings[block.level], section = textwrap.shorten(block.text, LONGEST // 4, placeholder="…"), []
        if following.role == "heading" and block.level >= max(following.level, 2):  # it heads nothing, and is kept
            headings[block.level], section = "", [block._replace(role="text", level=0)]
    yield _title(headings), section


def _title(headings: dict[int, str]) -> str:
    nearest = [text for text in headings.values() if text][-2:]
    if len(nearest) == 2 and (_size(*nearest) > SHORT or nearest[0].casefold() in nearest[1].casefold()):
        del nearest[0]
    return " / ".join(nearest)


def _paragraphs(section: list[Block]) -> list[Paragraph]:
    """Short code joins the sentence that introduces it, and a label such as "Note:" the sentence that follows."""
    found: list[Paragraph] = []
    for previous, block in pairwise([END, *section]):
        before = found[-1].sentences if found and previous.role == "text" else []
        if block.role == "code":
            pieces = list(_code(block))
            if before and len(pieces) == 1 and _size(*pieces) <= CODE:
                before[-1] = _joined(before[-1], pieces.pop())
            found += [Paragraph([piece], alone=True) for piece in pieces]
        elif said := sentences(block.text, block.line):
            is_label = len(before) == 1 and before[0].text.endswith(":") and _size(*before) < SHORT
            if is_label and block.role == "text" and block.level == found[-1].level == 0:
                said[0] = _joined(found.pop().sentences[0], said[0])
            found.append(Paragraph(said, block.level, alone=block.role == "row"))
    return found


def _joined(first: Sentence, second: Sentence) -> Sentence:
    return Sentence(f"{first.text} {second.text}", first.line)


def _code(block: Block) -> Iterator[Sentence]:
    lines = textwrap.dedent(block.text).split("\n")
    numbered = [
        Sentence(piece, at) for at, line in enumerate(lines, block.line) for piece in _wrapped(line.rstrip()) or [""]
    ]
    for run in _runs(numbered, MOST):
        if code := "\n".join(line.text for line in run).strip("\n"):
            yield Sentence(f"`{code}`", next(line.line for line in run if line.text))


def _runs(parts: list[Sentence], most: int) -> Iterator[list[Sentence]]:
    """As few runs of at most `most` words as will do, of about equal size."""
    total = sum(map(_size, parts))
    even = total / (-(-total // most) or 1)
    run, size = list[Sentence](), 0
    for part in parts:
        if size and (size + _size(part) > most or (size >= even and part.text)):
            yield run
            run, size = [], 0
        run.append(part)
        size += _size(part)
    if run:
        yield run


def _led(paragraphs: list[Paragraph]) -> Iterator[Paragraph]:
    """Move the sentence that introduces a list onto each of its items."""
    leads: dict[int, Sentence] = {}
    for paragraph, following in pairwise([*paragraphs, Paragraph([])]):
        *said, last = paragraph.sentences
        level = paragraph.level
        leads = {depth: outer for depth, outer in leads.items() if depth <= level}
        introduces = following.level > level and (last.text.endswith(":") or (not said and _size(last) < SHORT))
        if OPEN_ENDED.search(last.text) and not paragraph.alone and "\n" not in last.text:  # or it would run on
            last = last._replace(text=last.text + (":" if introduces else "."))
        lead = _joined(leads[level], last) if not said and level in leads else last
        if introduces and not paragraph.alone and _size(lead) <= MOST // 2:
            leads[following.level] = lead
        else:
            said.append(last)
        yield paragraph._replace(sentences=said, lead=leads.get(level))


def _gathered(paragraphs: Iterable[Paragraph]) -> Iterator[list[Sentence]]:
    """A long paragraph is divided, and a short one joins its neighbour."""
    passage, last = list[Sentence](), Paragraph([], alone=True)
    for paragraph in paragraphs:
        lead = [paragraph.lead] if paragraph.lead else []
        for run in _runs(paragraph.sentences, max(MOST - _size(*lead), FEWEST)):
            is_short = _size(*passage) < FEWEST or _size(*run) < (SHORT if paragraph.level else FEWEST)
            is_apart = last.alone or paragraph.alone or last.lead != paragraph.lead or run[-1].text.endswith("?")
            if is_apart or not is_short or _size(*passage, *run) > MOST:
                if passage:
                    yield passage
                passage = [*lead]
            passage += run
            last = paragraph
    if passage:
        yield passage
