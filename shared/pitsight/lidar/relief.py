"""The default detector, which needs no z range: an overview proposes places, and close-ups decide.

Training builds its inputs, and decodes its outputs, with the functions here.
"""

from typing import Any, Literal

import numpy as np

from pitsight.arrays import Floats, Ints, sigmoid
from pitsight.items import Record
from pitsight.lidar.answers import Found
from pitsight.lidar.cloud import Buckets, Cloud
from pitsight.lidar.relief_features import (
    CHANNELS,
    CLOSE_UP_CELL,
    CLOSE_UP_SHAPE,
    OVERVIEW_CELL,
    close_up,
    overview,
)
from pitsight.lidar.tiling import Tile
from pitsight.runtime import Networks

PROPOSAL_STRIDE = 2
"""Overview cells per output cell."""
PROPOSAL_FIELDS = 6
"""For each class: heat; x, y and z offsets; sine and cosine of twice the yaw."""
LATTICE_CELLS = 4
"""The overview network's whole stride. Grids start on multiples of it, so tiles agree where they overlap."""
OFFSET_UNITS = 4.0
TYPICAL_SIZE_UNITS = np.array([18.0, 9.5, 9.0])
BUCKET_UNITS = 4.0

BOX_FIELDS = 8
"""A close-up's first outputs: x, y and z offsets, three log sizes, sine and cosine of twice the turn."""
REVERSED, QUALITY, BACKGROUND = BOX_FIELDS, BOX_FIELDS + 1, BOX_FIELDS + 2
"""Then come logits: the object faces backwards; the box fits; nothing is there; each class."""

MIN_HEAT = 0.07
MIN_FIRST_LOOK = 0.05
CLOSE_UPS_PER_BATCH = 64


class ReliefSpec(Record):
    architecture: Literal["relief"] = "relief"
    unit_m: float
    """Scales both grids to the size of the objects."""
    range_m: float


class ReliefDetector:
    z_range_m: tuple[float, float] | None = None
    same_class_iou = 0.25

    def __init__(self, spec: dict[str, Any], networks: Networks) -> None:
        self._unit = ReliefSpec.model_validate(spec).unit_m
        self._propose, self._refine = networks["propose"], networks["refine"]
        self.window_m, self.margin_m = 640 * self._unit, 48 * self._unit

    def window_centre(self, cloud: Cloud) -> Floats:
        """Tied to the cloud's corner and not to its origin, so that the grid moves with the points."""
        return cloud.low[:2] + self.window_m / 2 - OVERVIEW_CELL * self._unit / np.pi

    def find(self, tile: Tile, min_score: float) -> Found:
        views = self._proposals(tile)
        buckets = Buckets(tile.cloud, BUCKET_UNITS * self._unit)
        first = self._look(buckets, views)
        first = first[first.scores >= MIN_FIRST_LOOK].distinct(self.same_class_iou)
        # The second look is centred on and aligned with the first one's box, and so is more exact.
        return self._look(buckets, first.boxes[:, [0, 1, 2, 6]])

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


def output_cell_centres(cells: Ints, corner: Floats, unit: float) -> Floats:
    return corner + (cells * PROPOSAL_STRIDE + 0.5) * OVERVIEW_CELL * unit


def decode_proposals(output: Floats, level: Floats, corner: Floats, unit: float) -> tuple[Floats, Floats]:
    """The heat's local maxima, as views (N, 4) of x, y, z and yaw, and their heat."""
    fields = output.reshape(-1, PROPOSAL_FIELDS, *output.shape[1:])
    level = level[::PROPOSAL_STRIDE, ::PROPOSAL_STRIDE]
    logits = np.where(np.isnan(level), -np.inf, fields[:, 0])
    label, i, j = np.nonzero(logits > np.log(MIN_HEAT / (1 - MIN_HEAT)))
    padded = np.pad(logits, ((0, 0), (1, 1), (1, 1)), constant_values=-np.inf)
    peak = np.all(
        [logits[label, i, j] >= padded[label, i + a, j + b] for a in range(3) for b in range(3)], axis=0
    )
    label, i, j = label[peak], i[peak], j[peak]
    values = fields[label, :, i, j].astype(np.float64)
    anchors = np.column_stack([output_cell_centres(np.column_stack([i, j]), corner, unit), level[i, j]])
    yaws = np.arctan2(values[:, 4], values[:, 5]) / 2
    return np.column_stack([anchors + values[:, 1:4] * OFFSET_UNITS * unit, yaws]), sigmoid(values[:, 0])


def close_ups(buckets: Buckets, views: Floats, unit: float) -> Floats:
    """The second network's input (N, 16, 48, 32)."""
    features = np.zeros((len(views), CHANNELS, *CLOSE_UP_SHAPE), np.float32)
    half_length, half_width = ((side + 1) * CLOSE_UP_CELL * unit / 2 for side in CLOSE_UP_SHAPE)
    for view, target in zip(np.ascontiguousarray(views), features, strict=True):
        cos, sin = abs(np.cos(view[3])), abs(np.sin(view[3]))
        reach = half_length * cos + half_width * sin, half_length * sin + half_width * cos
        close_up(buckets.around(view[0], view[1], *reach), view, unit, target)
    return features


def encode_boxes(boxes: Floats, views: Floats, unit: float) -> Floats:
    """What a close-up should give for these boxes: the box fields, and whether each is reversed."""
    offsets = _turned(boxes[:, :3] - views[:, :3], -views[:, 3]) / (OFFSET_UNITS * unit)
    turn = boxes[:, 6] - views[:, 3]
    sizes = np.log(boxes[:, 3:6] / (TYPICAL_SIZE_UNITS * unit))
    return np.column_stack([offsets, sizes, np.sin(2 * turn), np.cos(2 * turn), np.cos(turn) < 0])


def decode_close_ups(output: Floats, views: Floats, unit: float) -> Found:
    output = output.astype(np.float64)
    centres = views[:, :3] + _turned(output[:, :3] * OFFSET_UNITS * unit, views[:, 3])
    sizes = np.exp(output[:, 3:6].clip(-4, 2)) * TYPICAL_SIZE_UNITS * unit
    yaws = views[:, 3] + np.arctan2(output[:, 6], output[:, 7]) / 2 + np.pi * (output[:, REVERSED] > 0)
    odds = np.exp(output[:, BACKGROUND:] - output[:, BACKGROUND:].max(axis=1, keepdims=True))
    presence = 1 - odds[:, 0] / odds.sum(axis=1)
    # A sure machine with an unsure outline keeps most of its score: it must still be reported.
    scores = presence * (0.7 + 0.3 * sigmoid(output[:, QUALITY]))
    return Found(np.column_stack([centres, sizes, yaws]), scores, odds[:, 1:].argmax(axis=1))


def _turned(vectors: Floats, yaws: Floats) -> Floats:
    x, y, z = vectors.T
    return np.column_stack([x * np.cos(yaws) - y * np.sin(yaws), x * np.sin(yaws) + y * np.cos(yaws), z])
