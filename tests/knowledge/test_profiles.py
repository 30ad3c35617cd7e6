import pytest

from hetergraph.errors import InputError
from hetergraph.knowledge.profiles import profile_facts, read_profile

BOMB = "a0: &a0 []\n" + "".join(f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12))


@pytest.fixture
def read(tmp_path):
    def read(name, text, encoding="utf-8"):
        (tmp_path / name).write_text(text, encoding)
        return read_profile(tmp_path / name)

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.json", '{"city": "Tromsø", "v": 1.10, "born": "1994-05-01", "pet": {"eats": ["hay", 2]}, "vegan": true}'),
        ("a.yaml", "city: Tromsø\nv: 1.10\nborn: 1994-05-01\npet:\n  eats: [hay, 2]\nvegan: yes\ncar: null\nbike:\n"),
        ("a.toml", 'city = "Tromsø"\nv = 1.10\nborn = 1994-05-01\nvegan = true\n[pet]\neats = ["hay", 2]\n'),
    ],
)
def test_each_format_gives_the_same_flat_text(read, name, text, encoding):
    expected = {"city": "Tromsø", "v": "1.10", "born": "1994-05-01", "pet eats": "hay, 2", "vegan": "yes"}
    assert read(name, text, encoding) == expected


def test_yaml_values_stay_as_typed(read):
    typed = {"country": "no", "room": "012", "wakes": "6:30", "on": "1e3"}
    assert read("a.yml", "".join(f"{key}: {value}\n" for key, value in typed.items())) == typed


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "- I ski. I cook.\n\ni row\n"),
        ("a.json", '["I ski.", "I cook.", "i row"]'),
        ("a.yaml", "[I ski., I cook., i row]"),
    ],
)
def test_a_profile_may_be_sentences(read, name, text):
    assert read(name, text) == ["I ski.", "I cook.", "i row"]


def test_each_key_or_sentence_is_a_fact_about_the_speaker():
    found = profile_facts("bob", {"age": 0, "pets": [{"name": "Rex"}, {"name": "Tom"}]}) + profile_facts(
        "bob", ["I ski."]
    )
    assert [[(*source.triple, source.origin) for source in fact.sources] for fact in found] == [
        [("bob", "age", "0", "profile")],
        [("bob", "pets 1 name", "Rex", "profile")],
        [("bob", "pets 2 name", "Tom", "profile")],
        [("bob", "says", "I ski.", "profile")],
    ]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        pytest.param("a.yaml", BOMB, "over 10,000 values", id="alias bomb"),
        pytest.param("a.yaml", "[" * 3000, "malformed", id="deep"),
        pytest.param("a.txt", "x" * 300_000, "256 KiB", id="large"),
        ("a.yaml", "a: &a [*a]", "malformed"),
        ("a.yaml", "a: 1\n b: 2", "line 2"),
        ("a.yaml", "just words", "keys with their values"),
        ("a.toml", "a = ", "malformed"),
        ("a.json", '{"a": 1,}', "line 1"),
        ("a.json", "{}", "empty"),
        ("a.ini", "a = 1", "must end in"),
    ],
)
def test_a_bad_profile_is_refused_by_name(read, name, text, cause):
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        read(name, text)
