"""A height field, and where on it a machine can stand."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from pitsight.arrays import Floats, Ints, Mask, compiled
from pitsight.geometry.transforms import pose
from pitsight_capture.meshes import Mesh, grid_triangles, merge

CELL_M = 1.5
MAX_DRIVABLE_SLOPE = 0.22
PLAIN_M = np.array([0.0, 8, 20, 40, 70, 110, 170, 260, 400, 700, 1200, 2000])
"""Where the plain around the field is divided, from its edge outwards."""


@dataclass(frozen=True)
class Ground:
    xs: Floats
    ys: Floats
    heights: Floats
    """(len(xs), len(ys))"""

    def cell(self, xy: Floats) -> tuple[Ints, Ints]:
        """The index of the grid point nearest to each position (..., 2)."""
        i, j = (
            np.rint((xy[..., axis] - ticks[0]) / CELL_M).astype(int).clip(0, len(ticks) - 1)
            for axis, ticks in enumerate((self.xs, self.ys))
        )
        return i, j

    def position(self, cells: Ints) -> Floats:
        return np.stack([self.xs[cells[..., 0]], self.ys[cells[..., 1]]], axis=-1).astype(np.float64)

    def height(self, xy: Floats) -> Floats:
        return self.heights[self.cell(xy)]

    @property
    def size_m(self) -> Floats:
        return np.array([np.ptp(self.xs), np.ptp(self.ys)])

    def surface(self, xy: Floats) -> float:
        """The height at one position, between the grid's points."""
        return _between(self.heights, float(xy[0] - self.xs[0]) / CELL_M, float(xy[1] - self.ys[0]) / CELL_M)

    def standing(self, xy: Floats, yaw: float, half_span_m: float = 4.0) -> Floats:
        """`world_from_base` of a machine that rests on the ground, tilted as the ground is."""
        forward, left = half_span_m * np.array([(np.cos(yaw), np.sin(yaw)), (-np.sin(yaw), np.cos(yaw))])
        front, back, port, starboard = map(self.surface, xy + np.array([forward, -forward, left, -left]))
        pitch, roll = np.arctan(np.array([back - front, port - starboard]) / (2 * half_span_m))
        return pose((*xy, (front + back + port + starboard) / 4), yaw, pitch, roll)

    def drivable(self) -> Mask:
        rise_x, rise_y = np.gradient(self.heights, CELL_M)
        return np.asarray(np.hypot(rise_x, rise_y) < MAX_DRIVABLE_SLOPE)

    def mesh(self) -> Mesh:
        """The field, and a plain at height 0 around it, so that no sensor sees the end of the world."""
        west, east, south, north = (
            self.xs[0] - PLAIN_M,
            self.xs[-1] + PLAIN_M,
            self.ys[0] - PLAIN_M,
            self.ys[-1] + PLAIN_M,
        )
        along_x, along_y = np.linspace(west[0], east[0], 40), np.linspace(south[0], north[0], 30)
        whole_x = np.concatenate([west[:0:-1], along_x, east[1:]])
        plains = [(west, along_y), (east, along_y), (whole_x, south), (whole_x, north)]
        return merge(
            [_sheet(self.xs, self.ys, self.heights), *(_sheet(xs, ys, np.zeros(1)) for xs, ys in plains)]
        )


@compiled
def _between(heights: Floats, u: float, v: float) -> float:
    rows, columns = heights.shape
    i, j = min(max(int(u), 0), rows - 2), min(max(int(v), 0), columns - 2)
    u, v = min(max(u - i, 0.0), 1.0), min(max(v - j, 0.0), 1.0)
    near, far = (
        (1 - v) * heights[i, j] + v * heights[i, j + 1],
        (1 - v) * heights[i + 1, j] + v * heights[i + 1, j + 1],
    )
    return float((1 - u) * near + u * far)


def filled(heights: Floats, cell_m: float = CELL_M) -> tuple[Floats, Floats]:
    """Each height that is not finite replaced by the nearest that is, and how far away that was."""
    is_missing = ~np.isfinite(heights)
    if is_missing.all():
        return np.zeros_like(heights), np.full_like(heights, np.inf)
    distance, nearest = ndimage.distance_transform_edt(is_missing, return_indices=True)
    return heights[tuple(nearest)], distance * cell_m


def _sheet(xs: Floats, ys: Floats, heights: Floats) -> Mesh:
    vertices = np.stack(np.broadcast_arrays(xs[:, None], ys, heights), axis=-1)
    return Mesh(vertices.reshape(-1, 3), grid_triangles(len(xs), len(ys)))


def clearance_m(free: Mask) -> Floats:
    """Each cell's distance from the nearest that is not free, or from the edge of the field."""
    distance: Floats = ndimage.distance_transform_edt(np.pad(free, 1))[1:-1, 1:-1] * CELL_M
    return distance
