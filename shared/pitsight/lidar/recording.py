"""The files of a LiDAR recording.

sites/<index>.json      the site's runs
runs/<run>.npz          times, poses and outlines
points/<frame>.npy      float32 (N, 3) in the sensor's frame; a fourth column is intensity
instances/<frame>.npy   uint8 (N,): 0, or 1 + the index of the object that the ray hit

An imported or uploaded recording has no instances, and float64 points if they lie over 10 km from the origin.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from pitsight.arrays import Floats, Ints, from_npy, from_npz, to_npy, to_npz
from pitsight.geometry.boxes import box_around
from pitsight.items import Record
from pitsight.store import Readable, Store

MAX_UPLOADED_FRAMES = 100_000
FEWEST_FRAMES_TO_SPLIT = 50


class RecordedObject(Record):
    label: str
    parts: list[int]
    """Its rigid parts, as indices into the run's. The first one's x axis is the object's heading."""


class Run(Record):
    """Consecutive frames of one sensor among one set of objects."""

    id: str
    frames: list[str]
    objects: list[RecordedObject]
    has_instances: bool = True


class Site(Record):
    name: str
    runs: list[Run]
    follows_s: float | None = None
    """Set if it only continues the site before: how long its frames are near copies of that one's."""


@dataclass(frozen=True)
class Poses:
    """What the world knew during a run of F frames with P rigid parts."""

    times_s: Floats
    """(F,)"""
    world_from_sensor: Floats
    """(F, 4, 4)"""
    world_from_part: Floats
    """(F, P, 4, 4)"""
    outlines: list[Floats]
    """For each part, points (V, 3) in its own frame whose convex hull holds it."""
    level_from_sensor: Floats = field(default_factory=lambda: np.eye(4))
    """The sensor's tilt on its mount. Boxes are upright in the level frame, not in the sensor's."""

    @cached_property
    def _level_from_world(self) -> Floats:
        return self.level_from_sensor @ np.linalg.inv(self.world_from_sensor)

    def box(self, item: RecordedObject, frame: int) -> Floats:
        """The tightest upright box around all of the object's parts as they stand in that frame."""
        level_from_part = self._level_from_world[frame] @ self.world_from_part[frame, item.parts]
        return box_around([self.outlines[part] for part in item.parts], level_from_part)


@dataclass(frozen=True)
class RecordingFiles[StoreT: Readable]:
    store: StoreT
    data: str

    def put_site(self: "RecordingFiles[Store]", index: int, site: Site) -> None:
        self.store.put(f"{self.data}/sites/{index}.json", site.to_bytes())

    def site(self, index: int) -> Site:
        return Site.model_validate_json(self.store.get(f"{self.data}/sites/{index}.json"))

    def put_poses(self: "RecordingFiles[Store]", run: Run, poses: Poses) -> None:
        arrays = {
            "times_s": poses.times_s,
            "world_from_sensor": poses.world_from_sensor,
            "world_from_part": poses.world_from_part,
            "level_from_sensor": poses.level_from_sensor,
            "outline_points": np.concatenate([np.empty((0, 3)), *poses.outlines]).astype(np.float32),
            "outline_ends": np.cumsum([len(outline) for outline in poses.outlines], dtype=np.int64),
        }
        self.store.put(f"{self.data}/runs/{run.id}.npz", to_npz(arrays))

    def poses(self, run: Run) -> Poses:
        arrays = from_npz(self.store.get(f"{self.data}/runs/{run.id}.npz"))
        outlines = np.split(arrays["outline_points"], arrays["outline_ends"])[:-1]
        return Poses(
            arrays["times_s"],
            arrays["world_from_sensor"],
            arrays["world_from_part"],
            outlines,
            arrays.get("level_from_sensor", np.eye(4)),
        )

    def put_points(self: "RecordingFiles[Store]", frame: str, points: Floats) -> None:
        self.store.put(self.points_key(frame), to_npy(points))

    def put_frame(self: "RecordingFiles[Store]", frame: str, points: Floats, instances: Ints) -> None:
        self.put_points(frame, points)
        self.store.put(f"{self.data}/instances/{frame}.npy", to_npy(instances))

    def points_key(self, frame: str) -> str:
        return f"{self.data}/points/{frame}.npy"

    def rows(self, frame: str) -> Floats:
        return from_npy(self.store.get(self.points_key(frame)))

    def points(self, frame: str) -> Floats:
        return np.ascontiguousarray(self.rows(frame)[:, :3])

    def instances(self, frame: str) -> Ints:
        return from_npy(self.store.get(f"{self.data}/instances/{frame}.npy"))
