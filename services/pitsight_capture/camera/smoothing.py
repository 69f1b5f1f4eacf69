"""Anti-aliasing. A pixel is shaded at its middle, and again only where its rim shows something else."""

from functools import lru_cache

import numpy as np

from pitsight.arrays import Floats, Ints, compiled, inlined
from pitsight_capture.camera.shading import Shot, shade
from pitsight_capture.paint import Finish


def picture_of_solids(shot: Shot) -> Floats:
    """A pixel for every ray, with its nearness last. The sky stays black."""
    image, is_solid = np.zeros((*shot.hits.shape, 4), np.float32), shot.hits >= 0
    image[is_solid, :3] = _shaded(shot, np.ascontiguousarray(np.argwhere(is_solid)[:, ::-1], np.int16))
    image[..., 3] = shot.nearness
    return image


def smooth_picture(shot: Shot) -> Floats:
    """A pixel for every second ray of every second row, under a tent filter."""
    height, width = shot.hits.shape[0] // 2, shot.hits.shape[1] // 2
    middles = _shaded(shot, _middles(width, height)).reshape(height, width, 3)
    image, rays, pixels = _blended(shot.hits, shot.triangles.paint, middles)
    _add(image, rays, pixels, _shaded(shot, rays))
    return image


def _shaded(shot: Shot, rays: Ints) -> Floats:
    colours = np.empty((len(rays), 3), np.float32)
    shade(shot, rays, colours)
    return colours


@lru_cache(4)
def _middles(width: int, height: int) -> Ints:
    rows, columns = np.indices((height, width), np.int16) * np.int16(2) + np.int16(1)
    return np.column_stack([columns.ravel(), rows.ravel()])


@inlined
def _weight(right: int, down: int) -> float:
    return 1 / 16 if right and down else 1 / 8


@inlined
def _alike(paint: Ints, one: int, other: int) -> bool:
    if one == other or min(one, other) < 0:
        return one == other
    finish = paint[one] >> 24
    return bool(paint[one] == paint[other] and (finish >= Finish.HULL or finish == Finish.LEAVES))


@compiled
def _blended(hits: Ints, paint: Ints, middles: Floats) -> tuple[Floats, Ints, Ints]:
    """The image, less the share of rays that no pixel's middle stands for; those; and their pixels."""
    height, width = middles.shape[:2]
    image, loose, count = middles.copy(), np.empty((2, 8 * height * width, 2), np.int16), 0
    for row in range(height):
        for column in range(width):
            x, y = 2 * column + 1, 2 * row + 1
            for down in range(-1, 2):
                for right in range(-1, 2):
                    other = hits[y + down, x + right]
                    if _alike(paint, hits[y, x], other):
                        continue
                    is_inside = 0 <= row + down < height and 0 <= column + right < width
                    is_known = is_inside and _alike(paint, other, hits[y + 2 * down, x + 2 * right])
                    for channel in range(3):
                        beside = middles[row + down, column + right, channel] if is_known else 0
                        image[row, column, channel] += _weight(right, down) * (
                            beside - middles[row, column, channel]
                        )
                    if not is_known:
                        loose[0, count, 0], loose[0, count, 1] = x + right, y + down
                        loose[1, count, 0], loose[1, count, 1] = column, row
                        count += 1
    return image, loose[0, :count].copy(), loose[1, :count].copy()


@compiled
def _add(image: Floats, rays: Ints, pixels: Ints, colours: Floats) -> None:
    for i in range(len(rays)):
        column, row = pixels[i, 0], pixels[i, 1]
        for channel in range(3):
            image[row, column, channel] += (
                _weight(rays[i, 0] - 2 * column - 1, rays[i, 1] - 2 * row - 1) * colours[i, channel]
            )
