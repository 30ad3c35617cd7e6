import io
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pypdf import PdfWriter
from pypdf.generic import DictionaryObject, NameObject, StreamObject

from hetergraph.errors import InputError
from hetergraph.knowledge.documents import text_blocks
from hetergraph.knowledge.markup import html_blocks, markdown_blocks
from hetergraph.knowledge.passages import MOST, passages, sentences
from hetergraph.knowledge.reading import read_facts
from tests.knowledge.files import facts, placed, texts

LONG = "The kiln takes a whole night to cool, and nobody may open its door before the morning."


def pdf(*pages, password=None):
    writer, saved = PdfWriter(), io.BytesIO()
    font = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    font = DictionaryObject({NameObject(key): NameObject(value) for key, value in font.items()})
    for lines in pages:
        page, content = writer.add_blank_page(600, 800), StreamObject()
        content.set_data(f"BT /F 10 Tf 14 TL 40 760 Td {' '.join(f'({line}) Tj T*' for line in lines)} ET".encode())
        page.replace_contents(content)
        fonts = DictionaryObject({NameObject("/F"): font})
        page[NameObject("/Resources")] = DictionaryObject({NameObject("/Font"): fonts})
    if password:
        writer.encrypt(password)
    writer.write(saved)
    return saved.getvalue()


def test_each_sentence_is_a_triple_under_its_headings_with_its_own_line(tmp_path):
    page = (
        "---\ntitle: Pottery\ntags: [a]\n---\n\n## Kiln { #kiln }\n\nIt is **hot**, and\nheavy.\nAsk Dr. Lee first.\n"
    )
    assert placed(tmp_path, "a.md", page) == [
        ("Pottery / Kiln", "says", "It is hot, and heavy.", "a.md:8"),
        ("Pottery / Kiln", "says", "Ask Dr. Lee first.", "a.md:10"),
    ]


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("Run:\n\n```sh\nrm  -f *.tmp <a> && b_c_d\n```", ["Run: `rm  -f *.tmp <a> && b_c_d`."]),
        ("Set:\n\n    a:\n      b: 1\n", ["Set: `a:\n  b: 1`"]),
        ("Type `a. B  *c*` or git clone <url>.", ["Type `a. B  *c*` or git clone <url>."]),
        ("See [it](https://x.example/é_(a)?b=1&c=2).", ["See it (https://x.example/é_(a)?b=1&c=2)."]),
        ("See [it][k].\n\n[k]: ../b.md#top", ["See it (../b.md#top)."]),
        ("Go to <https://x.example/a>", ["Go to https://x.example/a"]),
        ("[![ci](a.svg)](https://ci.example) <!-- draft -->\n\n- [Kiln](#kiln)", []),
        ('!!! warning "Hot"\n\n    Wear gloves.', ["Hot: Wear gloves."]),
        ('=== "Linux"\n\n    Use apt.', ["Linux: Use apt."]),
        ("> [!NOTE]\n> Wear gloves.", ["Note: Wear gloves."]),
        ("/// tip\n\nWear gloves.\n\n///", ["Tip: Wear gloves."]),
        ("Bring:\n\n- clay\n- an apron", ["Bring: clay. an apron."]),
        (f"Know this:\n\n- {LONG}\n- {LONG}", [f"Know this: {LONG}"] * 2),
        ("| Clay | Heat |\n|-|-|\n| red | 1000 |\n| white | |", ["Clay: red; Heat: 1000", "Clay: white"]),
        ("<details><summary>Cost</summary>\n\nTen euros.\n</details>", ["Cost: Ten euros."]),
        ("## Door code 4711\n\n## Kiln\n\nHot.", ["Door code 4711.", "Kiln: Hot."]),
    ],
)
def test_markdown_reads_as_it_is_shown_with_code_and_links_exact(tmp_path, markdown, expected):
    assert texts(tmp_path, "index.md", markdown) == expected


def test_long_code_is_kept_apart_from_the_prose_in_short_pieces(tmp_path):
    code = [f"step_{number} = run(one, two, {number})" for number in range(40)]
    prose, *pieces = texts(tmp_path, "index.md", "For example:\n\n```\n" + "\n".join(code) + "\n```")
    assert prose == "For example:" and len(pieces) > 1
    assert "\n".join(piece.strip("`") for piece in pieces).split("\n") == code


def test_html_gives_what_a_reader_sees_though_its_tags_are_left_open(tmp_path):
    page = """<title>Site</title><style>p {}</style><script>let a = "<p>no</p>"</script>
<nav><nav>Home</nav><p>About</nav><div hidden><div>no</div>no</div>
<h1>Kiln<a href="#kiln">¶</a></h1>
<p>Fish &amp; chips<br>at <a href="/menu">noon</a>.
<p>Run <kbd>fire --low</kbd>.
<table><tr><th>Clay<th>Heat
<tr><td><p>red<td>1000</table>"""
    assert placed(tmp_path, "a.html", page) == [
        ("Kiln", "says", "Fish & chips at noon (/menu).", "a.html:4"),
        ("Kiln", "says", "Run `fire --low`.", "a.html:5"),
        ("Kiln", "says", "Clay: red; Heat: 1000", "a.html:7"),
    ]


