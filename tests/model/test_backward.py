import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from hetergraph.knowledge.profiles import profile_facts
from hetergraph.model.backward import KEY, Backward, capitalised, is_sound, tokens_of, with_article


@pytest.fixture(scope="module")
def halves(engine, tiny_model):
    backward = Backward.load(tiny_model / "backward.safetensors")

    def write(key, value, count=4, seed=0):
        [fact] = profile_facts("bob", {key: value})
        return backward.halves(engine.meaning, "and you?", fact, count, torch.Generator().manual_seed(seed))

    return write


@pytest.mark.parametrize(
    "phrase", ["an actor", "a nurse", "an hour", "a university", "a European", "an MRI", "a NASA", "An 18", "a 180"]
)
def test_the_article_suits_the_next_word(phrase):
    article, word = phrase.split()
    assert with_article(article[0], word) == article


def test_an_opening_is_learned_last_word_first_with_its_key_as_one_token():
    assert tokens_of("My day job is an ", "day job") == ["a", "is", KEY, "My"]
    assert tokens_of("I manage ", "age") == ["manage", "I"]


@settings(max_examples=25, deadline=None)
@given(st.text(min_size=1).map(lambda text: " ".join(text.split())).filter(bool), st.integers(1, 8), st.integers(0, 99))
def test_halves_are_distinct_and_end_with_the_value(halves, value, count, seed):
    found = halves("job", value, count, seed)
    assert 1 <= len(set(found)) == len(found) <= count
    assert all(half == capitalised(value) or (half.endswith(f" {value}") and half[0].isupper()) for half in found)


@pytest.mark.parametrize(
    ("before", "value", "sound"),
    [
        ("I have", "a ferret", True),
        ("I have an", "a ferret", False),
        ("Just my", "the one", False),
        ("It's", "my father is the a team", True),
        ("My pet's name is", "Bo", True),
        ("My favourite is", "Bo", False),
        ("My father is", "Bo", False),
    ],
)
def test_an_opening_neither_doubles_an_article_nor_names_another_key(before, value, sound):
    assert is_sound(f"{before} {value}", value, "pet what is its name?") == sound


def test_the_keys_own_words_can_be_copied(halves):
    assert any(" day job " in half for half in halves("dayJob", "actor", 8))


def test_the_seed_decides_the_halves(halves):
    assert halves("job", "actor", 8) == halves("job", "actor", 8) != halves("job", "actor", 8, seed=1)
