"""PointPillars. Its weights have the names and shapes that OpenPCDet gives them."""

import math

import torch
from pydantic import NonNegativeInt, PositiveInt
from torch import Tensor, nn

from pitsight.lidar.pointpillars import ANCHOR_YAWS, POINT_FEATURES
from pitsight.settings import Settings

NORM_EPS, NORM_MOMENTUM = 1e-3, 0.05
INITIAL_SCORE = 0.01


class Widths(Settings):
    """The defaults are OpenPCDet's."""

    pillar: PositiveInt = 64
    layers: tuple[NonNegativeInt, NonNegativeInt, NonNegativeInt] = (3, 5, 5)
    filters: tuple[PositiveInt, PositiveInt, PositiveInt] = (64, 128, 256)
    upsampled: PositiveInt = 128


def _normed(layer: nn.Conv2d | nn.ConvTranspose2d) -> list[nn.Module]:
    return [layer, nn.BatchNorm2d(layer.out_channels, NORM_EPS, NORM_MOMENTUM), nn.ReLU(inplace=True)]


class _PillarLayer(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.linear = nn.Linear(POINT_FEATURES, width, bias=False)
        self.norm = nn.BatchNorm1d(width, NORM_EPS, NORM_MOMENTUM)

    def forward(self, points: Tensor) -> Tensor:
        """Empty slots take part in the maximum, as they do in OpenPCDet."""
        lifted: Tensor = self.norm(self.linear(points.flatten(0, 1)))
        return lifted.relu().reshape(*points.shape[:2], lifted.shape[1]).amax(dim=1)


class _Backbone(nn.Module):
    def __init__(self, widths: Widths) -> None:
        super().__init__()
        self.blocks, self.deblocks = nn.ModuleList(), nn.ModuleList()
        inputs = (widths.pillar, *widths.filters)
        for depth, (layers, width) in enumerate(zip(widths.layers, widths.filters, strict=True)):
            block = [nn.ZeroPad2d(1), *_normed(nn.Conv2d(inputs[depth], width, 3, stride=2, bias=False))]
            for _ in range(layers):
                block += _normed(nn.Conv2d(width, width, 3, padding=1, bias=False))
            self.blocks.append(nn.Sequential(*block))
            up = nn.ConvTranspose2d(width, widths.upsampled, 2**depth, stride=2**depth, bias=False)
            self.deblocks.append(nn.Sequential(*_normed(up)))

    def forward(self, x: Tensor) -> Tensor:
        levels = []
        for block, deblock in zip(self.blocks, self.deblocks, strict=True):
            x = block(x)
            levels.append(deblock(x))
        return torch.cat(levels, dim=1)


class PointPillars(nn.Module):
    def __init__(self, classes: int, cells: int, widths: Widths) -> None:
        super().__init__()
        self._cells, self._anchors_per_cell = cells, classes * len(ANCHOR_YAWS)
        layer = _PillarLayer(widths.pillar)
        self.vfe = nn.ModuleDict({"pfn_layers": nn.Sequential(layer)})
        self.backbone_2d = _Backbone(widths)
        outputs = {"conv_cls": classes, "conv_box": 7, "conv_dir_cls": 2}
        heads = {
            name: nn.Conv2d(3 * widths.upsampled, self._anchors_per_cell * n, 1)
            for name, n in outputs.items()
        }
        heads["conv_cls"].bias = nn.Parameter(
            torch.full((self._anchors_per_cell * classes,), math.log(INITIAL_SCORE))
        )
        nn.init.normal_(heads["conv_box"].weight, std=0.001)
        self.dense_head = nn.ModuleDict(heads)

    def forward(self, points: Tensor, cells: Tensor, frames: int = 1) -> Tensor:
        """Pillars (P, slots, 9) and their cells (P,) to (frames, anchors, classes + 9).

        Cells are counted on from one frame to the next.
        """
        pillars = self.vfe["pfn_layers"](points)
        canvas = pillars.new_zeros(frames * self._cells**2, pillars.shape[1]).index_put((cells,), pillars)
        features = self.backbone_2d(canvas.reshape(frames, self._cells, self._cells, -1).permute(0, 3, 1, 2))
        anchors = features.shape[2] * features.shape[3] * self._anchors_per_cell
        outputs = [
            head(features).permute(0, 2, 3, 1).reshape(frames, anchors, -1)
            for head in self.dense_head.values()
        ]
        return torch.cat(outputs, dim=2)
