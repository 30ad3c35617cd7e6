from importlib.resources import files
from pathlib import Path

import pytest

from hetergraph.errors import InputError
from hetergraph.knowledge import reading
from hetergraph.knowledge.facts import Kind
from hetergraph.knowledge.reading import facts_of, read_facts
from tests.knowledge.files import facts, placed

CLEAN = {
    "a.txt": "The café opens at nine.\n\nIt costs 5 €.\n",
    "a.md": "# Café\n\nRun:\n\n```\nbrew\nserve\n```\n",
    "a.html": "<h1>Café</h1>\n<p>It costs 5 €.</p>\n",
    "a.csv": "café,price\ncrème,5 €\n",
    "a.json": '[\n{"café": "5 €"}]\n',
    "a.tsv": "café\tsells\tcrème\n",
    "a.nt": '<http://example.org/a> <http://example.org/sells> "crème" .\n',
}


def test_sentences_triples_and_rows_become_one_fact_each():
    found = facts_of(["One. Two.", " ", ("a", "costs", 3), {"tool": "saw", "free": True, "gone": float("nan")}])
    assert [(fact.kind, fact.text, fact.sources[0].origin) for fact in found] == [
        (Kind.PASSAGE, "One. Two.", "request"),
        (Kind.PATH, "a costs 3", "request"),
        (Kind.ROW, "tool: saw; free: yes", "request"),
    ]


def test_a_string_is_never_opened_as_a_file():
    assert [fact.text for fact in facts_of([__file__])] == [__file__]


@pytest.mark.parametrize("item", [3, ["a", "b"], ["a", "b", ""], ["a", "b", ["c"]], Path("a.md")])
def test_anything_else_is_refused_by_its_number(item):
    with pytest.raises(InputError, match="Item 2 of the knowledge"):
        facts_of(["Fine.", item])


@pytest.mark.parametrize("name", CLEAN)
@pytest.mark.parametrize(
    ("encoding", "end"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\n"), ("utf-8", "\r")]
)
def test_other_encodings_and_line_endings_read_like_clean_files(tmp_path, name, encoding, end):
    clean = placed(tmp_path, name, CLEAN[name])
    assert clean and placed(tmp_path, name, CLEAN[name].replace("\n", end).encode(encoding)) == clean


def test_a_folder_is_read_once_in_order_and_what_is_left_out_is_named(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name in ("b.MD", "a/c.txt", "logo.png", ".secret.md", ".git/d.md"):
        Path("docs", name).parent.mkdir(parents=True, exist_ok=True)
        Path("docs", name).write_text("Hello.")
    Path("docs/blank.md").touch()
    Path("docs/loop").symlink_to(".")
    found = read_facts([Path("docs"), tmp_path / "docs/b.MD"])
    assert [fact.sources[0].origin for fact in found] == ["docs/a/c.txt:1", "docs/b.MD:1"]
    notes = capsys.readouterr().err
    assert "2 files of another type: 'logo.png', 'loop'" in notes and "blank.md" in notes and "secret" not in notes


def test_what_cannot_be_read_is_refused_by_name(tmp_path, monkeypatch):
    with pytest.raises(InputError, match=r"a\.docx: knowledge comes from"):
        facts(tmp_path, "a.docx", "x")
    with pytest.raises(InputError, match="no file in it"):
        list(read_facts([tmp_path]))
    with pytest.raises(InputError, match=r"gone\.md does not exist"):
        list(read_facts([tmp_path / "gone.md"]))
    (tmp_path / "b.csv").write_bytes(b"PK\x03\x04\x14\x00\x00\x00")
    with pytest.raises(InputError, match=r"b\.csv: it is not text"):
        list(read_facts([tmp_path]))
    monkeypatch.setattr(reading, "MOST_BYTES", 3)
    with pytest.raises(InputError, match=r"a\.md: it is over"):
        facts(tmp_path, "a.md", "Hello.")


def test_the_bundled_sample_holds_each_kind_of_file_fact():
    sample = Path(str(files("hetergraph.data") / "samples" / "makerspace"))
    assert {fact.kind for fact in read_facts([sample])} == {Kind.PASSAGE, Kind.ROW, Kind.PATH}
