"""The default detector, which needs no z range: an overview proposes places, and close-ups decide.

Training builds its inputs, and decodes its outputs, with the functions here.
"""

import math
from typing import Any, Literal

import numpy as np

from pitsight.arrays import Floats, Ints, compiled, sigmoid
from pitsight.geometry.boxes import paired_iou
from pitsight.geometry.transforms import wrap_angle
from pitsight.items import Record
from pitsight.lidar.answers import LOWEST_SCORE, OTHER_CLASS_IOU, Found, Sight
from pitsight.lidar.cloud import Buckets, Cloud, within
from pitsight.lidar.relief_features import (
    CHANNELS,
    CLOSE_UP_CELL,
    CLOSE_UP_SHAPE,
    OVERVIEW_CELL,
    close_up,
    overview,
)
from pitsight.lidar.tiling import Tile
from pitsight.runtime import Network, Networks

PROPOSAL_STRIDE = 2
"""Overview cells per output cell."""
PROPOSAL_FIELDS = 6
"""Heat; x, y and z offsets; sine and cosine of twice the yaw."""
LATTICE_CELLS = 4
"""The overview network's whole stride. Grids start on multiples of it, so tiles agree where they overlap."""
OFFSET_UNITS = 4.0
SMALLEST_UNITS = 0.5
BUCKET_UNITS = 4.0
RIM_UNITS = 14.0

BOX_FIELDS = 8
"""A close-up's first outputs: the box's two faces on each axis, then sine and cosine of twice its turn."""
REVERSED, QUALITY, BACKGROUND = BOX_FIELDS, BOX_FIELDS + 1, BOX_FIELDS + 2
"""Then come logits: the object faces backwards; the box fits; nothing is there; each class."""

MIN_HEAT = 0.18
AGREEING_IOU = 0.5
CLOSE_UPS_PER_BATCH = 64


class Scale(Record):
    """Classes of like size, which share a pair of networks."""

    unit_m: float
    """Scales both grids to the size of the objects."""
    classes: list[int]
    range_m: float
    reach_m: float | None = None


class ReliefSpec(Record):
    architecture: Literal["relief"] = "relief"
    scales: list[Scale]


def network_names(scale: int) -> tuple[str, str]:
    suffix = f"-{scale}" if scale else ""
    return f"propose{suffix}", f"refine{suffix}"


def detectors(spec: dict[str, Any], networks: Networks) -> list["ReliefDetector"]:
    return [
        ReliefDetector(scale, *(networks[name] for name in network_names(index)))
        for index, scale in enumerate(ReliefSpec.model_validate(spec).scales)
    ]


class ReliefDetector:
    same_class_iou, other_class_iou = 0.25, OTHER_CLASS_IOU

    def __init__(self, scale: Scale, propose: Network, refine: Network) -> None:
        self._unit, self._propose, self._refine = scale.unit_m, propose, refine
        self.sight = Sight(scale.classes, scale.range_m, scale.reach_m)
        self.window_m, self.margin_m = 640 * self._unit, 48 * self._unit

    def visible(self, cloud: Cloud) -> Cloud:
        """A little beyond the reach, so that an object centred on it is whole."""
        reach_m = self.sight.reach_m
        return cloud.only(within(cloud.points, reach_m + RIM_UNITS * self._unit)) if reach_m else cloud

    def prepared(self, cloud: Cloud) -> Cloud:
        """Millimetres can tip a doubtful box, so every cloud is rounded as a radio link would round it."""
        return cloud.snapped()

    def warm_up(self, cloud: Cloud) -> None:
        looks = self._look(Buckets(cloud, BUCKET_UNITS * self._unit), np.zeros((2, 4)))
        _combined(looks, looks)

    def window_centre(self, cloud: Cloud) -> Floats:
        """Tied to the cloud's corner and not to its origin, so that the grid moves with the points."""
        return cloud.low[:2] + self.window_m / 2 - OVERVIEW_CELL * self._unit / np.pi

    def find(self, tile: Tile, min_score: float) -> Found:
        views = self._proposals(tile)
        buckets = Buckets(tile.cloud, BUCKET_UNITS * self._unit)
        first = self._look(buckets, views)
        first = first[first.scores >= LOWEST_SCORE].distinct(self.same_class_iou)
        # Two more looks line up with that box, one from each end. Their errors partly cancel.
        views = first.boxes[:, [0, 1, 2, 6]]
        both = self._look(buckets, np.concatenate([views, views + np.array([0, 0, 0, np.pi])]))
        found = _combined(both[np.arange(len(views))], both[np.arange(len(views), len(both))])
        return found[tile.trusts(found.boxes) & within(found.boxes, self.sight.reach_m or np.inf)]

    def _proposals(self, tile: Tile) -> Floats:
        step = LATTICE_CELLS * OVERVIEW_CELL * self._unit
        # One step of padding: an object's centre can lie beyond its visible points.
        first = np.floor((tile.cloud.low[:2] - tile.centre) / step) - 1
        last = np.floor((tile.cloud.high[:2] - tile.centre) / step) + 2
        features = np.zeros((1, CHANNELS, *((last - first) * LATTICE_CELLS).astype(int)), np.float32)
        corner = tile.centre + first * step
        level = overview(tile.cloud.points, corner, self._unit, features[0])
        return decode_proposals(self._propose(features)[0], level, corner, self._unit)[0]

    def _look(self, buckets: Buckets, views: Floats) -> Found:
        batches = (
            views[start : start + CLOSE_UPS_PER_BATCH] for start in range(0, len(views), CLOSE_UPS_PER_BATCH)
        )
        return Found.joined(
            decode_close_ups(self._refine(close_ups(buckets, batch, self._unit)), batch, self._unit)
            for batch in batches
        )


