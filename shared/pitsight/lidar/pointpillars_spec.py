"""What describes a PointPillars model, besides its weights."""

import math
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from pitsight.arrays import Floats, Mask
from pitsight.items import Record
from pitsight.lidar.answers import OTHER_CLASS_IOU
from pitsight.settings import Settings

ANCHOR_YAWS = (0.0, 1.57)

Width = Annotated[int, Field(ge=1, le=2048)]


class Widths(Settings):
    """The defaults are OpenPCDet's. All but `pillar` have one value for each level of the backbone."""

    pillar: tuple[Width, ...] = Field((64,), min_length=1, max_length=4)
    layers: tuple[Annotated[int, Field(ge=0, le=32)], ...] = Field((3, 5, 5), min_length=1, max_length=6)
    strides: tuple[Annotated[int, Field(ge=1, le=8)], ...] = (2, 2, 2)
    filters: tuple[Width, ...] = (64, 128, 256)
    upsample_strides: tuple[Annotated[float, Field(ge=1 / 16, le=32)], ...] = (1, 2, 4)
    upsampled: tuple[Width, ...] = (128, 128, 128)

    @model_validator(mode="after")
    def _levels_meet(self) -> Self:
        if {len(self.strides), len(self.filters), len(self.upsample_strides), len(self.upsampled)} != {
            len(self.layers)
        }:
            raise ValueError("give one value for each level in all but 'pillar'")
        ends = {math.prod(self.strides[: level + 1]) / up for level, up in enumerate(self.upsample_strides)}
        if ends != {self.head_stride}:
            raise ValueError("'upsample_strides' must bring every level to one size")
        return self

    @property
    def head_stride(self) -> int:
        return round(self.strides[0] / self.upsample_strides[0])


class Anchor(Record):
    label: int
    box: tuple[float, float, float, float, float]
    """The centre's z, length, width, height and yaw."""


class PointPillarsSpec(Record):
    architecture: Literal["pointpillars"] = "pointpillars"
    range_m: float
    low_m: tuple[float, float, float]
    high_m: tuple[float, float, float]
    """Opposite corners of the window."""
    pillar_m: tuple[float, float]
    points_per_pillar: int
    anchors: list[Anchor]
    """Those of one place, in the order of the network's outputs."""
    head_stride: int = 2
    anchors_centred: bool = False
    """Else the outermost lie on the window's edge."""
    direction_offset: float = 0.78539
    direction_limit: float = 0.0
    uses_position: bool = True
    uses_intensity: bool = False
    uses_distance: bool = False
    same_class_iou: float = 0.01
    other_class_iou: float = OTHER_CLASS_IOU
    is_tiled: bool = True
    """Else, as in OpenPCDet, nothing outside the window is seen."""

    @property
    def cells(self) -> tuple[int, int]:
        """Along x and y."""
        x, y = (round((self.high_m[axis] - self.low_m[axis]) / self.pillar_m[axis]) for axis in (0, 1))
        return x, y

    @property
    def classes(self) -> int:
        return max(anchor.label for anchor in self.anchors) + 1

    @property
    def point_features(self) -> int:
        return 6 + 3 * self.uses_position + self.uses_intensity + self.uses_distance

    def covers(self, points: Floats) -> Mask:
        mask: Mask = (self.low_m[2] <= points[:, 2]) & (points[:, 2] < self.high_m[2])
        for axis in () if self.is_tiled else (0, 1):
            mask &= (self.low_m[axis] <= points[:, axis]) & (points[:, axis] < self.high_m[axis])
        return mask
