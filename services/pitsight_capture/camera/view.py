"""Exact ray casting through a pinhole, by the LiDAR's method: each triangle meets the rays that it spans."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from pitsight.arrays import Floats, Ints, compiled
from pitsight.shape.cameras import Camera, centred_lens
from pitsight_capture.vectors import edge_planes, moved, triple

NEAREST_M = 0.2


@dataclass(frozen=True)
class View:
    """A grid of rays from one point. The ray of column x and row y leads to (x, y, 1) × depth."""

    grid_from_world: Floats
    """(3, 4)"""
    width: int
    height: int
    ends_at_water: bool = False
    """Its rays start below z = 0 and see nothing until they are above."""

    @classmethod
    def pinhole(cls, world_from_camera: Floats, focal_px: float, width: int, height: int) -> Self:
        """The camera looks along its x axis. Each ray goes through the middle of a pixel."""
        return cls(
            Camera(world_from_camera, centred_lens(focal_px, width, height)).grid_from_world, width, height
        )

    @cached_property
    def ray_from_grid(self) -> Floats:
        return np.linalg.inv(self.grid_from_world[:, :3])

    @cached_property
    def origin(self) -> Floats:
        return -self.ray_from_grid @ self.grid_from_world[:, 3]

    def window(self, left: float, top: float, step: float, width: int, height: int) -> "View":
        """Rays every `step` of this view's, from that one on."""
        zoom = np.array([[1, 0, -left], [0, 1, -top], [0, 0, step]]) / step
        return View(zoom @ self.grid_from_world, width, height, self.ends_at_water)

    def mirrored(self) -> "View":
        """What still water at z = 0 reflects."""
        return View(self.grid_from_world * (1, 1, -1, 1), self.width, self.height, True)

    def water_nearness(self) -> Floats:
        """The nearness of the plane z = 0, as factors of x, y and 1."""
        factors: Floats = -self.ray_from_grid[2] / self.origin[2]
        return factors

    def sees(self, spheres: Floats) -> Floats:
        """Those rows, which begin with x, y, z and radius, that may be in view."""
        x, y, z = self.grid_from_world
        walls = np.array([x + z, self.width * z - x, y + z, self.height * z - y])
        walls /= np.linalg.norm(walls[:, :3], axis=1, keepdims=True)
        clearances = spheres[:, :3] @ walls[:, :3].T + walls[:, 3] + spheres[:, 3:4]
        return np.compress((clearances >= 0).all(axis=1), spheres, axis=0)

    def cast(self, corners: Floats, clusters: Floats) -> tuple[Floats, Ints]:
        """For each ray its nearness, which is 1 / depth, and its triangle; or 0 and −1."""
        return self._greatest(corners, clusters, 0.0, 1.0)

    def cast_furthest(self, corners: Floats, clusters: Floats, ceiling: float) -> Floats:
        """The nearness of the last surface on each ray, or 0. `ceiling` is above every nearness."""
        rest, hits = self._greatest(corners, clusters, ceiling, -1.0)
        return np.where(hits >= 0, ceiling - rest, 0)

    def _greatest(self, corners: Floats, clusters: Floats, base: float, gain: float) -> tuple[Floats, Ints]:
        """Of base + gain × nearness, on each ray."""
        nearness = np.zeros((self.height, self.width), np.float32)
        hits = np.full(nearness.shape, -1, np.int32)
        limit = self.water_nearness() if self.ends_at_water else np.array([0, 0, 1 / NEAREST_M])
        grid_from_world = np.ascontiguousarray(self.grid_from_world)
        _cast(corners, self.sees(clusters), grid_from_world, limit, base, gain, nearness, hits)
        return nearness, hits


@compiled
def _narrowed(slope: float, level: float, left: float, right: float) -> tuple[float, float]:
    """To where slope × x + level is not negative."""
    if slope > 0:
        return max(left, -level / slope), right
    if slope < 0:
        return left, min(right, -level / slope)
    return (left, right) if level >= 0 else (1.0, 0.0)


@compiled
def _cast(
    corners: Floats,
    clusters: Floats,
    grid_from_world: Floats,
    limit: Floats,
    base: float,
    gain: float,
    nearness: Floats,
    hits: Ints,
) -> None:
    height, width = nearness.shape
    for cluster in range(len(clusters)):
        for t in range(int(clusters[cluster, 4]), int(clusters[cluster, 5])):
            a = moved(grid_from_world, triple(corners[t, 0]))
            b = moved(grid_from_world, triple(corners[t, 1]))
            c = moved(grid_from_world, triple(corners[t, 2]))
            if max(a[2], b[2], c[2]) < NEAREST_M:
                continue
            left, right, top, bottom = 0.0, width - 1.0, 0.0, height - 1.0
            if min(a[2], b[2], c[2]) > 1e-6:
                i, j, k = 1 / a[2], 1 / b[2], 1 / c[2]
                top = max(top, np.ceil(min(a[1] * i, b[1] * j, c[1] * k) - 1e-6))
                bottom = min(bottom, np.floor(max(a[1] * i, b[1] * j, c[1] * k) + 1e-6))
                left = max(left, np.ceil(min(a[0] * i, b[0] * j, c[0] * k) - 1e-6))
                right = min(right, np.floor(max(a[0] * i, b[0] * j, c[0] * k) + 1e-6))
                if top > bottom or left > right:
                    continue
            p, q, r, volume = edge_planes(a, b, c)
            if abs(volume) < 1e-12:
                continue
            side, per_column = np.sign(volume), np.float32(gain * (p[0] + q[0] + r[0]) / volume)
            for y in range(int(top), int(bottom) + 1):
                u, v, w = p[1] * y + p[2], q[1] * y + q[2], r[1] * y + r[2]
                start, stop = _narrowed(side * p[0], side * u, left, right)
                start, stop = _narrowed(side * q[0], side * v, start, stop)
                start, stop = _narrowed(side * r[0], side * w, start, stop)
                if start > stop:
                    continue
                first = math.ceil(start)
                near = np.float32(base + gain * ((p[0] + q[0] + r[0]) * first + u + v + w) / volume)
                nearest, rise = np.float32(limit[0] * first + limit[1] * y + limit[2]), np.float32(limit[0])
                for step in range(int(stop) + 1 - first):
                    x = np.uint64(
                        first + step
                    )  # Unsigned, so that Numba skips its test for a negative index.
                    own = near + per_column * np.float32(step)
                    if (own > nearness[y, x]) & (own < nearest + rise * np.float32(step)):
                        nearness[y, x], hits[y, x] = own, t
