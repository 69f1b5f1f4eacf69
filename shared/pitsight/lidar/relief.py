"""The default detector, which needs no z range: an overview proposes places, and close-ups decide.

Training builds its inputs, and decodes its outputs, with the functions here.
"""

import math
from dataclasses import dataclass, replace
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
CROWDED_HEAT, CROWDED_SCORE = 0.22, 0.15
"""Close to the sensor, a street has hundreds of things the size of a person, so fewer are pursued."""
SLIM_UNIT_SHARE = 0.75
AGREEING_IOU = 0.5
CLOSE_UPS_PER_BATCH = 64


@dataclass(frozen=True)
class Lens:
    """One kind of close-up, with its own fields in the first network's output and its own second network."""

    suffix: str
    classes: list[int]
    unit_m: float
    shape: tuple[int, int]
    peak_cells: int
    """A proposal must be the hottest within this many cells."""


class Scale(Record):
    """Classes of like size, which share an overview."""

    unit_m: float
    """Scales the grids to the size of the objects."""
    classes: list[int]
    slim_classes: list[int] = []
    """Such as people beside cars. They would be a speck in the usual close-up, and stand closer together."""
    range_m: float
    reach_m: float | None = None

    @property
    def lenses(self) -> list[Lens]:
        wide = Lens("", self.classes, self.unit_m, (48, 32), peak_cells=1)
        slim = Lens("-slim", self.slim_classes, SLIM_UNIT_SHARE * self.unit_m, (24, 24), peak_cells=0)
        return [wide, slim] if self.slim_classes else [wide]


class ReliefSpec(Record):
    architecture: Literal["relief"] = "relief"
    scales: list[Scale]


def network_names(index: int, scale: Scale) -> list[str]:
    """The overview's, and then one for each lens."""
    number = f"-{index}" if index else ""
    return [f"propose{number}", *(f"refine{number}{lens.suffix}" for lens in scale.lenses)]


def detectors(spec: dict[str, Any], networks: Networks) -> list["ReliefDetector"]:
    return [
        ReliefDetector(scale, *(networks[name] for name in network_names(index, scale)))
        for index, scale in enumerate(ReliefSpec.model_validate(spec).scales)
    ]


