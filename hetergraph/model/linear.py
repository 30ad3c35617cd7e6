"""A yes-or-no classifier on fixed vectors, fitted in a moment."""

import torch
from torch import Tensor
from torch.nn.functional import softplus


@torch.inference_mode(False)
@torch.enable_grad()
def logistic(yes: Tensor, no: Tensor, caution: float = 1.0, decay: float = 3e-4) -> tuple[Tensor, Tensor]:
    """Weight and bias. However many there are of each, the rows of `no` count `caution` times those of `yes`."""
    yes, no = yes.clone(), no.clone()  # vectors made in inference mode cannot enter a gradient
    weight, bias = torch.zeros(yes.shape[1], requires_grad=True), torch.zeros((), requires_grad=True)
    optimizer = torch.optim.LBFGS([weight, bias], max_iter=60, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimizer.zero_grad()
        missed, taken = softplus(-(yes @ weight + bias)).mean(), softplus(no @ weight + bias).mean()
        total = missed + caution * taken + decay * weight.square().sum()
        total.backward()
        return total

    optimizer.step(loss)
    return weight.detach(), bias.detach()
