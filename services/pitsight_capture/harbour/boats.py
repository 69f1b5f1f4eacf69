"""Small craft. Each function builds one of its kind, unlike any other."""

import numpy as np

from pitsight.geometry.transforms import pose
from pitsight_capture.harbour import fittings as fit
from pitsight_capture.harbour.hull import Hull
from pitsight_capture.meshes import Mesh, both_sides, box, grid_triangles, merge, prism, rod, rods
from pitsight_capture.mine.people import random_person
from pitsight_capture.paint import BLACK, BRIGHTS, DARK_METAL, RUBBER, STEEL, WHITE, WINDOW, Finish, shade_of

PLEASURE = (WHITE, WHITE, WHITE, WHITE, 0x1A2848, 0xE8E0C8, 0x9C1C18, 0x2A6AA8, BLACK)
WORKING = (0xA82018, 0x1C4890, BLACK, 0x1E5E40, 0x22304E, 0x2A86B8, 0xD86818)
TEAK, DECKS = 0xA8845A, (0x3E6A4A, 0x7A3A2A, 0x6A6E72, 0x8A8E90, 0x44484C)


def _crew(
    hull: Hull, stations: tuple[float, float], count: int, sunk_m: float, rng: np.random.Generator
) -> Mesh:
    return merge(
        random_person(rng).moved(
            pose((hull.x(station), rng.uniform(-0.2, 0.2) * hull.beam, hull.deck(station) - sunk_m))
        )
        for station in rng.uniform(*stations, count)
    )


def motorboat(rng: np.random.Generator) -> Mesh:
    length, style = rng.uniform(4.5, 10), rng.choice(["open", "inflatable", "cabin"])
    hull = Hull(
        length,
        1.1 + 0.2 * length,
        rng.uniform(0.5, 0.7) + 0.03 * length,
        0.04 * length,
        0.5,
        2.0,
        1.2,
        0.92,
        0.1,
    )
    x, half, deck = hull.x, hull.beam / 2, hull.deck(0.4)
    solids = [hull.mesh(shade_of(PLEASURE, rng, 0.03), shade_of((WHITE, 0xC8C8C4, TEAK), rng), rng)]
    solids.append(
        prism(
            [(x(0) - 0.5, deck), (x(0) + 0.1, deck), (x(0), deck + 0.65), (x(0) - 0.55, deck + 0.55)],
            (-0.2, 0.2),
        ).painted(DARK_METAL)
    )
    solids.append(box((x(0) - 0.35, x(0) - 0.1), (-0.08, 0.08), (-0.5, deck)).painted(DARK_METAL))
    if style == "cabin":
        top = deck + rng.uniform(1.2, 1.8)
        solids += [
            fit.house((x(0.3), x(0.68)), 0.75 * half, (deck, top), WHITE, rng.uniform(0.2, 0.8), eaves=0.08),
            fit.mast(x(0.42), top, 0.9, rng),
        ]
        solids += [
            fit.house((x(0.55), x(0.85)), 0.5 * half, (deck, deck + 0.65), WHITE, 1.2, Finish.ENAMEL, 0),
            fit.railing(hull.gunwale(0.55, 1, 6), 0.5),
        ]
    else:
        solids.append(
            box((x(0.46), x(0.6)), (-0.45 * half, 0.45 * half), (deck, deck + 0.45)).painted(fit.PALE)
        )
        solids.append(
            prism(
                [(x(0.53), deck + 0.4), (x(0.62), deck + 0.4), (x(0.52), deck + 1)], (-0.6 * half, 0.6 * half)
            ).painted(WINDOW)
        )
        solids.append(fit.lamp((x(0.05), 0, deck + 0.7), 0.05))
    if style == "inflatable":
        tube = hull.gunwale(0, 1, 10) - (0, 0, 0.15)
        solids.append(
            both_sides(rods(tube[:-1], tube[1:], 0.27, 8)).painted(
                Finish.HULL.of(shade_of((0x2A2C2E, STEEL, 0xE0581A), rng))
            )
        )
    return merge(
        [*solids, _crew(hull, (0.1, 0.3 if style == "cabin" else 0.42), int(rng.integers(1, 3)), 0.45, rng)]
    )


