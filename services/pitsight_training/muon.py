"""The Muon optimiser: momentum, with each weight matrix's update made orthogonal.

PyTorch's own takes no convolution kernels and works in bfloat16, which most CPUs only emulate.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

MOMENTUM, WEIGHT_DECAY = 0.95, 0.05


class Muon(torch.optim.Optimizer):
    def __init__(self, weights: Iterable[nn.Parameter], lr: float, weight_decay: float) -> None:
        super().__init__(weights, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for weight in (weight for weight in group["params"] if weight.grad is not None):
                gradient = weight.grad.flatten(1)
                momentum = self.state[weight].setdefault("momentum", torch.zeros_like(gradient))
                update = _orthogonal(gradient.lerp(momentum.lerp_(gradient, 1 - MOMENTUM), MOMENTUM))
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                # Scaled to the size of an AdamW update, so that one learning rate serves both.
                weight.sub_(update.reshape(weight.shape), alpha=group["lr"] * 0.2 * max(update.shape) ** 0.5)


def with_adam(network: nn.Module, outermost: Iterable[str], rate: float) -> list[torch.optim.Optimizer]:
    """Layers that meet the data, which `outermost` names, learn better with AdamW, as do biases and gains."""
    learning = {name: value for name, value in network.named_parameters() if value.requires_grad}
    hidden = {
        name: value
        for name, value in learning.items()
        if value.ndim > 1 and not any(part in name for part in outermost)
    }
    rest = [value for name, value in learning.items() if name not in hidden]
    return [
        Muon(hidden.values(), rate, WEIGHT_DECAY),
        torch.optim.AdamW(rest, rate, weight_decay=0, fused=True),
    ]


def _orthogonal(matrix: Tensor) -> Tensor:
    """Five Newton-Schulz steps, which bring every singular value near 1."""
    tall = matrix.shape[0] > matrix.shape[1]
    x: Tensor = (matrix.T if tall else matrix) / (torch.linalg.norm(matrix) + 1e-7)
    for _ in range(5):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x.T if tall else x
