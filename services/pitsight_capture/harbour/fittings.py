"""What stands on a deck."""

from itertools import pairwise

import numpy as np

from pitsight.arrays import Floats
from pitsight.geometry.transforms import pose
from pitsight_capture.harbour.hull import Hull
from pitsight_capture.meshes import Mesh, both_sides, box, circle, copies, loft, merge, rod, rods
from pitsight_capture.paint import BLACK, BRIGHTS, RUBBER, STEEL, WHITE, WORK_LAMP, Finish, shade_of

ORANGE, PALE = Finish.ENAMEL.of(0xE85A14), Finish.ENAMEL.of(WHITE)
CONTAINERS = (*BRIGHTS, 0x7A2420, 0x8A3A22, 0x1C4C9C, 0xA8AAA8)
Range = tuple[float, float]


def house(
    x: Range, half_width: float, z: Range, colour: int, rake: float = 0.1, windows: Finish = Finish.GLAZING,
    eaves: float = 0.15,
) -> Mesh:  # fmt: skip
    """One storey. Its front leans back by `rake` for each metre of height."""

    def plan(share: float, out: float = 0.0) -> list[tuple[float, float, float]]:
        rise = share * (z[1] - z[0])
        front, side = x[1] - rake * rise + out, half_width - min(abs(rake), 0.3) * 0.3 * rise + out
        rear, corner = x[0] + 0.25 * max(rake, 0) * rise - out, min(0.3 * side, 0.2 * (x[1] - x[0]))
        half = [(rear, side), (front - corner, side), (front, side - corner)]
        return [(px, py, z[0] + rise) for px, py in [*half, *((px, -py) for px, py in reversed(half))]]

    wall = Finish.ENAMEL.of(colour)
    roof = loft([plan(0.9, eaves), plan(1, eaves)]).painted(wall)
    if windows != Finish.GLAZING:
        return merge([loft([plan(0), plan(0.9)]).painted(windows.of(colour)), roof])
    band = loft([plan(0.45), plan(0.9)]).painted(windows.of(colour))
    return merge([loft([plan(0), plan(0.45)]).painted(wall), band, roof])


def railing(path: Floats, height: float = 1.0, paint: int = PALE) -> Mesh:
    """Along both sides."""
    thickness, up = 0.022 + float(np.ptp(path[:, 0])) / 3000, np.array([0, 0, height])
    starts, ends = [path, path[:-1] + up, path[:-1] + up / 2], [path + up, path[1:] + up, path[1:] + up / 2]
    return both_sides(rods(np.concatenate(starts), np.concatenate(ends), thickness)).painted(paint)


def roof_rail(x: Range, half_width: float, z: float) -> Mesh:
    return railing(np.linspace((x[0], half_width, z), (x[1], half_width, z), int((x[1] - x[0]) / 1.8) + 2))


def lamp(at: tuple[float, float, float], size: float, paint: int = WORK_LAMP) -> Mesh:
    return box((-size, size), (-size, size), (0, 2 * size)).moved(pose(at)).painted(paint)


def mast(x: float, foot: float, height: float, rng: np.random.Generator, paint: int = PALE) -> Mesh:
    """With yards, a radar and a lamp."""
    girth, top = 0.03 + 0.018 * height, foot + height
    yards = [
        rod((x, -span, z), (x, span, z), 0.55 * girth)
        for z, span in zip(
            foot + height * rng.uniform(0.45, 0.85, 2), height * rng.uniform(0.08, 0.25, 2), strict=True
        )
    ]
    radar = box(
        (x + girth, x + 0.16 * height),
        (-0.14 * height, 0.14 * height),
        (foot + 0.3 * height, foot + 0.34 * height),
    )
    stay = rod((x - 0.2 * height, 0, foot), (x, 0, foot + 0.6 * height), 0.6 * girth)
    return merge(
        [rod((x, 0, foot), (x, 0, top), girth, 5), *yards, radar, stay, lamp((x, 0, top), 1.3 * girth)]
    ).painted(paint)


def side_lights(x: float, half_width: float, z: float) -> Mesh:
    size = 0.06 + 0.02 * half_width
    return merge(
        [
            lamp((x, half_width, z), size, Finish.LAMP.of(0xFF2010)),
            lamp((x, -half_width, z), size, Finish.LAMP.of(0x10FF50)),
        ]
    )


def funnel(
    x: float, foot: float, radius: float, height: float, rng: np.random.Generator, y: float = 0.0
) -> Mesh:
    def ring(share: float) -> Floats:
        outline = circle(10) * (1.4, 1) * radius * (1 - 0.2 * share) + (x - 0.15 * height * share, y)
        return np.column_stack([outline, np.full(10, foot + share * height)])

    colour = shade_of(BRIGHTS, rng)
    bands = zip(
        pairwise((0, 0.55, 0.75, 0.88, 1)), (colour, shade_of(BRIGHTS, rng), colour, BLACK), strict=True
    )
    return merge(loft([ring(low), ring(high)]).painted(Finish.HULL.of(own)) for (low, high), own in bands)


