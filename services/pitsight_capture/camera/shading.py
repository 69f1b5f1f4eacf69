"""From what each ray hit to the light that it brings."""

import math
from typing import NamedTuple

import numpy as np

from pitsight.arrays import Floats, Ints, compiled, inlined
from pitsight_capture.camera.scene import Triangles
from pitsight_capture.camera.shadows import Shadows, sunlit_share
from pitsight_capture.camera.sky import Sky, dome_colour, sky_colour
from pitsight_capture.camera.surfaces import look
from pitsight_capture.camera.textures import NOISE, sample
from pitsight_capture.camera.water import Water, water_colour
from pitsight_capture.paint import Finish
from pitsight_capture.vectors import (
    Vector,
    clamp,
    dot,
    edge_planes,
    grazing,
    mix,
    moved,
    plus,
    scaled,
    square,
    times,
    triple,
    turned,
    unit,
)

LAMP_COLOUR, BOUNCE, DUST_ALBEDO = (1.0, 0.82, 0.58), (0.2, 0.19, 0.16), (0.55, 0.45, 0.33)
CREASE_M = 0.9
"""How far from a corner its gloom reaches."""


class Shot(NamedTuple):
    """Everything that decides a ray's colour."""

    triangles: Triangles
    textures: Floats
    sky: Sky
    shadows: Shadows
    water: Water
    lamps: Floats
    """Rows of x, y, z and power."""
    dust: Floats
    origin: Vector
    ray_from_grid: Floats
    pixel_rad: float
    nearness: Floats
    hits: Ints


@compiled
def shade(shot: Shot, rays: Ints, colours: Floats) -> None:
    """The colour of each ray, given as its column and row."""
    for i in range(len(rays)):
        colours[i, 0], colours[i, 1], colours[i, 2] = _radiance(shot, rays[i, 0], rays[i, 1])


@inlined
def _radiance(shot: Shot, x: int, y: int) -> Vector:
    sky, triangle = shot.sky, shot.hits[y, x]
    step = turned(shot.ray_from_grid, (float(x), float(y), 1.0))
    ray = unit(step)
    if triangle < 0:
        return _dusty(shot, sky_colour(sky, shot.textures, ray, shot.pixel_rad), ray, 1e5)
    depth = 1 / shot.nearness[y, x]
    at, distance = plus(shot.origin, step, depth), depth * math.sqrt(dot(step, step))
    facing = normal_at(shot.triangles, shot.origin, triangle, ray)
    if shot.triangles.paint[triangle] >> 24 == Finish.WATER:
        sunlit = sunlit_share(shot.shadows, at, (0.0, 0.0, 1.0), depth)
        colour = water_colour(
            shot.water, sky, shot.textures, at, facing, ray, distance, x, y, shot.pixel_rad, sunlit
        )
    else:
        colour = _lit(shot, triangle, at, facing, ray, distance, depth, _openness(shot, x, y, depth))
    haze = dome_colour(sky.glow, (ray[0], ray[1], max(ray[2], 0.03)))
    return _dusty(shot, mix(haze, colour, math.exp(-sky.extinction * distance)), ray, distance)


@inlined
def normal_at(triangles: Triangles, origin: Vector, triangle: int, ray: Vector) -> Vector:
    """On the side that the ray comes from."""
    corners, normals = triangles.corners[triangle], triangles.normals[triangle]
    facing = triple(normals[0])
    if triangles.paint[triangle] >> 24 < Finish.HULL:
        return scaled(facing, -1.0 if dot(facing, ray) > 0 else 1.0)
    a, b = plus(triple(corners[0]), origin, -1.0), plus(triple(corners[1]), origin, -1.0)
    p, q, r, _ = edge_planes(a, b, plus(triple(corners[2]), origin, -1.0))
    # All three weights have the sign of the face's normal along the ray.
    facing = plus(
        plus(scaled(facing, -dot(p, ray)), triple(normals[1]), -dot(q, ray)), triple(normals[2]), -dot(r, ray)
    )
    return unit(facing)


