"""Rigid-frame haul trucks of about 150 to 360 tonnes' payload. The origin is on the ground, amidships."""

from dataclasses import dataclass

import numpy as np

from pitsight.arrays import Floats
from pitsight.geometry.transforms import pose
from pitsight_capture.meshes import Mesh, both_sides, box, lump, merge, prism, rod
from pitsight_capture.paint import DARK_METAL, ORE, RUBBER, WINDOW, WORK_LAMP, Finish


@dataclass(frozen=True)
class Truck:
    parts: list[Mesh]
    """Chassis and tray."""
    hinge: Floats
    size: Floats
    """Length, width and height with the tray down."""
    sensor_mount: Floats

    def base_from_parts(self, tip: float = 0.0) -> Floats:
        return np.array([np.eye(4), pose(self.hinge, pitch=-tip)])


def random_truck(rng: np.random.Generator, loaded: bool) -> Truck:
    """Drawn at 14 × 8.4 × 6.7 m, then stretched."""
    tyre, deck = rng.uniform(1.7, 2.0), rng.uniform(3.7, 4.3)
    front_axle, rear_axle = rng.uniform(2.9, 3.6), rng.uniform(-3.4, -2.6)
    nose, canopy, sill = rng.uniform(6.2, 6.8), rng.uniform(6.4, 6.9), rng.uniform(5.4, 6.3)
    headboard, track = rng.uniform(1.6, 2.8), rng.uniform(3.6, 4.1)
    wheels = [
        rod((front_axle, track - 1.4, tyre), (front_axle, track - 0.2, tyre), tyre * 1.03, 12),
        rod((rear_axle, track - 2.5, tyre), (rear_axle, track, tyre), tyre * 1.03, 12),
    ]
    hubs = [
        rod((x, y - 0.1, tyre), (x, y + 0.02, tyre), 0.48 * tyre, 10)
        for x, y in ((front_axle, track - 0.2), (rear_axle, track))
    ]
    cab_side = rng.choice([1, -1], p=[0.85, 0.15])
    chassis = [
        both_sides(merge(wheels)).painted(RUBBER),
        both_sides(merge(hubs)),
        both_sides(box((nose, nose + 0.05), (track - 1.3, track - 0.7), (deck - 0.1, deck + 0.3))).painted(
            WORK_LAMP
        ),
        box((nose, nose + 0.02), (-1.1, 1.1), (1.7, deck - 0.4)).painted(Finish.RIBBED.of(0x242426)),
        box(
            (headboard + 1.2, nose - 1.08),
            (cab_side * 1.38, cab_side * (track - 0.38)),
            (deck + 0.9, deck + 1.7),
        ).painted(WINDOW),
        box((rear_axle - 1.2, nose - 1), (-1.2, 1.2), (1.1, 3.1)).painted(DARK_METAL),
        box((nose - 2.5, nose), (-rng.uniform(1.3, 2.0), rng.uniform(1.3, 2.0)), (1.2, deck)),
        box((nose - 0.4, nose + 0.3), (-track + 0.6, track - 0.6), (0.9, 1.4)),
        box((headboard + 0.4, nose), (-track, track), (deck, deck + 0.25)),
        box((headboard + 0.8, nose - 1.1), (cab_side * 1.4, cab_side * (track - 0.4)), (deck, deck + 1.9)),
        box(
            (headboard + 0.8, nose - 1.4),
            (-cab_side * 1.0, -cab_side * 3.2),
            (deck, deck + rng.uniform(0.6, 1.8)),
        ),
        both_sides(rod((-0.7, 2.1, 2.1), (0.9, 2.1, 2.1), rng.uniform(0.6, 1.0), 6)),
        rod((nose + 0.2, cab_side * 2.8, 1.3), (nose + 0.2, -cab_side * 2.4, deck), 0.3),
        rod((nose, -track, deck + 1.2), (nose, track, deck + 1.2), 0.05, 3),
    ]
    belly, lip = (headboard - 0.9, rng.uniform(2.9, 3.5)), (-7.0, rng.uniform(4.2, 5.2))
    wall = [belly, (headboard, sill), (rng.uniform(-6.8, -4.5), sill - rng.uniform(0, 0.4)), lip]
    peak = nose + rng.uniform(-1.0, 0.4)
    tray = [
        both_sides(prism(wall, (3.95, 4.2))),
        both_sides(
            merge(
                box((x, x + 0.3), (4.1, 4.23), (sill - 1.1 - 0.2 * (x + 4.5), sill - 0.45))
                for x in (-4.2, -2.9, -1.6, -0.3)
            )
        ),
        prism([belly, lip, (belly[0], belly[1] + 0.3)], (-4.0, 4.0)),
        prism([belly, (headboard + 0.5, canopy - 0.2), (headboard, canopy - 0.2)], (-4.1, 4.1)),
        prism(
            [(headboard, canopy - 0.6), (peak, canopy - 0.15), (peak, canopy), (headboard, canopy - 0.2)],
            (-4.1, 4.1),
        ),
    ]
    if loaded:
        tray.append(lump(rng, (-2.0, 0, sill - 0.4), (3.9, 3.5, rng.uniform(1.0, 1.9)), 0.1).painted(ORE))
    stretch = rng.uniform(0.82, 1.13) * rng.uniform(0.94, 1.06, 3)
    hinge = np.array([rear_axle - 1.2, 0, 3.2]) * stretch
    parts = [merge(chassis).scaled(stretch), merge(tray).scaled(stretch).moved(pose(-hinge))]
    size = np.array([14.0, 8.4, canopy]) * stretch
    return Truck(parts, hinge, size, np.array([nose, 0, canopy + 1.2]) * stretch)
