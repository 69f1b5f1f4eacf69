"""Changing a labelled frame into another that could have been recorded."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import Field, PositiveFloat

from pitsight.arrays import Floats, Ints, compiled
from pitsight.errors import InputError
from pitsight.geometry.boxes import inside, iou_matrix
from pitsight.geometry.transforms import pose, transform
from pitsight.lidar.cloud import within
from pitsight.lidar.dataset import LabelledObject, Sample, point_weight
from pitsight.settings import Settings, Span

REACH_MARGIN = 1.06
PASTE_ATTEMPTS = 6
PASTE_MIN_GROUND_POINTS = 8
PASTE_MAX_RELIEF = 0.15
"""How uneven the ground under a pasted object may be, as a share of the object's height."""


class Augmentations(Settings):
    """In the order in which they are applied. These defaults change nothing."""

    object_sampling: int = Field(0, ge=0, le=50)
    """Objects from the object database to set down on free, level ground."""
    flip: bool = False
    rotation_rad: float = Field(0.0, ge=0)
    """The largest turn about z, either way."""
    scaling: Span[PositiveFloat] = (1.0, 1.0)
    translation_std_m: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """The paper's random world translation: normal, along x, y and z."""
    random_altitude_shift_m: Span[float] = (0.0, 0.0)
    """Uniform, one draw for the whole frame."""
    constant_altitude_shift_m: float = 0.0
    thinning_share: float = Field(0.0, ge=0, le=1)
    """The share of frames that lose up to three quarters of their points, as with a coarser sensor."""


@dataclass(frozen=True)
class Scene:
    points: Floats
    boxes: Floats
    labels: Ints
    hits: Floats
    """About how many of the points are on each object, times their weight."""

    def of_labels(self, first: int, count: int) -> "Scene":
        """With the objects of those labels alone, which then count from 0."""
        own = (self.labels >= first) & (self.labels < first + count)
        return Scene(self.points, self.boxes[own], self.labels[own] - first, self.hits[own])


class SceneSource:
    """Draws augmented frames. It holds only labels, so memory does not grow with the points."""

    def __init__(
        self,
        samples: Sequence[Sample],
        classes: list[str],
        augmentations: Augmentations,
        reach_m: float = np.inf,
        with_intensity: bool = False,
    ) -> None:
        self.samples, self.classes, self._augmentations = samples, classes, augmentations
        self._reach_m, self._with_intensity = reach_m, with_intensity
        self._database = [
            (sample, index)
            for sample in samples
            for index, item in enumerate(sample.frame.objects)
            if item.difficulty and item.label in classes and np.hypot(*item.box[:2]) <= reach_m
        ]

    def narrowed(
        self, classes: list[str], reach_m: float = np.inf, with_intensity: bool = False
    ) -> "SceneSource":
        """Other classes are then background, and what is out of reach is left out."""
        return SceneSource(self.samples, classes, self._augmentations, reach_m, with_intensity)

    def scored_boxes(self, label: str | None = None) -> Floats:
        objects = (sample.frame.objects[index] for sample, index in self._database)
        return np.array([item.box for item in objects if label in (None, item.label)]).reshape(-1, 7)

    def draw(self, rng: np.random.Generator) -> Scene:
        sample = self.samples[int(rng.integers(len(self.samples)))]
        objects = [item for item in sample.frame.objects if item.label in self.classes]
        points = sample.rows() if self._with_intensity else sample.points()
        if points.shape[1] < 3 + self._with_intensity:
            raise InputError(f"The model needs each point's intensity, and frame {sample.frame.id} has none.")
        if np.isfinite(self._reach_m):
            points = points.compress(within(points, REACH_MARGIN * self._reach_m), axis=0)
        scene = self._scene(points, objects)
        for _ in range(self._augmentations.object_sampling):
            donor, index = self._database[rng.integers(len(self._database))]
            item = donor.frame.objects[index]
            if self._with_intensity:
                crop = (rows := donor.rows())[inside(rows, np.array(item.box))]
            else:
                crop = donor.files.crops(donor.frame)[index]
            scene = paste(scene, self._scene(crop, [item]), rng)
        return distort(scene, self._augmentations, rng)

    def _scene(self, points: Floats, objects: list[LabelledObject]) -> Scene:
        boxes = np.array([item.box for item in objects]).reshape(-1, 7)
        hits = np.array([item.hits * point_weight(item.box) for item in objects], float)
        labels = np.array([self.classes.index(item.label) for item in objects], int)
        return Scene(points, boxes, labels, hits * within(boxes, self._reach_m))


