"""Cutting a cloud that is wider than a network's window into overlapping tiles."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from pitsight.arrays import Floats, Mask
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
    for (i, j), neighbourhood in _neighbourhoods(cloud.points, centre, pitch):
        middle = centre + np.array([i, j]) * pitch
        points = np.concatenate(
            [part[(abs(part[:, :2] - middle) <= half).all(axis=1)] for part in neighbourhood]
        )
        if len(points) >= FEWEST_POINTS:
            yield Tile(cloud.with_points(points), middle, half - margin_m / 2)


def _neighbourhoods(
    points: Floats, centre: Floats, pitch: float
) -> Iterator[tuple[tuple[int, int], list[Floats]]]:
    """For each lattice square that holds a point, the points of that square and the eight around it."""
    squares = np.rint((points[:, :2] - centre) / pitch).astype(np.int64)
    order = np.lexsort(squares.T)
    squares, points = squares[order], points[order]
    starts = np.flatnonzero(np.diff(squares, axis=0).any(axis=1)) + 1
    held = {
        (i, j): part
        for (i, j), part in zip(squares[[0, *starts]].tolist(), np.split(points, starts), strict=True)
    }
    for i, j in held:
        yield (i, j), [held[key] for key in product((i - 1, i, i + 1), (j - 1, j, j + 1)) if key in held]
