"""Pre- and post-processing of PointPillars, with OpenPCDet's pillars, anchors and box coding."""

from dataclasses import replace
from typing import Any

import numpy as np

from pitsight.arrays import Floats, Ints, compiled, sigmoid
from pitsight.errors import InputError
from pitsight.lidar.answers import LOWEST_SCORE, Found, Sight
from pitsight.lidar.cloud import Cloud
from pitsight.lidar.pointpillars_spec import PointPillarsSpec
from pitsight.lidar.tiling import Tile
from pitsight.runtime import Networks

MOST_CANDIDATES = 4096


class PointPillarsDetector:
    def __init__(self, spec: PointPillarsSpec, networks: Networks) -> None:
        self._spec, self._network, self._anchors = spec, networks["pointpillars"], anchor_boxes(spec)
        self.same_class_iou, self.other_class_iou = spec.same_class_iou, spec.other_class_iou
        self.sight = Sight(list(range(spec.classes)), spec.range_m, z_range_m=(spec.low_m[2], spec.high_m[2]))
        self.window_m = spec.high_m[0] - spec.low_m[0] if spec.is_tiled else np.inf
        self.margin_m = min(1.5 * max(anchor.box[1] for anchor in spec.anchors), self.window_m / 4)

    def prepared(self, cloud: Cloud) -> Cloud:
        """A pillar keeps its first points, which in a sorted cloud would all lie in one corner."""
        if self._spec.uses_intensity and len(cloud.points):
            if cloud.intensity is None:
                raise InputError(
                    "This model needs each point's intensity, and the cloud has none; give it as a fourth "
                    "column or a field of that name, and from a vehicle with compact=False."
                )
            return replace(cloud, points=np.column_stack([cloud.points, cloud.intensity]))
        if cloud.in_scan_order:
            return cloud
        order = np.random.default_rng(0).permutation(len(cloud.points))
        return replace(cloud, points=cloud.points.take(order, axis=0))

    def visible(self, cloud: Cloud) -> Cloud:
        return cloud.only(self._spec.covers(cloud.points))

    def warm_up(self, cloud: Cloud) -> None:
        """Any search runs all of this detector."""

    def window_centre(self, cloud: Cloud) -> Floats:
        return np.zeros(2)

    def find(self, tile: Tile, min_score: float) -> Found:
        spec, points = self._spec, tile.cloud.points.copy()
        points[:, :2] -= tile.centre
        features, cells = pillars(points, spec)
        if len(cells) == 0:
            return Found.joined()
        output = self._network(features, cells)[0]
        scores = sigmoid(output[:, : spec.classes].max(axis=1).astype(np.float64))
        best = np.flatnonzero(scores >= max(min_score, LOWEST_SCORE))
        best = best[np.argsort(-scores[best])[:MOST_CANDIDATES]]
        boxes = decode_residuals(output[best, spec.classes :], self._anchors[best], spec)
        boxes[:, :2] += tile.centre
        found = Found(boxes, scores[best], output[best, : spec.classes].argmax(axis=1))
        if not tile.centre.any():
            return found
        # The network knows where the sensor is, so the window around it answers for all that it covers.
        beyond = abs(boxes[:, :2]).max(axis=1) > self.window_m / 2 - spec.pillar_m[0]
        return found[tile.trusts(boxes) & beyond]


def detectors(spec: dict[str, Any], networks: Networks) -> list[PointPillarsDetector]:
    return [PointPillarsDetector(PointPillarsSpec.model_validate(spec), networks)]


def anchor_boxes(spec: PointPillarsSpec) -> Floats:
    """(N, 7), ordered by y, x and then as in the spec."""

    def ticks(axis: int) -> Floats:
        low, high, count = spec.low_m[axis], spec.high_m[axis], spec.cells[axis] // spec.head_stride
        inset = spec.anchors_centred * (high - low) / count / 2
        return np.linspace(low + inset, high - inset, count)

    xs, ys, shapes = ticks(0), ticks(1), np.array([anchor.box for anchor in spec.anchors])
    y, x, shape = np.indices((len(ys), len(xs), len(shapes))).reshape(3, -1)
    return np.column_stack([xs[x], ys[y], shapes[shape]])


