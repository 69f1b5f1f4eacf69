"""Tiling textures, each with its halvings, and how a ray reads them."""

import math
from functools import cache

import cv2
import numpy as np
from scipy.spatial import cKDTree

from pitsight.arrays import Floats, inlined
from pitsight_capture.vectors import Vector, mix, triple

SIZE, LEVELS = 512, 9
NOISE, WAVES, STONES, PHOTO = range(4)
"""Noise is rough, smooth and smoother; waves are two slopes and a height; stones are a tone and two slopes.

These have a mean of 0 and a deviation of 1. The photo is a user's, in linear RGB.
"""


def atlas(photo: Floats | None = None) -> Floats:
    """(textures, texels, 3)"""
    return _built_in() if photo is None else np.concatenate([_built_in(), _with_halvings(photo)[None]])


@cache
def _built_in() -> Floats:
    rng = np.random.default_rng(0)
    ky, kx = np.meshgrid(*[np.fft.fftfreq(SIZE, 1 / SIZE)] * 2, indexing="ij")
    k = np.hypot(kx, ky)

    def spectrum(power: float, lowest: float) -> Floats:
        shaped: Floats = np.fft.fft2(rng.normal(size=k.shape)) * (k * k + lowest**2) ** (-power / 2)
        return shaped

    swell = spectrum(2.3, 7) * (0.35 + (kx / (k + 1e-9)) ** 2) * np.exp(-((k / 130) ** 2))
    noise = np.fft.ifft2([spectrum(1.0, 4), spectrum(1.45, 3), spectrum(1.8, 3)]).real
    waves = np.fft.ifft2([1j * kx * swell, 1j * ky * swell, swell]).real
    grid = np.indices(k.shape).transpose(1, 2, 0) + 4 * noise[1, ..., None] / noise[1].std()
    gaps, cell = cKDTree(rng.uniform(0, SIZE, (700, 2)), boxsize=SIZE).query(grid % SIZE, 2)
    stones = rng.normal(size=(3, 700))[:, cell[..., 0]]
    stones[0] -= 3 * np.exp((gaps[..., 0] - gaps[..., 1]) / 1.5)
    layers = np.array([noise, waves, stones])
    layers = (layers - layers.mean(axis=(2, 3), keepdims=True)) / layers.std(axis=(2, 3), keepdims=True)
    return np.array([_with_halvings(layer.transpose(1, 2, 0)) for layer in layers])


def _with_halvings(image: Floats) -> Floats:
    image = np.ascontiguousarray(image, np.float32)
    sizes = [(SIZE >> level,) * 2 for level in range(LEVELS)]
    return np.concatenate(
        [cv2.resize(image, size, interpolation=cv2.INTER_AREA).reshape(-1, 3) for size in sizes]
    )


@inlined
def sample(textures: Floats, which: int, u: float, v: float, blur: float, tile: float) -> Vector:
    """At (u, v), of a texture that repeats every `tile`, without detail finer than `blur`."""
    size, start, texels = SIZE, 0, blur * SIZE / tile
    while texels > 1.5 and size > 2:
        size, start, texels = size >> 1, start + size * size, texels / 2
    x, y = u * size / tile - 0.5, v * size / tile - 0.5
    column, row, last = math.floor(x), math.floor(y), size - 1
    left, right = column & last, (column + 1) & last
    top, bottom = start + (row & last) * size, start + ((row + 1) & last) * size
    layer = textures[which]
    upper = mix(triple(layer[np.uint64(top + left)]), triple(layer[np.uint64(top + right)]), x - column)
    lower = mix(triple(layer[np.uint64(bottom + left)]), triple(layer[np.uint64(bottom + right)]), x - column)
    return mix(upper, lower, y - row)


@inlined
def stripes(at: float, period: float, share: float, blur: float) -> float:
    """How much of a stretch of length `blur` is covered by stripes, one in each period."""
    start, length = at / period - blur / period / 2, blur / period + 1e-6
    before, after = math.floor(start), math.floor(start + length)
    return (
        (after - before) * share + min(start + length - after, share) - min(start - before, share)
    ) / length


@inlined
def chance(a: int, b: int) -> float:
    """From 0 to 1, the same for the same numbers."""
    mixed = (a * 374761393 + b * 668265263) & 0xFFFFFFFF
    mixed = ((mixed ^ mixed >> 13) * 1274126177) & 0xFFFFFFFF
    return ((mixed ^ mixed >> 16) & 0xFFFF) / 65536
