"""What a robot meets out of doors. Foliage that yields and foliage that does not differ only in its stems."""

from dataclasses import replace

import numpy as np

from pitsight.arrays import Floats
from pitsight_capture.meshes import Mesh, circle, loft, lump, merge, rod, rods
from pitsight_capture.mine.people import random_person
from pitsight_capture.paint import Finish, shade_of
from pitsight_capture.robot.things import Thing

LEAVES = (0x4E7A2A, 0x5E8434, 0x3E6626, 0x74903A, 0x8A9438, 0x567030)
STEMS = (0x5A4630, 0x6E5A3C, 0x4A3C2C, 0x66603A, 0x7A6A50)
ROCKS = (0x8C8880, 0x9A8C74, 0x66625E, 0xB0A898, 0x7C6450)
MUDS = (0x5A4632, 0x4E3E2E, 0x66503A)
SOFT_STEM_M, WOODY_STEM_M = (0.003, 0.009), (0.015, 0.035)
"""Radii."""
BENDING_N_PER_M3 = 1.8e8
"""A plant resists with this times the cube of its stems' radius: 5 to 130 N if soft, over 600 N if woody."""
PLANT_GIVE_M = 0.15


def leaves_at(spots: Floats, size_m: float, paint: int, rng: np.random.Generator) -> Mesh:
    corners = spots[:, None] + rng.uniform(-size_m, size_m, (len(spots), 3, 3))
    return Mesh(corners.reshape(-1, 3), np.arange(3 * len(spots)).reshape(-1, 3), paint)


def _shrub(stem_m: float, rng: np.random.Generator) -> Thing:
    spread, height = rng.uniform((0.25, 0.5), (0.55, 1.3))
    count = int(rng.integers(6, 12))
    outwards = circle(count) * rng.uniform(0.6, 1, (count, 1)) * spread
    feet = np.column_stack([0.45 * outwards, np.full(count, -0.05)])
    knees = np.column_stack([0.9 * outwards, rng.uniform(0.3, 0.55, count) * height])
    tips = np.column_stack([outwards + rng.normal(0, 0.05, (count, 2)), rng.uniform(0.7, 1, count) * height])
    stems = merge([rods(feet, knees, stem_m, 4), rods(knees, tips, 0.7 * stem_m)])
    which = rng.integers(count, size=rng.integers(90, 260))
    spots = knees[which] + (tips - knees)[which] * rng.uniform(-0.4, 1.1, (len(which), 1))
    crown = leaves_at(
        spots + rng.normal(0, 0.05, spots.shape), rng.uniform(0.04, 0.07), _leaf_paint(rng), rng
    )
    force = BENDING_N_PER_M3 * stem_m**3
    felt = Thing.of(
        stems.painted(Finish.MATTE.of(shade_of(STEMS, rng))), force / PLANT_GIVE_M, PLANT_GIVE_M, True
    )
    shift = felt.mesh.vertices[0] - stems.vertices[0]
    return replace(felt, mesh=merge([felt.mesh, replace(crown, vertices=crown.vertices + shift)]))


def _leaf_paint(rng: np.random.Generator) -> int:
    return Finish.LEAVES.of(shade_of(LEAVES, rng))


def soft_shrub(rng: np.random.Generator) -> Thing:
    return _shrub(rng.uniform(*SOFT_STEM_M), rng)


def woody_shrub(rng: np.random.Generator) -> Thing:
    return _shrub(rng.uniform(*WOODY_STEM_M), rng)


def tall_grass(rng: np.random.Generator) -> Thing:
    count, spread, height = int(rng.integers(60, 200)), rng.uniform(0.12, 0.3), rng.uniform(0.15, 0.55)
    blades = np.zeros((count, 3, 3))
    blades[..., :2] = rng.normal(0, spread, (count, 1, 2)) + rng.normal(0, 0.012, (count, 3, 2))
    blades[:, 2] += np.column_stack([rng.normal(0, 0.07, (count, 2)), rng.uniform(0.5, 1, count) * height])
    mesh = Mesh(blades.reshape(-1, 3), np.arange(3 * count).reshape(-1, 3), _leaf_paint(rng))
    return Thing.of(mesh, 150.0, is_round=True)


def patch(radii: Floats, paint: int, rng: np.random.Generator, height_m: float = 0.025) -> Mesh:
    """Something flat on the ground, with a ragged edge."""
    rim = circle(14) * radii * rng.uniform(0.88, 1.05, (14, 1))
    return loft([np.column_stack([rim, np.full(14, z)]) for z in (-0.02, height_m)]).painted(paint)


def shallow_mud(rng: np.random.Generator) -> Thing:
    mud = patch(rng.uniform(0.4, 1.0, 2), Finish.EARTH.of(shade_of(MUDS, rng)), rng)
    return Thing.of(mud, rng.uniform(200, 900), is_round=True)


def deep_mud(rng: np.random.Generator) -> Thing:
    """Water stands in it."""
    radii, colour = rng.uniform(0.5, 1.0, 2), shade_of(MUDS, rng)
    water = patch(0.85 * radii, Finish.GLASS.of(shade_of((0x2A2620,), rng)), rng, 0.035)
    return Thing.of(merge([patch(radii, Finish.EARTH.of(colour), rng), water]), 2e4, is_round=True)


def _stone(radii: Floats, colour: int, rng: np.random.Generator) -> Mesh:
    return lump(rng, (0, 0, 0.4 * radii[2]), radii, rng.uniform(0.08, 0.22)).painted(Finish.STONE.of(colour))


def rock(rng: np.random.Generator, colours: tuple[int, ...] = ROCKS) -> Thing:
    radii = rng.uniform((0.14, 0.14, 0.11), (0.5, 0.4, 0.4))
    return Thing.of(_stone(radii, shade_of(colours, rng), rng), is_round=True)


def pebbles(rng: np.random.Generator, colours: tuple[int, ...] = ROCKS) -> Thing:
    """Low enough to roll over."""
    colour = shade_of(colours, rng)
    stones = [_stone(rng.uniform(0.015, 0.04, 3), colour, rng) for _ in range(rng.integers(2, 8))]
    strewn = [replace(one, vertices=one.vertices + np.append(rng.normal(0, 0.25, 2), 0)) for one in stones]
    return Thing.of(merge(strewn), 300.0, is_round=True)


def trunk(rng: np.random.Generator) -> Thing:
    """A stump, a stake or a log."""
    radius, length = rng.uniform((0.04, 0.35), (0.15, 1.4))
    is_fallen = radius > 0.08 and rng.random() < 0.5
    ends = ((0, 0, 0.8 * radius), (length, 0, 0.8 * radius)) if is_fallen else ((0, 0, -0.1), (0, 0, length))
    wood = rod(ends[0], ends[1], radius, 7).painted(Finish.MATTE.of(shade_of(STEMS, rng)))
    return Thing.of(wood, is_round=not is_fallen)


def person(rng: np.random.Generator) -> Thing:
    """Never to be pushed, and so as hard as a rock."""
    return Thing.of(random_person(rng), is_round=True)
