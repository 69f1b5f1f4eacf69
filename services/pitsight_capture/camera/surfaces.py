"""What each finish looks like at one point."""

import math

import numpy as np

from pitsight.arrays import Floats, inlined
from pitsight_capture.camera.textures import NOISE, PHOTO, STONES, chance, sample, stripes
from pitsight_capture.paint import Finish
from pitsight_capture.vectors import Vector, clamp, mix, scaled, square, times

LINEAR = ((np.arange(256) / 255) ** 2.2).astype(np.float32)
PANE, RUST, SOIL = (0.012, 0.017, 0.022), (0.16, 0.06, 0.025), (0.2, 0.15, 0.08)
GLYPHS = np.array(
    [0x7BED, 0x6BAE, 0x7927, 0x6B6E, 0x79E7, 0x5BED, 0x7497, 0x4927, 0x7B6F, 0x7BE4, 0x79CF, 0x7492]
)
"""Capital letters, three cells wide and five high."""

Look = tuple[Vector, float, float, float, float]
"""Albedo, gloss, how brightly it is lit from within at night, and two slopes of its relief."""


@inlined
def plain_colour(paint: int) -> Vector:
    return float(LINEAR[paint >> 16 & 255]), float(LINEAR[paint >> 8 & 255]), float(LINEAR[paint & 255])


@inlined
def look(textures: Floats, paint: int, triangle: int, at: Vector, facing: Vector, blur: float) -> Look:
    """`at` and `facing` are in the piece's own frame, and `blur` is a pixel's size there."""
    finish, colour = paint >> 24, plain_colour(paint)
    if finish == Finish.LAMP:
        return colour, 0.0, 12.0, 0.0, 0.0
    if finish == Finish.GLASS:
        return colour, 1.0, 0.0, 0.0, 0.0
    if finish == Finish.PLAIN:
        return colour, 0.15, 0.0, 0.0, 0.0
    is_level = abs(facing[2]) > 0.8
    u, v = (at[0], at[1]) if is_level else (at[0] if abs(facing[1]) > abs(facing[0]) else at[1], at[2])
    if finish == Finish.LEAVES:
        return _leaves(textures, colour, triangle, u, v, blur)
    if finish in (Finish.EARTH, Finish.GRASS, Finish.CANOPY, Finish.STONE):
        return _ground(textures, finish, colour, u, v, at[2], abs(facing[2]), blur)
    # On a wall the grime is drawn out, as it runs down.
    fine, streak, patch = sample(textures, NOISE, u + paint % 97, v if is_level else 0.3 * v, blur, 14.0)
    wear = 0.3 + chance(paint, 1)
    colour = scaled(colour, max(1 + wear * (0.07 * fine + 0.07 * patch), 0.2))
    if finish in (Finish.HULL, Finish.LETTERING, Finish.ENAMEL):
        if finish == Finish.LETTERING:
            colour = mix(
                colour, _contrasting(colour), _letters(-at[0] if at[1] > 0 else at[0], v, paint, blur)
            )
        stain = clamp(0.6 * (streak + 0.5 * fine + 1.3 * wear - 2.1))
        return mix(colour, RUST, 0.7 * stain), 0.45 * (1 - stain), 0.0, 0.012 * streak, 0.012 * patch
    if finish == Finish.RIBBED:
        rib = stripes(u, 0.35 + 0.9 * chance(paint, 2), 0.25, blur)
        return scaled(colour, 1.05 - 0.45 * rib), 0.2, 0.0, 0.0, 0.0
    if finish == Finish.MASONRY:
        course = math.floor(v / 0.6)
        block = stripes(u + 0.7 * course, 1.4, 0.94, blur) * stripes(v, 0.6, 0.88, blur)
        return scaled(colour, (0.55 + 0.5 * block) * (0.45 + 0.55 * clamp(at[2] - 0.3))), 0.0, 0.0, 0.0, 0.0
    if finish in (Finish.GLAZING, Finish.PORTHOLES, Finish.FACADE) and abs(facing[2]) < 0.6:
        return _windows(finish, colour, paint, u / max(abs(facing[0]), abs(facing[1])), v, blur)
    if finish == Finish.FACADE:
        roof = (0.2, 0.07, 0.04) if chance(paint, 3) < 0.45 else (0.07, 0.072, 0.08)
        return scaled(roof, max(1 + 0.2 * fine, 0.2)), 0.1, 0.0, 0.0, 0.0
    return colour, 0.05, 0.0, 0.03 * streak, 0.03 * patch


