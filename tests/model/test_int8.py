import pytest
import torch
from transformers import LlamaConfig, LlamaForCausalLM

from hetergraph.model import int8
from hetergraph.model.backbone import load_backbone

CPU = torch.device("cpu")
pytestmark = pytest.mark.skipif(not int8.suits((64,), CPU), reason="8-bit matrices need an x86 processor")


def error(ours, exact):
    return float((ours - exact).norm() / exact.norm())


def test_a_huge_channel_or_row_does_not_spoil_the_product():
    torch.manual_seed(0)
    weight, x = torch.randn(128, 256), torch.randn(1, 20, 256)
    x[..., 7] *= 300
    x[0, 0] *= 1000
    weight[:, 7] /= 300
    assert error(int8.Int8(weight)(x)[0, 1:], (x @ weight.T)[0, 1:]) < 0.06


def test_a_rows_result_does_not_depend_on_the_other_rows():
    torch.manual_seed(0)
    matrix, x = int8.Matrix(torch.randn(64, 128)), torch.randn(9, 128) * torch.arange(9.0).unsqueeze(1)
    torch.testing.assert_close(matrix(x)[:4], matrix(x[:4]))
    assert not matrix(x)[0].any()


def test_gradients_pass_through_an_8_bit_matrix():
    torch.manual_seed(0)
    weight, x, upstream = torch.randn(128, 64), torch.randn(1, 5, 64), torch.randn(1, 5, 128)
    layer = int8.Int8(weight)
    layer(x)
    layer(x.requires_grad_()).backward(upstream)
    assert error(x.grad, upstream @ weight) < 0.04


def test_a_quantised_backbone_has_nearly_the_exact_logits(tmp_path):
    torch.manual_seed(0)
    size = {"hidden_size": 128, "intermediate_size": 192, "num_attention_heads": 2, "num_key_value_heads": 1}
    model = LlamaForCausalLM(LlamaConfig(vocab_size=320, num_hidden_layers=2, tie_word_embeddings=True, **size))
    model.save_pretrained(tmp_path)
    with torch.inference_mode():
        backbone, dtype = load_backbone("tiny", tmp_path, CPU, torch.bfloat16, list(range(30)))
    tokens, mask = torch.randint(320, (1, 12)), torch.full((1, 1, 12, 12), -torch.inf).triu(1)
    logits = backbone.head(backbone(tokens, torch.arange(12)[None], mask, None, lambda _, h: h))
    assert dtype == torch.float32 and isinstance(backbone.head, int8.Int8)
    assert error(logits, model(tokens).logits.detach()) < 0.05
