"""A user's machine as rigid parts with many poses, and its placing on a site."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from pitsight.arrays import Floats, from_npz, to_npz
from pitsight.geometry.boxes import box_around
from pitsight_capture.meshes import Mesh, merge
from pitsight_capture.mine.yard import Yard, straight_path
from pitsight_capture.staging import Actor

RANGE_LENGTHS = 10.0
"""By default a machine stands up to this many of its lengths away, beyond which it is a few points."""


@dataclass(frozen=True)
class Rig:
    parts: list[Mesh]
    """The first one's x axis is the heading."""
    base_from_part: Floats
    """(poses, parts, 4, 4). The base's origin is on the ground, in the middle of what stands on it."""
    footing_m: float

    def to_bytes(self) -> bytes:
        meshes = {
            f"{name}{index}": values
            for index, part in enumerate(self.parts)
            for name, values in (
                ("vertices", part.vertices),
                ("triangles", part.triangles),
                ("paint", part.paints),
            )
        }
        return to_npz(
            {**meshes, "base_from_part": self.base_from_part, "footing_m": np.array(self.footing_m)}
        )

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        arrays = from_npz(data)
        parts = range(arrays["base_from_part"].shape[1])
        meshes = [
            Mesh.checked(
                arrays[f"vertices{index}"], arrays[f"triangles{index}"], arrays.get(f"paint{index}", 0)
            )
            for index in parts
        ]
        return cls(meshes, arrays["base_from_part"], float(arrays["footing_m"]))

    def posed(self, index: int) -> Mesh:
        return merge(map(Mesh.moved, self.parts, self.base_from_part[index]))

    @cached_property
    def typical_boxes(self) -> Floats:
        return np.array(
            [box_around([part.outline for part in self.parts], poses) for poses in self.base_from_part[:32]]
        )

    @cached_property
    def reach_m(self) -> float:
        boxes = self.typical_boxes
        return float(np.percentile(np.hypot(*boxes[:, :2].T) + np.hypot(*boxes[:, 3:5].T) / 2, 90))

    @property
    def range_m(self) -> tuple[float, float]:
        return self.reach_m, max(RANGE_LENGTHS * float(np.median(self.typical_boxes[:, 3])), 40.0)

    def placed(
        self, label: str, yard: Yard, spot: Floats, times_s: Floats, rng: np.random.Generator
    ) -> list[Actor]:
        """It takes another pose in each frame, and one without joints creeps forward instead."""
        yaw, is_rigid = rng.uniform(0, 2 * np.pi), len(self.base_from_part) == 1
        path = straight_path(spot, yaw, is_rigid * min(0.5, 6 / max(times_s[-1], 1)), times_s)
        if not yard.has_room(path, self.footing_m, self.reach_m):
            return []
        yard.take(path, self.reach_m)
        bases = np.array([yard.ground.standing(xy, yaw, 0.6 * self.footing_m) for xy in path])
        return [Actor(label, self.parts, bases[:, None] @ rng.choice(self.base_from_part, len(path)))]