def test_plain_text_joins_wrapped_lines_and_keeps_short_ones_apart(tmp_path):
    wrapped = LONG.replace(" before", "\nbefore")
    text = f"Kiln\n====\n\n{wrapped}\n\nwifi: hunter2\ndoor: 4711\n\nRun:\n\n    fire  --low\n"
    assert [(said, origin) for _, _, said, origin in placed(tmp_path, "a.txt", text)] == [
        (LONG, "a.txt:4"),
        ("wifi: hunter2.", "a.txt:7"),
        ("door: 4711.", "a.txt:8"),
        ("Run: `fire  --low`.", "a.txt:10"),
    ]


def test_a_pdf_gives_pages_and_mends_what_its_layout_broke(tmp_path):
    pages = [
        ["Manual 1", "Firing", LONG, "Glazes that hold any lead at all must never be used on the in-"],
        ["Manual 2", "side of a cup."],
        ["Manual 3", "Sweep up."],
    ]
    assert [(said, origin) for _, _, said, origin in placed(tmp_path, "a.pdf", pdf(*pages))] == [
        (LONG, "a.pdf page 1"),
        ("Glazes that hold any lead at all must never be used on the inside of a cup.", "a.pdf page 1"),
        ("Sweep up.", "a.pdf page 3"),
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (pdf([LONG])[:300], "cannot be read"),
        (b"", "cannot be read"),
        (pdf([]), "OCR"),
        (pdf([LONG], password="x"), "password"),
    ],
    ids=["cut off", "empty", "scan", "locked"],
)
def test_a_pdf_without_readable_text_is_refused(tmp_path, content, cause):
    with pytest.raises(InputError, match=rf"a\.pdf: .*{cause}"):
        facts(tmp_path, "a.pdf", content)


def test_sentences_end_where_a_reader_would_end_them():
    said = ["Use v1.2, e.g. Tom's.", 'J. R. Lee said "Stop!"', "Is No. 5 free?", "開いています。", "はい。"]
    assert [sentence.text for sentence in sentences(" ".join(said))] == said


SHAPES = [
    "{}",
    "{}:",
    "## {}",
    "- {}",
    "1. {}",
    "- x:\n    - {}",
    "> {}",
    "```\n{}\n```",
    "!!! note\n    {}",
    "<p>{}</p>",
]


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.sampled_from(SHAPES), st.lists(st.integers(1, 20), min_size=1, max_size=6)), max_size=8))
def test_passages_are_short_lose_no_word_and_point_at_their_line(parts):
    numbers, blocks = iter(range(10_000)), []
    for shape, lengths in parts:
        lengths = [2] if shape.startswith("#") else lengths
        blocks.append(shape.format(" ".join(" ".join(f"W{next(numbers)}" for _ in range(n)) + "." for n in lengths)))
    page = "\n\n".join(blocks)
    found = list(passages(markdown_blocks(page), "", str))
    assert set(re.findall(r"W\d+", " ".join(fact.text for fact in found))) == set(re.findall(r"W\d+", page))
    for fact in found:
        assert len(fact.sources) == 1 or sum(len(source.triple.object.split()) for source in fact.sources) <= MOST
        for source in fact.sources:
            first = re.search(r"\w+", source.triple.object)[0]
            assert first.lower() in page.split("\n")[int(source.origin) - 1].lower()


PIECES = [
    "<p>",
    "</a>",
    "<a href=#>",
    "<tr>",
    "<td>",
    "<pre>",
    "</ul>",
    "<li>",
    "<h2>",
    "<code>",
    "<![x",
    "`",
    "- ",
    "#",
]


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    st.lists(st.sampled_from([*PIECES, "\n", "\n\n", "    ", "\xa0", "$ ", "===", "Word", ". ", ":", "|"])).map("".join)
)
def test_any_jumble_of_markup_gives_only_sentences_that_say_something(text):
    for reader in (text_blocks, markdown_blocks, html_blocks):
        for fact in passages(reader(text), "", str):
            assert fact.sources and all(source.triple.object.strip() for source in fact.sources)


def test_each_paragraph_of_an_option_names_it(tmp_path):
    more = "Using `False` will stop the kiln from guessing the kind of clay, so that it fires only what you have named."
    (tmp_path / "a.md").write_text(f"* **`guess`**: {more}\n\n    Later: {more}\n\n* Another: {more}\n")
    texts = [fact.text.removeprefix("a: ") for fact in read_facts([tmp_path / "a.md"])]
    assert texts == [f"`guess`: {more}", f"`guess`: Later: {more}", f"Another: {more}"]
