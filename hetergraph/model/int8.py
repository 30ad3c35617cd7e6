"""The backbone's matrices as 8-bit integers, for x86 processors.

Rounding does harm where a few channels dwarf the rest, as they do in language models. So each channel's size is first
shared between the input and the weights (Xiao et al., 2023), and blocks of channels are mixed by a Hadamard rotation
(Ashkboos et al., 2024). Neither changes the exact product.
"""

import warnings
from functools import cached_property
from typing import Any

import torch
from scipy.linalg import hadamard
from torch import Tensor, nn

from hetergraph.model.llama import Llama, Projection

BLOCK = 64
LEVELS = 63  # an input has 7 bits: without VNNI, the processor's sums of 8-bit products overflow
CALIBRATION = (
    "<ann> bob: I tried 3 times to fix it, but `make install` fails. Do you know why?\n"
    "<bob> ann: Sorry to hear that! Paris is the capital of France, and the trains were late on Monday."
)


class Matrix:
    """`x @ weight.T`. Each row of `x` has its own scale, so its result does not depend on the other rows."""

    def __init__(self, weight: Tensor) -> None:
        self.rotation: Tensor = torch.tensor(hadamard(BLOCK), dtype=torch.float32) / BLOCK**0.5
        weight = self.rotate(weight)
        scales = (weight.abs().amax(1, keepdim=True) / 127).clamp(min=1e-20)
        whole, zeros = weight.div_(scales).round_().to(torch.int8), torch.zeros(len(weight), dtype=torch.long)
        with warnings.catch_warnings(action="ignore"):  # deprecated, but no successor is as fast on a few rows
            rounded = torch._make_per_channel_quantized_tensor(whole, scales.flatten().double(), zeros, 0)
            self.packed = torch.ops.quantized.linear_prepack(rounded, None)

    def rotate(self, x: Tensor) -> Tensor:
        return (x.reshape(-1, BLOCK) @ self.rotation).view(x.shape)

    def __call__(self, x: Tensor) -> Tensor:
        x = self.rotate(x)
        scales = x.abs().amax(-1, keepdim=True).clamp_(min=1e-20)
        multiply = torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32
        product: Tensor = multiply(x.div_(scales), 1 / LEVELS, LEVELS + 1, self.packed)
        return product.mul_(scales)

    @cached_property
    def transposed(self) -> "Matrix":
        with warnings.catch_warnings(action="ignore"):
            return Matrix(self.rotate(torch.ops.quantized.linear_unpack(self.packed)[0].dequantize()).T)


class Product(torch.autograd.Function):
    """Gradients pass through in 8 bits too, on their way to the adapters."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, matrix: Matrix) -> Tensor:
        ctx.matrix = matrix
        return matrix(x)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return ctx.matrix.transposed(gradients[0]), None


class Int8(nn.Module):
    """Rounds its weights when it sees its first input, so that only one matrix at a time is held in float32."""

    def __init__(self, weight: Tensor) -> None:
        super().__init__()
        self.unrounded = [weight]

    def forward(self, x: Tensor) -> Tensor:
        if self.unrounded:
            weight = self.unrounded.pop().to(torch.float32, copy=True)
            sizes = nn.functional.normalize(x[0, 1:], dim=1).square().mean(0).sqrt()  # the first token is unlike others
            self.shares = (weight.square().sum(0).sqrt().clamp(min=1e-6) / (sizes + 0.3 * sizes.mean())).sqrt()
            self.matrix = Matrix(weight.div_(self.shares))
        x = x * self.shares
        product: Tensor = Product.apply(x, self.matrix) if x.requires_grad else self.matrix(x)
        return product


def suits(sizes: tuple[int, ...], device: torch.device) -> bool:
    fast = device.type == "cpu" and torch.backends.quantized.engine in ("x86", "fbgemm")
    return fast and all(size % BLOCK == 0 for size in sizes)


@torch.inference_mode(False)
@torch.no_grad()
def quantise(model: Llama, calibration: list[int]) -> None:
    """Put `Int8` in place of each projection, and compute the rest in float32."""
    for module in list(model.modules()):
        for name, child in module.named_children():
            if isinstance(child, Projection):
                setattr(module, name, Int8(child.weight.data))
            elif isinstance(child, nn.RMSNorm):
                child.float()
    count = len(calibration)
    mask = torch.full((1, 1, count, count), -torch.inf).triu(1)
    model.head(model(torch.tensor([calibration]), torch.arange(count)[None], mask, None, lambda _, h: h))
