"""All triangles of one moment, in the world's frame and in the flat arrays that compiled code reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pitsight.arrays import Array, Floats, Ints, compiled
from pitsight_capture.meshes import Mesh
from pitsight_capture.paint import STEEL, Finish
from pitsight_capture.vectors import cross, dot, moved, plus, scaled, triple, unit

CLUSTER = 96
"""So many consecutive triangles share a bounding sphere, by which a view skips them."""
CREASE_COSINE = 0.75


class Triangles(NamedTuple):
    corners: Floats
    """(T, 3, 3)"""
    normals: Floats
    """(T, 3, 3): at each corner."""
    paint: Ints
    piece: Ints
    piece_from_world: Floats
    """(pieces, 4, 4), so that a pattern moves with what it is on."""


@dataclass(frozen=True)
class Piece:
    mesh: Mesh
    world_from_piece: Floats
    owner: int = 0
    """Its value in the instance mask."""
    livery: int = Finish.MATTE.of(STEEL)


class Scene:
    """The scenery is laid out once. `place` puts the things of a moment behind it."""

    def __init__(self, scenery: Mesh, room: int = 200_000) -> None:
        """`room` is for so many more triangles, whenever the arrays have to grow."""
        self._room = room
        self._still = Piece(scenery, np.eye(4))
        self._arrays: list[Array] = [
            *(np.empty((0, 3, 3), np.float32) for _ in range(2)),
            *(np.empty(0, np.int32) for _ in range(2)),
        ]
        self._reserve(len(scenery.triangles))
        self._still_clusters = self._write(self._still, 0, 0)
        self.place([])

    def place(self, pieces: Sequence[Piece]) -> None:
        self.pieces = [self._still, *pieces]
        ends = np.cumsum([len(piece.mesh.triangles) for piece in self.pieces])
        self._reserve(int(ends[-1]))
        self.clusters = [
            self._still_clusters,
            *(self._write(piece, index + 1, int(ends[index])) for index, piece in enumerate(pieces)),
        ]
        """For each piece, rows of x, y, z, radius, first triangle and end."""
        self.owners = np.array([piece.owner for piece in self.pieces], np.uint8)
        corners, normals, paint, piece = self._arrays
        poses = np.array([piece.world_from_piece for piece in self.pieces])
        self.triangles = Triangles(corners, normals, paint, piece, np.linalg.inv(poses))

    def _reserve(self, count: int) -> None:
        if count > len(self._arrays[0]):
            more = count + self._room - len(self._arrays[0])
            self._arrays = [np.pad(old, [(0, more), *[(0, 0)] * (old.ndim - 1)]) for old in self._arrays]

    def _write(self, piece: Piece, number: int, start: int) -> Floats:
        mesh = piece.mesh
        corners, normals, paint, pieces = (
            array[start : start + len(mesh.triangles)] for array in self._arrays
        )
        paint[:], pieces[:] = mesh.painted(piece.livery).paints, number
        vertices, triangles = np.asarray(mesh.vertices, np.float64), np.asarray(mesh.triangles, np.int64)
        _lay_out(vertices, triangles, np.ascontiguousarray(piece.world_from_piece), paint, corners, normals)
        return _clusters(corners, start)


@compiled
def _lay_out(
    vertices: Floats, triangles: Ints, world_from_piece: Floats, paint: Ints, corners: Floats, normals: Floats
) -> None:
    points, sums = np.empty((len(vertices), 3)), np.zeros((len(vertices), 3))
    for i in range(len(vertices)):
        points[i, 0], points[i, 1], points[i, 2] = moved(world_from_piece, triple(vertices[i]))
    for t in range(len(triangles)):
        first = triple(points[triangles[t, 0]])
        second, third = triple(points[triangles[t, 1]]), triple(points[triangles[t, 2]])
        face = unit(cross(plus(second, first, -1.0), plus(third, first, -1.0)))
        for k in range(3):
            vertex = triangles[t, k]
            # Meshes are not wound consistently, so a face is turned to agree with those before it.
            sign = -1.0 if dot(face, triple(sums[vertex])) < -1e-6 else 1.0
            for axis in range(3):
                corners[t, k, axis], normals[t, k, axis] = points[vertex, axis], face[axis]
                sums[vertex, axis] += sign * face[axis]
    for t in range(len(triangles)):
        if paint[t] >> 24 >= Finish.HULL:
            for k in range(3):
                smooth = unit(triple(sums[triangles[t, k]]))
                agreement = dot(smooth, triple(normals[t, k]))
                if abs(agreement) > CREASE_COSINE:
                    normals[t, k, 0], normals[t, k, 1], normals[t, k, 2] = scaled(smooth, np.sign(agreement))


@compiled
def _clusters(corners: Floats, start: int) -> Floats:
    clusters = np.zeros((-(-len(corners) // CLUSTER), 6))
    for index in range(len(clusters)):
        first, end = index * CLUSTER, min((index + 1) * CLUSTER, len(corners))
        for axis in range(3):
            low, high = np.inf, -np.inf
            for t in range(first, end):
                for k in range(3):
                    low, high = min(low, corners[t, k, axis]), max(high, corners[t, k, axis])
            clusters[index, axis] = (low + high) / 2
            clusters[index, 3] += ((high - low) / 2) ** 2
        clusters[index, 3] = np.sqrt(clusters[index, 3])
        clusters[index, 4], clusters[index, 5] = start + first, start + end
    return clusters