def _combined(ahead: Found, behind: Found) -> Found:
    """The mean of two boxes that agree, else the surer one. Either look's doubt lowers the score."""
    surer = ahead.scores >= behind.scores
    boxes = np.where(surer[:, None], ahead.boxes, behind.boxes)
    step = np.where(surer[:, None], behind.boxes, ahead.boxes) - boxes
    step[:, 6] = wrap_angle(2 * step[:, 6]) / 2
    agree = (paired_iou(ahead.boxes, behind.boxes)[0] > AGREEING_IOU) & (abs(step[:, 6]) < np.pi / 4)
    labels = np.where(surer, ahead.labels, behind.labels)
    return Found(boxes + agree[:, None] * step / 2, np.sqrt(ahead.scores * behind.scores), labels)


def output_cell_centres(cells: Ints, corner: Floats, unit: float) -> Floats:
    return corner + (cells * PROPOSAL_STRIDE + 0.5) * OVERVIEW_CELL * unit


def decode_proposals(
    fields: Floats, level: Floats, corner: Floats, unit: float, min_heat: float = MIN_HEAT
) -> tuple[Floats, Floats]:
    """The heat's local maxima, as views (N, 4) of x, y, z and yaw, and their heat."""
    level = level[::PROPOSAL_STRIDE, ::PROPOSAL_STRIDE]
    cells = _peaks(np.where(np.isnan(level), -np.inf, fields[0]), math.log(min_heat / (1 - min_heat)))
    i, j = cells.T
    heat, *offsets, sin, cos = fields[:, i, j].astype(np.float64)
    anchors = np.column_stack([output_cell_centres(cells, corner, unit), level[i, j]])
    centres = anchors + np.column_stack(offsets) * OFFSET_UNITS * unit
    return np.column_stack([centres, np.arctan2(sin, cos) / 2]), sigmoid(heat)


@compiled
def _peaks(values: Floats, floor: float) -> Ints:
    is_peak = values > floor
    for i, j in zip(*np.nonzero(is_peak)):  # noqa: B905  Numba has no `strict`.
        is_peak[i, j] = values[i, j] >= values[max(i - 1, 0) : i + 2, max(j - 1, 0) : j + 2].max()
    return np.argwhere(is_peak)


def close_ups(buckets: Buckets, views: Floats, unit: float) -> Floats:
    """The second network's input (N, 16, 48, 32)."""
    features = np.zeros((len(views), CHANNELS, *CLOSE_UP_SHAPE), np.float32)
    half_length, half_width = ((side + 1) * CLOSE_UP_CELL * unit / 2 for side in CLOSE_UP_SHAPE)
    for view, target in zip(np.ascontiguousarray(views), features, strict=True):
        cos, sin = abs(np.cos(view[3])), abs(np.sin(view[3]))
        reach = half_length * cos + half_width * sin, half_length * sin + half_width * cos
        close_up(buckets.around(view[0], view[1], *reach), view, unit, target)
    return features


def encode_boxes(boxes: Floats, views: Floats, turns: Floats, unit: float) -> Floats:
    """The faces (N, 6) that give these centres and sizes, for close-ups that answer with these turns."""
    centres = _turned(boxes[:, :3] - views[:, :3], -views[:, 3] - turns)
    faces: Floats = centres[:, :, None] + boxes[:, 3:6, None] * (-0.5, 0.5)
    return faces.reshape(-1, 6) / unit


def turns_of(output: Floats) -> Floats:
    """How far each box's axis is turned from its view's, within a quarter turn."""
    turns: Floats = np.arctan2(output[:, 6], output[:, 7]) / 2
    return turns


def decode_close_ups(output: Floats, views: Floats, unit: float) -> Found:
    output = output.astype(np.float64)
    low, high, axes = output[:, 0:6:2], output[:, 1:6:2], views[:, 3] + turns_of(output)
    centres = views[:, :3] + _turned((low + high) / 2 * unit, axes)
    sizes = np.maximum(high - low, SMALLEST_UNITS) * unit
    yaws = axes + np.pi * (output[:, REVERSED] > 0)
    odds = np.exp(output[:, BACKGROUND:] - output[:, BACKGROUND:].max(axis=1, keepdims=True))
    presence = 1 - odds[:, 0] / odds.sum(axis=1)
    # A sure machine with an unsure outline keeps most of its score: it must still be reported.
    scores = presence * (0.7 + 0.3 * sigmoid(output[:, QUALITY]))
    return Found(np.column_stack([centres, sizes, yaws]), scores, odds[:, 1:].argmax(axis=1))


def _turned(vectors: Floats, yaws: Floats) -> Floats:
    x, y, z = vectors.T
    return np.column_stack([x * np.cos(yaws) - y * np.sin(yaws), x * np.sin(yaws) + y * np.cos(yaws), z])