def yacht(rng: np.random.Generator) -> Mesh:
    length = rng.uniform(13, 42)
    hull = Hull(length, 2 + 0.16 * length, 0.8 + 0.045 * length, 0.035 * length, 0.5, 1.9, 1.3, 0.9, 0.15)
    x, z, rear, front, half = hull.x, hull.deck(0.4), 0.17, rng.uniform(0.72, 0.8), 0.41 * hull.beam
    solids = [
        hull.mesh(shade_of(PLEASURE[:5], rng, 0.02), shade_of((TEAK, WHITE), rng), rng),
        fit.railing(hull.gunwale(0.35, 1, 12), 0.7),
    ]
    solids.append(fit.side_lights(x(0.5), half, z + 2))
    for _ in range(1 + int(length > 17) + int(length > 30)):
        storey = rng.uniform(1.8, 2.2)
        solids.append(
            fit.house((x(rear), x(front)), half, (z, z + storey), WHITE, rng.uniform(1.0, 1.9), eaves=0.1)
        )
        solids.append(
            box(
                (x(rear - 0.09), x(rear + 0.1)),
                (-0.9 * half, 0.9 * half),
                (z + storey - 0.2, z + storey + 0.02),
            ).painted(fit.PALE)
        )
        z, rear, front, half = z + storey, rear + 0.1, front - 0.06 - 3.2 / length, 0.8 * half
    arch = prism(
        [(x(rear), z), (x(rear) + 1.3, z), (x(rear) - 0.1, z + 1.3), (x(rear) - 0.8, z + 1.3)], (-half, half)
    )
    return merge(
        [
            *solids,
            arch.painted(fit.PALE),
            fit.mast(x(rear) - 0.4, z + 1.3, 0.06 * length, rng),
            fit.flag(x(0.01), hull.deck(0), 0.6, rng),
        ]
    )


def _sail(
    tack: np.ndarray, head: np.ndarray, clew: np.ndarray, belly: float, rng: np.random.Generator
) -> Mesh:
    up, aft = np.linspace(0, 1, 9)[:, None, None], np.linspace(0, 1, 6)[None, :, None]
    points = tack + (head - tack) * up + (clew - tack) * aft * (1 - up**1.35)
    points[..., 1:2] += belly * np.sin(np.pi * aft) * np.sin(np.pi * (0.2 + 0.8 * up))
    plain, other = shade_of((WHITE, WHITE, WHITE, 0xE6DCC0, 0x8A3A26), rng, 0.02), shade_of(BRIGHTS, rng)
    is_striped = rng.random() < 0.25
    panels = [Finish.CLOTH.of(other if is_striped and panel % 2 else plain) for panel in range(8)]
    return Mesh(points.reshape(-1, 3), grid_triangles(9, 6), np.repeat(np.array(panels, np.int32), 10))


def sailboat(rng: np.random.Generator) -> Mesh:
    """A sloop or ketch, under sail or with its sails stowed."""
    length = rng.uniform(6.5, 17)
    hull = Hull(length, 1 + 0.22 * length, 0.5 + 0.045 * length, 0.02 * length, 0.55, 2.0, 0.9, 0.65)
    x, deck, swing, is_sailing = hull.x, hull.deck(0.5), rng.uniform(-0.6, 0.6), rng.random() < 0.75
    solids = [
        hull.mesh(shade_of(PLEASURE, rng, 0.03), shade_of((TEAK, WHITE), rng), rng),
        fit.railing(hull.gunwale(0, 1, 8), 0.55),
    ]
    solids += [
        fit.house((x(0.3), x(0.72)), 0.3 * hull.beam, (deck, deck + 0.6), WHITE, 1.5, eaves=0),
        _crew(hull, (0.08, 0.25), 1, 0.5, rng),
    ]
    masts = [(0.58, rng.uniform(1.1, 1.35))] + [(0.17, 0.75)] * int(length > 12 and rng.random() < 0.4)
    for station, share in masts:
        tack, head = np.array([x(station), 0, deck + 1.4]), np.array([x(station), 0, deck + share * length])
        clew = tack + 0.33 * share * length * np.array(
            [-np.cos(swing * is_sailing), np.sin(swing * is_sailing), 0]
        )
        rigging = rods(
            np.tile(head, (3, 1)),
            np.array([(x(station), side * hull.beam / 2.2, deck) for side in (-1, 1)] + [(x(0), 0, deck)]),
            0.012,
        )
        solids += [
            merge(
                [rod((x(station), 0, deck), head, 0.05 + 0.004 * length, 6), rod(tack, clew, 0.07), rigging]
            ).painted(Finish.ENAMEL.of(0xC4C6C8)),
            fit.lamp((head[0], 0, head[2]), 0.06),
        ]
        stowed = rod(tack + np.array([0, 0, 0.2]), clew + np.array([0, 0, 0.12]), 0.17, 6).painted(
            Finish.CLOTH.of(0x22386A)
        )
        solids.append(_sail(tack, head, clew, np.sign(swing) * 0.05 * length, rng) if is_sailing else stowed)
    bow, hounds = (
        np.array([x(0.99), 0, hull.deck(1) + 0.2]),
        np.array([x(0.59), 0, deck + 0.92 * masts[0][1] * length]),
    )
    solids.append(rod(bow, hounds, 0.02 if is_sailing else 0.06).painted(fit.PALE))
    if is_sailing and rng.random() < 0.85:
        solids.append(
            _sail(
                bow,
                hounds,
                np.array([x(0.55), 0.3 * swing * length, deck + 0.9]),
                np.sign(swing) * rng.uniform(0.04, 0.16) * length,
                rng,
            )
        )
    return merge(solids).moved(pose(roll=-0.25 * swing * is_sailing))


