"""Upright 3D boxes as rows of (x, y, z, length, width, height, yaw), with z at the centre."""

from collections.abc import Sequence

import numpy as np

from pitsight.arrays import Floats, Ints, Mask, compiled
from pitsight.geometry.transforms import heading, pose, transform

_CORNER_SIGNS = np.array([[1, 1], [-1, 1], [-1, -1], [1, -1]]) / 2


def footprints(boxes: Floats) -> Floats:
    """Corners (N, 4, 2) seen from above, anticlockwise from front left."""
    along, across = _CORNER_SIGNS[:, 0] * boxes[:, 3:4], _CORNER_SIGNS[:, 1] * boxes[:, 4:5]
    cos, sin = np.cos(boxes[:, 6:7]), np.sin(boxes[:, 6:7])
    corners: Floats = np.stack([along * cos - across * sin, along * sin + across * cos], axis=-1)
    return corners + boxes[:, None, :2]


def enclosing_box(points: Floats, yaw: float) -> Floats:
    """The smallest box of that heading around the points."""
    outer_from_box = pose(yaw=yaw)
    local = points @ outer_from_box[:3, :3]
    low, high = local.min(axis=0), local.max(axis=0)
    return np.concatenate([transform(outer_from_box, (low + high) / 2), high - low, [yaw]])


def box_around(outlines: Sequence[Floats], target_from_part: Floats) -> Floats:
    """The tightest upright box around rigid parts. It heads along the first one's x axis."""
    points = [transform(*part) for part in zip(target_from_part, outlines, strict=True)]
    return enclosing_box(np.concatenate(points), heading(target_from_part[0]))


@compiled
def inside(points: Floats, box: Floats) -> Mask:
    """Which points (N, 3) lie in the box, its faces included."""
    x, y, z, cos, sin = box[0], box[1], box[2], np.cos(box[6]), np.sin(box[6])
    half_length, half_width, half_height = box[3] / 2, box[4] / 2, box[5] / 2
    mask = np.empty(len(points), np.bool_)
    for i in range(len(points)):
        dx, dy = points[i, 0] - x, points[i, 1] - y
        mask[i] = (
            (abs(dx * cos + dy * sin) <= half_length)
            & (abs(dy * cos - dx * sin) <= half_width)
            & (abs(points[i, 2] - z) <= half_height)
        )
    return mask


@compiled
def _shared_area(a: Floats, b: Floats) -> float:
    """Clip b's footprint by each side of a's, in a's own frame, which keeps survey coordinates exact."""
    dx, dy, cos, sin = b[0] - a[0], b[1] - a[1], np.cos(a[6]), np.sin(a[6])
    x, y = dx * cos + dy * sin, dy * cos - dx * sin
    cos, sin = np.cos(b[6] - a[6]), np.sin(b[6] - a[6])
    corners, clipped, count = np.empty((16, 2)), np.empty((16, 2)), 4
    for k in range(4):
        along, across = _CORNER_SIGNS[k, 0] * b[3], _CORNER_SIGNS[k, 1] * b[4]
        corners[k, 0], corners[k, 1] = x + along * cos - across * sin, y + along * sin + across * cos
    for side in range(4):
        axis, sign, kept = side // 2, 1 - 2 * (side % 2), 0
        for k in range(count):
            n = (k + 1) % count
            here, there = a[3 + axis] / 2 - sign * corners[k, axis], a[3 + axis] / 2 - sign * corners[n, axis]
            if here >= 0:
                clipped[kept, 0], clipped[kept, 1] = corners[k, 0], corners[k, 1]
                kept += 1
            if here * there < 0:
                for m in range(2):
                    clipped[kept, m] = corners[k, m] + (corners[n, m] - corners[k, m]) * here / (here - there)
                kept += 1
        corners, clipped, count = clipped, corners, kept
    twice = 0.0
    for k in range(count):
        twice += corners[k, 0] * corners[(k + 1) % count, 1] - corners[(k + 1) % count, 0] * corners[k, 1]
    return abs(twice) / 2


@compiled
def _iou(a: Floats, b: Floats) -> tuple[float, float]:
    if max(abs(a[0] - b[0]), abs(a[1] - b[1])) > (a[3] + a[4] + b[3] + b[4]) / 2:
        return 0.0, 0.0
    area, area_a, area_b = _shared_area(a, b), a[3] * a[4], b[3] * b[4]
    volume = area * max(min((a[5] + b[5]) / 2 - abs(a[2] - b[2]), a[5], b[5]), 0)
    return area / max(area_a + area_b - area, 1e-12), volume / max(
        area_a * a[5] + area_b * b[5] - volume, 1e-12
    )


@compiled
def _paired_iou(first: Floats, second: Floats) -> tuple[Floats, Floats]:
    bev, volume = np.empty(len(first)), np.empty(len(first))
    for i in range(len(first)):
        bev[i], volume[i] = _iou(first[i], second[i])
    return bev, volume


def paired_iou(first: Floats, second: Floats) -> tuple[Floats, Floats]:
    """Bird's-eye and 3D intersection over union of row i with row i."""
    return _paired_iou(np.ascontiguousarray(first, np.float64), np.ascontiguousarray(second, np.float64))


def iou_matrix(first: Floats, second: Floats) -> tuple[Floats, Floats]:
    """Bird's-eye and 3D intersection over union (N, M) of every pair."""
    bev, volume = paired_iou(np.repeat(first, len(second), axis=0), np.tile(second, (len(first), 1)))
    return bev.reshape(len(first), len(second)), volume.reshape(len(first), len(second))


def suppress(
    boxes: Floats, scores: Floats, labels: Ints, same_class_iou: float, other_class_iou: float
) -> Ints:
    """Indices, best first, of the boxes that no better kept box overlaps beyond the bird's-eye limits."""
    order = np.argsort(-scores, kind="stable")
    return order[_survivors(boxes[order], labels[order], same_class_iou, other_class_iou)]


@compiled
def _survivors(boxes: Floats, labels: Ints, same_class_iou: float, other_class_iou: float) -> Mask:
    keep = np.ones(len(boxes), np.bool_)
    for winner in range(len(boxes)):
        for other in range(winner + 1, len(boxes) if keep[winner] else 0):
            limit = same_class_iou if labels[winner] == labels[other] else other_class_iou
            keep[other] = keep[other] and _iou(boxes[winner], boxes[other])[0] <= limit
    return keep
