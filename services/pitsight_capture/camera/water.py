"""The ripples, reflections and foam on water."""

import math
from typing import NamedTuple

from pitsight.arrays import Floats, inlined
from pitsight_capture.camera.sky import Sky, sky_colour
from pitsight_capture.camera.textures import NOISE, WAVES, sample
from pitsight_capture.vectors import Vector, clamp, dot, grazing, mix, plus, scaled, times, triple, unit


class Water(NamedTuple):
    colour: Vector
    ripple: float
    drift_m: float
    wakes: Floats
    """Rows of x, y, the heading's cosine and sine, half length, half beam and strength."""
    reflection: Floats
    """(rows, columns, 4): the mirrored view, with its nearness last. It has a pixel for every 4 × 4 rays."""


@inlined
def water_colour(
    water: Water, sky: Sky, textures: Floats, at: Vector, swell: Vector, ray: Vector,
    distance: float, x: int, y: int, pixel_rad: float, sunlit: float,
) -> Vector:  # fmt: skip
    blur, dip = distance * pixel_rad, max(-ray[2], 1e-4)
    long_blur = blur / math.sqrt(dip * math.sqrt(dip))
    near = sample(textures, WAVES, at[0] + water.drift_m, at[1], long_blur, 13.0)
    wide = sample(
        textures, WAVES, 0.8 * at[0] + 0.6 * at[1], 0.8 * at[1] - 0.6 * at[0] + water.drift_m, long_blur, 57.0
    )
    _, gust, _ = sample(textures, NOISE, at[0], at[1], long_blur, 420.0)
    # Far waves are seen from the side, so their faces shrink with distance only as fast as their lengths.
    along = 0.5 * x * blur * 0.35
    faces, _, _ = sample(textures, NOISE, along, 2.5 * distance * dip * math.log(distance), 1.5 * blur, 26.0)
    ripple = water.ripple * max(1 + 0.3 * gust, 0.25)
    lean = ripple * (1 - clamp(4 * dip)) * (0.75 + 0.6 * faces)
    east = ripple * (0.7 * near[0] + 0.45 * wide[0]) - lean * ray[0]
    north = ripple * (0.7 * near[1] + 0.45 * wide[1]) - lean * ray[1]
    facing = unit((swell[0] + east, swell[1] + north, 1.0))
    cosine = max(-dot(ray, facing), 0.02)
    away = plus(ray, facing, 2 * cosine)
    away = unit((away[0], away[1], abs(away[2])))
    mirrored = sky_colour(sky, textures, away, 0.04)
    rows, columns = water.reflection.shape[:2]
    to_side, up = ray[0] * facing[1] - ray[1] * facing[0], away[2] - dip
    row = min(max(y / 4 + 0.16 * up / pixel_rad, 0.0), rows - 1.0)
    column = min(max(x / 4 + 0.3 * to_side * (dip + 0.03) / pixel_rad, 0.0), columns - 1.001)
    first, second = water.reflection[int(row), int(column)], water.reflection[int(row), int(column) + 1]
    share, own = column - int(column), 1.15 / distance
    hidden = (1 - share) * (0 < first[3] < 1.5 * own) + share * (0 < second[3] < 1.5 * own)
    thing = mix(triple(first if first[3] > 0 else second), triple(second if second[3] > 0 else first), share)
    mirrored = mix(mirrored, thing, hidden * max(1 - 2.2 * ripple, 0.4))
    light = plus(sky.ambient, sky.sunlight, sunlit * max(dot(facing, sky.towards_sun), 0.0))
    colour = mix(times(water.colour, light), mirrored, 0.02 + 0.9 * grazing(cosine))
    glint = max(1 - (1 - dot(away, sky.towards_sun)) * 130, 0.0)
    colour = plus(colour, sky.sunlight, 3 * glint * glint * sunlit * (1 - hidden))
    foam = max(_wakes(water.wakes, at), 6 * max(water.ripple - 0.16, 0.0) * (wide[2] + 0.5 * near[2] - 1.7))
    if foam > 0.02:
        froth, swirl, _ = sample(textures, NOISE, at[0], at[1], long_blur, 19.0)
        colour = mix(
            colour,
            scaled(light, 0.75),
            clamp(1.6 * foam + 0.3 * froth + 0.2 * swirl - 0.55) * clamp(5 * foam),
        )
    return colour


@inlined
def _wakes(wakes: Floats, at: Vector) -> float:
    foam = 0.0
    for i in range(len(wakes)):
        east, north, half_length, half_beam = (
            at[0] - wakes[i, 0],
            at[1] - wakes[i, 1],
            wakes[i, 4],
            wakes[i, 5],
        )
        behind = 1.02 * half_length - east * wakes[i, 2] - north * wakes[i, 3]
        aside, tail = abs(north * wakes[i, 2] - east * wakes[i, 3]), 2 * half_length + 14 * half_beam
        if 0 < behind < tail and aside < 1.6 * half_beam + 0.1 * behind:
            edge = half_beam * min(0.3 + behind / half_beam / 2, 1.1) + 0.06 * behind
            bow = clamp(1 - abs(aside - edge) / (0.5 * half_beam)) / (1 + behind / (7 * half_beam))
            wash = (
                clamp(1.4 - aside / half_beam)
                * clamp((tail - behind) / (14 * half_beam))
                * (behind > 1.9 * half_length)
            )
            foam = max(foam, wakes[i, 6] * max(bow, wash))
    return foam
