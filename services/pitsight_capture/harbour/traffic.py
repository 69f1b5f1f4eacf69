"""The sea of one run, and what floats in each camera's view."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from pitsight.arrays import Floats, Mask
from pitsight.geometry.boxes import paired_iou
from pitsight.geometry.transforms import pose
from pitsight_capture.camera.view import View
from pitsight_capture.harbour import boats, obstacles, ships
from pitsight_capture.harbour.settings import OBSTACLE, VESSEL, HarbourSettings
from pitsight_capture.harbour.shore import Channel
from pitsight_capture.meshes import Mesh
from pitsight_capture.sea import Sea
from pitsight_capture.staging import Actor

BUILDERS: dict[str, Callable[[np.random.Generator], Mesh]] = {
    "motorboat": boats.motorboat, "tug": boats.tug, "yacht": boats.yacht, "sailboat": boats.sailboat,
    "fishing_boat": boats.fishing_boat, "warship": ships.warship, "ferry": ships.ferry,
    "cargo_ship": ships.cargo_ship, "buoy": obstacles.buoy, "rock": obstacles.rock,
}  # fmt: skip
STILL = ("buoy", "rock")
SHAPES_PER_SITE = 70
WATERS = (
    (0.008, 0.035, 0.07),
    (0.012, 0.05, 0.05),
    (0.05, 0.065, 0.04),
    (0.11, 0.085, 0.045),
    (0.02, 0.028, 0.03),
    (0.015, 0.06, 0.14),
)
ATTEMPTS = 12


def random_sea(rng: np.random.Generator) -> Sea:
    wind, bearings = rng.beta(1.5, 2), rng.uniform(0, 2 * np.pi) + rng.normal(0, 0.6, 4)
    lengths = rng.uniform(7, 24, 4)
    waves = 2 * np.pi / lengths * np.array([np.cos(bearings), np.sin(bearings)])
    swell = np.column_stack([0.007 * wind * lengths, *waves, rng.uniform(0, 2 * np.pi, 4)])
    red, green, blue = (
        np.array(WATERS[rng.integers(len(WATERS))]) * rng.lognormal(0, 0.25) * rng.lognormal(0, 0.1, 3)
    )
    return Sea(swell, 0.02 + 0.22 * wind, (red, green, blue))


@dataclass(frozen=True)
class Craft:
    kind: str
    label: str
    mesh: Mesh
    size: Floats

    @classmethod
    def of(cls, kind: str, label: str, mesh: Mesh) -> "Craft":
        return cls(kind, label, mesh, abs(mesh.vertices).max(axis=0) * (2, 2, 1))


@dataclass
class Fleet:
    """One site's shapes, each built when it is first drawn."""

    settings: HarbourSettings
    own: Sequence[Mesh]
    stream: Callable[..., np.random.Generator]
    _built: dict[tuple[int, int], Craft] = field(default_factory=dict)

    def draw(self, rng: np.random.Generator) -> Craft:
        kinds = list(self.settings.kinds)
        weights = np.array([*self.settings.kinds.values(), *(mesh.weight for mesh in self.settings.meshes)])
        which = int(rng.choice(len(weights), p=weights / weights.sum()))
        key = (
            which,
            int(rng.integers(SHAPES_PER_SITE * weights[which] / weights.sum() + 1)) * (which < len(kinds)),
        )
        if key not in self._built and which < len(kinds):
            kind = kinds[which]
            self._built[key] = Craft.of(
                kind, OBSTACLE if kind in STILL else VESSEL, BUILDERS[kind](self.stream(*key))
            )
        elif key not in self._built:
            given = self.settings.meshes[which - len(kinds)]
            self._built[key] = Craft.of(
                given.file.name,
                given.label,
                self.own[which - len(kinds)].moved(pose((0, 0, -given.draught_m))),
            )
        return self._built[key]


