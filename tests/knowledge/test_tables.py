import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hetergraph.errors import InputError
from hetergraph.knowledge.facts import Kind
from tests.knowledge.files import facts, placed, texts

ROWS = ["tool: saw; price: 1.10", "tool: drill, big; price: 7"]


def test_a_row_is_one_fact_numbered_as_a_spreadsheet_shows_it(tmp_path):
    assert placed(tmp_path, "a.csv", 'tool,note\n"saw","two\nlines"\n\ndrill,\n') == [
        ("saw", "tool", "saw", "a.csv row 2"),
        ("saw", "note", "two lines", "a.csv row 2"),
        ("drill", "tool", "drill", "a.csv row 4"),
    ]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'tool, price\nsaw, 1.10\n"drill, big", 7'),
        ("a.csv", "sep=;\ntool;price;;\nsaw;1.10;;\n;;;\ntool;price;;\ndrill, big;7;;\n"),
        ("a.csv", "Price list;\n\ntool;price\nsaw;1.10\ndrill, big;7\n"),
        ("a.tsv", "tool\tprice\nsaw\t1.10\ndrill, big\t7\n"),
        ("a.json", '[{"tool": "saw", "price": 1.10, "x": null}, {"tool": "drill, big", "price": 7, "x": NaN}]'),
        ("a.json", '{"data": {"tools": [{"tool": "saw", "price": 1.10}, {"tool": ["drill", "big"], "price": 7}]}}'),
        ("a.json", '{"tool": "saw", "price": 1.10}\n{"tool": "drill, big", "price": 7}'),
        ("a.jsonl", '{"tool": "saw", "price": 1.10}\n\n{"tool": "drill, big", "price": 7}\n'),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, name, content):
    assert texts(tmp_path, name, content) == ROWS


def test_columns_with_one_name_or_none_lose_no_cell(tmp_path):
    assert texts(tmp_path, "a.csv", ",price,price\nsaw,1,2\n") == ["column 1: saw; price: 1; price 3: 2"]


def test_the_keys_of_an_object_of_rows_name_them(tmp_path):
    content = '{"saw": {"free": true}, "drill": {"kept": {"shelf": 2}}}'
    assert texts(tmp_path, "a.json", content) == ["name: saw; free: yes", "name: drill; kept shelf: 2"]


def test_a_header_gives_the_order_of_a_triples_parts(tmp_path):
    assert placed(tmp_path, "a.tsv", "tail\thead\trelation\njazz\tAnn\tplays\n") == [
        ("Ann", "plays", "jazz", "a.tsv:2")
    ]


def test_a_comma_in_a_lone_column_is_text(tmp_path):
    assert texts(tmp_path, "a.csv", "name\nLee, J\nKim\n") == ["name: Lee, J", "name: Kim"]


def test_each_question_of_an_object_is_a_row_and_half_an_emoji_is_replaced(tmp_path):
    assert texts(tmp_path, "a.json", r'{"Open?": "Daily", "Free?": "\ud83d"}') == ["Open?: Daily", "Free?: \ufffd"]


def test_a_header_that_may_be_a_row_is_pointed_out(tmp_path, capsys):
    facts(tmp_path, "a.csv", "saw,3\ndrill,7\n")
    assert "took row 1 for the header" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "content", "kind"),
    [
        ("a.tsv", '"Al" Lee\tplays\tpolka\nAnn\tplays\tjazz\n', Kind.PATH),
        ("a.csv", "Subject,Predicate,Object\nAl,plays,polka\nAnn,plays,jazz\n", Kind.PATH),
        ("a.tsv", "tool\tprice\tshelf\nsaw\t3\ttop\ndrill\t7\tlow\n", Kind.ROW),
    ],
)
def test_three_columns_are_triples_if_they_look_it(tmp_path, name, content, kind):
    assert [fact.kind for fact in facts(tmp_path, name, content)] == [kind, kind]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", 'tool,price\nsaw,1\n"drill,7\nfile,2\n', "a.csv row 3: it is cut off"),
        ("a.csv", "tool,price\nsaw,1\ndrill, big,7\n", "a.csv row 3: it has 3 cells"),
        ("a.tsv", "Al\tplays\tpolka\nAnn\tplays\n", "a.tsv, line 2: a triple needs"),
        ("a.json", '[{"a": 1},\n{"a": ', "a.json, line 2: the JSON is cut off"),
        ("a.json", '[{"a": 1}, [1]]', "a.json row 2: write a"),
        ("a.jsonl", '{"a": 1}\n{a}\n', "a.jsonl, line 2: the JSON"),
        pytest.param("a.json", "[" * 100_000, "nested too deeply", id="deep"),
    ],
)
def test_a_damaged_table_is_refused_with_its_place(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        facts(tmp_path, name, content)


CELLS = st.text('ab1é,;|"', min_size=1, max_size=5)


@settings(max_examples=80, deadline=None, derandomize=True)
@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=5), st.sampled_from(",;\t|"))
def test_what_a_spreadsheet_writes_comes_back_cell_for_cell(tmp_path_factory, rows, delimiter):
    csv.writer(saved := io.StringIO(), delimiter=delimiter).writerows([("tool", "price"), *rows])
    found = facts(tmp_path_factory.getbasetemp(), "a.csv", saved.getvalue())
    assert [tuple(source.triple.object for source in fact.sources) for fact in found] == rows
