"""Upright 3D boxes as rows of (x, y, z, length, width, height, yaw), with z at the centre."""

import numpy as np
import shapely

from pitsight.arrays import Floats, Ints, Mask, compiled
from pitsight.geometry.transforms import pose, transform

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


def paired_iou(first: Floats, second: Floats) -> tuple[Floats, Floats]:
    """Bird's-eye and 3D intersection over union of row i with row i."""
    # Working from a common origin keeps survey coordinates exact.
    origin = np.concatenate([first[:, :3], np.zeros((len(first), 4))], axis=1)
    a, b = first - origin, second - origin
    area = shapely.area(
        shapely.intersection(shapely.polygons(footprints(a)), shapely.polygons(footprints(b)))
    )
    top = np.minimum(a[:, 5] / 2, b[:, 2] + b[:, 5] / 2)
    bottom = np.maximum(-a[:, 5] / 2, b[:, 2] - b[:, 5] / 2)
    volume = area * np.maximum(top - bottom, 0)
    area_a, area_b = a[:, 3] * a[:, 4], b[:, 3] * b[:, 4]
    bev = area / np.maximum(area_a + area_b - area, 1e-12)
    return bev, volume / np.maximum(area_a * a[:, 5] + area_b * b[:, 5] - volume, 1e-12)


def near_pairs(first: Floats, second: Floats) -> tuple[Ints, Ints]:
    """Indices of the pairs whose footprints touch, in time that follows the number of such pairs."""
    tree = shapely.STRtree(shapely.polygons(footprints(second)))
    rows, columns = tree.query(shapely.polygons(footprints(first)), predicate="intersects")
    return rows, columns


def iou_matrix(first: Floats, second: Floats) -> tuple[Floats, Floats]:
    """Bird's-eye and 3D intersection over union (N, M) of every pair."""
    bev, volume = np.zeros((2, len(first), len(second)))
    rows, columns = near_pairs(first, second)
    bev[rows, columns], volume[rows, columns] = paired_iou(first[rows], second[columns])
    return bev, volume


def suppress(
    boxes: Floats, scores: Floats, labels: Ints, same_class_iou: float, other_class_iou: float
) -> Ints:
    """Indices, best first, of the boxes that no better kept box overlaps beyond the bird's-eye limits."""
    order = np.argsort(-scores, kind="stable")
    boxes, labels = boxes[order], labels[order]
    better, worse = near_pairs(boxes, boxes)
    better, worse = better[better < worse], worse[better < worse]
    limit = np.where(labels[better] == labels[worse], same_class_iou, other_class_iou)
    clash = paired_iou(boxes[better], boxes[worse])[0] > limit
    keep = np.ones(len(boxes), bool)
    for winner, loser in sorted(zip(better[clash].tolist(), worse[clash].tolist(), strict=True)):
        keep[loser] &= not keep[winner]
    return order[keep]