class Traffic:
    def __init__(
        self, settings: HarbourSettings, channel: Channel, bridges: Floats, fleet: Fleet, sea: Sea,
        views: list[View], times_s: Floats, furthest_m: float, rng: np.random.Generator,
    ) -> None:  # fmt: skip
        """`views` are the cameras' at the run's start."""
        self._settings, self._channel, self._bridges, self._fleet, self._sea = (
            settings,
            channel,
            bridges,
            fleet,
            sea,
        )
        self._views, self._times_s, self._furthest_m, self._rng = views, times_s, furthest_m, rng
        self._eye = views[0].origin
        self._taken = [np.array([*self._eye[:2], 0, 7, 7, 1, 0])]
        self._in_view = np.zeros(len(views), int)

    def actors(self) -> list[Actor]:
        """Few objects in a picture are likelier than many."""
        fewest, most = self._settings.objects
        actors: list[Actor] = []
        for camera in range(len(self._views)):
            wanted, placed = fewest + int((most - fewest + 1) * self._rng.random() ** 1.8), 0
            for attempt in range(ATTEMPTS * wanted + 300 * bool(fewest)):
                if placed >= fewest and (self._in_view[camera] >= wanted or attempt > ATTEMPTS * wanted):
                    break
                # Room is kept for what later cameras must have.
                room = most - fewest * (np.arange(len(self._views)) > camera)
                if actor := self._placed(
                    self._fleet.draw(self._rng), self._views[camera], placed < fewest, room
                ):
                    actors.append(actor)
                    placed += 1
        return actors

    def _placed(self, craft: Craft, view: View, in_plain_view: bool, room: Floats) -> Actor | None:
        rng, is_still = self._rng, craft.label == OBSTACLE
        share = np.exp(rng.uniform(*np.log(self._settings.apparent_size))) * (0.5 if is_still else 1)
        column = view.width * (rng.uniform(0.1, 0.9) if in_plain_view else rng.uniform(-0.05, 1.05))
        ray = (view.ray_from_grid @ (column, view.height / 2, 1))[:2]
        xy = self._eye[:2] + ray * craft.size.max() / (
            share * view.width * np.linalg.norm(view.ray_from_grid[:, 0])
        )
        _, row, depth = view.grid_from_world @ (*xy, 0, 1)
        sight = np.linspace(self._eye[:2], xy, 12)
        if not (0 < row < view.height * depth and np.hypot(*(xy - self._eye[:2])) < self._furthest_m):
            return None
        is_free = is_still or rng.random() < (0.6 if craft.size[0] < 30 else 0.3)
        yaw = (
            rng.uniform(0, 2 * np.pi)
            if is_free
            else float(self._channel.heading(xy[0])) + np.pi * rng.integers(2) + rng.normal(0, 0.1)
        )
        speed, ahead = (
            0.0 if is_still or rng.random() < 0.35 else rng.uniform(1, 6),
            np.array([np.cos(yaw), np.sin(yaw)]),
        )
        run_m = speed * self._times_s[-1]
        swept = np.array([*(xy + ahead * run_m / 2), 0, craft.size[0] + run_m + 1, craft.size[1] + 1, 1, yaw])
        keel = swept[:2] + np.outer(np.linspace(-0.5, 0.5, 9), ahead) * swept[3]
        if (
            self._channel.clearance_m(keel).min() < swept[4] / 2 + 2
            or self._channel.clearance_m(sight).min() < 0
            or (abs(keel[:, :1] - self._bridges) < 12 + swept[3] / 16).any()
            or (in_plain_view and ((sight[0, 0] - self._bridges) * (xy[0] - self._bridges) < 0).any())
            or paired_iou(np.tile(swept, (len(self._taken), 1)), np.array(self._taken))[0].any()
        ):
            return None
        seen = self._seen_by(keel, max(swept[4] / 2, swept[3] / 16))
        if (self._in_view + seen > room).any():
            return None
        self._in_view += seen
        self._taken.append(swept)
        poses = [self._afloat(craft, xy + ahead * speed * time_s, yaw, time_s) for time_s in self._times_s]
        return Actor(craft.label, [craft.mesh], np.array(poses)[:, None], kind=craft.kind, wake=speed / 6)

    def _seen_by(self, keel: Floats, radius: float) -> Mask:
        spheres = np.column_stack(
            [keel, np.full((len(keel), 2), (self._eye[2] / 2, radius + self._eye[2] / 2))]
        )
        return np.array([len(view.sees(spheres)) > 0 for view in self._views])

    def _afloat(self, craft: Craft, xy: Floats, yaw: float, time_s: float) -> Floats:
        if craft.kind == "rock":
            return pose((*xy, 0), yaw)
        ahead, left = np.array([(np.cos(yaw), np.sin(yaw)), (-np.sin(yaw), np.cos(yaw))])
        bow, stern, port, starboard = self._sea.height(xy + np.array([ahead, -ahead, left, -left]), time_s)
        response = min(5 / craft.size[0], 1.0)
        return pose(
            (*xy, response * (bow + stern) / 2),
            yaw,
            response * (stern - bow) / 2,
            response * (port - starboard) / 2,
        )
