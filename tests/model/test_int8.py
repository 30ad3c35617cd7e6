import pytest
import torch

from hetergraph.model import int8

CPU = torch.device("cpu")
pytestmark = pytest.mark.skipif(not int8.runs_in_torch(CPU), reason="In torch, 8-bit matrices need an x86 processor")


def error(ours, exact):
    return float((ours - exact).norm() / exact.norm())


def test_a_huge_channel_or_row_does_not_spoil_the_product():
    torch.manual_seed(0)
    weight, x = torch.randn(128, 256), torch.randn(1, 20, 256)
    x[..., 7] *= 300
    x[0, 0] *= 1000
    weight[:, 7] /= 300
    layer = int8.Int8(weight)
    layer(x)
    assert error(layer(x)[0, 1:], (x @ weight.T)[0, 1:]) < 0.06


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