class ReliefDetector:
    same_class_iou, other_class_iou = 0.25, OTHER_CLASS_IOU

    def __init__(self, scale: Scale, propose: Network, *refiners: Network) -> None:
        self._unit, self._propose = scale.unit_m, propose
        self._lenses = list(zip(scale.lenses, refiners, strict=True))
        self._min_heat, self._min_first_score = (
            (CROWDED_HEAT, CROWDED_SCORE) if scale.reach_m else (MIN_HEAT, LOWEST_SCORE)
        )
        self.sight = Sight([*scale.classes, *scale.slim_classes], scale.range_m, scale.reach_m)
        self.window_m, self.margin_m = 640 * self._unit, 48 * self._unit

    def visible(self, cloud: Cloud) -> Cloud:
        """A little beyond the reach, so that an object centred on it is whole."""
        reach_m = self.sight.reach_m
        return cloud.only(within(cloud.points, reach_m + RIM_UNITS * self._unit)) if reach_m else cloud

    def prepared(self, cloud: Cloud) -> Cloud:
        """Millimetres can tip a doubtful box, so every cloud is rounded as a radio link would round it."""
        return cloud.snapped()

    def warm_up(self, cloud: Cloud) -> None:
        for lens, refine in self._lenses:
            looks = _look(Buckets(cloud, BUCKET_UNITS * self._unit), np.zeros((2, 4)), lens, refine)
            _combined(looks, looks)

    def window_centre(self, cloud: Cloud) -> Floats:
        """Tied to the cloud's corner and not to its origin, so that the grid moves with the points."""
        return cloud.low[:2] + self.window_m / 2 - OVERVIEW_CELL * self._unit / np.pi

    def find(self, tile: Tile, min_score: float) -> Found:
        fields, level, corner = self._overview(tile)
        buckets, parts, first_label = Buckets(tile.cloud, BUCKET_UNITS * self._unit), [], 0
        for (lens, refine), own in zip(self._lenses, np.split(fields, len(self._lenses)), strict=True):
            views = decode_proposals(own, level, corner, self._unit, self._min_heat, lens.peak_cells)[0]
            first = _look(buckets, views, lens, refine)
            first = first[first.scores >= self._min_first_score].distinct(self.same_class_iou)
            # Two more looks line up with that box, one from each end. Their errors partly cancel.
            views = first.boxes[:, [0, 1, 2, 6]]
            both = _look(buckets, np.concatenate([views, views + np.array([0, 0, 0, np.pi])]), lens, refine)
            found = _combined(both[np.arange(len(views))], both[np.arange(len(views), len(both))])
            parts.append(replace(found, labels=found.labels + first_label))
            first_label += len(lens.classes)
        found = Found.joined(parts)
        return found[tile.trusts(found.boxes) & within(found.boxes, self.sight.reach_m or np.inf)]

    def _overview(self, tile: Tile) -> tuple[Floats, Floats, Floats]:
        """The first network's output, each cell's local level, and the grid's corner."""
        step = LATTICE_CELLS * OVERVIEW_CELL * self._unit
        # One step of padding: an object's centre can lie beyond its visible points.
        first = np.floor((tile.cloud.low[:2] - tile.centre) / step) - 1
        last = np.floor((tile.cloud.high[:2] - tile.centre) / step) + 2
        features = np.zeros((1, CHANNELS, *((last - first) * LATTICE_CELLS).astype(int)), np.float32)
        corner = tile.centre + first * step
        level = overview(tile.cloud.points, corner, self._unit, features[0])
        return self._propose(features)[0], level, corner


def _look(buckets: Buckets, views: Floats, lens: Lens, refine: Network) -> Found:
    batches = (
        views[start : start + CLOSE_UPS_PER_BATCH] for start in range(0, len(views), CLOSE_UPS_PER_BATCH)
    )
    return Found.joined(
        decode_close_ups(refine(close_ups(buckets, batch, lens)), batch, lens.unit_m) for batch in batches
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
    fields: Floats, level: Floats, corner: Floats, unit: float, min_heat: float, peak_cells: int
) -> tuple[Floats, Floats]:
    """The heat's local maxima, as views (N, 4) of x, y, z and yaw, and their heat."""
    level = level[::PROPOSAL_STRIDE, ::PROPOSAL_STRIDE]
    cells = _peaks(
        np.where(np.isnan(level), -np.inf, fields[0]), math.log(min_heat / (1 - min_heat)), peak_cells
    )
    i, j = cells.T
    heat, *offsets, sin, cos = fields[:, i, j].astype(np.float64)
    anchors = np.column_stack([output_cell_centres(cells, corner, unit), level[i, j]])
    centres = anchors + np.column_stack(offsets) * OFFSET_UNITS * unit
    return np.column_stack([centres, np.arctan2(sin, cos) / 2]), sigmoid(heat)


@compiled
def _peaks(values: Floats, floor: float, reach: int) -> Ints:
    is_peak = values > floor
    for i, j in zip(*np.nonzero(is_peak)):  # noqa: B905  Numba has no `strict`.
        is_peak[i, j] = (
            values[i, j] >= values[max(i - reach, 0) : i + reach + 1, max(j - reach, 0) : j + reach + 1].max()
        )
    return np.argwhere(is_peak)


def close_ups(buckets: Buckets, views: Floats, lens: Lens) -> Floats:
    """The second network's input (N, 16, X, Y)."""
    features, unit = np.zeros((len(views), CHANNELS, *lens.shape), np.float32), lens.unit_m
    half_length, half_width = ((side + 1) * CLOSE_UP_CELL * unit / 2 for side in lens.shape)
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