def paste(scene: Scene, cut_out: Scene, rng: np.random.Generator) -> Scene:
    """Swing one object about the sensor, which keeps its density and its visible side, until it finds ground.

    Left at its own height, as is usual for streets, it would float above one bench or lie inside another.
    """
    for _ in range(PASTE_ATTEMPTS):
        matrix = pose(yaw=rng.uniform(0, 2 * np.pi))
        boxes = _moved_boxes(cut_out.boxes, matrix)
        height = boxes[0, 5]
        column = inside(scene.points, np.array([*boxes[0, :5], np.inf, boxes[0, 6]]))
        ground = scene.points[column, 2]
        if len(ground) < PASTE_MIN_GROUND_POINTS or np.ptp(ground) > PASTE_MAX_RELIEF * height:
            continue
        if iou_matrix(boxes, scene.boxes)[0].any():
            continue
        matrix[2, 3] = np.median(ground) + height / 2 - boxes[0, 2]
        return Scene(
            np.concatenate(
                [scene.points[~column], _moved_points(cut_out.points, matrix).astype(scene.points.dtype)]
            ),
            np.concatenate([scene.boxes, _moved_boxes(cut_out.boxes, matrix)]),
            np.concatenate([scene.labels, cut_out.labels]),
            np.concatenate([scene.hits, cut_out.hits]),
        )
    return scene


def distort(scene: Scene, settings: Augmentations, rng: np.random.Generator) -> Scene:
    shift = rng.normal(size=3) * settings.translation_std_m
    shift[2] += rng.uniform(*settings.random_altitude_shift_m) + settings.constant_altitude_shift_m
    matrix = pose(shift, rng.uniform(-1, 1) * settings.rotation_rad)
    matrix[:3, :3] *= rng.uniform(*settings.scaling) * np.array(
        [1, rng.choice([1, -1]) if settings.flip else 1, 1]
    )
    points, kept = scene.points, 1.0
    if rng.random() < settings.thinning_share:
        kept = rng.uniform(0.25, 1)
        points = points.compress(rng.random(len(points), np.float32) < kept, axis=0)
    return Scene(
        _moved_points(points, matrix), _moved_boxes(scene.boxes, matrix), scene.labels, scene.hits * kept
    )


def _moved_boxes(boxes: Floats, matrix: Floats) -> Floats:
    """For a matrix that keeps z upright and scales evenly."""
    forward = np.column_stack([np.cos(boxes[:, 6]), np.sin(boxes[:, 6])]) @ matrix[:2, :2].T
    yaws = np.arctan2(forward[:, 1], forward[:, 0])
    return np.column_stack([transform(matrix, boxes[:, :3]), boxes[:, 3:6] * matrix[2, 2], yaws])


@compiled
def _moved_points(points: Floats, matrix: Floats) -> Floats:
    # `transform` would wake BLAS threads, which then fight PyTorch's for the cores.
    moved = points.astype(np.float64)
    for i in range(len(points)):
        for axis in range(3):
            turned = (
                matrix[axis, 0] * points[i, 0]
                + matrix[axis, 1] * points[i, 1]
                + matrix[axis, 2] * points[i, 2]
            )
            moved[i, axis] = turned + matrix[axis, 3]
    return moved
