"""People, light vehicles and props around the sensor. They stand close to machines and to each other."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from pitsight.arrays import Floats
from pitsight.geometry.boxes import box_around, paired_iou
from pitsight.geometry.transforms import pose
from pitsight_capture.meshes import Mesh, merge
from pitsight_capture.mine.light_vehicle import random_light_vehicle
from pitsight_capture.mine.people import random_person
from pitsight_capture.mine.props import PROPS
from pitsight_capture.mine.structures import Structure
from pitsight_capture.mine.yard import Yard, straight_path
from pitsight_capture.paint import BRIGHTS, WALLS, Finish, chosen_by
from pitsight_capture.staging import Actor

LIGHT_VEHICLE, PERSON = "light_vehicle", "person"
RANGE_M = (2.5, 50.0)
ATTEMPTS = 8
PROP_DISTANCE_HALF_LENGTHS = 5.0
HEAD_ROOM_M = 2.2
"""What a prop has above this, such as a tree's crown, takes no ground."""
SHAPES_PER_SITE: dict[Structure, int] = {random_person: 60, random_light_vehicle: 40}
SHAPES_PER_PROP = 5


@dataclass
class Wardrobe:
    """One site's shapes, each built when it is first drawn."""

    stream: Callable[..., np.random.Generator]
    _built: dict[tuple[Structure, int], tuple[Mesh, Floats]] = field(default_factory=dict)

    def draw(self, kind: Structure, rng: np.random.Generator) -> tuple[Mesh, Floats]:
        """A mesh, and half the length and width of the ground that it takes."""
        index = int(rng.integers(SHAPES_PER_SITE.get(kind, SHAPES_PER_PROP)))
        if (kind, index) not in self._built:
            mesh = kind(self.stream(*kind.__name__.encode(), index))
            if kind in PROPS:
                mesh = mesh.painted(Finish.ENAMEL.of(chosen_by(WALLS + BRIGHTS, float(mesh.vertices.max()))))
            low = mesh.vertices[mesh.vertices[:, 2] < HEAD_ROOM_M]
            self._built[kind, index] = mesh, abs(low[:, :2]).max(axis=0)
        return self._built[kind, index]


class Crowd:
    def __init__(
        self,
        yard: Yard,
        wardrobe: Wardrobe,
        sensor_path: Floats,
        machines: Sequence[Actor],
        times_s: Floats,
        rng: np.random.Generator,
    ) -> None:
        self._yard, self._wardrobe, self._times_s, self._rng = yard, wardrobe, times_s, rng
        self._sensor = sensor_path[0]
        self._taken = np.array([_boxes(sensor_path, 0.0, np.full(2, 1.5)), *map(_swept, machines)])

    def light_vehicles(self, count: int, in_street: bool) -> list[Actor]:
        """In a street most are parked along it, nose to tail."""
        rng, actors = self._rng, []
        lanes = self._sensor[1] + rng.uniform(2.3, 7, 2) * (-1, 1)
        for _ in range(count):
            mesh, half_size = self._wardrobe.draw(random_light_vehicle, rng)
            for _ in range(ATTEMPTS):
                spot, yaw = self._spot(beside_share=0.35), rng.uniform(0, 2 * np.pi)
                if in_street and rng.random() < 0.6:
                    spot = np.array([self._sensor[0] + rng.uniform(-48, 48), rng.choice(lanes)])
                    yaw = np.pi * rng.integers(2) + rng.normal(0, 0.04)
                if (
                    path := self._path(spot, yaw, rng.uniform(1, 4) * (rng.random() < 0.3), half_size)
                ) is not None:
                    poses = np.array([[self._yard.ground.standing(xy, yaw, 1.2)] for xy in path])
                    actors.append(Actor(LIGHT_VEHICLE, [mesh], poses, lost_share=self._darkness(0.6)))
                    break
        return actors

    def people(self, count: int) -> list[Actor]:
        rng, actors = self._rng, []
        for _ in range(count):
            mesh, half_size = self._wardrobe.draw(random_person, rng)
            for _ in range(ATTEMPTS):
                spot, yaw = self._spot(beside_share=0.45), rng.uniform(0, 2 * np.pi)
                if (path := self._path(spot, yaw, 1.2 * (rng.random() < 0.4), half_size)) is not None:
                    poses = np.array([[pose((*xy, self._yard.ground.surface(xy)), yaw)] for xy in path])
                    actors.append(Actor(PERSON, [mesh], poses, lost_share=self._darkness(0.4)))
                    break
        return actors

    def props(self, count: int) -> Mesh:
        rng, placed = self._rng, []
        for _ in range(count):
            mesh, half_size = self._wardrobe.draw(PROPS[rng.integers(len(PROPS))], rng)
            spot, yaw, size = (
                self._spot(beside_share=0.35),
                rng.uniform(0, 2 * np.pi),
                rng.uniform(0.85, 1.15),
            )
            leaves_the_view = np.hypot(*(spot - self._sensor)) > PROP_DISTANCE_HALF_LENGTHS * half_size[0]
            if leaves_the_view and self._path(spot, yaw, 0.0, size * half_size) is not None:
                placed.append(mesh.scaled(size).moved(pose((*spot, self._yard.ground.surface(spot)), yaw)))
        return merge(placed)

    def _darkness(self, most: float) -> float:
        return most * self._rng.random() ** 3

    def _spot(self, beside_share: float) -> Floats:
        """Anywhere in range, or just beside something that is there."""
        rng, bearing = self._rng, self._rng.uniform(0, 2 * np.pi)
        centre, distance = self._sensor, rng.triangular(RANGE_M[0], 0.3 * RANGE_M[1], 1.15 * RANGE_M[1])
        distance = min(distance, RANGE_M[1])
        near = self._taken[np.hypot(*(self._taken[:, 0, :2] - self._sensor).T) < RANGE_M[1], 0][1:]
        if len(near) and rng.random() < beside_share:
            x, y, _, length, width, _, yaw = near[rng.integers(len(near))]
            to_edge = 0.5 / max(abs(np.cos(bearing - yaw)) / length, abs(np.sin(bearing - yaw)) / width)
            centre, distance = np.array([x, y]), to_edge + 0.3 + rng.exponential(1.2)
        spot: Floats = centre + distance * np.array([np.cos(bearing), np.sin(bearing)])
        return spot

    def _path(self, spot: Floats, yaw: float, speed_m_s: float, half_size: Floats) -> Floats | None:
        """Taken, if it is free."""
        path, yard = straight_path(spot, yaw, speed_m_s, self._times_s), self._yard
        if yard.clearance_m[yard.ground.cell(path)].min() <= 0.8 * min(half_size[0], 3):
            return None
        boxes = _boxes(path, yaw, half_size)
        if paired_iou(self._taken.reshape(-1, 7), np.tile(boxes, (len(self._taken), 1)))[0].any():
            return None
        self._taken = np.concatenate([self._taken, boxes[None]])
        return path


def _boxes(path: Floats, yaw: float, half_size: Floats) -> Floats:
    return np.column_stack([path, np.tile([0, *(2 * half_size), 1, yaw], (len(path), 1))])


def _swept(machine: Actor) -> Floats:
    """Its box in each frame."""
    outlines = [part.outline for part in machine.parts]
    return np.array([box_around(outlines, poses) for poses in machine.world_from_part])
