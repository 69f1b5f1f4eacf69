"""Triangle meshes, and the solids that worlds are built from.

A site takes thousands of solids, so these are bare arrays: a trimesh object costs more to make than
its triangles cost to trace.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import ConvexHull

from pitsight.arrays import Floats, Ints
from pitsight.geometry.transforms import transform

MOST_OUTLINE_POINTS = 600


@dataclass(frozen=True)
class Mesh:
    vertices: Floats
    """(V, 3)"""
    triangles: Ints
    """(T, 3)"""
    paint: Ints | int = 0
    """For each triangle or for all: a `Finish` with its colour, or 0."""

    @classmethod
    def checked(cls, vertices: Floats, triangles: Ints, paint: Ints | int = 0) -> "Mesh":
        """For arrays from outside, as compiled loops test no index. Raises ValueError."""
        if not (vertices.shape[1:] == triangles.shape[1:] == (3,) and triangles.dtype.kind in "iu"):
            raise ValueError("not a mesh")
        if triangles.min() < 0 or triangles.max() >= len(vertices) or not np.isfinite(vertices).all():
            raise ValueError("a damaged mesh")
        if np.shape(paint) not in ((), (len(triangles),)):
            raise ValueError("paint for another mesh")
        return cls(vertices, triangles, paint)

    @property
    def paints(self) -> Ints:
        return (
            self.paint
            if isinstance(self.paint, np.ndarray)
            else np.full(len(self.triangles), self.paint, np.int32)
        )

    def painted(self, paint: int) -> "Mesh":
        """Where it has no paint yet."""
        own = self.paint
        return Mesh(
            self.vertices,
            self.triangles,
            np.where(own, own, paint) if isinstance(own, np.ndarray) else own or paint,
        )

    @cached_property
    def outline(self) -> Floats:
        """Points with the same convex hull, and few of them."""
        if len(self.vertices) < MOST_OUTLINE_POINTS:
            return self.vertices
        corners: Floats = self.vertices[ConvexHull(self.vertices, qhull_options="QJ").vertices]
        return corners

    def moved(self, target_from_source: Floats) -> "Mesh":
        return Mesh(transform(target_from_source, self.vertices), self.triangles, self.paint)

    def scaled(self, factors: ArrayLike) -> "Mesh":
        return Mesh(self.vertices * np.asarray(factors), self.triangles, self.paint)


def merge(meshes: Iterable[Mesh]) -> Mesh:
    vertices: list[Floats] = [np.empty((0, 3))]
    triangles: list[Ints] = [np.empty((0, 3), np.int64)]
    paints: list[Ints] = [np.empty(0, np.int32)]
    count = 0
    for mesh in meshes:
        vertices.append(mesh.vertices)
        triangles.append(mesh.triangles + count)
        paints.append(mesh.paints)
        count += len(mesh.vertices)
    return Mesh(np.concatenate(vertices), np.concatenate(triangles), np.concatenate(paints))


def grid_triangles(rows: int, columns: int) -> Ints:
    """Two triangles for each square of a row-major grid of vertices."""
    index = np.arange(rows * columns, dtype=np.int32).reshape(rows, columns)
    a, b, c, d = index[:-1, :-1], index[1:, :-1], index[1:, 1:], index[:-1, 1:]
    return np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)


@cache
def _loft_triangles(rings: int, sides: int) -> Ints:
    ring, side = np.divmod(grid_triangles(rings, sides + 1), sides + 1)
    cap = np.array([(0, i, i + 1) for i in range(1, sides - 1)])
    return np.concatenate([ring * sides + side % sides, cap, cap + (rings - 1) * sides])


def loft(rings: ArrayLike) -> Mesh:
    """The closed solid through convex rings (R, S, 3)."""
    points = np.asarray(rings, dtype=np.float64)
    return Mesh(points.reshape(-1, 3), _loft_triangles(*points.shape[:2]))


def box(x: tuple[float, float], y: tuple[float, float], z: tuple[float, float]) -> Mesh:
    return loft([[(x[0], y[0], h), (x[1], y[0], h), (x[1], y[1], h), (x[0], y[1], h)] for h in z])


def prism(profile: Iterable[tuple[float, float]], y: tuple[float, float]) -> Mesh:
    """A convex side view, as (x, z) corners, drawn out along y."""
    corners = list(profile)
    return loft([[(x, side, z) for x, z in corners] for side in y])


def both_sides(mesh: Mesh) -> Mesh:
    return merge([mesh, mesh.scaled((1, -1, 1))])


@cache
def circle(sides: int) -> Floats:
    angles = (np.arange(sides) + 0.5) * 2 * np.pi / sides
    return np.stack([np.cos(angles), np.sin(angles)], axis=1)


def rod(start: ArrayLike, end: ArrayLike, radius: float, sides: int = 4) -> Mesh:
    """A cylinder between two points."""
    ends = np.array([start, end], dtype=np.float64)
    x, y, z = (ends[1] - ends[0]) / np.linalg.norm(ends[1] - ends[0])
    level = np.hypot(x, y)
    u, v = (-y / level, x / level) if level > 1e-6 else (1.0, 0.0)
    across = np.array([(u, v, 0.0), (-z * v, z * u, x * v - y * u)])
    return loft(ends[:, None] + radius * circle(sides) @ across)


def rods(starts: Floats, ends: Floats, radius: float, sides: int = 3) -> Mesh:
    """Many cylinders at once."""
    axes = (ends - starts) / np.linalg.norm(ends - starts, axis=1, keepdims=True)
    across = np.cross(axes, (0.36, 0.48, 0.8))
    across /= np.linalg.norm(across, axis=1, keepdims=True)
    rims = radius * circle(sides) @ np.stack([across, np.cross(axes, across)], axis=1)
    vertices = np.stack([starts, ends], axis=1)[:, :, None] + rims[:, None]
    triangles = _loft_triangles(2, sides) + 2 * sides * np.arange(len(starts))[:, None, None]
    return Mesh(vertices.reshape(-1, 3), triangles.reshape(-1, 3))


def copies(mesh: Mesh, offsets: Floats) -> Mesh:
    triangles = mesh.triangles + len(mesh.vertices) * np.arange(len(offsets))[:, None, None]
    vertices = mesh.vertices + offsets[:, None]
    return Mesh(vertices.reshape(-1, 3), triangles.reshape(-1, 3), np.tile(mesh.paints, len(offsets)))


def lump(rng: np.random.Generator, centre: ArrayLike, radii: ArrayLike, roughness: float) -> Mesh:
    """A dented ellipsoid: a rock, a load or a bush."""
    latitudes = np.linspace(-1.3, 1.3, 5)[:, None, None]
    around = np.cos(latitudes) * circle(8)
    unit = np.concatenate([around, np.broadcast_to(np.sin(latitudes), (5, 8, 1))], axis=-1)
    return loft(
        unit * (1 + rng.uniform(-roughness, roughness, (5, 8, 1))) * np.asarray(radii) + np.asarray(centre)
    )
