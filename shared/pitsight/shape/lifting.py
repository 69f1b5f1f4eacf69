"""What the lifter reads from one framed picture: the rock's front and back, and its measures."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pitsight.arrays import Array, Floats
from pitsight.shape.cameras import pixel_grid
from pitsight.shape.measures import NAMES, POWERS
from pitsight.shape.shots import SIZE, Shot

MAP_SIZE, DEPTH_UNIT_PX = SIZE // 2, 32.0
SMOOTHEST = 0.004
"""Added to roughness before its logarithm is taken."""
TYPICAL = np.array([-0.5, 0.4, 0.1, -0.3, 1.4, -4.0])
"""Of each measure's logarithm, for a silhouette of area 1."""
_FLOORS = np.where(POWERS, 0, SMOOTHEST)


def logarithms(values: Floats, area: float) -> Floats:
    """Measures as the network gives them: free of scale, and about 0. `area` is the silhouette's."""
    logs: Floats = np.log(values + _FLOORS) - POWERS * np.log(area) / 2 - TYPICAL
    return logs


def from_logarithms(logs: Floats, area: float) -> Floats:
    values: Floats = np.maximum(np.exp(logs + TYPICAL + POWERS * np.log(area) / 2) - _FLOORS, 0)
    return values


def area_px(pixels: Array) -> float:
    return float(pixels[..., 3].sum()) / 255


@dataclass(frozen=True)
class Lifted:
    shot: Shot
    """Framed."""
    maps: Floats
    """(4, MAP_SIZE, MAP_SIZE), in the shot's pixel sizes: how far beyond the origin each ray enters the
    rock and leaves it, and the expected error of each."""
    logs: Floats
    errors: Floats
    """The expected error of each of `logs`."""

    @classmethod
    def of(cls, shot: Shot, output: Floats) -> Self:
        maps, numbers = output[: -2 * len(NAMES)], output[-2 * len(NAMES) :].astype(np.float64)
        return cls(shot, DEPTH_UNIT_PX * maps.reshape(4, MAP_SIZE, MAP_SIZE), *numbers.reshape(2, -1))

    def surface(self) -> Floats:
        """Some points of the front and the back, in the world."""
        camera = self.shot.camera
        is_rock = self.shot.pixels[1::4, 1::4, 3] > 127
        rays = camera.rays(pixel_grid(SIZE)[1::4, 1::4][is_rock])
        ranges = camera.distance + camera.pixel_size * self.maps[:2, ::2, ::2][:, is_rock]
        points: Floats = camera.position + (ranges[..., None] * rays).reshape(-1, 3)
        return points

    def measures(self, deviations: Floats | float = 0.0) -> Floats:
        """In the shot's pixels, so many expected errors above the estimate."""
        return from_logarithms(self.logs + deviations * self.errors, area_px(self.shot.pixels))
