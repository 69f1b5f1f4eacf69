"""The Muon optimiser: momentum, with each weight matrix's update made orthogonal.

PyTorch's own takes no convolution kernels and works in bfloat16, which most CPUs only emulate.
"""

from collections import defaultdict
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
            alike = defaultdict[object, list[Tensor]](list)
            for weight in (weight for weight in group["params"] if weight.grad is not None):
                sides = sorted((len(weight), weight.numel() // len(weight)))
                # A GPU spends its time starting kernels, so there matrices of about one height go together.
                alike[(sides[0] - 1).bit_length() if weight.is_cuda else tuple(sides)].append(weight)
            for weights in alike.values():
                self._update(weights, group["lr"], group["weight_decay"])

    def _update(self, weights: list[Tensor], rate: float, decay: float) -> None:
        gradients = [weight.grad for weight in weights if weight.grad is not None]
        for weight in (weight for weight in weights if not self.state[weight]):
            self.state[weight]["momentum"] = torch.zeros_like(weight)
        momenta = [self.state[weight]["momentum"] for weight in weights]
        torch._foreach_lerp_(momenta, gradients, 1 - MOMENTUM)
        matrices = [one.flatten(1) for one in torch._foreach_lerp(gradients, momenta, MOMENTUM)]
        torch._foreach_mul_(weights, 1 - rate * decay)
        for weight, update in zip(weights, _orthogonal(matrices), strict=True):
            # Scaled to the size of an AdamW update, so that one learning rate serves both.
            weight.sub_(update.reshape(weight.shape), alpha=rate * 0.2 * max(update.shape) ** 0.5)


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


def _orthogonal(matrices: list[Tensor]) -> list[Tensor]:
    """Five Newton-Schulz steps, which bring every singular value near 1. Padding changes nothing."""
    wide = [one.T if len(one) > one.shape[1] else one for one in matrices]
    x = wide[0].new_zeros(len(wide), *map(max, zip(*(one.shape for one in wide), strict=True)))
    for place, one in zip(x, wide, strict=True):
        place[: len(one), : one.shape[1]] = one
    x /= torch.linalg.matrix_norm(x, keepdim=True) + 1e-7
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return [
        (place.T if len(one) > one.shape[1] else place)[: len(one), : one.shape[1]]
        for place, one in zip(x, matrices, strict=True)
    ]
