"""The default network. It judges each cell of a grid, and a picture is as blocked as its worst cells."""

import torch
from torch import Tensor, nn

from pitsight.traverse.predictor import GRID
from pitsight_training import mobilenet
from pitsight_training.traverse.album import as_images

BLOCKS, FINE_BLOCK, FINE = 12, 6, 40
LEARNED, GENERAL = 96, 112
"""The channels of a cell: those that simulation taught, and those that ImageNet did."""
SHRINKAGE = 0.1


def _layer(given: int, made: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(given, made, 3, stride, 1, bias=False), nn.BatchNorm2d(made), nn.ReLU())


class Cells(nn.Module):
    """A frozen ImageNet trunk, which knows real things, beside a branch that learns what is in the way."""

    def __init__(self) -> None:
        super().__init__()
        self.trunk = mobilenet.first_blocks(BLOCKS)
        mobilenet.fused(self.trunk).requires_grad_(False)
        self.stem = _layer(3, 24, 2)
        self.near = nn.Sequential(_layer(24, 48, 2), _layer(48, 48), _layer(48, 64, 2))
        self.middle = nn.Sequential(_layer(64, 64), _layer(64, LEARNED, 2))
        self.wide = nn.ModuleList([_layer(LEARNED, LEARNED), _layer(LEARNED, LEARNED)])
        self.joins = nn.ModuleList(
            nn.Sequential(nn.Conv2d(given, made, 1, bias=False), nn.BatchNorm2d(made))
            for given, made in ((FINE, 64), (GENERAL, LEARNED))
        )
        # Whether a thing is in the way depends on where in the picture it is.
        self.fine_places = nn.Parameter(0.3 * torch.randn(1, 64, 2 * GRID, 2 * GRID))
        self.places = nn.Parameter(0.3 * torch.randn(1, LEARNED, GRID, GRID))
        self.verdict = nn.Conv2d(LEARNED, 1, 1)

    def forward(self, images: Tensor) -> Tensor:
        """(N, 1 + LEARNED + GENERAL, GRID, GRID). The first channel is the log-odds that the cell blocks."""
        images = mobilenet.as_imagenet(images)
        fine = self.trunk[: FINE_BLOCK + 1](images)
        general = self.trunk[FINE_BLOCK + 1 :](fine)
        learned = self.middle(self.near(self.stem(images)) + self.joins[0](fine) + self.fine_places)
        learned = learned + self.joins[1](general) + self.places
        for layer in self.wide:
            learned = learned + layer(learned)
        return torch.cat([self.verdict(learned) - 4, learned, general], dim=1)


class Normal(nn.Module):
    """A Gaussian of GO pictures' cells, with a mean for each cell and a covariance for each row."""

    mean: Tensor
    whitening: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(GRID, GRID, GENERAL))
        self.register_buffer("whitening", torch.zeros(GRID, GENERAL, GENERAL))

    def fitted(self, cells: Tensor) -> "Normal":
        """To (N, GRID, GRID, channels), whose last are the general ones."""
        general = cells[..., -GENERAL:]
        self.mean = general.mean(dim=0)
        rows = (general - self.mean).transpose(0, 1).flatten(1, 2)
        covariance = (rows.mT @ rows).double() / rows.shape[1]
        floor = torch.diag(covariance.diagonal(dim1=1, dim2=2).mean(dim=0) + 1e-4)
        root = torch.linalg.cholesky(covariance + SHRINKAGE * floor)
        self.whitening = (torch.linalg.inv(root).mT / GENERAL**0.5).float().contiguous()
        return self

    def forward(self, cells: Tensor) -> Tensor:
        """(N, GRID, GRID): the squared Mahalanobis distance, for each channel."""
        rows = (cells[..., -GENERAL:] - self.mean).transpose(0, 1).flatten(1, 2)
        return (rows @ self.whitening).square().sum(dim=-1).view(GRID, -1, GRID).transpose(0, 1)


def evidence(cells: Tensor, novelty: Tensor) -> Tensor:
    """All that the readout weighs in each cell."""
    return torch.cat([cells, (novelty + 0.05).log()[..., None]], dim=-1)


class PatchNetwork(nn.Module):
    weights: Tensor
    biases: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.cells, self.normal = Cells(), Normal()
        self.register_buffer("weights", torch.zeros(2 + LEARNED + GENERAL))
        self.register_buffer("biases", torch.zeros(GRID, GRID))

    def forward(self, pictures: Tensor) -> Tensor:
        """From (N, H, W, 3) bytes to the rows that `Reading` takes."""
        cells = self.cells(as_images(pictures)).permute(0, 2, 3, 1)
        novelty = self.normal(cells)
        blocking = (evidence(cells, novelty) @ self.weights + self.biases).flatten(1)
        return torch.cat([blocking.logsumexp(dim=1, keepdim=True), blocking, novelty.flatten(1)], dim=1)
