"""Pre- and post-processing of PointPillars, with OpenPCDet's pillars, anchors and box coding."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np

from pitsight.arrays import Floats, Ints, compiled, sigmoid
from pitsight.items import Record
from pitsight.lidar.answers import LOWEST_SCORE, Found
from pitsight.lidar.cloud import Cloud
from pitsight.lidar.tiling import Tile
from pitsight.runtime import Networks

POINT_FEATURES = 9
HEAD_STRIDE = 2
ANCHOR_YAWS = (0.0, 1.57)
DIRECTION_OFFSET = 0.78539
MOST_CANDIDATES = 4096


class PointPillarsSpec(Record):
    architecture: Literal["pointpillars"] = "pointpillars"
    range_m: float
    half_window_m: float
    z_range_m: tuple[float, float]
    pillar_m: float
    points_per_pillar: int
    anchors: list[tuple[float, float, float, float]]
    """For each class: the centre's z, length, width and height."""

    @property
    def cells(self) -> int:
        return round(2 * self.half_window_m / self.pillar_m)


class PointPillarsDetector:
    same_class_iou = 0.01

    def __init__(self, spec: dict[str, Any], networks: Networks) -> None:
        self._spec = PointPillarsSpec.model_validate(spec)
        self._network, self._anchors = networks["pointpillars"], anchor_boxes(self._spec)
        self.z_range_m: tuple[float, float] | None = self._spec.z_range_m
        self.window_m = 2 * self._spec.half_window_m
        self.margin_m = min(1.5 * max(anchor[1] for anchor in self._spec.anchors), self.window_m / 4)

    def prepared(self, cloud: Cloud) -> Cloud:
        """A pillar keeps its first points, which in a sorted cloud would all lie in one corner."""
        if cloud.in_scan_order:
            return cloud
        order = np.random.default_rng(0).permutation(len(cloud.points))
        return replace(cloud, points=cloud.points.take(order, axis=0))

    def warm_up(self, cloud: Cloud) -> None:
        """Any search runs all of this detector."""

    def window_centre(self, cloud: Cloud) -> Floats:
        return np.zeros(2)

    def find(self, tile: Tile, min_score: float) -> Found:
        centre = np.append(tile.centre, 0)
        features, cells = pillars(tile.cloud.points - centre, self._spec)
        if len(cells) == 0:
            return Found.joined()
        output = self._network(features, cells)[0]
        classes = len(self._spec.anchors)
        scores = sigmoid(output[:, :classes].max(axis=1).astype(np.float64))
        best = np.flatnonzero(scores >= max(min_score, LOWEST_SCORE))
        best = best[np.argsort(-scores[best])[:MOST_CANDIDATES]]
        boxes = decode_residuals(output[best, classes:], self._anchors[best])
        boxes[:, :3] += centre
        found = Found(boxes, scores[best], output[best, :classes].argmax(axis=1))
        if not tile.centre.any():
            return found
        # The network knows where the sensor is, so the window around it answers for all that it covers.
        beyond = abs(boxes[:, :2]).max(axis=1) > self._spec.half_window_m - self._spec.pillar_m
        return found[tile.trusts(boxes) & beyond]


def anchor_boxes(spec: PointPillarsSpec) -> Floats:
    """(N, 7), ordered by y, x, class and yaw. The outermost lie on the window's edge."""
    ticks = np.linspace(-spec.half_window_m, spec.half_window_m, spec.cells // HEAD_STRIDE)
    shapes = np.array([(*anchor, yaw) for anchor in spec.anchors for yaw in ANCHOR_YAWS])
    y, x, shape = np.indices((len(ticks), len(ticks), len(shapes))).reshape(3, -1)
    return np.column_stack([ticks[x], ticks[y], shapes[shape]])


def _residual_scale(anchors: Floats) -> Floats:
    diagonal = np.hypot(anchors[:, 3], anchors[:, 4])
    return np.column_stack([diagonal, diagonal, anchors[:, 5]])


def encode_residuals(boxes: Floats, anchors: Floats) -> Floats:
    """Seven residuals, then which half turn the heading is in."""
    offsets = (boxes[:, :3] - anchors[:, :3]) / _residual_scale(anchors)
    half_turn = (boxes[:, 6] - DIRECTION_OFFSET) % (2 * np.pi) >= np.pi
    return np.column_stack(
        [offsets, np.log(boxes[:, 3:6] / anchors[:, 3:6]), boxes[:, 6] - anchors[:, 6], half_turn]
    )


def decode_residuals(output: Floats, anchors: Floats) -> Floats:
    """Boxes from seven residuals and two direction logits."""
    centres = anchors[:, :3] + output[:, :3] * _residual_scale(anchors)
    axis = (anchors[:, 6] + output[:, 6] - DIRECTION_OFFSET) % np.pi + DIRECTION_OFFSET
    sizes = anchors[:, 3:6] * np.exp(output[:, 3:6].clip(-4, 4))
    return np.column_stack([centres, sizes, axis + np.pi * output[:, 7:9].argmax(axis=1)])


def pillars(points: Floats, spec: PointPillarsSpec) -> tuple[Floats, Ints]:
    """Features (P, points per pillar, 9) of each pillar's first points, and the pillars' cells (y major)."""
    low, high = spec.z_range_m
    return _pillars(points, spec.half_window_m, low, high, spec.pillar_m, spec.cells, spec.points_per_pillar)


@compiled
def _pillars(
    points: Floats, half: float, z_low: float, z_high: float, side: float, cells: int, capacity: int
) -> tuple[Floats, Ints]:
    members, counts = np.empty((cells * cells, capacity), np.int32), np.zeros(cells * cells, np.int32)
    for n in range(len(points)):
        u, v = (points[n, 0] + half) / side, (points[n, 1] + half) / side
        if 0 <= u < cells and 0 <= v < cells and z_low <= points[n, 2] < z_high:
            cell = int(v) * cells + int(u)
            if counts[cell] < capacity:
                members[cell, counts[cell]] = n
                counts[cell] += 1
    occupied = np.flatnonzero(counts)
    features = np.zeros((len(occupied), capacity, POINT_FEATURES), np.float32)
    for p in range(len(occupied)):
        cell = int(occupied[p])
        middle = (
            (cell % cells + 0.5) * side - half,
            (cell // cells + 0.5) * side - half,
            (z_low + z_high) / 2,
        )
        for axis in range(3):
            mean = 0.0
            for slot in range(counts[cell]):
                mean += points[members[cell, slot], axis] / counts[cell]
            for slot in range(counts[cell]):
                value = points[members[cell, slot], axis]
                features[p, slot, axis] = value
                features[p, slot, 3 + axis], features[p, slot, 6 + axis] = value - mean, value - middle[axis]
    return features, occupied
