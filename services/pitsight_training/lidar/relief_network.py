"""The two networks of the `relief` recipe. `pitsight.lidar.relief` says what their outputs mean."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from pitsight.lidar.relief import BACKGROUND, BOX_FIELDS, PROPOSAL_FIELDS, Lens
from pitsight.lidar.relief_features import CHANNELS, CLOSE_UP_CELL

INITIAL_HEAT = 0.02
VOTE_STRIDE = 4
VOTE_UNITS = 4.0
INITIAL_FACES = (-2.0, 2.0, -2.0, 2.0, -4.5, 4.5)


def _conv(inputs: int, outputs: int, stride: int = 1, kernel: int = 3) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class _Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.branch = _conv(width, width)[:2]

    def forward(self, x: Tensor) -> Tensor:
        return torch.relu(x + self.branch(x))


def _stage(inputs: int, width: int, residuals: int) -> nn.Sequential:
    return nn.Sequential(_conv(inputs, width, stride=2), *(_Residual(width) for _ in range(residuals)))


def _up(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(_conv(inputs, outputs, kernel=1), nn.Upsample(scale_factor=2))


class Proposer(nn.Module):
    """Overview (B, 16, X, Y), with X and Y multiples of 4, to fields (B, 6 for each lens, X / 2, Y / 2)."""

    def __init__(self, lenses: int) -> None:
        super().__init__()
        self.fine, self.coarse = _stage(CHANNELS, 32, 0), nn.Sequential(_stage(32, 48, 3), _up(48, 32))
        self.mix = _conv(32, 32)
        self.head = nn.Conv2d(32, lenses * PROPOSAL_FIELDS, 1)
        self.head.bias = nn.Parameter(
            torch.tensor([math.log(INITIAL_HEAT), *[0.0] * (PROPOSAL_FIELDS - 1)] * lenses)
        )

    def forward(self, overview: Tensor) -> Tensor:
        fine = self.fine(overview)
        fields: Tensor = self.head(self.mix(fine + self.coarse(fine)))
        return fields


class Refiner(nn.Module):
    """Close-ups (B, 16, X, Y) to a box and logits for each (B, 11 + classes).

    Every cell votes for the heading and for how far each of the six faces is from it, with a weight for each
    vote. The cell at the bucket can so place the front, and the one at a track the side.
    """

    cells: Tensor
    initial_votes: Tensor

    def __init__(self, lens: Lens) -> None:
        super().__init__()
        self.fine = nn.Sequential(_stage(CHANNELS, 32, 0), _stage(32, 48, 2))
        self.coarse, self.up = _stage(48, 80, 2), _up(80, 48)
        whole = nn.Linear(32 * math.prod(lens.shape) // 64, 128, bias=False)
        self.whole = nn.Sequential(
            _conv(80, 32, kernel=1), nn.Flatten(), whole, nn.BatchNorm1d(128), nn.ReLU()
        )
        self.context, self.mix = nn.Linear(128, 48), _conv(48, 48, kernel=1)
        self.vote_head = nn.Conv2d(48, 2 * BOX_FIELDS, 1)
        self.logit_head = nn.Linear(128, BACKGROUND + 1 + len(lens.classes) - BOX_FIELDS)
        nn.init.normal_(self.vote_head.weight, std=0.01)
        ticks = [(torch.arange(0, side, VOTE_STRIDE) + 0.5 - side / 2) * CLOSE_UP_CELL for side in lens.shape]
        self.register_buffer("cells", torch.cartesian_prod(*ticks).T.contiguous(), persistent=False)
        self.register_buffer("initial_votes", torch.tensor([*INITIAL_FACES, 0, 1])[:, None], persistent=False)

    def forward(self, close_ups: Tensor) -> Tensor:
        return self.with_votes(close_ups)[0]

    def with_votes(self, close_ups: Tensor) -> tuple[Tensor, Tensor]:
        """The output, and each cell's votes (B, 8, cells)."""
        fine = self.fine(close_ups)
        coarse = self.coarse(fine)
        whole = self.whole(coarse)
        heads = self.vote_head(
            self.mix(fine + self.up(coarse) + self.context(whole)[:, :, None, None])
        ).flatten(2)
        votes = torch.cat([heads[:, :6] * VOTE_UNITS, heads[:, 6:BOX_FIELDS]], dim=1) + self.initial_votes
        weights = (2 * heads[:, BOX_FIELDS:]).softmax(dim=2)
        double_turn = (votes[:, 6:] * weights[:, 6:]).sum(dim=2)
        faces = ((votes[:, :6] + self.face_origins(double_turn.detach())) * weights[:, :6]).sum(dim=2)
        return torch.cat([faces, double_turn, self.logit_head(whole)], dim=1), votes

    def face_origins(self, double_turn: Tensor) -> Tensor:
        """Each cell's position (B, 6, cells) along the axis of each face, for a box turned that much."""
        turn = torch.atan2(double_turn[:, :1], double_turn[:, 1:]) / 2
        x, y = self.cells[0], self.cells[1]
        along, across = x * turn.cos() + y * turn.sin(), y * turn.cos() - x * turn.sin()
        return functional.pad(torch.stack([along, along, across, across], dim=1), (0, 0, 0, 2))
