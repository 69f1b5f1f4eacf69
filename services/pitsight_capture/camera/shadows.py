"""What the sun reaches: depth maps from its side, each fitted to one band of the camera's depths."""

from typing import NamedTuple

import numpy as np

from pitsight.arrays import Floats, inlined
from pitsight_capture.camera.sky import Sky
from pitsight_capture.camera.view import View
from pitsight_capture.vectors import Vector, moved, plus

BANDS, FURTHEST_M, SUN_DISTANCE_M = 3, 600.0, 20_000.0
FAINTEST_SUN = 0.2
"""As a share of the ambient light. A fainter sun casts no shadow."""


class Shadows(NamedTuple):
    nearness: Floats
    """(bands, size, size)"""
    grid_from_world: Floats
    ends_m: Floats
    texel_m: Floats


def cast_shadows(
    sky: Sky, view: View, nearness: Floats, corners: Floats, clusters: Floats, size: int
) -> Shadows:
    """`nearness` is what the view sees."""
    step = max(view.width // 80, 1)
    rows, columns = np.nonzero(nearness[::step, ::step] > 1 / FURTHEST_M)
    bands = BANDS if len(rows) and sky.sunlight[1] > FAINTEST_SUN * sky.ambient[1] else 0
    shadows = Shadows(
        np.zeros((bands, size, size), np.float32), np.zeros((bands, 3, 4)), np.zeros(bands), np.zeros(bands)
    )
    if not bands:
        return shadows
    depths = 1 / nearness[::step, ::step][rows, columns]
    rays = np.column_stack([columns * step, rows * step, np.ones(len(rows))]) @ view.ray_from_grid.T
    points, ahead = view.origin + rays * depths[:, None], -np.array(sky.towards_sun)
    across = np.cross(ahead, view.grid_from_world[2, :3] + (1e-3, 2e-3, 0))
    across /= np.linalg.norm(across)
    axes = np.array([across, np.cross(ahead, across), ahead])
    ends = np.geomspace(max(depths.min(), 8), max(1.1 * depths.max(), 9), bands + 1)
    for band in range(bands):
        inside = (depths <= 1.15 * ends[band + 1]) & (depths >= ends[band] / 1.15 * (band > 0))
        spots = points[inside if inside.any() else slice(None)] @ axes.T
        middle, extent = (spots.min(axis=0) + spots.max(axis=0)) / 2, 1.15 * np.ptp(spots, axis=0)[:2] + 6
        zoom, centre = size * SUN_DISTANCE_M / extent, (size - 1) / 2
        lens = np.array([[zoom[0], 0, centre], [0, zoom[1], centre], [0, 0, 1]])
        from_sun = View(lens @ np.column_stack([axes, (0, 0, SUN_DISTANCE_M) - middle]), size, size)
        shadows.nearness[band], shadows.grid_from_world[band] = (
            from_sun.cast(corners, clusters)[0],
            from_sun.grid_from_world,
        )
        shadows.ends_m[band], shadows.texel_m[band] = ends[band + 1], extent.max() / size
    return shadows


@inlined
def sunlit_share(shadows: Shadows, at: Vector, facing: Vector, depth_m: float) -> float:
    last = shadows.nearness.shape[1] - 1
    for band in range(len(shadows.ends_m)):
        if depth_m > shadows.ends_m[band]:
            continue
        # Lifted off the surface, which would otherwise shade itself.
        lift = 1.3 * shadows.texel_m[band] + 0.02
        x, y, distance = moved(shadows.grid_from_world[band], plus(at, facing, lift))
        x, y, own = x / distance, y / distance, 1 / (distance - lift)
        if 0 <= x < last and 0 <= y < last:
            column, row, nearness = int(x), int(y), shadows.nearness[band]
            right, down = x - column, y - row
            upper = (1 - right) * (nearness[row, column] < own) + right * (nearness[row, column + 1] < own)
            lower = (1 - right) * (nearness[row + 1, column] < own) + right * (
                nearness[row + 1, column + 1] < own
            )
            return float((1 - down) * upper + down * lower)
    return 1.0
