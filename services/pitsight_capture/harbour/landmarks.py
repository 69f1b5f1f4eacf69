"""What stands on a shore. Each stands at the origin, with its long side along x and the water towards −y."""

import numpy as np

from pitsight.geometry.transforms import pose
from pitsight_capture.harbour import fittings
from pitsight_capture.meshes import Mesh, both_sides, box, circle, loft, lump, merge, prism, rod, rods
from pitsight_capture.mine.structures import leaves
from pitsight_capture.paint import BARK, BRIGHTS, STEEL, WALLS, WHITE, WORK_LAMP, Finish, shade_of

CONCRETE = (0xA8A49A, 0x8A867E, 0x9A7A62, 0xBCB8B0)


def tree(rng: np.random.Generator, green: int, is_bare: bool) -> Mesh:
    """Broad, slim or conical, in clumps of leaves; or winter's branches."""
    height, shape = rng.uniform(7, 22), rng.random()
    spread = height * (rng.uniform(0.12, 0.2) if shape < 0.3 else rng.uniform(0.26, 0.42))
    foliage, trunk = (
        Finish.LEAVES.of(shade_of([green], rng, 0.16)),
        rod((0, 0, -2), (0, 0, 0.7 * height), 0.018 * height, 4),
    )
    if is_bare:
        forks = np.outer(rng.uniform(0.15, 0.7, 45), (0, 0, height))
        tips = forks + rng.normal((0, 0, 0.3 * height), (0.5 * spread, 0.5 * spread, 0.06 * height), (45, 3))
        return merge([trunk, rods(forks, tips, 0.005 * height)]).painted(
            Finish.MATTE.of(shade_of((0x5A4C3E, 0x7A6A58), rng))
        )
    solids = [
        trunk.painted(BARK),
        lump(rng, (0, 0, 0.52 * height), (0.62 * spread, 0.62 * spread, 0.36 * height), 0.25),
    ]
    for level in np.linspace(0.24, 0.9, 8):
        reach = spread * (1.15 - level if shape < 0.15 else np.sqrt(1 - ((level - 0.5) / 0.48) ** 2))
        x, y = rng.normal(0, 0.3 * reach, 2)
        solids.append(
            leaves(rng, (x, y, level * height), (0.8 * reach, 0.8 * reach, 0.13 * height), 42, 0.55)
        )
    return merge(solids).painted(foliage)


def house(rng: np.random.Generator) -> Mesh:
    half, deep, eaves = rng.uniform((4, 4, 4), (14, 7, 16))
    gable = [(-deep, -3), (deep, -3), (deep, eaves), (0, eaves + deep * rng.uniform(0.5, 1)), (-deep, eaves)]
    body = prism(gable, (-half, half)).moved(pose(yaw=np.pi / 2 * (rng.random() < 0.75)))
    chimney = box((1, 1.8), (0.5, 1.3), (eaves, eaves + deep + 0.5)).painted(Finish.MATTE.of(0x6A4A3C))
    return merge([body.painted(Finish.FACADE.of(shade_of(WALLS, rng))), chimney])


def block(rng: np.random.Generator) -> Mesh:
    half, deep, top = rng.uniform(8, 28), rng.uniform(6, 12), 3.1 * int(3 + rng.exponential(4)) + 0.8
    body = box((-half, half), (-deep, deep), (-3, top)).painted(Finish.FACADE.of(shade_of(WALLS, rng)))
    cornice = box((-half - 0.4, half + 0.4), (-deep - 0.4, deep + 0.4), (top, top + 0.5))
    plant = box((-0.3 * half, 0.2 * half), (-3, 3), (top, top + rng.uniform(1, 4)))
    return merge([body, cornice, plant]).painted(Finish.MATTE.of(shade_of(CONCRETE, rng)))


def tower(rng: np.random.Generator) -> Mesh:
    """A steeple, or a banded chimney or lighthouse."""
    height, radius = rng.uniform((18, 1.5), (55, 4))
    if rng.random() < 0.5:
        spire = loft(
            [
                np.column_stack([size * circle(4), np.full(4, z)])
                for size, z in ((1.5 * radius, 0.6 * height), (0.05, height))
            ]
        )
        return merge(
            [
                box((-radius, radius), (-radius, radius), (-3, 0.6 * height)).painted(
                    Finish.FACADE.of(shade_of(WALLS, rng))
                ),
                spire.painted(Finish.MATTE.of(0x3E5A52)),
            ]
        )
    colours = shade_of((WHITE, *CONCRETE), rng), shade_of((0xB3221C, *CONCRETE), rng)
    return merge(
        rod(
            (0, 0, (k - 0.2) * height / 5), (0, 0, (k + 0.8) * height / 5), radius * (1 - 0.08 * k), 10
        ).painted(Finish.HULL.of(colours[k % 2]))
        for k in range(5)
    )


