"""Cutting a cloud that is wider than a network's window into overlapping tiles."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from pitsight.arrays import Floats, Ints, Mask, compiled
from pitsight.lidar.cloud import Cloud

FEWEST_POINTS = 8
"""Fewer than this in a whole tile cannot show an object."""


@dataclass(frozen=True)
class Tile:
    cloud: Cloud
    centre: Floats
    """x and y of the window's middle."""
    trusted_m: float = np.inf
    """An object centred further than this from the middle may be cut; a neighbour sees it whole."""

    def trusts(self, boxes: Floats) -> Mask:
        mask: Mask = abs(boxes[:, :2] - self.centre).max(axis=1) <= self.trusted_m
        return mask


def tiles(cloud: Cloud, centre: Floats, window_m: float, margin_m: float) -> Iterator[Tile]:
    """The windows that hold points, on a lattice through `centre`. Neighbours overlap by two margins.

    An object up to `margin_m` long lies whole in a tile that trusts it.
    """
    half = window_m / 2
    if len(cloud.points) < FEWEST_POINTS:
        return
    if (cloud.low[:2] >= centre - half).all() and (cloud.high[:2] <= centre + half).all():
        yield Tile(cloud, centre)
        return
    pitch = window_m - 2 * margin_m
    for (i, j), neighbourhood in _neighbourhoods(cloud, centre, pitch):
        middle = centre + np.array([i, j]) * pitch
        points = np.concatenate([_in_square(part, middle, half) for part in neighbourhood])
        if len(points) >= FEWEST_POINTS:
            yield Tile(cloud.with_points(points), middle, half - margin_m / 2)


def _neighbourhoods(
    cloud: Cloud, centre: Floats, pitch: float
) -> Iterator[tuple[tuple[int, int], list[Floats]]]:
    """For each lattice square that holds a point, the points of that square and the eight around it."""
    first, last = np.rint((np.array([cloud.low[:2], cloud.high[:2]]) - centre) / pitch).astype(np.int64)
    columns = int(last[0] - first[0] + 1)
    squares = _square_numbers(cloud.points, centre, pitch, first, columns)
    # NumPy sorts small integers in linear time.
    order = np.argsort(squares.astype(np.min_scalar_type(squares.max())), kind="stable")
    squares, points = squares[order], cloud.points.take(order, axis=0)
    starts = np.flatnonzero(np.diff(squares)) + 1
    held = {
        (int(first[0] + number % columns), int(first[1] + number // columns)): part
        for number, part in zip(squares[[0, *starts]], np.split(points, starts), strict=True)
    }
    for i, j in held:
        yield (i, j), [held[key] for key in product((i - 1, i, i + 1), (j - 1, j, j + 1)) if key in held]


@compiled
def _square_numbers(points: Floats, centre: Floats, pitch: float, first: Ints, columns: int) -> Ints:
    numbers = np.empty(len(points), np.int64)
    for index, point in enumerate(points):
        i, j = np.rint((point[0] - centre[0]) / pitch), np.rint((point[1] - centre[1]) / pitch)
        numbers[index] = int(i) - first[0] + (int(j) - first[1]) * columns
    return numbers


@compiled
def _in_square(points: Floats, middle: Floats, half: float) -> Floats:
    kept, count = np.empty_like(points), 0
    for point in points:
        if abs(point[0] - middle[0]) <= half and abs(point[1] - middle[1]) <= half:
            for axis, value in enumerate(point):
                kept[count, axis] = value
            count += 1
    return kept[:count]
