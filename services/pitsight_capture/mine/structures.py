"""Things on a site that are not mining machines. Each stands at the origin, its long side along x."""

from collections.abc import Callable

import numpy as np

from pitsight.geometry.transforms import pose
from pitsight_capture.meshes import Mesh, both_sides, box, lump, merge, prism, rod
from pitsight_capture.paint import BARK, BRIGHTS, ORE, RUBBER, WALLS, Finish, chosen_by, foliage

FOOTING_M = -1.5
"""Structures reach below the ground, so that none floats where it is uneven."""

Structure = Callable[[np.random.Generator], Mesh]


def _block(rng: np.random.Generator, length: float, width: float, height: float) -> Mesh:
    ridge = rng.uniform(0.05, 0.45) * width if rng.random() < 0.6 else 0.01
    half = width / 2
    gable = [(-half, FOOTING_M), (half, FOOTING_M), (half, height), (0, height + ridge), (-half, height)]
    return prism(gable, (-length / 2, length / 2)).moved(pose(yaw=np.pi / 2))


def building(rng: np.random.Generator) -> Mesh:
    """From a hut to a workshop, often as large as a machine, with wings, awnings and plant on the roof."""
    length, width, height = rng.uniform((7, 5, 3), (32, 15, 12))
    solids = [_block(rng, length, width, height)]
    for _ in range(rng.integers(0, 4)):
        x, y = rng.uniform(-0.5, 0.5, 2) * (length, width)
        wing = _block(rng, *rng.uniform((2, 2, 0.4 * height), (0.6 * length, 0.8 * width, 1.35 * height)))
        solids.append(wing.moved(pose((x, y, 0), rng.integers(2) * np.pi / 2)))
    if rng.random() < 0.3:
        end, eaves = length / 2 + rng.uniform(3, 10), rng.uniform(0.6, 1.0) * height
        solids.append(box((length / 2, end), (-width / 2, width / 2), (eaves, eaves + 0.4)))
        solids.append(both_sides(rod((end, width / 2, FOOTING_M), (end, width / 2, eaves), 0.2)))
    return merge(solids).painted(
        (Finish.RIBBED if int(length * 99) % 2 else Finish.FACADE).of(chosen_by(WALLS, width))
    )


def containers(rng: np.random.Generator) -> Mesh:
    half = float(rng.choice([3.0, 6.1]))
    stacks = 2.6 * rng.integers(1, 4, rng.integers(1, 5))
    return merge(
        box((-half, half), (2.6 * i, 2.6 * i + 2.4), (FOOTING_M, top)).painted(
            Finish.RIBBED.of(chosen_by(BRIGHTS, stacks.sum() + 0.37 * i))
        )
        for i, top in enumerate(stacks)
    )


def tank(rng: np.random.Generator) -> Mesh:
    radius, size = rng.uniform(1.5, 5), rng.uniform(4, 13)
    if rng.random() < 0.6:
        return rod((0, 0, FOOTING_M), (0, 0, size), radius, 14).painted(
            Finish.HULL.of(chosen_by(WALLS, size))
        )
    barrel = rod((-size / 2, 0, radius / 2 + 1), (size / 2, 0, radius / 2 + 1), radius / 2, 10)
    return merge([barrel, box((-size / 3, size / 3), (-radius / 3, radius / 3), (FOOTING_M, 1.5))])


def wall(rng: np.random.Generator) -> Mesh:
    half, height = rng.uniform(4, 20), rng.uniform(1.2, 7)
    solids = [box((-half, half), (-0.2, 0.2), (FOOTING_M, height))]
    if rng.random() < 0.4:
        solids.append(box((half - 0.4, half), (0, rng.uniform(3, 12)), (FOOTING_M, height)))
    return merge(solids)


