"""The two networks of the `relief` recipe. `pitsight.lidar.relief` says what their outputs mean."""

import math

import torch
from torch import Tensor, nn

from pitsight.lidar.relief import BACKGROUND, PROPOSAL_FIELDS
from pitsight.lidar.relief_features import CHANNELS, CLOSE_UP_SHAPE

INITIAL_HEAT = 0.02


def _conv(inputs: int, outputs: int, stride: int = 1, kernel: int = 3) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class _Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.branch = _conv(width, width)[:2]

    def forward(self, x: Tensor) -> Tensor:
        return torch.relu(x + self.branch(x))


class Proposer(nn.Module):
    """Overview (B, 16, X, Y), with X and Y multiples of 4, to fields (B, 6 × classes, X / 2, Y / 2)."""

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.fine = nn.Sequential(_conv(CHANNELS, 32, stride=2), _Residual(32))
        self.coarse = nn.Sequential(
            _conv(32, 48, stride=2),
            _Residual(48),
            _Residual(48),
            _conv(48, 32, kernel=1),
            nn.Upsample(scale_factor=2),
        )
        self.mix = _conv(32, 32)
        self.head = nn.Conv2d(32, classes * PROPOSAL_FIELDS, 1)
        bias = torch.zeros(classes, PROPOSAL_FIELDS)
        bias[:, 0] = math.log(INITIAL_HEAT)
        self.head.bias = nn.Parameter(bias.flatten())

    def forward(self, overview: Tensor) -> Tensor:
        fine = self.fine(overview)
        fields: Tensor = self.head(self.mix(fine + self.coarse(fine)))
        return fields


class Refiner(nn.Module):
    """Close-ups (B, 16, 48, 32) to a box and logits for each (B, 11 + classes)."""

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            *(_conv(CHANNELS, 32, stride=2), _Residual(32)),
            *(_conv(32, 64, stride=2), _Residual(64)),
            *(_conv(64, 96, stride=2), _Residual(96), _Residual(96)),
            _conv(96, 32, kernel=1),
            # Flattened and not pooled: where a feature lies is what places the box.
            nn.Flatten(),
            nn.Linear(32 * math.prod(CLOSE_UP_SHAPE) // 64, 192, bias=False),
            nn.BatchNorm1d(192),
            nn.ReLU(inplace=True),
        )
        self.head = nn.Linear(192, BACKGROUND + 1 + classes)
        nn.init.normal_(self.head.weight, std=0.005)

    def forward(self, close_ups: Tensor) -> Tensor:
        output: Tensor = self.head(self.body(close_ups))
        return output


class ReliefNetwork(nn.Module):
    def __init__(self, classes: int) -> None:
        super().__init__()
        self.propose, self.refine = Proposer(classes), Refiner(classes)
