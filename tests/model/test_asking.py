import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from hetergraph.knowledge.profiles import profile_facts
from hetergraph.model.asking import LONGEST, MOST_SENTENCES, Reader, askings, key_words, views
from tests.tiny import room


@pytest.mark.parametrize("key", ["favourite_food", "favouriteFood", "Favourite-Food", " favourite  food"])
def test_a_key_reads_the_same_however_it_is_joined(key):
    assert key_words(key) == "favourite food"


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["ann: Bob: how old are you?"], ["how old are you?"]),
        (["ann: @bob how old are you?"], ["how old are you?"]),
        (["ann: How old are you, Bob?"], ["How old are you?"]),
        (["ann: Bobby, how old is Bob?"], ["Bobby, how old is Bob?"]),
        (["ann: Hi! Where do you live?"], ["Hi!", "Where do you live?"]),
        (["ann: I am 30. And you?"], ["I am 30.", "I am 30. And you?"]),
        (["ann: Hi. I live in Ulm.", "bob: Nice!", "ann: what about you?"], ["I live in Ulm. what about you?"]),
        (["cat: I am a vet.", "ann: Bob, and you?"], ["I am a vet. and you?"]),
        (["ann: I live in Ulm.", "ann: How old are you?"], ["How old are you?"]),
        (["ann: hbu"], ["hbu"]),
        (["ann: Bob:"], []),
    ],
)
def test_a_message_is_read_by_the_sentence_without_its_call(lines, expected):
    assert askings(room(*lines).utterances, "bob") == expected


@given(st.text(), st.text(max_size=8), st.integers(1, 300))
def test_little_is_read_of_any_message(text, name, repeats):
    found = askings(room(f"ann: {text * repeats}").utterances, name)
    assert len(found) <= MOST_SENTENCES
    assert all(0 < len(sentence) <= 2 * LONGEST + 1 for sentence in found)


def test_a_sentence_of_a_profile_stands_for_itself():
    assert set(views(*profile_facts("bob", ["I keep bees."]))) == {"I keep bees."}


def test_the_reader_gives_the_text_models_own_vectors(engine):
    texts = ["hello", "the laser cutter is booked all evening", "hello"]
    torch.testing.assert_close(Reader(engine.meaning).embed(texts), torch.from_numpy(engine.meaning(texts)))
