"""The backbone's matrices as 8-bit integers, for writing on any processor and for training on x86.

Rounding does harm where a few channels dwarf the rest, as they do in language models. So each channel's size is first
shared between the input and the weights (Xiao et al., 2023), and blocks of channels are mixed by a Hadamard rotation
(Ashkboos et al., 2024). Neither changes the exact product.
"""

import warnings
from functools import cached_property, reduce
from typing import Any

import torch
from torch import Tensor, nn

from hetergraph.model.llama import Llama, Projection, Shape

BLOCK = 64
LEVELS = 63  # an input has 7 bits: without VNNI, the processor's sums of 8-bit products overflow
STEP, ZERO = torch.tensor(1 / LEVELS), torch.tensor(LEVELS + 1, dtype=torch.uint8)
HADAMARD: Tensor = reduce(torch.kron, [torch.tensor([[1.0, 1.0], [1.0, -1.0]])] * 6) / BLOCK**0.5
CALIBRATION = (
    "<ann> bob: I tried 3 times to fix it, but `make install` fails. Do you know why?\n"
    "<bob> ann: Sorry to hear that! Paris is the capital of France, and the trains were late on Monday."
)


def rotate(x: Tensor) -> Tensor:
    return (x.reshape(-1, BLOCK) @ HADAMARD).view(*x.shape[:-2], -1, x.shape[-1])


class Matrix(nn.Module):
    """`x @ weight.T`. Each row of `x` has its own scale, so its result does not depend on the other rows."""

    def __init__(self, weight: Tensor) -> None:
        super().__init__()
        weight = rotate(weight)
        scales = (weight.abs().amax(1, keepdim=True) / 127).clamp(min=1e-20)
        self.whole = nn.Buffer(weight.div_(scales).round_().to(torch.int8).T.contiguous())
        self.scales = nn.Buffer(scales.flatten())

    def forward(self, x: Tensor) -> Tensor:
        x = rotate(x)
        sizes = x.abs().amax(-1, keepdim=True) + 1e-20
        return self.multiply(x / sizes, sizes)

    def multiply(self, x: Tensor, sizes: Tensor) -> Tensor:
        """`sizes` times an `x` between -1 and 1, by the kernel of whichever runtime this runs in."""
        if not torch.onnx.is_in_onnx_export():
            kernel = torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32
            product: Tensor = kernel(x, 1 / LEVELS, LEVELS + 1, self.packed)
            return product.mul_(sizes)
        symbolic = torch.onnx.ops.symbolic
        rounded = symbolic("QuantizeLinear", [x, STEP, ZERO], dtype=torch.uint8, shape=x.shape)
        inputs, shape = [rounded, self.whole, sizes, self.scales / LEVELS, ZERO], (*x.shape[:-1], len(self.scales))
        return symbolic("com.microsoft::MatMulIntegerToFloat", inputs, dtype=x.dtype, shape=shape, version=1)

    @cached_property
    def packed(self) -> object:
        zeros = torch.zeros(len(self.scales), dtype=torch.long)
        with warnings.catch_warnings(action="ignore"):  # deprecated, but no successor is as fast on a few rows
            rounded = torch._make_per_channel_quantized_tensor(
                self.whole.T.contiguous(), self.scales.double(), zeros, 0
            )
            return torch.ops.quantized.linear_prepack(rounded, None)

    @cached_property
    def transposed(self) -> "Matrix":
        return Matrix(rotate((self.whole * self.scales).T).T)


class Product(torch.autograd.Function):
    """Gradients pass through in 8 bits too, on their way to the adapters."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, matrix: Matrix) -> Tensor:
        ctx.matrix = matrix
        return matrix.forward(x)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return ctx.matrix.transposed(gradients[0]), None


class Int8(nn.Module):
    """Rounds its weights when it sees its first input, so that only one matrix at a time is held in float32."""

    def __init__(self, weight: Tensor) -> None:
        super().__init__()
        self.unrounded = [weight]
        self.shares: Tensor | None

    def forward(self, x: Tensor) -> Tensor:
        if self.unrounded:
            weight = self.unrounded.pop().to(torch.float32, copy=True)
            sizes = nn.functional.normalize(x[0, 1:], dim=1).square().mean(0).sqrt()  # the first token is unlike others
            shares = (weight.square().sum(0).sqrt().clamp(min=1e-6) / (sizes + 0.3 * sizes.mean())).sqrt()
            exact: Tensor = x @ weight.T
            self.shares, self.matrix = nn.Buffer(shares), Matrix(weight.div_(shares))
            return exact
        x = x if self.shares is None else x * self.shares
        product: Tensor = Product.apply(x, self.matrix) if x.requires_grad else self.matrix(x)
        return product

    def given_up(self) -> Tensor | None:
        shares, self.shares = self.shares, None
        return shares


def suits(shape: Shape) -> bool:
    return all(size % BLOCK == 0 for size in (shape.vocabulary, shape.width, shape.hidden, shape.head_size))


def runs_in_torch(device: torch.device) -> bool:
    return device.type == "cpu" and torch.backends.quantized.engine in ("x86", "fbgemm")


@torch.inference_mode(False)
@torch.no_grad()
def quantise(model: Llama, calibration: list[int]) -> Llama:
    """Put `Int8` in place of each projection, and compute the rest in float32."""
    for module in list(model.modules()):
        for name, child in module.named_children():
            if isinstance(child, Projection):
                setattr(module, name, Int8(child.weight.data))
            elif isinstance(child, nn.RMSNorm):
                child.weight = nn.Parameter(child.weight.to(torch.float32, copy=True))
    count = len(calibration)
    mask = torch.full((1, 1, count, count), -torch.inf).triu(1)
    model.head(model(torch.tensor([calibration]), torch.arange(count)[None], mask, None, lambda _, h: h))
    block: Any
    for block in model.blocks:  # where a channel is scaled just before, that does the sharing too
        block.attention_norm.weight.mul_(block.qkv.given_up())
        block.mlp_norm.weight.mul_(block.gate_up.given_up())
        block.gate_up.matrix.scales[model.shape.hidden :] *= block.down.given_up()
    return model.requires_grad_(False).eval()
