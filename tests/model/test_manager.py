import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from hetergraph.errors import InputError
from hetergraph.model.manager import DEPTH, Manager, ManagerConfig, Route
from tests.knowledge.asking import Bag
from tests.tiny import room


def manager(**changes):
    torch.manual_seed(0)
    return Manager(ManagerConfig(**{"skills": ("chat", "buses"), "width": 128, "hidden": 8, **changes}))


def test_a_skill_that_is_not_sure_enough_leaves_the_turn_to_chat():
    thread, chosen = room("ann: when is the bus?").utterances, []
    for sure in (0.5, 0.99):
        leaning = manager(sure=sure)
        leaning.head[1].bias.data[1] = 2
        chosen.append(leaning.route(Bag(), thread, "bot"))
    assert chosen == ["buses", "chat"]


def test_only_the_latest_messages_are_read_and_without_names():
    meaning = Bag()
    manager().route(meaning, room(*["ann: old"] * 30, "ann: bot: ask @cat now").utterances, "bot")
    assert meaning.texts == [*["old"] * (DEPTH - 1), "ask  now"]


def test_padding_changes_no_logit():
    vectors, model = torch.randn(1, 5, 128), manager()
    padded = model(vectors, torch.tensor([[1, 2, 0, 0, 0]]))
    assert torch.allclose(padded, model(vectors[:, :2], torch.tensor([[1, 2]])), atol=1e-6)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(["ann", "bot", "cat"]), st.text(max_size=20)), max_size=12))
def test_any_thread_is_given_a_skill(turns):
    thread = room(*(f"{who}: {text}" for who, text in turns)).utterances
    assert manager().route(Bag(), thread, "bot") in ("chat", "buses")


def test_a_route_made_for_another_text_model_is_refused(tmp_path):
    manager().save(own := tmp_path / "manager.safetensors")
    Route("tea", torch.zeros(2, 64), torch.zeros(()), torch.zeros(1, 2, 64)).save(tea := tmp_path / "tea.safetensors")
    with pytest.raises(InputError, match=r"tea\.safetensors was made for another text model"):
        Manager.load([own, tea])
