import re

import pytest

from hetergraph import InputError
from hetergraph.knowledge.facts import Kind
from hetergraph.training import grounded
from tests.training.grounded_corpora import lay_out


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return lay_out(tmp_path_factory.mktemp("corpora"))


def test_the_last_dialogues_of_the_wizard_are_held_out_with_all_their_facts(folder):
    trained, held_out = grounded.wizard(folder), grounded.wizard(folder, held_out=True)
    assert (len(trained), len(held_out)) == (2 * 20, 2 * grounded.WIZARD_HELD_OUT)
    assert {fact for turn in trained for fact in turn.others}.isdisjoint(turn.fact for turn in held_out)


def test_a_turn_is_offered_the_rest_of_its_dialogues_facts_among_others(folder):
    first, second, *_ = grounded.wizard(folder)
    assert second.history == [*first.history, first.reply, "what do they eat?"]
    assert second.fact in first.others
    assert first.fact not in first.others
    assert len(set(first.others)) == grounded.OFFERED - 1


def test_turns_without_a_sentence_or_anything_to_answer_are_left_out(folder):
    [turn] = grounded.internet(folder)
    assert (turn.history, turn.fact.text) == (["Do you ski?", "Where should I go?"], "Big Bear has snow until April.")


def test_a_film_chat_joins_one_speakers_messages_and_offers_the_section_on_screen(folder):
    first, second = grounded.cmu_dog(folder)
    assert (first.history, first.reply) == (["Hi! Seen it?"], "Yes, twice.")
    assert [fact.text for fact in first.others] == ["Reef: A shark film.", "Reef: cast: Al as Bo", "Reef: year: 1975"]
    assert [fact.text for fact in second.others] == ["Reef: The boat sinks.", "Reef: They swim."]


def test_a_walk_against_an_edge_gives_the_edge_as_it_points(folder):
    [turn] = grounded.opendialkg(folder)
    assert (turn.fact.kind, turn.fact.text, turn.topic) == (Kind.PATH, "Dune written by Herbert", "Herbert")
    assert [fact.text for fact in turn.others] == ["Dune has genre Fiction"]


def test_a_missing_corpus_is_named(tmp_path):
    with pytest.raises(InputError, match="wizard-of-wikipedia"):
        grounded.wizard(tmp_path)


def test_a_written_block_gives_answers_follow_ups_gaps_and_small_talk():
    block = "Club\nP Fees: It is 5 euros. Pay Ann.\nQ cost?\nA 5 euros\nF to whom?\nA Ann\nG Ann lives in Old Town\n"
    answer, follow_up, gap, talk = grounded.written_block(block + "U parking?\nA no idea\nS hi")
    assert [source.triple.object for source in answer.fact.sources] == ["It is 5 euros.", "Pay Ann."]
    assert [source.triple for source in answer.others[0].sources] == [("Ann", "lives in", "Old Town")]
    assert (follow_up.history, follow_up.fact) == (["cost?", "5 euros", "to whom?"], answer.fact)
    assert (gap.history, gap.fact, gap.lacking, len(gap.others)) == (["parking?"], None, True, 2)
    assert (talk.history, talk.fact, talk.lacking) == (["hi"], None, False)


def test_written_subjects_are_either_trained_on_or_held_out():
    trained, held_out = ({turn.topic for turn in grounded.written(part)} for part in (False, True))
    assert trained.isdisjoint(held_out)
    assert len(trained) == 9 * len(held_out)


def test_no_written_reply_has_a_number_or_a_link_that_it_was_not_given():
    exact = re.compile(r"\d+|https://[\w./]*\w")
    for turn in grounded.written() + grounded.written(held_out=True):
        given = " ".join([*turn.history, turn.fact.text if turn.fact else ""])
        assert set(exact.findall(turn.reply)) <= set(exact.findall(given)), turn.reply
