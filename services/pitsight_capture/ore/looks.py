"""A rock's minerals, dust and relief, and the light that a point of it sends to the camera."""

import math
from typing import NamedTuple

import numpy as np

from pitsight.arrays import Floats, inlined
from pitsight_capture.camera.textures import NOISE, PHOTO, STONES, sample
from pitsight_capture.vectors import Vector, clamp, dot, mix, moved, plus, scaled, square, unit

MINERALS = np.array(  # Granite, basalt, limestone, sandstone, haematite, coal, malachite, slate.
    [
        (0.36, 0.33, 0.31), (0.11, 0.11, 0.12), (0.46, 0.44, 0.38), (0.4, 0.28, 0.17),
        (0.22, 0.1, 0.07), (0.05, 0.05, 0.055), (0.16, 0.24, 0.2), (0.17, 0.2, 0.24),
    ]
)  # fmt: skip


class Look(NamedTuple):
    """Its lengths are shares of the rock's."""

    texture_from_world: Floats
    colour: Vector
    stain: Vector
    stained: float
    """In deviations of the noise: 0 stains half of it."""
    dust: float
    grain: float
    mottling: float
    crystals: float
    bedding: float
    relief: float
    gloss: float
    tile: float


def random_look(is_generic: bool, length: float, rng: np.random.Generator) -> Look:
    colours = MINERALS[rng.integers(len(MINERALS), size=2)] * np.exp(rng.normal(0, 0.06, (2, 3)))
    colours[1] = np.sqrt(colours.prod(axis=0))
    colour, stain = (
        (float(r), float(g), float(b))
        for r, g, b in (rng.uniform(0.1, 0.85, (2, 3)) ** 2 if is_generic else colours)
    )
    natural, turn = float(not is_generic), np.linalg.qr(rng.normal(size=(3, 3)))[0]
    return Look(
        np.column_stack([turn / length, rng.uniform(0, 50, 3)]),
        colour,
        stain,
        stained=rng.uniform(-2.5, 0.3),
        dust=natural * max(rng.uniform(-0.5, 0.5), 0.0),
        grain=natural * rng.uniform(0.05, 0.3),
        mottling=natural * rng.uniform(0.03, 0.25),
        crystals=natural * max(rng.uniform(-0.3, 0.25), 0.0),
        bedding=natural * max(rng.uniform(-0.4, 0.35), 0.0),
        relief=natural * rng.uniform(0.04, 0.22),
        gloss=max(rng.uniform(-0.1, 0.08), 0.0),
        tile=rng.uniform(2.0, 6.0),
    )


@inlined
def _solid(textures: Floats, which: int, at: Vector, weights: Vector, blur: float, tile: float) -> Vector:
    """A flat texture, laid on along three axes."""
    total = (0.0, 0.0, 0.0)
    for axis in range(3):
        if weights[axis] > 0.02:
            u, v = at[(axis + 1) % 3], at[(axis + 2) % 3]
            total = plus(total, sample(textures, which, u, v, blur, tile), weights[axis])
    return total


@inlined
def surface(
    look: Look, textures: Floats, point: Vector, facing: Vector, blur: float
) -> tuple[Vector, Vector]:
    """The albedo and the bumped normal. `blur` is a pixel's size, as a share of the rock's length."""
    at = moved(look.texture_from_world, point)
    x, y, z = unit(plus(moved(look.texture_from_world, plus(point, facing, 1.0)), at, -1.0))
    weights = square(square(x)), square(square(y)), square(square(z))
    weights = scaled(weights, 1 / dot(weights, (1.0, 1.0, 1.0)))
    fine, rough, broad = _solid(textures, NOISE, at, weights, blur, look.tile)
    tone, tilt, lean = _solid(textures, STONES, at, weights, blur, 0.6 * look.tile)
    bump = 0.7 * tilt + 0.6 * fine, 0.7 * lean + 0.6 * rough, 0.6 * (fine - tone)
    bumped = unit(plus(facing, bump, look.relief))
    if len(textures) > PHOTO:
        return _solid(textures, PHOTO, at, weights, blur, 0.4 * look.tile), bumped
    _, seam, _ = sample(textures, NOISE, 0.03 * at[0], at[2] + 0.01 * broad, blur, look.tile)
    shade = look.grain * fine + look.mottling * rough + look.crystals * tone + look.bedding * seam
    colour = scaled(mix(look.colour, look.stain, clamp(1.5 * (broad + look.stained))), math.exp(shade))
    return mix(colour, (0.4, 0.36, 0.3), look.dust * clamp(2 * bumped[2] - 0.8)), bumped
