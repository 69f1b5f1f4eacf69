"""The exported network. It gives Ultralytics' boxes, but works them out only where something scores."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

MOST_CELLS = 1000
"""Of each level, that get a box."""


class Deployed(nn.Module):
    def __init__(self, network: Any) -> None:
        super().__init__()
        *body, head = network.model
        self.body, self.classes, self.sources = nn.ModuleList(body), head.cv3, head.f
        self.boxes = nn.ModuleList(
            _Boxes(branch, float(stride)) for branch, stride in zip(head.cv2, head.stride, strict=True)
        )

    def forward(self, pixels: Tensor, min_logit: Tensor) -> Tensor:
        """From (1, H, W, 3) in 8 bits to rows of left, top, right, bottom and each class's logit."""
        outputs: list[Any] = [pixels.permute(0, 3, 1, 2).float() * (1 / 255)]
        layer: Any
        for layer in self.body:
            sources = [
                outputs[index + (index >= 0)]
                for index in ([layer.f] if isinstance(layer.f, int) else layer.f)
            ]
            outputs.append(layer(sources[0] if isinstance(layer.f, int) else sources))
        rows = []
        for source, classes, boxes in zip(self.sources, self.classes, self.boxes, strict=True):
            logits = classes(outputs[source + 1])[0]
            best = logits.amax(dim=0)
            ranked = functional.pad(best.flatten(), (0, MOST_CELLS), value=-1e9).topk(MOST_CELLS).values
            # The best cell is always kept, as not every runtime takes empty tensors.
            cells = (best >= min_logit.maximum(ranked[-1]).minimum(ranked[0])).nonzero()
            rows.append(
                torch.cat(
                    [boxes(outputs[source + 1][0], cells), logits.permute(1, 2, 0)[cells[:, 0], cells[:, 1]]],
                    dim=1,
                )
            )
        return torch.cat(rows)


class _Boxes(nn.Module):
    """One level's two 3 × 3 convolutions and its 1 × 1, as products over the chosen cells' neighbours."""

    neighbours: Tensor

    def __init__(self, branch: Any, stride: float) -> None:
        super().__init__()
        fused = [nn.utils.fuse_conv_bn_eval(block.conv, block.bn) for block in branch[:2]]
        self.first, self.second, self.last = map(_as_linear, [*fused, branch[2]])
        self.stride, self.bins = stride, branch[2].out_channels // 4
        self.register_buffer("neighbours", torch.cartesian_prod(*[torch.arange(-1, 2)] * 2))

    def forward(self, features: Tensor, cells: Tensor) -> Tensor:
        _, height, width = features.shape
        row, column = cells[:, 0], cells[:, 1]
        rows, columns = row[:, None] + self.neighbours[:, 0], column[:, None] + self.neighbours[:, 1]
        is_inside = (rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)
        padded = functional.pad(features, (2, 2, 2, 2)).flatten(1).T
        around = (
            (rows[..., None] + self.neighbours[:, 0] + 2) * (width + 4)
            + columns[..., None]
            + self.neighbours[:, 1]
            + 2
        )
        hidden = functional.silu(self.first(padded[around].flatten(2))) * is_inside[..., None]
        sides = self.last(functional.silu(self.second(hidden.flatten(1)))).unflatten(1, (4, self.bins))
        distances = (sides.softmax(dim=2) * torch.arange(self.bins)).sum(dim=2)
        centres = torch.stack([column, row], dim=1) + 0.5
        boxes: Tensor = (
            torch.cat([centres - distances[:, :2], centres + distances[:, 2:]], dim=1) * self.stride
        )
        return boxes


def _as_linear(convolution: Any) -> nn.Linear:
    weight = convolution.weight.detach().permute(0, 2, 3, 1).flatten(1)
    linear = nn.Linear(weight.shape[1], weight.shape[0])
    linear.load_state_dict({"weight": weight, "bias": convolution.bias})
    return linear
