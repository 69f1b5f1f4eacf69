"""The waypoints of one run, and the things that are put on and beside them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from pitsight.arrays import Floats
from pitsight.errors import InputError
from pitsight_capture.robot.settings import RobotSettings
from pitsight_capture.robot.things import Layout, Maker, Thing, clear_length_m, footprints, gap_m

ATTEMPTS, TURNS_TRIED = 50_000, 200
SPARE_M = 0.1
"""The least room that a planned route leaves between the robot's side and anything hard."""
UNFILMED_S = 2.6
"""No picture is taken so shortly before a waypoint, as the turn there leaves its label open."""
FILMED_S = (3.0, 11.0)
"""Of one leg."""
SOFT_EVERY_M, BYSTANDER_EVERY_M = 7.0, 3.0
INTO_FIXTURES = 0.25
"""The share of blocked runs that head into the layout itself, such as a row or a rack."""


@dataclass(frozen=True)
class Route:
    waypoints: Floats
    props: list[Thing]


class Planner:
    def __init__(self, layout: Layout, settings: RobotSettings) -> None:
        self._layout, self._settings, self._speed = layout, settings, settings.platform.speed_mps
        self._half_width = settings.platform.width_m / 2
        self._berth = self._half_width + SPARE_M
        self._avoided = np.vstack(
            [footprints(one for one in layout.fixtures if one.is_hard), layout.too_steep]
        )

    def route(self, is_blocked: bool, rng: np.random.Generator) -> Route:
        """Whether the robot gets through is for the drive to show."""
        approach = self._speed * rng.uniform(*self._settings.approach_s)
        if is_blocked and rng.random() < INTO_FIXTURES:
            waypoints, across = self._into_fixture(approach, rng), []
        else:
            waypoints = self._free(1 if is_blocked else 2, approach if is_blocked else 0, rng)
            across = [self._across(waypoints, approach, rng)] if is_blocked else []
        return Route(waypoints, [*across, *self._props(waypoints, rng)])

    def _starts(self, rng: np.random.Generator) -> Iterator[tuple[Floats, float]]:
        """Places and headings with room for the robot behind its bumper."""
        back_m = self._settings.platform.camera_back_m
        for _ in range(ATTEMPTS):
            start, yaw = rng.uniform(-1, 1, 2) * self._layout.half_size_m, rng.uniform(-np.pi, np.pi)
            if self._clear_m(start, yaw + np.pi, self._berth, back_m) == back_m:
                yield start, yaw
        raise InputError("The site has no room for this robot's routes; lower its width or its speed.")

    def _clear_m(self, start: Floats, yaw: float, berth: float, most: float) -> float:
        ahead = _ahead(yaw)
        inside = ((np.copysign(self._layout.half_size_m, ahead) - start) / ahead).min()
        return clear_length_m(self._avoided, start[0], start[1], yaw, berth, min(most, inside))

    def _free(self, legs: int, approach_m: float, rng: np.random.Generator) -> Floats:
        shortest, longest = self._speed * (np.array(FILMED_S) + UNFILMED_S)
        shortest = max(shortest, approach_m + self._speed * UNFILMED_S)

        def end_of_leg(start: Floats, yaw: float) -> list[Floats]:
            length = self._clear_m(start, yaw, self._berth, max(longest, shortest))
            return [start + length * _ahead(yaw)] if length >= shortest else []

        waypoints = next([start, *end] for start, yaw in self._starts(rng) if (end := end_of_leg(start, yaw)))
        for yaw in rng.uniform(-np.pi, np.pi, TURNS_TRIED):
            if len(waypoints) <= legs:
                waypoints += end_of_leg(waypoints[-1], yaw)
        return np.array(waypoints)

    def _into_fixture(self, approach_m: float, rng: np.random.Generator) -> Floats:
        beyond = self._speed * UNFILMED_S + 3
        for start, yaw in self._starts(rng):
            reached = clear_length_m(self._avoided, start[0], start[1], yaw, 0.0, approach_m + 1)
            is_roomy = self._clear_m(start, yaw, self._berth, 0.2) >= 0.2
            if is_roomy and 0.7 * approach_m < reached <= approach_m:
                break
        return np.array([start, start + (reached + beyond) * _ahead(yaw)])

    def _across(self, waypoints: Floats, approach_m: float, rng: np.random.Generator) -> Thing:
        """Anywhere from the middle of the way to where it catches the robot's side by SPARE_M."""
        thing, turn = _made(self._layout.hard, rng), rng.uniform(-np.pi, np.pi)
        reach = max(self._half_width + thing.half_breadth_m(turn) - SPARE_M, 0)
        along = approach_m + thing.half_breadth_m(turn + np.pi / 2)
        return self._placed(thing, waypoints, along, rng.triangular(-1, 0, 1) * reach, turn)

    def _props(self, waypoints: Floats, rng: np.random.Generator) -> Iterator[Thing]:
        legs = [waypoints[index : index + 2] for index in range(len(waypoints) - 1)]
        for leg in legs:
            length = _length_and_yaw(leg)[0]
            for _ in range(rng.poisson(self._settings.clutter * length / SOFT_EVERY_M)):
                along, turn = rng.uniform((0, -np.pi), (length, np.pi))
                yield self._placed(_made(self._layout.soft, rng), leg, along, rng.normal(0, 0.3), turn)
            for _ in range(rng.poisson(self._settings.clutter * length / BYSTANDER_EVERY_M)):
                thing, turn = _made(self._layout.bystanders, rng), rng.uniform(-np.pi, np.pi)
                aside = self._berth + 0.02 + thing.half_breadth_m(turn) + rng.exponential(0.5)
                thing = self._placed(thing, leg, rng.uniform(0, length), rng.choice([-1, 1]) * aside, turn)
                x, y = thing.footprint[:2]
                is_free = all(gap_m(fixture, x, y) > 0 for fixture in self._avoided)
                if is_free and all(self._passes(thing, other) for other in legs):
                    yield thing

    def _passes(self, thing: Thing, leg: Floats) -> bool:
        length, yaw = _length_and_yaw(leg)
        return clear_length_m(thing.footprint[None], leg[0, 0], leg[0, 1], yaw, self._berth, length) == length

    def _placed(self, thing: Thing, leg: Floats, along_m: float, left_m: float, turn: float) -> Thing:
        yaw = _length_and_yaw(leg)[1]
        xy = leg[0] + along_m * _ahead(yaw) + left_m * _ahead(yaw + np.pi / 2)
        return thing.at(self._layout.ground, xy, yaw + turn)


def _made(makers: Sequence[Maker], rng: np.random.Generator) -> Thing:
    return makers[int(rng.integers(len(makers)))](rng)


def _ahead(yaw: float) -> Floats:
    return np.array([np.cos(yaw), np.sin(yaw)])


def _length_and_yaw(leg: Floats) -> tuple[float, float]:
    east, north = leg[1] - leg[0]
    return float(np.hypot(east, north)), float(np.arctan2(north, east))
