"""Open water at z = 0, as a mesh that carries the swell."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from pitsight.arrays import Floats, Ints
from pitsight_capture.meshes import Mesh, grid_triangles
from pitsight_capture.paint import Finish
from pitsight_capture.vectors import Vector

RINGS_M = np.concatenate([[0], np.geomspace(2, 260, 70), [400, 800, 2000, 6000, 40_000]])
SECTORS = 96
GRAVITY = 9.81


@dataclass(frozen=True)
class Sea:
    swell: Floats
    """Rows of amplitude (m), wave vector (rad/m) and phase."""
    ripple: float
    """The slope of the small waves."""
    colour: Vector

    def height(self, xy: Floats, time_s: float) -> Floats:
        speeds = np.sqrt(GRAVITY * np.hypot(*self.swell[:, 1:3].T))
        heights: Floats = (
            np.sin(xy @ self.swell[:, 1:3].T + self.swell[:, 3] - speeds * time_s) @ self.swell[:, 0]
        )
        return heights

    def mesh(self, centre: Floats, time_s: float) -> Mesh:
        """Finest around the camera. The swell fades where the mesh is too coarse for it."""
        offsets, triangles = _disc()
        xy = centre[:2] + offsets
        heights = self.height(xy, time_s) * np.clip(1.5 - np.hypot(*offsets.T) / 100, 0, 1)
        return Mesh(np.column_stack([xy, heights]), triangles).painted(Finish.WATER.of(0))


@cache
def _disc() -> tuple[Floats, Ints]:
    angles = np.arange(SECTORS + 1) % SECTORS * 2 * np.pi / SECTORS
    rim = np.column_stack([np.cos(angles), np.sin(angles)])
    return (rim[:, None] * RINGS_M[:, None]).reshape(-1, 2), grid_triangles(SECTORS + 1, len(RINGS_M))
