"""Text, Markdown, HTML and PDF documents, as passages."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby, pairwise

from ftfy.fixes import fix_latin_ligatures, fix_surrogates

from hetergraph.knowledge.facts import Fact
from hetergraph.knowledge.markup import html_blocks, markdown_blocks
from hetergraph.knowledge.passages import SHORT, Block, passages
from hetergraph.textfile import TextFile

BULLET = re.compile(r"\s*(?:[-*+•◦▪–]|\d{1,2}[.)])\s+")
RULE = re.compile(r"([-=~^*_])\1{2,}")
SECTION = re.compile(r"\d{1,2}(?:\.\d{1,2})+\.? +[A-Z].{0,60}[^.,]")  # 2.1 Layout
HEADING = re.compile(r"[^\Wa-z][^:=;]*[\w)]")
PAGE_NUMBER = re.compile(r"^\d{1,4}\b|(?<=[Pp]age )\d{1,4}\b|\b\d{1,4}$")
BROKEN_WORD = re.compile(r"(?<![^\s(])([^\W\d_]+)-\n([a-z]+)(\S*) ?")
ENDS = (".", "!", "?", ":", "。")
NARROW, WIDE = 60, 100  # the columns between which people wrap text


def read_text(file: TextFile) -> Iterator[Fact]:
    return _passages(text_blocks(file.text()), file)


def read_markdown(file: TextFile) -> Iterator[Fact]:
    return _passages(markdown_blocks(file.text()), file)


def read_html(file: TextFile) -> Iterator[Fact]:
    return _passages(html_blocks(file.text()), file)


def read_pdf(file: TextFile) -> Iterator[Fact]:
    lines = list(_without_margins(_pages(file)))
    if not (text := "\n".join(line for _, line in lines)):
        raise file.error("the PDF holds no text, as happens with scans. Run it through OCR first.")
    words = set(re.findall(r"\w+-\w+", text))
    text = BROKEN_WORD.sub(lambda at: f"{at[1]}{'-' * (f'{at[1]}-{at[2]}' in words)}{at[2]}{at[3]}\n", text)
    return _passages(text_blocks(text), file, lambda line: f"{file.path} page {lines[line - 1][0]}")


def _passages(blocks: Iterable[Block], file: TextFile, place: Callable[[int], str] | None = None) -> Iterator[Fact]:
    name = "" if file.path.stem.lower() in ("index", "readme") else re.sub(r"[-_]+", " ", file.path.stem)
    return passages(blocks, name, place or (lambda line: f"{file.path}:{line}"))


def _pages(file: TextFile) -> list[list[str]]:
    from pypdf import PdfReader
    from pypdf.errors import FileNotDecryptedError

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # it reports every flaw that it gets past
    try:
        with file.open() as raw:
            texts = [fix_surrogates(fix_latin_ligatures(page.extract_text())) for page in PdfReader(raw).pages]
    except FileNotDecryptedError as error:
        raise file.error("the PDF needs a password. Save a copy without one.") from error
    except Exception as error:  # a damaged PDF makes pypdf raise nearly anything
        raise file.error(f"the PDF cannot be read ({error}). Check that it is whole, or save it again.") from error
    return [[line.strip() for line in text.split("\n") if line.strip()] for text in texts]


def _without_margins(pages: list[list[str]]) -> Iterator[tuple[int, str]]:
    """Each line with its page, less a first or last line that three pages share but for their page number."""

    def shape(line: str, page: int) -> str:
        return PAGE_NUMBER.sub(lambda number: str(int(number[0]) - page), line, count=1)

    shapes = Counter(shape(line, page) for page, lines in enumerate(pages, 1) for line in {*lines[:1], *lines[-1:]})
    for page, lines in enumerate(pages, 1):
        for place, line in enumerate(lines):
            if 0 < place < len(lines) - 1 or len(lines) == 1 or (shapes[shape(line, page)] < 3 and line != str(page)):
                yield page, line


def text_blocks(text: str) -> list[Block]:
    """Plain text has only its layout to go by."""
    blocks: list[Block] = []
    for is_filled, group in groupby(enumerate(text.split("\n"), 1), lambda pair: bool(pair[1].strip())):
        numbers, lines = zip(*group, strict=True)
        is_introduced = blocks and (blocks[-1].role == "code" or blocks[-1].text.endswith(":"))
        is_indented = all(line.startswith(("    ", "\t")) for line in lines) and not BULLET.match(lines[0])
        if is_filled and is_introduced and is_indented:
            blocks.append(Block("code", "\n".join(lines), numbers[0]))
        elif is_filled:
            blocks += _reflowed([line.rstrip() for line in lines], numbers[0])
    for place, (block, following) in enumerate(pairwise(blocks)):
        is_short = block.role == "text" and not block.level and len(block.text.split()) <= SHORT
        is_prose = following.role == "text" and len(following.text.split()) > SHORT and following.text.endswith(ENDS)
        if is_short and is_prose and (HEADING.fullmatch(block.text) or SECTION.fullmatch(block.text)):
            blocks[place] = block._replace(role="heading", level=3)
    return blocks


def _reflowed(lines: list[str], first: int) -> Iterator[Block]:
    """Join the lines that were broken only for want of room."""
    width = min(max(NARROW, *map(len, lines)), WIDE)
    starts = [0, *(at for at in range(1, len(lines)) if not _runs_on(lines[at - 1], lines[at], width))]
    for start, stop in zip(starts, [*starts[1:], len(lines)], strict=True):
        text, line = "\n".join(lines[start:stop]).strip(), first + start
        if RULE.fullmatch(text):
            continue
        if stop == start + 1 < len(lines) and RULE.fullmatch(lines[stop]) and not text.endswith("."):
            yield Block("heading", text, line, 1 if lines[stop][0] == "=" else 2)
        elif bullet := BULLET.match(text):
            yield Block("text", text[bullet.end() :], line, 1)
        else:
            yield Block("code" if text.startswith("$ ") else "text", text, line)


def _runs_on(line: str, following: str, width: int) -> bool:
    word = following.split()[0]
    if BULLET.match(following) or RULE.fullmatch(word) or RULE.fullmatch(line) or line.startswith("$ "):
        return False
    if SECTION.fullmatch(following) and line.endswith(ENDS):
        return False
    is_full = len(line) + len(word) > 0.8 * width
    if word[0].islower():
        return is_full or (len(line) > width / 2 and not line.endswith(ENDS) and not word.endswith(":"))
    return is_full and word != "$" and not (len(line) > WIDE and line.endswith(ENDS))
