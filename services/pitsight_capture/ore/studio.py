"""One rock under one sky, which stay as they are while the camera goes round."""

from typing import NamedTuple

import numpy as np

from pitsight.arrays import Array, Floats, Ints, compiled
from pitsight.shape.cameras import Camera, centred_lens
from pitsight.shape.shots import Shot
from pitsight_capture.camera.scene import Scene, Triangles
from pitsight_capture.camera.shading import BOUNCE, normal_at
from pitsight_capture.camera.shadows import Shadows, sunlit_share
from pitsight_capture.camera.sky import Sky
from pitsight_capture.camera.surfaces import plain_colour
from pitsight_capture.camera.view import View
from pitsight_capture.meshes import Mesh
from pitsight_capture.ore.looks import Look, surface
from pitsight_capture.paint import Finish
from pitsight_capture.vectors import Vector, dot, mix, plus, scaled, square, times, turned, unit

LENGTH = 20.0
"""Every rock is filmed at this size, which suits the ray caster's tolerances."""
SHADOW_PX, SUN_DISTANCE = 192, 50 * LENGTH
BRIGHTEST = 0.92
"""No part of a rock is as white as the frame."""


class _Set(NamedTuple):
    triangles: Triangles
    textures: Floats
    look: Look
    sky: Sky
    shadows: Shadows
    exposure: float


class Studio:
    def __init__(self, rock: Mesh, look: Look, textures: Floats, sky: Sky, rng: np.random.Generator) -> None:
        """The rock is LENGTH long, and about the origin."""
        scene = Scene(rock.painted(Finish.EARTH.of(0)), room=0)
        self._corners, self._clusters = scene.triangles.corners, scene.clusters[0]
        x, y, z = sky.towards_sun
        texel = 2.1 * np.linalg.norm(rock.vertices, axis=1).max() / SHADOW_PX
        lens = centred_lens(float(SUN_DISTANCE / texel), SHADOW_PX, SHADOW_PX)
        sun = Camera.orbiting(np.arctan2(y, x), np.arcsin(z), SUN_DISTANCE, lens).grid_from_world
        lit = View(sun, SHADOW_PX, SHADOW_PX).cast(self._corners, self._clusters)[0]
        shadows = Shadows(lit[None], sun[None], np.array([np.inf]), np.array([texel]))
        # A camera's exposure makes up for the light, and for a part of the rock's own darkness.
        light = np.mean(sky.ambient) * 0.7 + np.mean(sky.sunlight) * 0.45
        exposure = rng.uniform(0.7, 1.4) * 0.42 / (light * np.mean(look.colour) ** 0.55)
        self._set = _Set(scene.triangles, textures, look, sky, shadows, float(exposure))

    def film(self, camera: Camera, size: int) -> tuple[Shot, Floats]:
        """The picture, from four rays a pixel, and the depths of the front and the back."""
        view = View(camera.grid_from_world, size, size)
        fine = view.window(-0.25, -0.25, 0.5, 2 * size, 2 * size)
        nearness, hits = fine.cast(self._corners, self._clusters)
        behind = view.cast_furthest(self._corners, self._clusters, 2 * float(nearness.max()))
        pixels, ranges = np.full((size, size, 4), 255, np.uint8), np.full((size, size, 2), np.nan, np.float32)
        x, y, z = map(float, view.origin)
        blur = 0.7 * camera.pixel_size / LENGTH
        _develop(self._set, (x, y, z), fine.ray_from_grid, blur, nearness, hits, behind, pixels, ranges)
        return Shot(pixels, camera), (ranges - camera.distance) / camera.pixel_size


@compiled
def _develop(
    on: _Set,
    origin: Vector,
    ray_from_grid: Floats,
    blur: float,
    nearness: Floats,
    hits: Ints,
    behind: Floats,
    pixels: Array,
    ranges: Floats,
) -> None:
    sky = on.sky
    below = times(plus(sky.ambient, sky.sunlight, sky.towards_sun[2]), BOUNCE)
    for row in range(len(pixels)):
        for column in range(len(pixels)):
            count, triangle, point, facing = 0, 0, (0.0, 0.0, 0.0), (0.0, 0.0, 0.0)
            for y in range(2 * row, 2 * row + 2):
                for x in range(2 * column, 2 * column + 2):
                    if hits[y, x] >= 0:
                        count, triangle = count + 1, hits[y, x]
                        step = turned(ray_from_grid, (float(x), float(y), 1.0))
                        point = plus(point, step, 1 / nearness[y, x])
                        facing = plus(facing, normal_at(on.triangles, origin, triangle, unit(step)), 1.0)
            pixels[row, column, 3] = 255 * count // 4
            if not count:
                continue
            point, facing = scaled(point, 1 / count), unit(facing)
            at, ray, paint = plus(origin, point, 1.0), unit(point), on.triangles.paint[triangle]
            albedo, bumped = surface(on.look, on.textures, at, facing, blur)
            if paint >> 24 == Finish.PLAIN:
                albedo = plain_colour(paint)
            sunlit = max(dot(bumped, sky.towards_sun), 0.0) * sunlit_share(on.shadows, at, facing, 0.0)
            light = plus(mix(below, sky.ambient, 0.55 + 0.45 * bumped[2]), sky.sunlight, sunlit)
            glint = square(square(square(square(dot(bumped, unit(plus(sky.towards_sun, ray, -1.0)))))))
            colour = plus(times(albedo, light), sky.sunlight, on.look.gloss * sunlit * glint)
            for channel in range(3):
                exposed = 1 - np.exp(-1.3 * on.exposure * colour[channel])
                pixels[row, column, channel] = 255 * BRIGHTEST * exposed ** (1 / 2.2)
            if behind[row, column] > 0:
                step = turned(ray_from_grid, (2 * column + 0.5, 2 * row + 0.5, 1.0))
                ranges[row, column, 0] = np.sqrt(dot(point, point))
                ranges[row, column, 1] = np.sqrt(dot(step, step)) / behind[row, column]
