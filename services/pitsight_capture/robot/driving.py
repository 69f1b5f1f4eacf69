"""A robot that drives from waypoint to waypoint, as fast as what it pushes against allows."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from pitsight.arrays import Floats, compiled
from pitsight.geometry.transforms import wrap_angle
from pitsight_capture.mine.ground import Ground
from pitsight_capture.robot.settings import Platform
from pitsight_capture.robot.things import GIVE, STIFFNESS, gap_m

STEP_S, GRAVITY = 0.02, 9.81
TURN_RATE, PICK_UP_S = 0.8, 0.3
STUCK_SHARE, PATIENCE_S = 0.1, 0.8
"""Slower than that share of its speed for so long, the robot gives up, and the run ends."""
FEELERS, GRADE_STEP_M = 25, 0.25


@dataclass(frozen=True)
class Drive:
    """One row for each STEP_S."""

    xy: Floats
    """The middle of the bumper."""
    yaw: Floats
    speed_mps: Floats
    commanded_mps: Floats
    to_waypoint_m: Floats
    """0 while it turns."""


def drive(waypoints: Floats, obstacles: Floats, ground: Ground, platform: Platform) -> Drive:
    """It is under way at the first waypoint, and stops and turns on the spot at each other one."""
    rows: list[Floats] = []
    for start, end in pairwise(waypoints):
        length, yaw = float(np.linalg.norm(end - start)), math.atan2(*(end - start)[::-1])
        ahead = (end - start) / length
        if rows:
            before = rows[-1][-1, 2]
            turn = float(wrap_angle(yaw - before))
            yaws = before + np.linspace(0, turn, int(abs(turn) / TURN_RATE / STEP_S) + 2)
            rows.append(np.column_stack([np.tile(start, (len(yaws), 1)), yaws, np.zeros((len(yaws), 3))]))
        marks = np.arange(0, length + 2 * GRADE_STEP_M, GRADE_STEP_M)
        grades = np.diff([ground.surface(start + mark * ahead) for mark in marks]) / GRADE_STEP_M
        uphill_n = platform.mass_kg * GRAVITY * np.sin(np.arctan(grades))
        gone, speeds = _pushed(
            obstacles, start[0], start[1], yaw, length, uphill_n,
            platform.push_n, platform.width_m, platform.speed_mps, 0.0 if rows else platform.speed_mps,
        )  # fmt: skip
        steady = np.ones_like(gone)
        rows.append(
            np.column_stack(
                [
                    start + gone[:, None] * ahead,
                    yaw * steady,
                    speeds,
                    platform.speed_mps * steady,
                    length - gone,
                ]
            )
        )
        if speeds[-1] < STUCK_SHARE * platform.speed_mps:
            break
    table = np.concatenate(rows)
    return Drive(table[:, :2], np.unwrap(table[:, 2]), *table[:, 3:].T)


@compiled
def _pushed(
    obstacles: Floats, x: float, y: float, yaw: float, length: float, uphill_n: Floats,
    push_n: float, width: float, commanded: float, speed: float,
) -> tuple[Floats, Floats]:  # fmt: skip
    """The distance gone and the speed at each step of one straight leg.

    As with an electric motor, the speed falls in step with the load, to nothing at the full push.
    """
    cosine, sine = math.cos(yaw), math.sin(yaw)
    distances, speeds, gone, stuck_s = [0.0], [speed], 0.0, 0.0
    while gone < length and stuck_s < PATIENCE_S:
        load, east, north = uphill_n[int(gone / GRADE_STEP_M)], x + gone * cosine, y + gone * sine
        for footprint in obstacles:
            if gap_m(footprint, east, north) < width / 2:
                depth = 0.0
                for left in np.linspace(-width / 2, width / 2, FEELERS):
                    depth = max(depth, -gap_m(footprint, east - left * sine, north + left * cosine))
                load += footprint[STIFFNESS] * min(depth, footprint[GIVE])
        possible = commanded * min(max(1 - load / push_n, 0.0), 1.0)
        speed = min(possible, speed + commanded * STEP_S / PICK_UP_S)
        gone += speed * STEP_S
        stuck_s = stuck_s + STEP_S if speed < STUCK_SHARE * commanded else 0.0
        distances.append(gone)
        speeds.append(speed)
    return np.array(distances), np.array(speeds)
