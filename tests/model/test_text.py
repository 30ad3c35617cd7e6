import pytest
import torch
from transformers import AutoModel, AutoModelForSequenceClassification, AutoTokenizer

from hetergraph.errors import InputError
from hetergraph.model.bert import Bert
from hetergraph.model.hub import best_device
from hetergraph.model.relevance import Relevance
from tests.tiny import chatter

TEXTS = [said.text * (1 + number % 4) for number, said in enumerate(chatter(40))]


def test_our_bert_has_the_states_and_the_scores_of_transformers(pretrained):
    tokens, present = torch.randint(500, (2, 9)), torch.arange(9) < torch.tensor([[9], [4]])
    theirs = AutoModel.from_pretrained(pretrained / "bert")(tokens, present).last_hidden_state
    torch.testing.assert_close(Bert(pretrained / "bert")(tokens, present=present)[present], theirs[present])
    pair = AutoTokenizer.from_pretrained(pretrained / "reader")(
        *TEXTS[:2], return_tensors="pt", return_token_type_ids=True
    )
    score = AutoModelForSequenceClassification.from_pretrained(pretrained / "reader")(**pair).logits.item()
    assert Relevance(str(pretrained / "reader"))(*TEXTS[:2]) == pytest.approx(score, abs=1e-4)


def test_another_kind_of_text_model_is_refused(pretrained):
    with pytest.raises(InputError, match="not a BERT"):
        Bert(pretrained / "gpt2")


@torch.inference_mode()
def test_a_kept_vector_is_the_same_to_the_last_digit_whatever_was_read_before(new_encoder):
    text = new_encoder().text
    tokens = text.tokenize(TEXTS)
    plain = text(tokens)
    text.keep()
    together = text(tokens)
    text.keep()
    for row in tokens.flip(0).split(3):
        text(row)
    assert torch.equal(text(tokens), together)
    torch.testing.assert_close(together, plain)


def test_training_forgets_what_was_kept(new_encoder):
    text = new_encoder().text
    text.keep()
    before = torch.no_grad()(text)(text.tokenize(TEXTS))
    text.train()
    text.model.encoder["layer"][-1].output.LayerNorm.bias.data += 1
    assert not torch.allclose(torch.no_grad()(text.eval())(text.tokenize(TEXTS)), before)


def test_a_device_can_be_chosen_and_a_missing_one_is_refused(monkeypatch):
    monkeypatch.setenv("HETERGRAPH_DEVICE", "cpu")
    assert best_device().type == "cpu"
    monkeypatch.setenv("HETERGRAPH_DEVICE", "tpu")
    with pytest.raises(InputError, match=r"HETERGRAPH_DEVICE is 'tpu'.*cpu"):
        best_device()
