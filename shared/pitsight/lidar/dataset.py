"""The files of a LiDAR dataset, and the difficulty of an object.

sites/<index>.json    the site's frames, with their splits and boxes
points/<frame>.npy    float32 (N, 3) in the sensor's frame, less its tilt; a fourth column is intensity
labels/<frame>.npz    each point's class, and the object database's crops
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from pitsight.arrays import Floats, Ints, from_npy, from_npz, to_npz
from pitsight.items import Dataset, Record, Split
from pitsight.parts import read_frames
from pitsight.store import Readable, Store

Difficulty = Literal["easy", "moderate", "hard"]
DIFFICULTIES: tuple[Difficulty, ...] = ("easy", "moderate", "hard")

MIN_SCORED_POINTS = 100
DENSE_POINTS = 750
LEVEL_RISE_M = 10.0
SMALL_M3, SMALL_POINT_WEIGHT = 35.0, 4
"""The limits above are for machines. On a person or a car, each point counts for more."""


def point_weight(box: Sequence[float] | Floats) -> int:
    return SMALL_POINT_WEIGHT if box[3] * box[4] * box[5] < SMALL_M3 else 1


def difficulty(box: Sequence[float] | Floats, points: int) -> Difficulty | None:
    """One level up for being sparse, and one for being far above or below the sensor (SimMining-3D)."""
    points *= point_weight(box)
    if points < MIN_SCORED_POINTS:
        return None
    return DIFFICULTIES[int(points <= DENSE_POINTS) + int(abs(box[2]) >= LEVEL_RISE_M)]


class LabelledObject(Record):
    label: str
    box: tuple[float, float, float, float, float, float, float]
    """x, y, z, length, width, height and yaw in the sensor's frame."""
    points: int
    """Points inside the box, ground and dust included."""
    hits: int
    """Points on the object itself."""
    difficulty: Difficulty | None
    """None for an object with too few points to be scored."""


class Frame(Record):
    id: str
    group: str
    """Its site. Frames of one group are near copies, and share a split."""
    split: Split
    objects: list[LabelledObject]

    def boxes(self) -> Floats:
        return np.array([item.box for item in self.objects], np.float64).reshape(-1, 7)

    def scored_labels(self) -> list[str]:
        return [item.label for item in self.objects if item.difficulty]


@dataclass(frozen=True)
class DatasetFiles[StoreT: Readable]:
    store: StoreT
    data: str

    def site(self, index: int) -> list[Frame]:
        return read_frames(Frame, self.store, self.data, index)

    def points_key(self, frame: str) -> str:
        return f"{self.data}/points/{frame}.npy"

    def rows(self, frame: Frame) -> Floats:
        return from_npy(self.store.get(self.points_key(frame.id)))

    def put_labels(
        self: "DatasetFiles[Store]", frame: Frame, point_classes: Ints, crops: list[Floats]
    ) -> None:
        arrays = {
            "point_classes": point_classes,
            "crops": np.concatenate([np.empty((0, 3), np.float32), *crops]),
        }
        self.store.put(f"{self.data}/labels/{frame.id}.npz", to_npz(arrays))

    def delete(self: "DatasetFiles[Store]", frame: Frame) -> None:
        for key in (self.points_key(frame.id), f"{self.data}/labels/{frame.id}.npz"):
            self.store.delete(key)

    def point_classes(self, frame: Frame) -> Ints:
        """For each point 0, or 1 + the index of its class."""
        return from_npz(self.store.get(f"{self.data}/labels/{frame.id}.npz"))["point_classes"]

    def crops(self, frame: Frame) -> list[Floats]:
        """The object database: for each object, the points inside its box, in the sensor's frame."""
        crops = from_npz(self.store.get(f"{self.data}/labels/{frame.id}.npz"))["crops"]
        return np.split(crops, np.cumsum([item.points for item in frame.objects], dtype=np.int64))[:-1]


@dataclass(frozen=True)
class Sample:
    """A frame, and where its points are."""

    frame: Frame
    files: DatasetFiles[Readable]

    def points(self) -> Floats:
        return np.ascontiguousarray(self.rows()[:, :3])

    def rows(self) -> Floats:
        """With the intensity, if there is one."""
        return self.files.rows(self.frame)


def samples(store: Readable, dataset: Dataset, split: Split | None = None) -> Iterator[Sample]:
    """The frames of one split, or of all, a site at a time."""
    files = DatasetFiles(store, dataset.data)
    for index in range(len(dataset.sites)):
        yield from (Sample(frame, files) for frame in files.site(index) if split in (None, frame.split))
