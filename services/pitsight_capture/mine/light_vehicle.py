"""Cars, four-wheel drives, utility trucks and vans. The origin is on the ground, amidships."""

from dataclasses import dataclass

import numpy as np

from pitsight.arrays import Floats
from pitsight_capture.meshes import Mesh, both_sides, box, loft, merge, rod
from pitsight_capture.paint import RUBBER, STEEL, WINDOW, WORK_LAMP, Finish


@dataclass(frozen=True)
class Style:
    length_m: tuple[float, float]
    width_m: float
    height_m: float
    waist_m: float
    """Where the windows begin."""
    tyre_m: float
    cabin: tuple[float, float, float, float]
    """As shares of the half length: its rear at the waist and at the roof, then its front at both."""


SALOON = Style((4.2, 4.9), 1.78, 1.45, 0.95, 0.31, (-0.72, -0.42, 0.48, 0.12))
HATCHBACK = Style((3.4, 4.3), 1.68, 1.48, 0.95, 0.29, (-0.96, -0.72, 0.55, 0.15))
ESTATE = Style((4.2, 4.9), 1.78, 1.5, 0.96, 0.31, (-0.97, -0.8, 0.48, 0.13))
FOUR_WHEEL_DRIVE = Style((4.3, 5.1), 1.88, 1.82, 1.14, 0.38, (-0.98, -0.88, 0.45, 0.22))
UTILITY = Style((4.9, 5.5), 1.85, 1.82, 1.18, 0.39, (-0.33, -0.27, 0.48, 0.22))
VAN = Style((4.4, 5.6), 1.92, 2.08, 1.15, 0.33, (-0.99, -0.96, 0.74, 0.46))
STYLES = (SALOON, HATCHBACK, HATCHBACK, ESTATE, FOUR_WHEEL_DRIVE, UTILITY, UTILITY, VAN)


def random_light_vehicle(rng: np.random.Generator) -> Mesh:
    style = STYLES[rng.integers(len(STYLES))]
    half = rng.uniform(*style.length_m) / 2
    side, top, waist = np.array([style.width_m / 2, style.height_m, style.waist_m]) * rng.uniform(
        0.93, 1.07, 3
    )
    rear, roof_rear, front, roof_front = (style.cabin + rng.uniform(-0.05, 0.05, 4)).clip(-0.99, 1) * half
    floor, bonnet, taper = 0.65 * style.tyre_m, waist * rng.uniform(0.72, 0.95), rng.uniform(0.68, 0.92)
    stations = [
        (-half, taper * side, floor + 0.15, rng.uniform(0.7, 1) * waist),
        (-half + 0.25, 0.96 * side, floor + 0.08, waist),
        (-0.5 * half, side, floor, waist),
        (front, side, floor, waist),
        (half - 0.35, 0.95 * side, floor, bonnet),
        (half, taper * side, floor + 0.08, 0.82 * bonnet),
    ]
    tyres = [
        rod((x, side - 0.23, style.tyre_m), (x, side + 0.01, style.tyre_m), style.tyre_m * 1.04, 10).painted(
            RUBBER
        )
        for x in (-0.6 * half, 0.63 * half)
    ]
    hubs = [
        rod((x, side, style.tyre_m), (x, side + 0.015, style.tyre_m), 0.58 * style.tyre_m, 6).painted(
            Finish.ENAMEL.of(STEEL)
        )
        for x in (-0.6 * half, 0.63 * half)
    ]
    lamps = [
        box(
            (x - 0.005, x + 0.005), (0.5 * taper * side, 0.88 * taper * side), (high - 0.16, high - 0.03)
        ).painted(paint)
        for x, high, paint in (
            (half, stations[-1][3], WORK_LAMP),
            (-half, stations[0][3], Finish.LAMP.of(0xA01410)),
        )
    ]
    mirror = box((front - 0.45, front - 0.33), (side - 0.05, side + 0.06), (waist, waist + 0.13))
    solids = [
        loft([_section(*station) for station in stations]),
        both_sides(merge([*tyres, *hubs, *lamps, mirror])),
    ]
    roof_side = side * rng.uniform(0.68, 0.88)
    sill, eaves = _plan(rear, front, 0.92 * side, waist), _plan(roof_rear, roof_front, roof_side, top - 0.07)
    crown = _plan(roof_rear + 0.2, roof_front - 0.2, 0.75 * roof_side, top)
    if rng.random() < 0.35:
        solids += [loft([sill, eaves]).painted(WINDOW), loft([eaves, crown])]
    else:
        # Clean glass returns nothing, so rays reach the pillars, the seats and the far side.
        posts = [
            *zip(sill, eaves, strict=True),
            *(((s[i] + s[i + 1]) / 2 for s in (sill, eaves)) for i in (0, 4)),
        ]
        solids += [loft([eaves, crown]), *(rod(low, high, rng.uniform(0.04, 0.08)) for low, high in posts)]
        for x in np.arange(roof_front - 0.6, roof_rear, -0.9)[:2]:
            solids.append(
                both_sides(box((x - 0.15, x), (0.17, 0.55), (waist, waist + rng.uniform(0.1, 0.33)))).painted(
                    RUBBER
                )
            )
        if style is VAN:
            solids.append(box((rear, roof_front - 1), (-0.9 * side, 0.9 * side), (waist, top - 0.05)))
    if style is UTILITY and rng.random() < 0.6:
        load = (waist, rng.uniform(waist + 0.2, top + 0.1))
        solids.append(box((-half + 0.1, rear - rng.uniform(0.05, 0.8)), (-0.9 * side, 0.9 * side), load))
    if style in (UTILITY, FOUR_WHEEL_DRIVE) and rng.random() < 0.5:
        solids.append(
            box((roof_front - 0.6, roof_front - 0.35), (-0.55, 0.55), (top, top + 0.15)).painted(
                Finish.LAMP.of(0xF09018)
            )
        )
    return merge(solids)


def _section(x: float, side: float, low: float, high: float) -> Floats:
    half = [(0.9 * side, low), (side, low + 0.15), (side, high - 0.18), (0.86 * side, high)]
    return np.array([(x, y, z) for y, z in [*half, *((-y, z) for y, z in reversed(half))]])


def _plan(rear: float, front: float, side: float, z: float) -> Floats:
    half = [(rear + 0.12, side), (front - 0.2, side), (front, 0.7 * side)]
    points = [*half, *((x, -y) for x, y in reversed(half)), (rear, -0.75 * side), (rear, 0.75 * side)]
    return np.array([(x, y, z) for x, y in points])
