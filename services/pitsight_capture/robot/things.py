"""Things that stand in a robot's way: how they look, where they are felt, and how hard they push back."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from pitsight.arrays import Floats, compiled
from pitsight_capture.camera.sky import Sky
from pitsight_capture.meshes import Mesh
from pitsight_capture.mine.ground import Ground

RIGID_N_PER_M = 1e8
HARD_N = 200.0
"""Routes are planned round what can resist with more. That does not depend on the platform, so that a
stronger robot meets the same things as a weaker one."""
ROBOT_HEIGHT_M = 0.9
X, Y, YAW, HALF_LENGTH, HALF_WIDTH, ROUNDING, STIFFNESS, GIVE = range(8)
"""The columns of a footprint, which is a rectangle with rounded corners."""


@dataclass(frozen=True)
class Thing:
    mesh: Mesh
    footprint: Floats

    @classmethod
    def of(
        cls, mesh: Mesh, stiffness: float = RIGID_N_PER_M, give_m: float = 0.1, is_round: bool = False
    ) -> "Thing":
        """It is felt wherever it reaches lower than the robot's top, and centred on that.

        It resists with `stiffness` newtons for each metre that it is pushed in, up to `give_m`.
        """
        low = mesh.vertices[mesh.vertices[:, 2] < ROBOT_HEIGHT_M, :2]
        middle, half = (low.max(axis=0) + low.min(axis=0)) / 2, np.ptp(low, axis=0) / 2
        centred = replace(mesh, vertices=mesh.vertices - (*middle, 0))
        return cls(centred, np.array([0, 0, 0, *half, half.min() * is_round, stiffness, give_m]))

    @property
    def is_hard(self) -> bool:
        return bool(self.footprint[STIFFNESS] * self.footprint[GIVE] > HARD_N)

    def half_breadth_m(self, yaw: float) -> float:
        """Across a route that it is turned to by `yaw`."""
        length, width = self.footprint[[HALF_LENGTH, HALF_WIDTH]] - self.footprint[ROUNDING]
        return float(length * abs(math.sin(yaw)) + width * abs(math.cos(yaw)) + self.footprint[ROUNDING])

    def at(self, ground: Ground, xy: Sequence[float] | Floats, yaw: float = 0.0) -> "Thing":
        span = max(float(self.footprint[HALF_WIDTH]), 0.3)
        world_from_thing = ground.standing(np.asarray(xy), yaw, span)
        return Thing(self.mesh.moved(world_from_thing), np.array([*xy, yaw, *self.footprint[HALF_LENGTH:]]))


Maker = Callable[[np.random.Generator], Thing]


@dataclass(frozen=True)
class Layout:
    """One site of a robot's world."""

    ground: Ground
    scenery: Mesh
    """What is never touched, the ground's surface included."""
    fixtures: list[Thing]
    half_size_m: tuple[float, float]
    """Routes stay so near the origin."""
    soft: Sequence[Maker]
    """For each run, some of these are put on the route,"""
    hard: Sequence[Maker]
    """one of these may be put across it,"""
    bystanders: Sequence[Maker]
    """and some of these beside it."""
    too_steep: Floats = field(default_factory=lambda: np.empty((0, 8)))
    """Footprints that routes avoid. There, only the ground's slope holds the robot back."""
    light: Callable[[Sky, np.random.Generator], Sky] = lambda sky, rng: sky


def footprints(things: Iterable[Thing]) -> Floats:
    return np.array([thing.footprint for thing in things]).reshape(-1, 8)


@compiled
def gap_m(footprint: Floats, x: float, y: float) -> float:
    """From a point to a footprint; negative inside it."""
    east, north = x - footprint[X], y - footprint[Y]
    cosine, sine, rounding = math.cos(footprint[YAW]), math.sin(footprint[YAW]), footprint[ROUNDING]
    along = abs(east * cosine + north * sine) - footprint[HALF_LENGTH] + rounding
    across = abs(north * cosine - east * sine) - footprint[HALF_WIDTH] + rounding
    return float(math.hypot(max(along, 0.0), max(across, 0.0)) + min(max(along, across), 0.0) - rounding)


@compiled
def clear_length_m(obstacles: Floats, x: float, y: float, yaw: float, berth_m: float, most_m: float) -> float:
    """How far a point can go straight on while it keeps `berth_m` from every footprint."""
    for footprint in obstacles:
        gone = 0.0
        while gone < most_m:
            room = gap_m(footprint, x + gone * math.cos(yaw), y + gone * math.sin(yaw)) - berth_m
            if room < 0.01:
                most_m = gone
            gone += max(room, 0.01)
    return most_m
