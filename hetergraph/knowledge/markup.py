"""The blocks of an HTML page, or of Markdown by way of its HTML."""

import re
from html import escape
from html.parser import HTMLParser

from markdown_it import MarkdownIt
from mdit_py_plugins.admon import admon_plugin
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.front_matter import front_matter_plugin

from hetergraph.knowledge.passages import Block

UNSEEN = {"script", "style", "template", "noscript", "svg", "nav", "button", "select", "iframe"}
VOID = {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"}
HEADINGS = {"title": 1, "h1": 1, "h2": 2, "h3": 3, "h4": 4, "h5": 5, "h6": 6}
LISTS = {"ul", "ol", "menu"}
LABELS = {"dt", "summary", "caption"}
CODES = {"code", "kbd", "tt", "samp"}
BREAKS = {
    *("p", "div", "li", "dl", "dd", "pre", "hr", "blockquote", "address", "figure", "figcaption", "details", "form"),
    *("body", "main", "section", "article", "aside", "header", "footer", "table", "tr", *HEADINGS, *LISTS, *LABELS),
}
INLINE = {"a", "b", "i", "u", "s", "em", "strong", "span", "small", "sub", "sup", "abbr", "mark", "del", "ins", "font"}
KNOWN = UNSEEN | VOID | CODES | BREAKS | INLINE | {"td", "th", "picture", "video", "center"}

TAG = re.compile(r"</?([\w-]+)")
FRONT_TITLE = re.compile(r"^title:[ \t]*[\"']?(.*[^\"'\s])", re.MULTILINE)
HEADING_ID = re.compile(r"\{[: ]*#[^{}]*\}$")  # Setup { #setup }
TAB = re.compile(r'^( *)===\+? (?=".*"$)', re.MULTILINE)  # mkdocs' tabs are laid out like its admonitions
ALERT = re.compile(r"^\[!([A-Z]+)\]")  # GitHub's admonitions
FENCED_LABEL = re.compile(r"^(?:/{3,}|:{3,}) ?(\w*).*", re.MULTILINE)  # those of pymdown, Docusaurus and VitePress
TERM = re.compile(r"`[^`]{1,60}`(?=(?:\{[^}]*\})?(?::|\n))")  # the option that a list item describes


class Page(HTMLParser):
    """What a reader sees. Code comes in backticks, and a link's target in brackets after its words."""

    def __init__(self) -> None:
        super().__init__()
        self.blocks: list[Block] = []
        self.parts: list[str] = []
        self.line = self.shift = self.level = self.rank = 0
        self.unseen: list[str] = []  # the hidden element, once more for each of its kind inside it
        self.spans: dict[str, tuple[int, str]] = {}  # where in `parts` an open link or code starts, and the target
        self.cells: list[str] | None = None  # while in a row
        self.header: list[str] = []
        self.jump = ""  # the words of the last link within the page: alone, they are an entry in a table of contents
        self.term: str | None = None  # of the list item, to repeat on its later paragraphs; empty before its first
        self.is_code = self.is_label = self.is_header = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = {name: value or "" for name, value in attrs}
        if self.unseen or tag in UNSEEN or "hidden" in attributes or attributes.get("role") == "navigation":
            if tag not in VOID and self.unseen[:1] in ([], [tag]):
                self.unseen.append(tag)
            return
        self._boundary(tag, 1)
        if attributes.get("data-line", "").isdecimal():
            self.shift = int(attributes["data-line"][:9]) - self.getpos()[0]
        self.is_label |= tag in LABELS or "admonition-title" in attributes.get("class", "")
        if tag == "tr":
            self.cells, self.is_header = [], True
        elif tag == "td":
            self.is_header = False
        elif tag == "br":
            self.parts.append("\n" if self.is_code else " ")
        elif (tag == "a" or tag in CODES) and not self.is_code:
            self.spans.setdefault("a" if tag == "a" else "code", (len(self.parts), attributes.get("href", "")))

    def handle_endtag(self, tag: str) -> None:
        if self.unseen:
            del self.unseen[: self.unseen[0] == tag]
        elif span := self.spans.pop("code" if tag in CODES else tag, None):
            start, target = span
            words = "".join(self.parts[start:]).strip()
            if tag in CODES and words:
                self.parts[start:] = [f"`{''.join(self.parts[start:])}`"]
            elif target.startswith("#") and len(words) == 1 and not words.isalnum():  # the ¶ after a heading
                del self.parts[start:]
            elif target.startswith("#"):
                self.jump = words
            elif words and not self.rank and not target.startswith("javascript:"):
                self.parts += [f" ({target})"] * (target.removeprefix("mailto:").rstrip("/") not in words)
        else:
            self._boundary(tag, -1)

    def handle_data(self, data: str) -> None:
        if not self.unseen:
            if data.strip() and not self.line:
                self.line = self.getpos()[0] + self.shift + data[: len(data) - len(data.lstrip())].count("\n")
            self.parts.append(data)

    def close(self) -> None:
        super().close()
        self._boundary("table", -1)

    def _boundary(self, tag: str, step: int) -> None:
        """`step` is 1 where the element opens, and -1 where it closes. Many are never closed."""
        if self.cells is not None and tag not in ("tr", "table", *HEADINGS):
            if tag in ("td", "th") and step > 0:
                self.cells.append(self._take())
            self.parts += [" "] * (tag in BREAKS)
        elif tag in BREAKS and (tag == "pre" or not self.is_code):
            self._end_block()
            self.is_code, self.rank = tag == "pre" and step > 0, HEADINGS.get(tag, 0) * (step > 0)
            self.level = max(0, self.level + step * (tag in LISTS or tag == "dd"))
            self.header = [] if tag == "table" else self.header
            if tag == "li":
                self.term = "" if step > 0 else None

    def _take(self) -> str:
        text, self.parts, self.spans = "".join(self.parts), [], {}
        return text

    def _end_block(self) -> None:
        text = self._take()
        if self.cells is not None:
            cells, self.cells = [cell.strip() for cell in [*self.cells[1:], text]], None
            if self.is_header and not self.header:
                self.header = cells
            else:
                names = self.header if len(self.header) == len(cells) else [""] * len(cells)
                pairs = [f"{name}: {cell}" if name else cell for name, cell in zip(names, cells, strict=True) if cell]
                self.blocks.append(Block("row", "; ".join(pairs), self.line))
        elif self.is_code:
            self.blocks.append(Block("code", text.strip("\n"), self.line))
        elif (text := text.strip()) and self.rank:
            self.blocks.append(Block("heading", HEADING_ID.sub("", text), self.line, self.rank))
        elif text and text != self.jump:
            if self.term:
                text = f"{self.term}: {text}"
            elif self.term is not None:
                self.term = found[0] if (found := TERM.match(text)) else None
            self.blocks.append(
                Block("text", text + ":" * (self.is_label and text[-1] not in ":?."), self.line, self.level)
            )
        self.line, self.jump, self.is_label = 0, "", self.is_label and not text.strip()


class Markdown(MarkdownIt):
    """Links stay as they were typed."""

    def normalizeLink(self, url: str) -> str:
        return url

    def normalizeLinkText(self, link: str) -> str:
        return link


MARKDOWN = Markdown("js-default", {"html": True}).use(front_matter_plugin).use(admon_plugin).use(deflist_plugin)


def html_blocks(html: str) -> list[Block]:
    page = Page()
    page.feed(html.replace("<![", "<!-["))  # a comment to a browser; Python's parser may raise on it
    page.close()
    return page.blocks


def markdown_blocks(markdown: str) -> list[Block]:
    markdown = FENCED_LABEL.sub(lambda label: label[1] and f"{label[1].title()}:", TAB.sub(r"\1!!! tab ", markdown))
    tokens, title = MARKDOWN.parse(markdown), ""
    for token in tokens:
        if token.type == "front_matter" and (found := FRONT_TITLE.search(token.content)):
            title = f"<title>{escape(found[1])}</title>"
        elif token.type == "html_block" and token.map:
            token.content = f'<wbr data-line="{token.map[0] + 1}">{token.content}'
        elif token.map:
            token.attrSet("data-line", str(token.map[0] + 1 + (token.type == "fence")))
        token.hidden = token.type == "front_matter"  # and not the paragraphs of a tight list, which give lines
        for child in token.children or ():
            if child.type == "text":
                child.content = ALERT.sub(lambda alert: f"{alert[1].title()}:", child.content)
            elif child.type == "html_inline" and (tag := TAG.match(child.content)) and tag[1].lower() not in KNOWN:
                child.type = "text"  # a placeholder, as in: git clone <url>
    return html_blocks(title + MARKDOWN.renderer.render(tokens, MARKDOWN.options, {}))
