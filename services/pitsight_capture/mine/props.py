"""Small things that are neither a person nor a vehicle, though many are the size of one."""

import numpy as np

from pitsight_capture.meshes import Mesh, box, circle, loft, lump, merge, prism, rod
from pitsight_capture.mine import structures
from pitsight_capture.mine.structures import Structure, leaves
from pitsight_capture.paint import BARK, ORE, foliage

FOOT_M = -0.3


def post(rng: np.random.Generator) -> Mesh:
    """From a bollard to a street light, perhaps with a sign or a box on it."""
    height = rng.uniform(0.7, 2.0) if rng.random() < 0.45 else rng.uniform(2, 5)
    solids = [rod((0, 0, FOOT_M), (0, 0, height), 0.025 + rng.exponential(0.06), 6)]
    if rng.random() < 0.5:
        deep, wide, tall = rng.uniform((0.02, 0.12, 0.25), (0.16, 0.45, 0.9))
        solids.append(box((-deep, deep), (-wide, wide), (height - tall, height)))
    return merge(solids)


def vessel(rng: np.random.Generator) -> Mesh:
    """A cone, drum, gas cylinder, pillar or clipped shrub."""
    height, radius = rng.uniform((0.5, 0.12), (2.4, 0.5))
    radii = radius * np.array([1, 1, 1] if rng.random() < 0.5 else [1, *rng.uniform((0.5, 0.1), (1.2, 1))])
    levels = zip(radii, (FOOT_M, height / 2, height), strict=True)
    return loft([np.column_stack([r * circle(8), np.full(8, z)]) for r, z in levels])


def cabinet(rng: np.random.Generator) -> Mesh:
    """A bin, crate, switch box or toilet."""
    x, y, z = rng.uniform((0.15, 0.12, 0.5), (0.8, 0.6, 2.3))
    return box((-x, x), (-y, y), (FOOT_M, z))


def skip(rng: np.random.Generator) -> Mesh:
    """A skip, generator, barrier or stack of pallets."""
    x, y, z = rng.uniform((0.9, 0.25, 0.7), (3, 1.2, 2.6))
    foot = x * min(rng.uniform(0.6, 1.5), 1)
    solids = [prism([(-foot, FOOT_M), (foot, FOOT_M), (x, z), (-x, z)], (-y, y))]
    if rng.random() < 0.3:
        solids.append(lump(rng, (0, 0, z), (0.8 * x, 0.8 * y, 0.4), 0.3))
    return merge(solids)


def bush(rng: np.random.Generator) -> Mesh:
    y, z = rng.uniform((0.2, 0.3), (1.2, 1.3))
    radii = (y * rng.uniform(1, 2.5), y, z)
    core = [lump(rng, (0, 0, 0.6 * z), np.multiply(radii, 0.8), 0.25)] if rng.random() < 0.6 else []
    return merge([*core, leaves(rng, (0, 0, 0.8 * z), radii, int(rng.integers(100, 700)))]).painted(
        foliage(y)
    )


def sapling(rng: np.random.Generator) -> Mesh:
    stem, crown = rng.uniform((1.2, 0.3), (3.5, 1.8))
    trunk = rod((0, 0, FOOT_M), (*rng.normal(0, 0.1, 2), stem + crown), rng.uniform(0.04, 0.3), 6)
    return merge(
        [
            trunk.painted(BARK),
            leaves(rng, (0, 0, stem + crown), (crown, crown, crown), int(rng.integers(100, 500))),
        ]
    ).painted(foliage(stem))


def rock(rng: np.random.Generator) -> Mesh:
    """A stone, or a heap as large as a car."""
    return lump(
        rng, (0, 0, 0.1), rng.uniform((0.25, 0.25, 0.3), (2.4, 1.2, 1.6)), rng.uniform(0.05, 0.3)
    ).painted(ORE)


def fence(rng: np.random.Generator) -> Mesh:
    half, height, pitch, rail = rng.uniform((0.8, 0.7, 0.3, 0.015), (6, 2.2, 2.5, 0.12))
    posts = [rod((x, 0, FOOT_M), (x, 0, height), 0.04) for x in np.arange(-half, half + 0.01, pitch)]
    rails = [rod((-half, 0, z), (half, 0, z), rail) for z in np.linspace(height, 0.4, rng.integers(1, 4))]
    return merge([*posts, *rails])


def frame(rng: np.random.Generator) -> Mesh:
    """Pipework, a trestle, a tripod or a heap of scrap."""
    size = rng.uniform((0.2, 0.15, 0.8), (1.2, 0.5, 2.0))
    ends = rng.uniform((-1, -1, 0), 1, (rng.integers(3, 12), 2, 3)) * size
    ends[:3, 0, 2] = FOOT_M
    return merge(rod(start, end, rng.uniform(0.02, 0.09)) for start, end in ends)


def kerb(rng: np.random.Generator) -> Mesh:
    x, y, z = rng.uniform((2, 0.1, 0.1), (8, 0.5, 0.9))
    return box((-x, x), (-y, y), (FOOT_M, z))


PROPS: tuple[Structure, ...] = (
    *(post, post, post, vessel, vessel, cabinet, cabinet, skip, skip, bush, bush, bush),
    *(
        sapling,
        sapling,
        rock,
        rock,
        fence,
        frame,
        frame,
        kerb,
        structures.hedge,
        structures.wall,
        structures.tree,
    ),
)