def flag(x: float, foot: float, size: float, rng: np.random.Generator) -> Mesh:
    top = foot + 2.2 * size
    bands = [
        box(
            (x - 1.8 * size, x - 0.4 * size), (-0.01, 0.01), (top - (k + 1) * size / 3, top - k * size / 3)
        ).painted(Finish.MATTE.of(shade_of(BRIGHTS, rng)))
        for k in range(3)
    ]
    return merge([rod((x, 0, foot), (x - 0.4 * size, 0, top), 0.03).painted(PALE), *bands])


def tyres(hull: Hull, count: int, radius: float) -> Mesh:
    tyre = rod((0, -0.1, 0), (0, 0.3, 0), radius, 8).painted(RUBBER)
    return both_sides(copies(tyre, hull.gunwale(0.08, 0.9, count) - (0, 0, 1.3 * radius)))


def lifebuoys(x: Range, half_width: float, z: float, count: int = 2) -> Mesh:
    ring = rod((0, 0, 0), (0, 0.12, 0), 0.36, 8).painted(ORANGE)
    return both_sides(copies(ring, np.linspace((x[0], half_width, z), (x[1], half_width, z), count)))


def lifeboats(x: Range, half_width: float, z: float, count: int) -> Mesh:
    sections = [
        np.column_stack([np.full(6, at), size * circle(6)])
        for at, size in ((-3.2, 0.5), (-2.2, 1.2), (2, 1.2), (3.2, 0.4))
    ]
    spots = np.linspace((x[0], half_width, z), (x[1], half_width, z), count)
    return both_sides(copies(loft(sections).painted(ORANGE), spots))


def gear(hull: Hull, stations: Range, count: int, size: float, rng: np.random.Generator) -> Mesh:
    """Winches, lockers, vents and bollards."""
    palette = (WHITE, STEEL, BLACK, shade_of(BRIGHTS, rng), shade_of(BRIGHTS, rng))
    things = []
    for station in rng.uniform(*stations, count):
        a, b, c = size * rng.uniform(0.2, 0.8, 3)
        y = rng.uniform(-0.7, 0.7) * float(hull.half_beams(np.array(station)))
        shape = (
            box((-a, a), (-b, b), (0, 1.6 * c))
            if rng.random() < 0.6
            else rod((0, 0, 0), (0, 0, 2.4 * c), 0.4 * a, 6)
        )
        things.append(
            shape.moved(pose((hull.x(station), y, hull.deck(station)))).painted(
                Finish.ENAMEL.of(shade_of(palette, rng))
            )
        )
    return merge(things)


def crane(x: float, foot: float, height: float, reach: float, paint: int) -> Mesh:
    top = foot + height
    cab = box(
        (x - 0.15 * height, x + 0.15 * height), (-0.14 * height, 0.14 * height), (top - 0.3 * height, top)
    )
    tip = (x + reach, 0, top + 0.12 * abs(reach))
    jib, wire = rod((x, 0, top - 0.25 * height), tip, 0.05 * height), rod((x, 0, top), tip, 0.012 * height, 3)
    return merge([rod((x, 0, foot), (x, 0, top), 0.1 * height, 8), cab, jib, wire]).painted(paint)


def containers(x: Range, half_width: float, foot: float, tiers: int, rng: np.random.Generator) -> Mesh:
    """Stacks of uneven height. Those that their neighbours hide are left out."""
    length = 12.2 if rng.random() < 0.7 or tiers > 3 else 6.1
    bays, rows = max(int((x[1] - x[0]) / (length + 0.5)), 1), max(int(2 * half_width / 2.5), 1)
    heights = (
        rng.integers(max(tiers - 2, 1), tiers + 1, (bays, 1)) - (rng.random((bays, rows)) < 0.25)
    ).clip(1)
    around = np.pad(heights, 1)
    hidden = np.minimum.reduce(
        [around[:-2, 1:-1], around[2:, 1:-1], around[1:-1, :-2], around[1:-1, 2:], heights - 1]
    )
    levels = np.arange(tiers)
    cells = np.argwhere((levels < heights[..., None]) & (levels >= hidden[..., None]))
    unit = box((0, length), (0, 2.4), (0, 2.55))
    stacks = copies(unit, cells * (length + 0.5, 2.5, 2.6) + (x[0], -1.25 * rows, foot))
    paints = np.array([Finish.RIBBED.of(shade_of(CONTAINERS, rng)) for _ in range(8)], np.int32)
    return Mesh(
        stacks.vertices, stacks.triangles, np.repeat(rng.choice(paints, len(cells)), len(unit.triangles))
    )