@inlined
def _openness(shot: Shot, x: int, y: int, depth: float) -> float:
    """Less in corners. On a plane, nearness is the mean of that on two opposite sides."""
    height, width = shot.nearness.shape
    reach, gloom = min(max(2 * CREASE_M / (depth * shot.pixel_rad), 2.0), width / 50), 0.0
    for across, down in ((0.9, 0.3), (-0.2, 0.55), (0.1, 1.0), (0.35, -0.2)):
        right, below = int(across * reach), int(down * reach)
        if abs(right) <= x < width - abs(right) and abs(below) <= y < height - abs(below):
            sides = shot.nearness[y + below, x + right] + shot.nearness[y - below, x - right]
            rise = (0.5 * sides * depth - 1) * depth / CREASE_M
            gloom += clamp(3 * rise) * clamp(2 - 0.7 * rise)
    return 1 - 0.16 * gloom


@inlined
def _lit(
    shot: Shot,
    triangle: int,
    at: Vector,
    facing: Vector,
    ray: Vector,
    distance: float,
    depth: float,
    openness: float,
) -> Vector:
    sky, to_piece = shot.sky, shot.triangles.piece_from_world[shot.triangles.piece[triangle]]
    blur = distance * shot.pixel_rad / math.sqrt(max(abs(dot(facing, ray)), 0.03))
    albedo, gloss, glow, east, north = look(
        shot.textures,
        shot.triangles.paint[triangle],
        triangle,
        moved(to_piece, at),
        turned(to_piece, facing),
        blur,
    )
    bumped = unit((facing[0] + east, facing[1] + north, facing[2] + 0.5 * (east - north)))
    sunlit = max(dot(bumped, sky.towards_sun), 0.0)
    if sunlit > 0:
        sunlit *= sunlit_share(shot.shadows, at, facing, depth)
    below = times(plus(sky.ambient, sky.sunlight, sky.towards_sun[2]), BOUNCE)
    light = plus(scaled(mix(below, sky.ambient, 0.55 + 0.45 * bumped[2]), openness), sky.sunlight, sunlit)
    for lamp in range(len(shot.lamps)):
        to_lamp = plus(triple(shot.lamps[lamp]), at, -1.0)
        squared = dot(to_lamp, to_lamp) + shot.lamps[lamp, 3]
        light = plus(
            light,
            LAMP_COLOUR,
            shot.lamps[lamp, 3] / squared * (0.15 + max(dot(to_lamp, bumped), 0.0) / math.sqrt(squared)),
        )
    colour = times(albedo, light)
    if glow > 0:
        colour = plus(colour, albedo if glow > 2 else LAMP_COLOUR, glow * sky.lamplight)
    if gloss > 0.1:
        cosine = clamp(-dot(ray, bumped))
        away = plus(ray, bumped, 2 * cosine)
        mirrored = dome_colour(sky.glow, away) if away[2] > -0.05 else below
        colour = mix(colour, mirrored, gloss * openness * (0.05 + 0.07 * gloss + 0.5 * grazing(cosine)))
        colour = plus(
            colour,
            sky.sunlight,
            gloss * sunlit * square(square(max(1 - 22 * (1 - dot(away, sky.towards_sun)), 0.0))),
        )
    return colour


@inlined
def _dusty(shot: Shot, colour: Vector, ray: Vector, distance: float) -> Vector:
    """The LiDAR's spheres of dust, thinning outwards. They hide more from the eye than from a laser."""
    thickness = 0.0
    for i in range(len(shot.dust)):
        centre, radius = plus(triple(shot.dust[i]), shot.origin, -1.0), 1.3 * shot.dust[i, 3]
        along = dot(centre, ray)
        squared = along * along - dot(centre, centre) + radius * radius
        if squared > 0:
            half = np.sqrt(squared)
            crossed = max(min(along + half, distance) - max(along - half, 0.0), 0.0)
            thickness += 1.5 * shot.dust[i, 4] * crossed * square(squared / square(radius))
    if thickness == 0:
        return colour
    _, _, billow = sample(
        shot.textures, NOISE, ray[0] + 0.6 * ray[1], ray[2] + 0.3 * ray[1], shot.pixel_rad, 1.6
    )
    dust = times(DUST_ALBEDO, plus(shot.sky.ambient, shot.sky.sunlight, 0.5))
    return mix(dust, colour, math.exp(-thickness * max(1 + 0.25 * billow, 0.1)))