def pole(rng: np.random.Generator) -> Mesh:
    height, reach = rng.uniform(4, 16), rng.uniform(0.5, 6)
    arm = rod((0, -reach * rng.integers(2), height - 0.3), (0, reach, height), rng.uniform(0.08, 0.3))
    return merge([rod((0, 0, FOOTING_M), (0, 0, height), rng.uniform(0.1, 0.3), 5), arm])


def leaves(
    rng: np.random.Generator,
    centre: tuple[float, float, float],
    radii: tuple[float, float, float],
    count: int = 110,
    size: float = 1.0,
) -> Mesh:
    """Loose triangles in an ellipsoid, so that rays reach different depths as they do in foliage."""
    spots = rng.normal(size=(count, 1, 3))
    spots *= rng.uniform(0.4, 1, (count, 1, 1)) / np.linalg.norm(spots, axis=-1, keepdims=True)
    corners = (
        spots * radii
        + centre
        + rng.uniform(-1, 1, (count, 3, 3))
        * np.cbrt(np.prod(radii))
        * rng.uniform(2, 4)
        / np.sqrt(count)
        * size
    )
    return Mesh(corners.reshape(-1, 3), np.arange(3 * count).reshape(-1, 3))


def tree(rng: np.random.Generator) -> Mesh:
    height = rng.uniform(4, 17)
    spread, crown = height * rng.uniform(0.18, 0.5), height * rng.uniform(0.25, 0.45)
    trunk = rod((0, 0, FOOTING_M), (0, 0, height - crown), height * 0.025, 5)
    return merge([trunk.painted(BARK), leaves(rng, (0, 0, height - crown), (spread, spread, crown))]).painted(
        foliage(height)
    )


def hedge(rng: np.random.Generator) -> Mesh:
    half, width, height = rng.uniform((2, 1, 1), (10, 3, 4))
    return merge(
        [
            lump(rng, (0, 0, 0), (0.9 * half, 0.8 * width, height), 0.2),
            leaves(rng, (0, 0, 1), (half, width, height)),
        ]
    ).painted(foliage(height))


def conveyor(rng: np.random.Generator) -> Mesh:
    """An inclined belt on trestles, with a hopper at its foot: a machine's outline, but no machine."""
    half, width, low, high = rng.uniform((9, 0.7, 1.0, 3), (25, 1.6, 4.0, 14))
    depth = rng.uniform(0.6, 2.2)
    solids = [
        prism([(-half, low), (half, high), (half, high + depth), (-half, low + depth)], (-width, width))
    ]
    for share in np.linspace(0.1, rng.uniform(0.6, 1), rng.integers(2, 6)):
        x = (2 * share - 1) * half
        solids.append(both_sides(rod((x, 2 * width, FOOTING_M), (x, width, low + share * (high - low)), 0.2)))
    if rng.random() < 0.6:
        size = rng.uniform(1.5, 3.5)
        solids.append(box((-half - size, -half + size), (-size, size), (FOOTING_M, low + rng.uniform(1, 4))))
    if rng.random() < 0.4:
        solids.append(lump(rng, (half, 0, 0), (0.8 * high, 0.8 * high, 0.6 * high), 0.08).painted(ORE))
    return merge(solids)


def lorry(rng: np.random.Generator) -> Mesh:
    """A parked lorry or bus."""
    half, width, top = rng.uniform((3.4, 1.15, 2.8), (7, 1.3, 4))
    cabin = [(-0.95 * half, 0.9), (0.95 * half, 0.9), (0.9 * half, top)]
    axles = [
        rod((x, -width, 0.35), (x, width, 0.35), 0.38, 6).painted(RUBBER) for x in (-0.6 * half, 0.6 * half)
    ]
    body = box((-half, half), (-width, width), (0.3, 0.9))
    return merge([body, prism([*cabin, (-0.9 * half, top)], (-0.95 * width, 0.95 * width)), *axles])


def boulder(rng: np.random.Generator) -> Mesh:
    return lump(rng, (0, 0, 0.2), rng.uniform(0.6, 2.6) * rng.uniform(0.7, 1.3, 3), 0.25).painted(ORE)
