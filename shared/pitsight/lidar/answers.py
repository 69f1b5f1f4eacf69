"""What a LiDAR predictor finds: as arrays inside, and as typed answers for users."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from pitsight.arrays import Floats, Ints, Mask
from pitsight.geometry.boxes import suppress
from pitsight.items import Record
from pitsight.sources import source_name

LOWEST_SCORE = 0.05
"""Candidates below this are not pursued."""
OTHER_CLASS_IOU = 0.5
"""A truck under a bucket overlaps the excavator's box; only above this are two classes one object."""


@dataclass(frozen=True)
class Found:
    boxes: Floats
    scores: Floats
    labels: Ints
    """Indices into the model's classes."""

    @classmethod
    def joined(cls, parts: Iterable["Found"] = ()) -> "Found":
        rows = [
            (np.empty((0, 7)), np.empty(0), np.empty(0, int)),
            *((p.boxes, p.scores, p.labels) for p in parts),
        ]
        return cls(*map(np.concatenate, zip(*rows, strict=True)))

    def __getitem__(self, which: Ints | Mask) -> "Found":
        return Found(self.boxes[which], self.scores[which], self.labels[which])

    def __len__(self) -> int:
        return len(self.scores)

    def distinct(self, same_class_iou: float, other_class_iou: float = OTHER_CLASS_IOU) -> "Found":
        """The best box for each object, best first."""
        return self[suppress(self.boxes, self.scores, self.labels, same_class_iou, other_class_iou)]


@dataclass(frozen=True)
class Sight:
    """What one detector of a model can see. `Search` explains the fields."""

    classes: list[int]
    """Indices into the model's classes."""
    range_m: float
    reach_m: float | None = None
    z_range_m: tuple[float, float] | None = None


class Detection(Record):
    label: str
    score: float
    center: tuple[float, float, float]
    size: tuple[float, float, float]
    """Length along the heading, width and height."""
    yaw: float
    model: str

    def box(self) -> Floats:
        return np.array([*self.center, *self.size, self.yaw])


class Search(Record):
    """What one model looked for at one scale, and where. Anything else may be there unreported."""

    model: str
    classes: list[str]
    min_score: float
    range_m: float
    """How far from the sensor its training objects were."""
    reach_m: float | None = None
    """How far from the sensor it searches, if that is limited. With no point there, `classes` is empty."""
    z_range_m: tuple[float, float] | None
    """The heights that it can see, or None for all."""
    points_outside: int
    """Usable points beyond those heights, that reach, or an imported model's window."""

    def sentence(self) -> str:
        if not self.classes:
            return (
                f"{self.model} looked for nothing, as no point lies where it can see; it needs the "
                "sensor's frame"
            )
        looked = f"{self.model} looked only for {', '.join(self.classes)}"
        if self.reach_m:
            return f"{looked}, within {self.reach_m:g} m of the sensor"
        blind = ""
        if self.z_range_m:
            low, high = self.z_range_m
            blind = (
                f"; blind to the {self.points_outside:,} points outside its window and z = {low:g} to "
                f"{high:g} m"
            )
        return f"{looked}, and is trained to {self.range_m:g} m from the sensor{blind}"


class CloudAnswer(Record):
    source: str | None
    classes: list[str]
    points: int
    """Usable points."""
    dropped: int
    """Rows that were not finite, or (0, 0, 0)."""
    ignored: int = 0
    """Usable points inside the volumes to ignore. Nothing is seen there."""
    source_units_m: tuple[float, float]
    """The horizontal and vertical unit that the file declared. Boxes are in metres regardless."""
    detections: list[Detection]
    searched: list[Search]

    @property
    def models(self) -> list[str]:
        """The versions that answered, as NAME:3."""
        return list(dict.fromkeys(search.model for search in self.searched))

    @classmethod
    def of(cls, searched: list[Search], found: list[Detection], source: str | None, **rest: Any) -> Self:
        return cls(
            source=source_name(source),
            classes=list(dict.fromkeys(label for search in searched for label in search.classes)),
            detections=sorted(found, key=lambda item: -item.score),
            searched=searched,
            **rest,
        )
