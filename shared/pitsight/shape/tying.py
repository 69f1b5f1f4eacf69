"""Where a rock is, from several pictures with poses."""

from collections.abc import Sequence

import numpy as np

from pitsight.arrays import Floats
from pitsight.errors import InputError
from pitsight.shape.cameras import SPAN, Camera
from pitsight.shape.shots import SIZE, Shot

LEAST_SPREAD_DEG = 15
MOST_MISS = 0.35
"""How far a line of sight may pass from the rock's middle, as a share of the rock's size."""


def middle_and_size(framed: Sequence[Shot]) -> tuple[Floats, float]:
    """The point nearest to every line of sight, and the largest span of the rock there."""
    origins = np.array([shot.camera.position for shot in framed])
    sights = np.array([shot.camera.world_from_camera[:3, 0] for shot in framed])
    if abs(sights @ sights.T).min() > np.cos(np.radians(LEAST_SPREAD_DEG)):
        raise InputError(
            f"The pictures see the rock along one line; add one from {LEAST_SPREAD_DEG}° or more to "
            "the side, "
            "or measure one of them alone."
        )
    across = np.eye(3) - sights[:, :, None] * sights[:, None]
    middle = np.linalg.solve(across.sum(axis=0), np.einsum("nij,nj->i", across, origins))
    depths = ((middle - origins) * sights).sum(axis=1)
    if depths.min() <= 0:
        raise InputError("The rock is behind a camera; in transforms.json a camera looks along its −z axis.")
    size = float(SPAN * SIZE * (depths / [shot.camera.focal_px for shot in framed]).max())
    misses = np.linalg.norm(np.einsum("nij,nj->ni", across, middle - origins), axis=1)
    if misses.max() > MOST_MISS * size:
        raise InputError(
            f"Picture {misses.argmax() + 1} does not show the others' rock where its pose says; check "
            "the poses."
        )
    return middle, size


def about(shot: Shot, origin: Floats) -> Shot:
    """With that point as the world's origin."""
    world_from_camera = shot.camera.world_from_camera.copy()
    world_from_camera[:3, 3] -= origin
    return Shot(shot.pixels, Camera(world_from_camera, shot.camera.lens))
