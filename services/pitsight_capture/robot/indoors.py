"""What a robot meets in a warehouse: its usual stock, litter, and things that do not belong there."""

import numpy as np

from pitsight.arrays import Floats
from pitsight.geometry.transforms import pose
from pitsight_capture.meshes import Mesh, box, circle, loft, lump, merge, rod
from pitsight_capture.paint import BRIGHTS, DARK_METAL, WALLS, Finish, shade_of
from pitsight_capture.robot.outdoors import patch
from pitsight_capture.robot.things import Thing

CARDBOARD, PINE = (0xB08A58, 0xC09C6C, 0x9C7848, 0xD8D4C8), (0xB89C6C, 0x9A7E54)


def _turned(profile: list[tuple[float, float]]) -> Mesh:
    """From radii and their heights."""
    return loft([np.column_stack([radius * circle(12), np.full(12, z)]) for radius, z in profile])


def _any_colour(rng: np.random.Generator) -> int:
    return int(rng.integers(1, 1 << 24))


def barrel(rng: np.random.Generator) -> Thing:
    radius, height = rng.uniform((0.2, 0.55), (0.3, 0.92))
    hoops = [
        _turned([(1.04 * radius, z - 0.015), (1.04 * radius, z + 0.015)])
        for z in height * np.r_[0.33, 0.66, 1]
    ]
    drum = _turned([(radius, 0), (radius, height)]).painted(Finish.HULL.of(shade_of(BRIGHTS, rng)))
    return Thing.of(merge([drum, *hoops]).painted(DARK_METAL), is_round=True)


def table(rng: np.random.Generator) -> Thing:
    x, y, z = rng.uniform((0.4, 0.3, 0.62), (0.9, 0.45, 0.82))
    legs = [
        rod((a * (x - 0.04), b * (y - 0.04), 0), (a * (x - 0.04), b * (y - 0.04), z), 0.03)
        for a in (-1, 1)
        for b in (-1, 1)
    ]
    top = box((-x, x), (-y, y), (z - 0.03, z + 0.04)).painted(Finish.MATTE.of(shade_of(PINE + WALLS, rng)))
    return Thing.of(merge([top, *legs]).painted(Finish.ENAMEL.of(shade_of(WALLS + BRIGHTS, rng))))


def extinguisher(rng: np.random.Generator) -> Thing:
    radius, height = rng.uniform((0.07, 0.4), (0.1, 0.58))
    bottle = _turned([(radius, 0), (radius, 0.85 * height), (0.3 * radius, height)])
    label = _turned([(1.03 * radius, 0.35 * height), (1.03 * radius, 0.55 * height)])
    parts = [
        bottle.painted(Finish.HULL.of(shade_of((0xC01A14,), rng))),
        label.painted(Finish.HULL.of(0xE8E4D8)),
        box((-0.05, 0.05), (-0.015, 0.015), (height, height + 0.07)).painted(DARK_METAL),
    ]
    return Thing.of(merge(parts), is_round=True)


def carton(size: Floats, rng: np.random.Generator) -> Mesh:
    """`size` is half its length, half its width, and its height."""
    x, y, z = size
    colour = shade_of(CARDBOARD if rng.random() < 0.8 else BRIGHTS, rng)
    return box((-x, x), (-y, y), (0, z)).painted(Finish.MATTE.of(colour))


def crate(rng: np.random.Generator) -> Thing:
    return Thing.of(carton(rng.uniform((0.15, 0.12, 0.2), (0.45, 0.35, 0.8)), rng))


def pallet(rng: np.random.Generator) -> Thing:
    bearers = [box((-0.6, 0.6), (y - 0.05, y + 0.05), (0, 0.12)) for y in (-0.35, 0, 0.35)]
    boards = [box((x - 0.06, x + 0.06), (-0.4, 0.4), (0.12, 0.145)) for x in np.linspace(-0.54, 0.54, 6)]
    load = carton(rng.uniform((0.3, 0.25, 0.3), (0.58, 0.39, 1.2)), rng).moved(pose((0, 0, 0.145)))
    parts = [*bearers, *boards, *[load] * (rng.random() < 0.7)]
    return Thing.of(merge(parts).painted(Finish.MATTE.of(shade_of(PINE, rng))))


def novelty(rng: np.random.Generator) -> Thing:
    """A ball, cone, ladder, sack or contraption, in any colour."""
    radius, height = rng.uniform((0.12, 0.25), (0.35, 0.9))
    kind, paint = rng.integers(5), Finish.CLOTH.of(_any_colour(rng))
    if kind == 0:
        mesh = _turned([(radius * np.sin(a), radius * (1 - np.cos(a))) for a in np.linspace(0.2, 2.94, 7)])
    elif kind == 1:
        mesh = _turned([(radius, 0), (0.75 * radius, 0.04), (0.1 * radius, height)])
    elif kind == 2:
        stiles = [
            rod((x * radius, y, 0), (0, y, 2 * height), 0.025) for x in (-1.5, 1.5) for y in (-0.2, 0.2)
        ]
        steps = np.linspace(0.15, 0.9, 4)[:, None] * (-1.5 * radius, 2 * height) + (1.5 * radius, 0)
        mesh = merge([*stiles, *(rod((x, -0.2, z), (x, 0.2, z), 0.025) for x, z in steps)])
    elif kind == 3:
        mesh = lump(rng, (0, 0, 0.3 * height), (1.3 * radius, radius, 0.4 * height), 0.2)
    else:
        ends = rng.uniform((-radius, -radius, 0), (radius, radius, height), (4, 2, 3))
        ends[:, 0, 2] = 0
        bars = (
            rod(pair[0], pair[1], rng.uniform(0.03, 0.1), 6).painted(Finish.ENAMEL.of(_any_colour(rng)))
            for pair in ends
        )
        mesh = merge(bars)
    return Thing.of(mesh.painted(paint), is_round=bool(kind != 2))


def sheet(rng: np.random.Generator) -> Thing:
    """Paper, flattened cardboard or a mat."""
    return Thing.of(carton(rng.uniform((0.1, 0.08, 0.006), (0.5, 0.35, 0.01)), rng), 20.0)


def stain(rng: np.random.Generator) -> Thing:
    paint = Finish.ENAMEL.of(shade_of((0x4A4844, 0x6A665C, 0x58504A), rng))
    return Thing.of(patch(rng.uniform(0.15, 0.7, 2), paint, rng, 0.005), 0.0, is_round=True)