def fishing_boat(rng: np.random.Generator) -> Mesh:
    length = rng.uniform(9, 26)
    hull = Hull(length, 1.4 + 0.23 * length, 0.6 + 0.055 * length, 0.08 * length, 0.42, 2.1, 0.6, 0.7, 0.45)
    x, half, at = hull.x, 0.3 * hull.beam, float(rng.choice([0.14, 0.52]))
    z, work = hull.deck(at), 0.66 if at < 0.3 else 0.2
    solids = [hull.mesh(shade_of((*WORKING, WHITE), rng), shade_of(DECKS, rng), rng), fit.tyres(hull, 4, 0.3)]
    if length > 16:
        solids.append(
            fit.house((x(at - 0.04), x(at + 0.27)), 1.15 * half, (z, z + 2), WHITE, 0, Finish.PORTHOLES)
        )
        z += 2
    solids += [
        fit.house((x(at), x(at + 0.22)), half, (z, z + 2.4), WHITE, -0.1),
        fit.mast(x(at + 0.1), z + 2.4, 0.2 * length, rng),
    ]
    solids += [
        fit.side_lights(x(at + 0.15), half, z + 2.4),
        fit.lifebuoys((x(at + 0.1),) * 2, half, z + 0.7, 1),
    ]
    steel, foot = Finish.ENAMEL.of(shade_of((0xE07018, 0xE0B020, WHITE, 0x1C4890), rng)), hull.deck(work)
    top = foot + rng.uniform(0.3, 0.45) * length
    spars = [
        rod((x(work), 0.4 * hull.beam, foot), (x(work), 0.1, top), 0.11),
        rod(
            (x(work), 0.4 * hull.beam, foot + 1), (x(work) - 1, rng.uniform(0.45, 0.9) * hull.beam, top), 0.07
        ),
    ]
    spars += [
        rod((x(work), 0, foot + 1.5), (x(0.42 if at < 0.3 else 0), 0, top - 1), 0.08),
        rod((x(work), 0, top), (x(1), 0, hull.deck(1) + 0.4), 0.02, 3),
    ]
    drum = rod((x(work - 0.1), -half, foot + 0.8), (x(work - 0.1), half, foot + 0.8), 0.7, 8).painted(
        Finish.LEAVES.of(shade_of((0x2A7A5A, 0xC85A1E), rng))
    )
    return merge(
        [*solids, both_sides(merge(spars)).painted(steel), drum, fit.gear(hull, (0.05, 0.85), 10, 0.7, rng)]
    )


def tug(rng: np.random.Generator) -> Mesh:
    length = rng.uniform(16, 33)
    hull = Hull(length, 0.35 * length, 0.7 + 0.04 * length, 0.07 * length, 0.35, 2.7, 0.35, 0.55, 0.6)
    x, z, half = hull.x, hull.deck(0.5), 0.3 * hull.beam
    colour, fender = (
        shade_of((WHITE, WHITE, 0xE8D8A0, 0xE0A020), rng, 0.03),
        hull.gunwale(0.72, 1, 8) - (0, 0, 0.4),
    )
    solids = [
        hull.mesh(shade_of(WORKING, rng), shade_of(DECKS, rng), rng),
        fit.tyres(hull, 9, 0.02 * length + 0.1),
    ]
    solids += [
        both_sides(rods(fender[:-1], fender[1:], 0.45, 6)).painted(RUBBER),
        fit.gear(hull, (0.08, 0.35), 5, 1.3, rng),
    ]
    solids += [
        fit.house((x(0.38), x(0.76)), half, (z, z + 2.8), colour, 0.1, Finish.PORTHOLES),
        fit.roof_rail((x(0.38), x(0.72)), half, z + 2.8),
    ]
    solids += [
        fit.lifebuoys((x(0.45), x(0.65)), half, z + 3.3),
        *(
            fit.funnel(x(0.43), z + 2.8, 0.025 * length, 0.13 * length, rng, side * 0.65 * half)
            for side in (-1, 1)
        ),
    ]
    z += 2.8
    if length > 23:
        solids.append(fit.house((x(0.52), x(0.68)), 0.6 * half, (z, z + 1.7), colour, 0, Finish.ENAMEL))
        z += 1.7
    solids += [
        fit.house((x(0.52), x(0.69)), 0.68 * half, (z, z + 2.7), colour, -0.18),
        fit.side_lights(x(0.62), 0.7 * half, z + 2.7),
    ]
    return merge(
        [
            *solids,
            fit.mast(x(0.57), z + 2.7, 0.2 * length, rng, Finish.ENAMEL.of(shade_of((WHITE, BLACK), rng))),
        ]
    )
