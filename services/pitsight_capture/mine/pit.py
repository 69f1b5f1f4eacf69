"""The ground of an open pit: benches, berms, a haul ramp, muck piles and roughness."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from pitsight.arrays import Floats
from pitsight_capture.mine.ground import CELL_M, Ground
from pitsight_capture.mine.settings import PitSettings

RIM_M = 60.0
"""Ground kept around the pit, for workshops and streets."""
FLOOR_HALF_WIDTH_M = 42.0
RAMP_GRADE = 0.1
RAMP_HALF_WIDTH_M = 14.0
BENCH_HEIGHT_M = 12.6


@dataclass(frozen=True)
class Pit:
    ground: Ground
    ramp: Floats
    """The haul road's centre line (N, 2), from the rim to the floor."""
    half_size: Floats
    """Half the length and width of the opening."""


def dig(settings: PitSettings, rng: np.random.Generator) -> Pit:
    length, width, depth = np.array([settings.length_m, settings.width_m, settings.depth_m]) * rng.uniform(
        0.96, 1.04, 3
    )
    half_size = np.array([length, width]) / 2
    xs, ys = (
        np.arange(-(n := int((half + RIM_M) / CELL_M)), n + 1, dtype=np.float32) * CELL_M
        for half in half_size
    )
    inset = _distance_inside_outline(xs, ys, half_size, rng)
    heights = _benches(inset, depth, rng)
    ramp = _ramp_line(Ground(xs, ys, ndimage.uniform_filter(heights, 31)), depth, rng)
    heights, off_road = _carve_ramp(Ground(xs, ys, heights), ramp, depth)
    _heap_muck(heights, inset, off_road, rng)
    roughness = rng.uniform(0.4, 1.4)
    heights += roughness * (0.35 * _noise(heights.shape, 45, rng) + 0.08 * _noise(heights.shape, 4, rng))
    heights[[0, -1]] = heights[:, [0, -1]] = 0  # The edge meets the plain.
    return Pit(Ground(xs, ys, heights), ramp, half_size)


def _noise(shape: tuple[int, ...], wavelength_m: float, rng: np.random.Generator) -> Floats:
    """Smooth noise between −1 and 1."""
    step = wavelength_m / CELL_M
    field = rng.uniform(-1, 1, [int(size / step) + 3 for size in shape]).astype(np.float32)
    for size in shape:
        blend, index = np.modf(np.arange(size) / step + rng.random())
        low, weight = index.astype(int), _smoothstep(blend).astype(np.float32)[:, None]
        field = (field[low] * (1 - weight) + field[low + 1] * weight).T
    return np.ascontiguousarray(field)


def _smoothstep(value: Floats) -> Floats:
    clipped: Floats = np.clip(value, 0, 1)
    return clipped * clipped * (3 - 2 * clipped)


def _distance_inside_outline(xs: Floats, ys: Floats, half_size: Floats, rng: np.random.Generator) -> Floats:
    """Metres from the crest of an irregular outline, negative outside it."""
    angle = np.linspace(0, 2 * np.pi, 720)
    power = rng.uniform(2.2, 4.0)
    radius = (abs(np.cos(angle)) ** power + abs(np.sin(angle)) ** power) ** (-1 / power)
    radius *= 1 + sum(
        rng.uniform(0, 0.2) / k * np.cos(k * angle + rng.uniform(0, 2 * np.pi)) for k in range(2, 8)
    )
    outline = radius[:, None] * np.stack([np.cos(angle), np.sin(angle)], axis=1)
    outline = (outline - outline.min(axis=0)) / np.ptp(outline, axis=0) * 2 - 1
    u, v = xs[:, None] / half_size[0], ys[None, :] / half_size[1]
    edge = np.interp(
        np.arctan2(v, u), np.arctan2(outline[:, 1], outline[:, 0]), np.hypot(*outline.T), period=2 * np.pi
    )
    apron_m = 9.0
    grown = np.hypot(u, v) < edge + apron_m / half_size.mean()
    inset: Floats = ndimage.distance_transform_edt(grown).astype(np.float32) * CELL_M - apron_m
    return inset