def _residual_scale(anchors: Floats) -> Floats:
    diagonal = np.hypot(anchors[:, 3], anchors[:, 4])
    return np.column_stack([diagonal, diagonal, anchors[:, 5]])


def _axis(yaws: Floats, spec: PointPillarsSpec) -> Floats:
    """The heading or its reverse, whichever is in the first half turn."""
    start = spec.direction_offset - spec.direction_limit * np.pi
    return (yaws - start) % np.pi + start


def encode_residuals(boxes: Floats, anchors: Floats, spec: PointPillarsSpec) -> Floats:
    """Seven residuals, then which half turn the heading is in."""
    offsets = (boxes[:, :3] - anchors[:, :3]) / _residual_scale(anchors)
    half_turn = np.cos(boxes[:, 6] - _axis(boxes[:, 6], spec)) < 0
    return np.column_stack(
        [offsets, np.log(boxes[:, 3:6] / anchors[:, 3:6]), boxes[:, 6] - anchors[:, 6], half_turn]
    )


def decode_residuals(output: Floats, anchors: Floats, spec: PointPillarsSpec) -> Floats:
    """Boxes from seven residuals and two direction logits."""
    centres = anchors[:, :3] + output[:, :3] * _residual_scale(anchors)
    sizes = anchors[:, 3:6] * np.exp(output[:, 3:6].clip(-4, 4))
    yaws = _axis(anchors[:, 6] + output[:, 6], spec) + np.pi * output[:, 7:9].argmax(axis=1)
    return np.column_stack([centres, sizes, yaws])


def pillars(points: Floats, spec: PointPillarsSpec) -> tuple[Floats, Ints]:
    """Features (P, points per pillar, F) of each pillar's first points, and the pillars' cells (y major)."""
    low, size = np.array(spec.low_m), np.array([*spec.pillar_m, spec.high_m[2] - spec.low_m[2]])
    own = np.arange(0 if spec.uses_position else 3, 3 + spec.uses_intensity)
    return _pillars(points, low, size, *spec.cells, spec.points_per_pillar, own, spec.uses_distance)


@compiled
def _pillars(
    points: Floats,
    low: Floats,
    size: Floats,
    columns: int,
    rows: int,
    capacity: int,
    own: Ints,
    distance: bool,
) -> tuple[Floats, Ints]:
    """A point's features: its `own` columns, its offsets from the pillar's mean and middle, its distance."""
    members, counts = np.empty((rows * columns, capacity), np.int32), np.zeros(rows * columns, np.int32)
    for n in range(len(points)):
        u, v = (points[n, 0] - low[0]) / size[0], (points[n, 1] - low[1]) / size[1]
        if 0 <= u < columns and 0 <= v < rows and 0 <= points[n, 2] - low[2] < size[2]:
            cell = int(v) * columns + int(u)
            if counts[cell] < capacity:
                members[cell, counts[cell]] = n
                counts[cell] += 1
    occupied, first = np.flatnonzero(counts), len(own)
    features = np.zeros((len(occupied), capacity, first + 6 + distance), np.float32)
    for p in range(len(occupied)):
        cell = int(occupied[p])
        place, count = (cell % columns, cell // columns, 0), counts[cell]
        for axis in range(3):
            mean, middle = 0.0, low[axis] + (place[axis] + 0.5) * size[axis]
            for slot in range(count):
                mean += points[members[cell, slot], axis] / count
            for slot in range(count):
                value = points[members[cell, slot], axis]
                features[p, slot, first + axis], features[p, slot, first + 3 + axis] = (
                    value - mean,
                    value - middle,
                )
        for slot in range(count):
            n = members[cell, slot]
            for k in range(first):
                features[p, slot, k] = points[n, own[k]]
            if distance:
                features[p, slot, first + 6] = np.sqrt(
                    points[n, 0] ** 2 + points[n, 1] ** 2 + points[n, 2] ** 2
                )
    return features, occupied
