"""Ships of the sea and of rivers. Each function builds one of its kind, unlike any other."""

import numpy as np

from pitsight.geometry.transforms import pose
from pitsight_capture.harbour import fittings as fit
from pitsight_capture.harbour.boats import DECKS, WORKING
from pitsight_capture.harbour.hull import Hull
from pitsight_capture.meshes import Mesh, both_sides, box, copies, loft, lump, merge, prism, rod
from pitsight_capture.mine.light_vehicle import random_light_vehicle
from pitsight_capture.paint import BLACK, BRIGHTS, STEEL, WHITE, Finish, shade_of

FREIGHT = (*WORKING, BLACK, BLACK, 0x18203A, 0x2E3236, 0x6A7076, 0x5A2A22)
HATCHES = (0xA8ACB0, 0xC4C6C8, 0x7A3A2A, 0x3E6A4A, 0x2A5A98, 0x5A5E62, 0x5A4436)
BULK = (0x1E1E20, 0xB89C6C, 0x7E7A74, 0x5A3A2A)


def cargo_ship(rng: np.random.Generator) -> Mesh:
    return _river_freighter(rng) if rng.random() < 0.55 else _sea_freighter(rng)


def _sea_freighter(rng: np.random.Generator) -> Mesh:
    length = rng.uniform(70, 210)
    hull = Hull(
        length,
        length / rng.uniform(6, 7.2),
        length * rng.uniform(0.028, 0.055),
        0.02 * length,
        0.17,
        2.4,
        0.6,
        0.8,
        0.6,
    )
    x, z, half = hull.x, hull.deck(0.4), 0.4 * hull.beam
    top = z + 2.6 * (2 + length // 42)
    solids = [
        hull.mesh(shade_of(FREIGHT, rng), shade_of(DECKS, rng), rng),
        _cargo(hull, (0.2, 0.87), int(2 + length // 50), rng),
    ]
    solids += [
        fit.house((x(0.08), x(0.17)), half, (z, top), WHITE, 0, Finish.PORTHOLES),
        fit.house((x(0.11), x(0.172)), 1.2 * half, (top, top + 3), WHITE, -0.1),
    ]
    solids += [
        box((x(0.065), x(0.173)), (-half - 0.8, half + 0.8), (level, level + 0.2)).painted(fit.PALE)
        for level in np.arange(z + 2.6, top, 2.6)
    ]
    solids += [
        fit.funnel(x(0.055), z, 0.017 * length, top - z + 3, rng),
        fit.mast(x(0.14), top + 3, 0.05 * length, rng),
        fit.side_lights(x(0.16), 1.2 * half, top + 3),
    ]
    solids += [
        fit.mast(x(0.95), hull.deck(0.95), 0.06 * length, rng),
        fit.lifeboats((x(0.12),) * 2, half + 1.2, z + 4.5, 1),
    ]
    if rng.random() < 0.45:
        paint = Finish.ENAMEL.of(shade_of((0xE0C060, WHITE, STEEL), rng))
        solids += [
            fit.crane(x(station), z, 0.1 * length, 0.15 * length, paint)
            for station in np.linspace(0.3, 0.7, rng.integers(2, 4))
        ]
    return merge([*solids, fit.gear(hull, (0.88, 0.97), 8, 2, rng), fit.railing(hull.gunwale(0, 0.8, 30))])


def _river_freighter(rng: np.random.Generator) -> Mesh:
    """Long and low, from laden to the deck to riding high, with its wheelhouse and home aft."""
    length = rng.uniform(40, 115)
    beam = 3 + length * rng.uniform(0.06, 0.085)
    hull = Hull(
        length,
        beam,
        rng.uniform(0.5, 3),
        rng.uniform(1, 2),
        beam / length * rng.uniform(0.7, 1.3),
        rng.uniform(2.2, 3.2),
        rng.uniform(0.2, 0.8),
        0.55,
        0.3,
    )
    stern, z, half = hull.x(0), hull.deck(0.1), 0.38 * beam
    home = stern + 3 + rng.uniform(0.08, 0.12) * length
    lift, colour = (
        rng.uniform(1.4, 2.6) + rng.uniform(1, 4) * (rng.random() < 0.3),
        shade_of((WHITE,) * 5 + (0xE0D8B8, 0x2A5A98), rng, 0.03),
    )
    solids = [
        hull.mesh(shade_of(FREIGHT, rng), shade_of(DECKS, rng), rng),
        _cargo(hull, ((home - stern + 6) / length, 1 - 1.2 * beam / length), int(rng.integers(1, 4)), rng),
    ]
    solids += [
        fit.house(
            (stern + 3, home),
            half,
            (z, z + 2.2),
            colour,
            0.1,
            Finish.PORTHOLES if rng.random() < 0.5 else Finish.GLAZING,
        ),
        fit.roof_rail((stern + 3, home - 1), half, z + 2.2),
    ]
    solids += [
        box((home + 0.4, home + 3.6), (-0.5 * half, 0.5 * half), (z, z + lift)).painted(
            Finish.ENAMEL.of(colour)
        ),
        fit.house((home, home + 4.4), 0.7 * half, (z + lift, z + lift + 2.4), colour, -0.15, eaves=0.4),
    ]
    solids += [
        fit.mast(home + 1, z + lift + 2.4, rng.uniform(1, 2.5), rng),
        fit.side_lights(home + 3, 0.75 * half, z + lift + 1),
        fit.lifebuoys((stern + 5, home - 1), half, z + 2.7),
    ]
    solids += [
        fit.mast(hull.x(0.975), hull.deck(0.975), rng.uniform(2.5, 6), rng),
        fit.flag(stern + 0.6, z, rng.uniform(0.9, 1.6), rng),
        fit.gear(hull, (1 - 1.1 * beam / length, 0.98), 10, 1.1, rng),
    ]
    solids += [fit.gear(hull, (0.005, 0.04), 4, 0.9, rng), fit.crane(stern + 4, z + 2.2, 1.8, 5, fit.PALE)]
    if rng.random() < 0.5:
        car = random_light_vehicle(rng).painted(Finish.ENAMEL.of(shade_of(BRIGHTS, rng)))
        solids.append(car.moved(pose((stern + 6, 0, z + 2.2), np.pi / 2)))
    if rng.random() < 0.4:
        front = hull.x(1) - 1.15 * beam
        solids.append(
            fit.house(
                (front, front + 0.5 * beam),
                0.7 * half,
                (hull.deck(0.9), hull.deck(0.9) + 1.9),
                colour,
                0.3,
                Finish.PORTHOLES,
            )
        )
    if rng.random() < 0.6:
        solids.append(fit.railing(hull.gunwale(0, 0.93, int(length / 2.5))))
    return merge([*solids, *([fit.tyres(hull, 6, 0.45)] if rng.random() < 0.25 else [])])


def _cargo(hull: Hull, stations: tuple[float, float], tiers: int, rng: np.random.Generator) -> Mesh:
    """Containers, hatch covers, an open hold, or a tanker's pipes."""
    (rear, front), z, half = map(hull.x, stations), hull.deck(0.5), 0.41 * hull.beam
    kind, top = rng.choice(["containers", "hatches", "open", "tanks"]), z + rng.uniform(0.8, 1.7)
    steel = Finish.ENAMEL.of(shade_of((*HATCHES, *FREIGHT[:5], WHITE), rng))
    if kind == "tanks":
        top = z + rng.uniform(0.1, 0.9)
        pipe, xs = (
            Finish.ENAMEL.of(shade_of((WHITE, STEEL, *BRIGHTS), rng)),
            np.arange(rear + 2, front, rng.uniform(4, 9)),
        )
        lines = [
            rod((rear, y, top + 0.8), (front, y, top + 0.8), rng.uniform(0.1, 0.25), 5)
            for y in rng.uniform(-0.4, 0.4, 4) * half
        ]
        valve = both_sides(
            merge(
                [
                    rod((0, 0, 0.7), (0, 0.8 * half, 0.7), 0.13),
                    rod((0, 0.8 * half, 0), (0, 0.8 * half, 1.6), 0.16),
                    rod((1.5, 0.5 * half, 0), (1.5, 0.5 * half, 0.6), 0.55, 6),
                ]
            )
        )
        pipes = merge([*lines, copies(valve, np.column_stack([xs, 0 * xs, 0 * xs + top]))]).painted(pipe)
        return merge(
            [
                box((rear, front), (-half, half), (z, top)).painted(steel),
                pipes,
                fit.gear(hull, stations, 22, 1.6, rng),
                fit.roof_rail((rear, front), half, top),
            ]
        )
    ribbed = Finish.RIBBED.of(steel & 0xFFFFFF)
    solids = [
        both_sides(box((rear, front), (half - 0.15, half), (z, top))),
        *(box((end - 0.1, end + 0.1), (-half, half), (z, top)) for end in (rear, front)),
    ]
    if kind == "containers":
        solids.append(fit.containers((rear + 0.3, front), half, z + 0.1, tiers, rng))
    elif kind == "hatches":
        pitch, ridge = rng.uniform(0.3, 1.4) * hull.beam, rng.uniform(0.2, 1.1)
        section = [(-half, 0), (-0.9 * half, 0.4 * ridge), (0, ridge), (0.9 * half, 0.4 * ridge), (half, 0)]
        cover = loft([[(at, y, h) for y, h in section] for at in (0, 0.96 * pitch)]).painted(
            Finish.RIBBED.of(shade_of(HATCHES, rng))
        )
        xs = np.arange(rear, front - 0.8 * pitch, pitch)
        solids.append(copies(cover, np.column_stack([xs, 0 * xs, 0 * xs + top])))
    elif rng.random() < 0.75:
        load = Finish.EARTH.of(shade_of(BULK, rng))
        solids += [
            lump(
                rng, (at, 0, top - 0.7), (1.5 * half, 0.95 * half, rng.uniform(0.3, 0.5) * half), 0.07
            ).painted(load)
            for at in np.arange(rear + 1.5 * half, front - half, 1.7 * half)
        ]
    return merge(solids).painted(ribbed)


def ferry(rng: np.random.Generator) -> Mesh:
    """From a river's water bus to a car ferry."""
    is_large = rng.random() < 0.45
    length = rng.uniform(80, 170) if is_large else rng.uniform(22, 70)
    hull = Hull(
        length,
        3.5 + 0.125 * length,
        length * (0.05 if is_large else 0.012) + 0.9,
        0.015 * length,
        0.27,
        2.1,
        0.9,
        0.9,
    )
    x, z, half, rear, front = hull.x, hull.deck(0.4), 0.46 * hull.beam, 0.04, 0.8
    solids = [
        hull.mesh(shade_of((WHITE, WHITE, WHITE, *WORKING), rng, 0.03), shade_of(DECKS, rng), rng),
        fit.railing(hull.gunwale(0.75, 1, 8)),
    ]
    if is_large:
        solids.append(fit.lifeboats((x(0.28), x(0.6)), half + 0.5, z + 4.2, 4))
    for storey in range(int(rng.integers(3, 6) if is_large else rng.integers(1, 3))):
        windows = Finish.PORTHOLES if is_large and storey % 2 == 0 else Finish.GLAZING
        solids += [
            fit.house((x(rear), x(front)), half, (z, z + 2.6), WHITE, rng.uniform(0.2, 0.7), windows, 0.3),
            fit.roof_rail((x(rear), x(front) - 2), half, z + 2.6),
        ]
        z, rear, front, half = z + 2.6, rear + rng.uniform(0.02, 0.1), front - 0.03, 0.95 * half
    solids += [
        fit.house((x(front - 0.12), x(front)), half * (1.15 if is_large else 0.6), (z, z + 2.4), WHITE, -0.1),
        fit.mast(x(front - 0.07), z + 2.4, 1.5 + 0.05 * length, rng),
    ]
    solids += [
        fit.funnel(x(rear + 0.1), z, 0.024 * length, 0.06 * length, rng),
        fit.lifebuoys((x(rear), x(front - 0.15)), half / 0.95, z + 0.6, 4),
    ]
    return merge(
        [*solids, fit.side_lights(x(front - 0.03), half, z + 1), fit.flag(x(0.005), hull.deck(0), 1.2, rng)]
    )


def warship(rng: np.random.Generator) -> Mesh:
    length, grey = rng.uniform(50, 140), shade_of((0x8C949A, 0x747E86, 0x9EA6AA), rng, 0.04)
    hull = Hull(length, length / rng.uniform(7, 8.5), 0.038 * length, 0.025 * length, 0.45, 1.8, 1.1, 0.8)
    x, z, half, unit = hull.x, hull.deck(0.4), 0.42 * hull.beam, length / 100

    def block(start: float, end: float, width: float, low: float, high: float) -> Mesh:
        lean = 0.16 * (high - low) * unit
        levels = ((0.0, z + low * unit), (lean, z + high * unit))
        return loft(
            [
                [
                    (x(start) + d, d - width, h),
                    (x(end) - d, d - width, h),
                    (x(end) - d, width - d, h),
                    (x(start) + d, width - d, h),
                ]
                for d, h in levels
            ]
        )

    def gun(station: float, aim: float) -> Mesh:
        turret = prism([(-2, 0), (2.2, 0), (1, 2.4), (-1.6, 2.4)], (-1.5, 1.5))
        return (
            merge([turret, rod((1, 0, 1.4), (7.5, 0, 2.8), 0.2, 5)])
            .scaled(unit)
            .moved(pose((x(station), 0, hull.deck(station)), aim))
        )

    shell, tower = hull.mesh(grey, 0x54585C, rng), rng.uniform(12, 19)
    sides = np.where(
        (shell.paints >> 24 != Finish.MATTE) & (shell.vertices[shell.triangles, 2].min(axis=1) > 0),
        shell.paints >> 24 << 24 | grey,
        shell.paints,
    )
    solids = [
        Mesh(shell.vertices, shell.triangles, sides),
        block(0.2, 0.7, half, 0, 3.2),
        block(0.2, 0.33, 0.9 * half, 3, 6),
        block(0.5, 0.68, 0.85 * half, 3, 6),
    ]
    solids += [
        fit.house((x(0.58), x(0.67)), 0.8 * half, (z + 6 * unit, z + 8.4 * unit), grey, 0.1),
        block(0.51, 0.585, 0.6 * half, 6, tower),
        block(0.38, 0.46, 0.55 * half, 3, 9.5),
    ]
    solids += [
        block(0.395, 0.445, 0.3 * half, 9.5, 10.3).painted(Finish.MATTE.of(BLACK)),
        gun(0.8, 0),
        gun(0.12, np.pi),
        block(0.71, 0.75, 0.5 * half, 0, 2.4),
    ]
    solids += [
        lump(rng, (x(station), 0, z + height * unit), [1.5 * unit] * 3, 0).painted(Finish.HULL.of(0xC8CCD0))
        for station, height in ((0.55, tower + 1), (0.25, 7.2), (0.63, 9.6))
    ]
    solids += [
        fit.mast(x(0.53), z + tower * unit, 9 * unit, rng, Finish.ENAMEL.of(grey)),
        fit.mast(x(0.31), z + 6 * unit, 10 * unit, rng, Finish.ENAMEL.of(grey)),
    ]
    return merge(
        [
            *solids,
            fit.railing(hull.gunwale(0, 1, 26), 1, Finish.ENAMEL.of(grey)),
            fit.flag(x(0.005), z, 1.4, rng),
        ]
    ).painted(Finish.ENAMEL.of(grey))
