"""PointPillars. Its weights have the names and shapes that OpenPCDet gives them."""

import math

import torch
from torch import Tensor, nn

from pitsight.lidar.pointpillars_spec import PointPillarsSpec, Widths

NORM_EPS, NORM_MOMENTUM = 1e-3, 0.05
INITIAL_SCORE = 0.01


def _normed(layer: nn.Conv2d | nn.ConvTranspose2d) -> list[nn.Module]:
    return [layer, nn.BatchNorm2d(layer.out_channels, NORM_EPS, NORM_MOMENTUM), nn.ReLU(inplace=True)]


class _PillarLayer(nn.Module):
    def __init__(self, inputs: int, width: int, is_last: bool) -> None:
        super().__init__()
        self._is_last = is_last
        self.linear = nn.Linear(inputs, width if is_last else width // 2, bias=False)
        self.norm = nn.BatchNorm1d(self.linear.out_features, NORM_EPS, NORM_MOMENTUM)

    def forward(self, points: Tensor) -> Tensor:
        """Empty slots take part in the maximum, as they do in OpenPCDet."""
        flat: Tensor = self.norm(self.linear(points.flatten(0, 1)))
        lifted = flat.reshape(*points.shape[:2], flat.shape[1])
        most = lifted.max(dim=1).values.relu()
        return most if self._is_last else torch.cat([lifted.relu(), most[:, None].expand_as(lifted)], dim=2)


class _Backbone(nn.Module):
    def __init__(self, widths: Widths) -> None:
        super().__init__()
        self.blocks, self.deblocks = nn.ModuleList(), nn.ModuleList()
        inputs = (widths.pillar[-1], *widths.filters)
        for level, width in enumerate(widths.filters):
            first = nn.Conv2d(inputs[level], width, 3, widths.strides[level], bias=False)
            block = [nn.ZeroPad2d(1), *_normed(first)]
            for _ in range(widths.layers[level]):
                block += _normed(nn.Conv2d(width, width, 3, padding=1, bias=False))
            self.blocks.append(nn.Sequential(*block))
            up = widths.upsample_strides[level]
            kind, stride = (nn.ConvTranspose2d, round(up)) if up >= 1 else (nn.Conv2d, round(1 / up))
            self.deblocks.append(
                nn.Sequential(*_normed(kind(width, widths.upsampled[level], stride, stride, bias=False)))
            )

    def forward(self, x: Tensor) -> Tensor:
        levels = []
        for block, deblock in zip(self.blocks, self.deblocks, strict=True):
            x = block(x)
            levels.append(deblock(x))
        return torch.cat(levels, dim=1)


class PointPillars(nn.Module):
    def __init__(self, spec: PointPillarsSpec, widths: Widths) -> None:
        super().__init__()
        self._cells, self._anchors_per_cell = spec.cells, len(spec.anchors)
        inputs = (spec.point_features, *widths.pillar)
        layers = [
            _PillarLayer(inputs[n], width, n == len(widths.pillar) - 1)
            for n, width in enumerate(widths.pillar)
        ]
        self.vfe = nn.ModuleDict({"pfn_layers": nn.Sequential(*layers)})
        self.backbone_2d = _Backbone(widths)
        outputs = {"conv_cls": spec.classes, "conv_box": 7, "conv_dir_cls": 2}
        heads = {
            name: nn.Conv2d(sum(widths.upsampled), self._anchors_per_cell * n, 1)
            for name, n in outputs.items()
        }
        heads["conv_cls"].bias = nn.Parameter(
            torch.full((self._anchors_per_cell * spec.classes,), math.log(INITIAL_SCORE))
        )
        nn.init.normal_(heads["conv_box"].weight, std=0.001)
        self.dense_head = nn.ModuleDict(heads)

    def forward(self, points: Tensor, cells: Tensor, frames: int = 1) -> Tensor:
        """Pillars (P, slots, F) and their cells (P,) to (frames, anchors, classes + 9).

        Cells are counted on from one frame to the next.
        """
        pillars, (columns, rows) = self.vfe["pfn_layers"](points), self._cells
        canvas = pillars.new_zeros(frames * rows * columns, pillars.shape[1]).index_put((cells,), pillars)
        features = self.backbone_2d(canvas.reshape(frames, rows, columns, -1).permute(0, 3, 1, 2))
        anchors = features.shape[2] * features.shape[3] * self._anchors_per_cell
        outputs = [
            head(features).permute(0, 2, 3, 1).reshape(frames, anchors, -1)
            for head in self.dense_head.values()
        ]
        return torch.cat(outputs, dim=2)
