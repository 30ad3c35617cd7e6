"""ConvoKit corpora, OpenAI-style dialogues and HeterMPC's examples."""

import json

import pytest

from hetergraph.connectors import read
from hetergraph.errors import InputError
from tests.connectors.conftest import Save

EXAMPLE = {
    "context": ["how do I mount it", "which disk", "try the file manager"],
    "ctx_spk": [1, 2, 3],
    "ctx_adr": [-1, 1, 1],
    "relation_at": [[1, 0], [2, 0]],
    "answer": "the second one",
    "ans_spk": 1,
    "ans_adr": 2,
    "ans_idx": 1,
}


def lines(*rows: object) -> str:
    return "".join(f"{json.dumps(row)}\n" for row in rows)


def test_an_old_convokit_corpus_with_no_times_puts_parents_first(save: Save) -> None:
    rows = [
        {"id": "b", "user": "[deleted]", "root": "a", "reply-to": "a", "timestamp": None, "text": "snails"},
        {"id": "a", "user": "[deleted]", "root": "a", "reply-to": "a", "timestamp": None, "text": "what do they eat"},
    ]
    save("pond/users.json", {})
    [room] = read(save("pond/utterances.json", rows).parent)
    assert [(said.id, said.reply_to) for said in room] == [("a", None), ("b", "a")]
    assert len(room.people()) == 2


def test_prompts_and_tool_use_are_not_messages(save: Save) -> None:
    turns = [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "Rain today?"},
        {"role": "assistant", "content": None, "tool_calls": [{"id": "1"}]},
        {"role": "tool", "name": "forecast", "content": "dry"},
        {"role": "assistant", "content": "No."},
    ]
    sharegpt = {"conversations": [{"from": "human", "value": "hi"}]}
    first, second = read(save("train.jsonl", lines({"messages": turns}, sharegpt)))
    assert [(said.speaker, said.bot) for said in first] == [("user", False), ("assistant", True)]
    assert (first.skipped, second.name, len(second)) == ({"system prompt": 1, "tool use": 2}, "train-2", 1)


def test_a_hetermpc_example_is_a_room_that_ends_with_its_answer(save: Save) -> None:
    [room] = read(save("valid.json", lines(EXAMPLE)))
    assert [(said.speaker, said.reply_to, said.addressees) for said in room] == [
        ("1", None, ()),
        ("2", "0", ("1",)),
        ("3", "0", ("1",)),
        ("1", "1", ("2",)),
    ]


@pytest.mark.parametrize("fault", [{"ctx_spk": [1]}, {"relation_at": [[0, 2]]}, {"ans_idx": 9}])
def test_an_inconsistent_hetermpc_example_is_refused_with_its_line(save: Save, fault: dict[str, object]) -> None:
    with pytest.raises(InputError, match="line 2"):
        read(save("valid.json", lines(EXAMPLE, EXAMPLE | fault)))


def test_a_tools_result_may_be_an_object(save: Save) -> None:
    turns = '{"messages": [{"role": "tool", "content": {"rain": 3}}, {"role": "assistant", "content": "Wet."}]}'
    [room] = read(save("train.jsonl", turns))
    assert ([said.text for said in room], room.skipped) == (["Wet."], {"tool use": 1})