def _benches(inset: Floats, depth: float, rng: np.random.Generator) -> Floats:
    """Step down to the floor. A bench is a wide working level in some places and a ledge in others."""
    count = max(round(depth / (BENCH_HEIGHT_M * rng.uniform(0.85, 1.2))), 1)
    drops = rng.uniform(0.9, 1.1, count)
    drops *= depth / drops.sum()
    faces = drops / np.tan(np.radians(rng.uniform(52, 72)))
    widths = [7 + 42 * _smoothstep(0.4 + 1.6 * _noise(inset.shape, 190, rng)) for _ in range(count - 1)]
    room = max(inset.max() - FLOOR_HALF_WIDTH_M - faces.sum(), 1.0)
    squeeze = np.minimum(room / sum(widths, np.ones_like(inset)), 1)
    ragged = inset + 2.0 * _noise(inset.shape, 22, rng) + 0.7 * _noise(inset.shape, 5, rng)
    berm_height = rng.uniform(1.2, 2.4) * _smoothstep(0.9 + 2.5 * _noise(inset.shape, 70, rng))
    heights, crest = np.zeros_like(inset), np.zeros_like(inset)
    for drop, face, width in zip(drops.tolist(), faces.tolist(), [*widths, 0], strict=True):
        past_crest = ragged - crest
        heights += berm_height * np.clip(1 - abs(past_crest + 2.8) / 2.8, 0, 1)
        heights -= drop * np.clip(past_crest / face, 0, 1)
        crest += face + width * squeeze
    return heights


def _ramp_line(smoothed: Ground, depth: float, rng: np.random.Generator) -> Floats:
    """Spiral down the wall, staying where the wall is as deep as the road should be."""
    deepest = np.argwhere(smoothed.heights <= 0.95 * smoothed.heights.min()).mean(axis=0).astype(int)
    centre = np.array([smoothed.xs[deepest[0]], smoothed.ys[deepest[1]]])
    radii = np.arange(20.0, smoothed.xs[-1], 2.0)
    angle, turn = rng.uniform(0, 2 * np.pi), rng.choice([-1, 1])
    line: list[Floats] = []
    step_m, travelled = 6.0, 0.0
    while travelled * RAMP_GRADE < depth:
        ray = centre + radii[:, None] * (np.cos(angle), np.sin(angle))
        above = smoothed.height(ray) >= -max(travelled * RAMP_GRADE, 2.0)
        nearest = int(np.argmax(above)) if above.any() else -1
        travelled += min(float(np.linalg.norm(ray[nearest] - line[-1])), step_m) if line else 0.0
        line.append(ray[nearest])
        angle += turn * step_m / radii[nearest]
    smooth = ndimage.gaussian_filter1d(np.array(line), 4, axis=0, mode="nearest")
    along = np.concatenate([[0], np.cumsum(np.linalg.norm(np.diff(smooth, axis=0), axis=1))])
    return np.stack([np.interp(np.arange(0, along[-1], 1.0), along, column) for column in smooth.T], axis=1)


def _carve_ramp(ground: Ground, ramp: Floats, depth: float) -> tuple[Floats, Floats]:
    """The heights with the road cut and filled, and each cell's distance from the road's edge."""
    level = np.full(ground.heights.shape, np.nan, np.float32)
    level[ground.cell(ramp)] = np.linspace(0, -depth, len(ramp))
    distance, nearest = ndimage.distance_transform_edt(np.isnan(level), return_indices=True)
    road, off_road = level[tuple(nearest)], distance.astype(np.float32) * CELL_M - RAMP_HALF_WIDTH_M
    shoulder = np.maximum(off_road - 4, 0)
    heights = np.clip(ground.heights, road - 0.9 * shoulder, road + 2.0 * shoulder)
    heights += 1.8 * np.clip(1 - abs(off_road - 2) / 2.5, 0, 1)
    return heights, off_road


def _heap_muck(heights: Floats, inset: Floats, off_road: Floats, rng: np.random.Generator) -> None:
    """Piles of rock, pointed, rounded or flat-topped, many as large as a machine."""
    lumps = 0.7 * _noise(heights.shape, 4, rng) + 1.2 * _noise(heights.shape, 11, rng)
    reach = 20
    spots = np.argwhere(((inset > -5) & (off_road > 18))[reach:-reach, reach:-reach])
    dx, dy = np.mgrid[-reach:reach, -reach:reach] * CELL_M
    for i, j in spots[rng.integers(len(spots), size=rng.integers(20, 40))]:
        window = np.s_[i : i + 2 * reach, j : j + 2 * reach]
        angle, stretch = rng.uniform(0, np.pi), rng.uniform(1, 1.8)
        along, across = dx * np.cos(angle) + dy * np.sin(angle), dy * np.cos(angle) - dx * np.sin(angle)
        height, slope, rounding, flat_top = rng.uniform((2, 0.6, 1, 0.7), (10, 1.1, 2.2, 1.6))
        fall = (slope * np.hypot(along / stretch, across) / height) ** rounding
        pile = height * np.minimum(1 - fall, flat_top) + rng.uniform(0, 1.4) * lumps[window]
        base = heights[i + reach, j + reach]
        # Rock thrown over a crest would run down the face, so a pile ends there.
        resting = (pile > 0) & (heights[window] > base - 3)
        heights[window] = np.where(resting, np.maximum(heights[window], base + pile), heights[window])
