"""The scenes of SimMining-3D: identical excavators that turn and drive, seen from three placements."""

from collections.abc import Callable
from enum import Enum

import numpy as np

from pitsight.arrays import Floats, Mask
from pitsight.geometry.transforms import pose
from pitsight_capture.mine.excavator import nominal_excavator
from pitsight_capture.mine.ground import Ground
from pitsight_capture.mine.traffic import EXCAVATOR
from pitsight_capture.mine.yard import Yard, straight_path
from pitsight_capture.staging import Actor

TURN_RAD_S = 0.2
SPEED_M_S = 0.5
LEGS_M = (75.0, 24.0, 6.0)
"""How far to drive before reversing: the paper's distance, or less on a narrow bench."""
RANGE_M = (22.0, 175.0)
FOOTING_M = 11.0
SWEEP_M = 14.0
SAME_LEVEL_M = 3.0

_EXCAVATOR = nominal_excavator()


class Placement(Enum):
    SAME_BENCH = "the sensor and the excavators on one level"
    IN_PIT = "the sensor on the floor; excavators there and on the benches"
    ON_BENCH = "the sensor near a bench's crest; excavators below it"


def sensor_cells(ground: Ground, clearance_m: Floats, placement: Placement) -> Mask:
    above_floor = ground.heights - np.percentile(ground.heights, 1)
    if placement is Placement.SAME_BENCH:
        return (clearance_m > 6) & (ground.heights < -SAME_LEVEL_M)
    if placement is Placement.IN_PIT:
        return (clearance_m > 6) & (above_floor < SAME_LEVEL_M)
    # Ground 9 m away in some direction is a bench lower, so the trailer can see over the crest.
    below = np.min([np.roll(ground.heights, step, axis) for step in (-6, 6) for axis in (0, 1)], axis=0)
    at_crest: Mask = (clearance_m > 1) & (ground.heights - below > SAME_LEVEL_M)
    return at_crest & (above_floor > 8) & (above_floor < 40)


def _to_and_fro(times_s: Floats, leg_s: float) -> Floats:
    return leg_s - abs(times_s % (2 * leg_s) - leg_s)


def excavators(
    yard: Yard, station: Floats, placement: Placement, count: int, times_s: Floats, rng: np.random.Generator
) -> list[Actor]:
    level = yard.ground.height(station)
    suits: dict[Placement, Callable[[Floats], Mask] | None] = {
        Placement.SAME_BENCH: lambda heights: abs(heights - level) < SAME_LEVEL_M,
        Placement.IN_PIT: None,
        Placement.ON_BENCH: lambda heights: heights < level - SAME_LEVEL_M,
    }
    actors: list[Actor] = []
    for spot in np.concatenate(
        [yard.spots_around(station, RANGE_M, FOOTING_M, rng, suits[placement]) for _ in range(3)]
    ):
        if len(actors) == count:
            break
        bearing = rng.uniform(0, 2 * np.pi)
        paths = (
            straight_path(spot, bearing, SPEED_M_S, _to_and_fro(times_s, leg / SPEED_M_S)) for leg in LEGS_M
        )
        path = next((path for path in paths if yard.has_room(path, FOOTING_M, SWEEP_M)), None)
        if path is not None:
            yard.take(path, SWEEP_M)
            yaws = rng.uniform(0, 2 * np.pi) + TURN_RAD_S * times_s
            poses = [[pose((*xy, yard.ground.height(xy)), yaw)] for xy, yaw in zip(path, yaws, strict=True)]
            actors.append(Actor(EXCAVATOR, [_EXCAVATOR], np.array(poses)))
    return actors
