"""Pinhole cameras round a rock. A camera looks along its x axis, with y left and z up."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pitsight.arrays import Floats
from pitsight.geometry.transforms import pose

SPAN = 0.75
"""The share of a frame that a rock's longest side gets."""


@dataclass(frozen=True)
class Camera:
    world_from_camera: Floats
    lens: Floats
    """(3, 3): from a direction in the camera's frame to (column, row, 1). Pixels' middles are whole."""

    @classmethod
    def orbiting(cls, azimuth: float, elevation: float, distance: float, lens: Floats) -> Self:
        """Upright, and looking at the origin."""
        world_from_camera = pose(yaw=azimuth + np.pi, pitch=elevation)
        world_from_camera[:3, 3] = -distance * world_from_camera[:3, 0]
        return cls(world_from_camera, lens)

    @property
    def position(self) -> Floats:
        return self.world_from_camera[:3, 3]

    @property
    def distance(self) -> float:
        return float(np.linalg.norm(self.position))

    @property
    def azimuth(self) -> float:
        return float(np.arctan2(self.position[1], self.position[0]))

    @property
    def elevation(self) -> float:
        return float(np.arctan2(self.position[2], np.hypot(*self.position[:2])))

    @property
    def focal_px(self) -> float:
        return float(-self.lens[0, 1])

    @property
    def pixel_size(self) -> float:
        """What a pixel spans at the origin."""
        return self.distance / self.focal_px

    @property
    def grid_from_world(self) -> Floats:
        """(3, 4): to (column, row, 1) × depth."""
        return self.lens @ np.linalg.inv(self.world_from_camera)[:3]

    def pixels_of(self, points: Floats) -> Floats:
        matrix = self.grid_from_world
        grid = points @ matrix[:, :3].T + matrix[:, 3]
        return grid[..., :2] / grid[..., 2:]

    def rays(self, pixels: Floats) -> Floats:
        """Unit vectors in the world through columns and rows (..., 2)."""
        matrix = self.world_from_camera[:3, :3] @ np.linalg.inv(self.lens)
        rays = pixels @ matrix[:, :2].T + matrix[:, 2]
        unit: Floats = rays / np.linalg.norm(rays, axis=-1, keepdims=True)
        return unit

    def resized(self, factor: float) -> Self:
        """For the same picture with `factor` times as many pixels along each side."""
        shift = (factor - 1) / 2
        return replace(self, lens=np.array([[factor, 0, shift], [0, factor, shift], [0, 0, 1]]) @ self.lens)

    def angle_to(self, other: "Camera") -> float:
        """The size of a change of view, as seen from the origin."""
        cosine = self.position @ other.position / (self.distance * other.distance)
        return float(np.arccos(np.clip(cosine, -1, 1)))


def centred_lens(focal_px: float, width: int, height: int) -> Floats:
    return np.array([[(width - 1) / 2, -focal_px, 0], [(height - 1) / 2, 0, -focal_px], [1, 0, 0]])


def pixel_grid(size: int) -> Floats:
    """(size, size, 2): each pixel's column and row."""
    return np.indices((size, size), dtype=np.float64)[::-1].transpose(1, 2, 0)


def fitted(
    azimuth: float, elevation: float, points: Floats, lens: Floats, span_px: float, margin_px: float = 1
) -> Camera:
    """As near as makes the points' longest side `span_px` long, if that leaves them all in the frame."""
    distance = 3 * float(np.linalg.norm(points, axis=1).max())
    for _ in range(6):
        pixels = Camera.orbiting(azimuth, elevation, distance, lens).pixels_of(points).T.copy()
        reach = abs(pixels - lens[:2, :1]).max() / (lens[0, 0] - margin_px)
        distance *= max(float(np.ptp(pixels, axis=1).max()) / span_px, float(reach))
    return Camera.orbiting(azimuth, elevation, distance, lens)
