"""The exact measures of a closed mesh. This needs SciPy, which a vehicle's install does not have."""

import numpy as np
from scipy.spatial import ConvexHull

from pitsight.arrays import Floats, Ints
from pitsight.shape.measures import Measures

FIRST_DIRECTIONS, STARTS, REFINEMENTS = 300, 4, 5


def measure_mesh(vertices: Floats, triangles: Ints) -> Measures:
    """The triangles must all wind the same way."""
    a, b, c = (vertices - vertices.mean(axis=0))[triangles.T]
    faces = np.cross(b - a, c - a)
    volume, area = abs(np.vdot(a, faces)) / 6, np.linalg.norm(faces, axis=1).sum() / 2
    hull = ConvexHull(vertices)
    gap = max(hull.volume - volume, 0) / hull.area
    values = [volume, *extents(vertices[hull.vertices]), area, gap / (6 * volume / np.pi) ** (1 / 3)]
    return Measures.of(np.array(values))


def extents(corners: Floats) -> Floats:
    """Heywood's length, breadth and thickness: the sides of a box that holds all the corners."""
    corners = (corners - corners.mean(axis=0)).astype(np.float32)

    def widths(directions: Floats) -> Floats:
        spans: Floats = np.ptp(directions.astype(np.float32) @ corners.T, axis=-1)
        return spans

    steps = np.arange(FIRST_DIRECTIONS) + 0.5
    rises, turns = steps / FIRST_DIRECTIONS, steps * np.pi * (3 - 5**0.5)
    directions = np.column_stack([np.sqrt(1 - rises**2)[:, None] * _circle(turns), rises])
    best = directions[np.argsort(widths(directions))[:STARTS]]
    for reach in 0.1 * 0.45 ** np.arange(REFINEMENTS):
        near = best[:, None] + reach * (np.indices((3, 3, 3)).reshape(3, -1).T - 1)
        near /= np.linalg.norm(near, axis=-1, keepdims=True)
        best = near[np.arange(STARTS), widths(near).argmin(axis=1)]
    thin = best[widths(best).argmin()]
    across = _circle(np.radians(np.arange(180))) @ np.linalg.svd(thin[None])[2][1:]
    narrow = across[widths(across).argmin()]
    return np.sort(widths(np.array([np.cross(thin, narrow), narrow, thin])))[::-1]


def _circle(angles: Floats) -> Floats:
    return np.column_stack([np.cos(angles), np.sin(angles)])