@inlined
def _contrasting(colour: Vector) -> Vector:
    return (0.02, 0.02, 0.03) if colour[1] > 0.3 else (0.8, 0.8, 0.78)


@inlined
def _letters(u: float, v: float, paint: int, blur: float) -> float:
    """Rows of words, one row to the metre."""
    column, row = math.floor(u / 0.15), math.floor((v - math.floor(v)) / 0.14) - 1
    if row < 0 or row > 4 or chance(column >> 2, paint) < 0.12:
        return 0.0
    glyph = GLYPHS[int(chance(paint, column >> 2) * len(GLYPHS))]
    inked = 0.0 if column & 3 == 3 else float(glyph >> (3 * row + 2 - (column & 3)) & 1)
    return inked + (0.45 - inked) * clamp(blur / 0.3 - 0.3)


@inlined
def _windows(finish: int, wall: Vector, paint: int, u: float, v: float, blur: float) -> Look:
    style = chance(paint, 4)
    if finish == Finish.GLAZING:
        pitch, storey = 0.8 + 0.8 * style, 100.0
        pane = stripes(u, pitch, 0.86, blur)
    elif finish == Finish.PORTHOLES:
        pitch, storey = 1.4 + 1.2 * style, 2.6
        pane = stripes(u, pitch, 0.35, blur) * stripes(v - 1.0, storey, 0.27, blur)
    else:
        pitch, storey = 2.2 + 1.8 * style, 3.1
        share = 0.35 + 0.6 * square(square(chance(paint, 5)))
        pane = stripes(u, pitch, share, blur) * stripes(v - 1.0, storey, 0.48, blur)
        wall = scaled(wall, 1 - 0.3 * style * stripes(v, storey, 0.08, blur))
    room = chance(math.floor(u / pitch) + paint, math.floor((v - 1.0) / storey))
    return (
        mix(wall, scaled(PANE, 1 + 7 * room * room * room), pane),
        pane,
        1.2 * pane * (room > 0.62),
        0.0,
        0.0,
    )


@inlined
def _leaves(textures: Floats, colour: Vector, triangle: int, u: float, v: float, blur: float) -> Look:
    tone, east, north = sample(textures, STONES, u, v, blur, 9.0)
    colour = scaled(colour, (0.6 + 0.8 * chance(triangle, 6)) * max(1 + 0.4 * tone, 0.15))
    return colour, 0.0, 0.0, 0.5 * east, 0.5 * north


@inlined
def _ground(
    textures: Floats, finish: int, colour: Vector, u: float, v: float, z: float, flat: float, blur: float
) -> Look:
    if finish == Finish.CANOPY:
        tone, east, north = sample(textures, STONES, u, v, blur, 150.0)
        leaves, _, wood = sample(textures, NOISE, u, v, blur, 60.0)
        return (
            scaled(colour, max(0.8 + 0.22 * tone + 0.25 * leaves + 0.1 * wood, 0.1)),
            0,
            0,
            0.3 * east,
            0.3 * north,
        )
    grain, east, north = sample(textures, NOISE, u, v, blur, 7.0)
    mottle, field, tint = sample(textures, NOISE, v, u, blur, 170.0)
    colour = times(colour, (1 + 0.06 * tint, 1.0, 1 - 0.06 * tint))
    if finish == Finish.GRASS:
        colour = mix(colour, SOIL, 0.7 * clamp(field - 0.6))
        return scaled(colour, max(1 + 0.2 * grain + 0.16 * mottle, 0.1)), 0.0, 0.0, 0.06 * east, 0.06 * north
    if len(textures) > PHOTO:
        photo = sample(textures, PHOTO, u, v, blur, 6.0)
        return scaled(photo, max(1 + 0.15 * mottle, 0.1)), 0.0, 0.0, 0.05 * east, 0.05 * north
    rubble = 1.0 if finish == Finish.STONE else clamp(5 * (0.98 - flat) + 0.4 * clamp(field - 0.5))
    tone, tilt_east, tilt_north = sample(textures, STONES, u, v, blur, 17.0)
    _, seam, _ = sample(textures, NOISE, 0.03 * u, z + 0.3 * field, blur, 60.0)
    shade = 1 + 0.1 * grain + 0.09 * mottle + rubble * (0.17 * tone + 0.17 * seam - 0.15)
    east, north = 0.04 * east + 0.2 * rubble * tilt_east, 0.04 * north + 0.2 * rubble * tilt_north
    return scaled(colour, max(shade, 0.1)), 0.0, 0.0, east, north