def shed(rng: np.random.Generator) -> Mesh:
    half, deep, eaves = rng.uniform((12, 8, 5), (45, 16, 14))
    gable = [(-deep, -3), (deep, -3), (deep, eaves), (0, eaves + 0.2 * deep), (-deep, eaves)]
    doors = [
        box((x, x + 4), (-deep - 0.1, -deep), (-1, 4)).painted(Finish.MATTE.of(0x34383C))
        for x in np.arange(3 - half, half - 5, 11)
    ]
    return merge([prism(gable, (-half, half)).moved(pose(yaw=np.pi / 2)), *doors]).painted(
        Finish.RIBBED.of(shade_of((*WALLS, *BRIGHTS[:3]), rng))
    )


def silos(rng: np.random.Generator) -> Mesh:
    radius, height = rng.uniform((3, 8), (10, 26))
    tanks = [
        rod((2.15 * radius * k, 0, -3), (2.15 * radius * k, 0, height), radius, 14)
        for k in range(-1, rng.integers(0, 3))
    ]
    return merge(tanks).painted(Finish.HULL.of(shade_of((WHITE, *CONCRETE), rng)))


def container_yard(rng: np.random.Generator) -> Mesh:
    return fittings.containers(
        (-20, rng.uniform(0, 30)), rng.uniform(3, 8), -0.3, int(rng.integers(2, 5)), rng
    )


def heap(rng: np.random.Generator) -> Mesh:
    return lump(rng, (0, 0, -1), rng.uniform((8, 6, 4), (22, 12, 9)), 0.08).painted(
        Finish.EARTH.of(shade_of((0x2A2A2C, 0xB8A070, 0x8A8680), rng))
    )


def gantry(rng: np.random.Generator) -> Mesh:
    height, half, girth = rng.uniform((14, 4, 0.4), (38, 9, 0.9))
    tip, apex = (0, -1.2 * height, height * rng.choice([1, 1.8])), (0, -half, 1.45 * height)
    members = [((x, y, -2), (x, y, height)) for x in (-half, half) for y in (-half, half)]
    members += [((x, -half, 0.4 * height), (x, half, height)) for x in (-half, half)]
    members += [((-half, y, z), (half, y, z)) for y in (-half, half) for z in (0.4 * height, height)]
    members += [
        ((0, 2 * half, height), (0, -half, height)),
        ((0, -half, height), tip),
        ((0, -half, height), apex),
        (apex, (0, 2 * half, height)),
        (apex, tip),
    ]
    ends = np.array(members)
    cab = box((-2.5, 2.5), (0, 1.5 * half), (height, height + 4)).painted(Finish.RIBBED.of(WHITE))
    return merge([rods(ends[:, 0], ends[:, 1], girth, 4), cab]).painted(
        Finish.ENAMEL.of(shade_of(BRIGHTS, rng))
    )


def street_lamp(rng: np.random.Generator) -> Mesh:
    height = rng.uniform(5, 11)
    return merge(
        [
            rod((0, 0, -1), (0, 0, height), 0.1).painted(Finish.MATTE.of(STEEL)),
            fittings.lamp((0, 0, height), 0.25, WORK_LAMP),
        ]
    )


def bridge(half_span: float, rng: np.random.Generator) -> Mesh:
    """Along x, from bank to bank: a girder, a truss or a row of arches, on piers."""
    deck, width, style = rng.uniform(9, 20), rng.uniform(4, 9), rng.integers(3)
    piers = np.linspace(-half_span, half_span, max(int(half_span / rng.uniform(25, 55)), 1) + 2)
    stone, steel = (
        Finish.MASONRY.of(shade_of(CONCRETE, rng)),
        Finish.ENAMEL.of(shade_of((0x4E6A5E, STEEL, 0x3A4048, *BRIGHTS[:3], WHITE), rng)),
    )
    solids = [box((x - 2, x + 2), (-width, width), (-2, deck)).painted(stone) for x in piers]
    solids.append(box((-half_span - 60, half_span + 60), (-width, width), (deck, deck + rng.uniform(1.2, 3))))
    if style:
        xs = np.linspace(piers[0], piers[-1], 10 * (len(piers) - 1) + 1)
        rise = (
            abs(np.sin(np.arange(len(xs)) * np.pi / 10)) * 0.2 * (piers[1] - piers[0]) + 2
            if style == 1
            else 0 * xs + 9
        )
        low, high = (np.column_stack([xs, 0 * xs + width, deck + z]) for z in (0 * xs, rise))
        solids.append(
            both_sides(
                merge(
                    [rods(high[:-1], high[1:], 0.6, 4), rods(low, high, 0.25), rods(low[:-1], high[1:], 0.2)]
                )
            )
        )
    return merge(solids).painted(steel)
