"""A site on a user's terrain."""

import numpy as np

from pitsight.arrays import Floats, Ints, compiled, from_npz, to_npz
from pitsight_capture.meshes import Mesh
from pitsight_capture.mine.ground import CELL_M, Ground, clearance_m, filled
from pitsight_capture.mine.place import Place

WINDOW_M = 500.0
"""Each site is a square of a larger terrain, so that a frame costs the same on any."""


def terrain_bytes(mesh: Mesh) -> bytes:
    """About its own middle, as survey coordinates do not fit float32."""
    middle = (mesh.vertices.min(axis=0) + mesh.vertices.max(axis=0)) / 2
    vertices = (mesh.vertices - middle).astype(np.float32)
    return to_npz({"vertices": vertices, "triangles": mesh.triangles.astype(np.int32)})


def terrain_of(data: bytes) -> Mesh:
    arrays = from_npz(data)
    return Mesh.checked(arrays["vertices"], arrays["triangles"])


def place_on(terrain: Mesh, rng: np.random.Generator) -> Place:
    low, high = terrain.vertices[:, :2].min(axis=0), terrain.vertices[:, :2].max(axis=0)
    size = np.minimum(high - low, WINDOW_M)
    somewhere = terrain.vertices[rng.choice(terrain.triangles), :2].mean(axis=0)
    corner = np.clip(somewhere - size / 2, low, high - size).astype(np.float64)
    xs, ys = (
        start + CELL_M * np.arange(length // CELL_M + 2) for start, length in zip(corner, size, strict=True)
    )
    heights = np.full((len(xs), len(ys)), -np.inf)
    used = _drape(terrain.vertices, terrain.triangles, corner, heights)
    corners, triangles = np.unique(terrain.triangles[used], return_inverse=True)
    ground = Ground(xs, ys, filled(heights)[0])
    scenery = Mesh(terrain.vertices[corners].astype(np.float64), triangles.reshape(-1, 3))
    return Place(ground, clearance_m(ground.drivable() & np.isfinite(heights)), scenery)


@compiled
def _drape(vertices: Floats, triangles: Ints, corner: Floats, heights: Floats) -> Ints:
    """Raise each grid point to the top surface above it, and give the triangles that reach the grid."""
    (rows, columns), used = heights.shape, np.zeros(len(triangles), np.bool_)
    us, vs = (vertices[:, 0] - corner[0]) / CELL_M, (vertices[:, 1] - corner[1]) / CELL_M
    for t in range(len(triangles)):
        a, b, c = triangles[t, 0], triangles[t, 1], triangles[t, 2]
        left, right = max(min(us[a], us[b], us[c]), 0), min(max(us[a], us[b], us[c]), rows - 1)
        near, far = max(min(vs[a], vs[b], vs[c]), 0), min(max(vs[a], vs[b], vs[c]), columns - 1)
        used[t] = left <= right and near <= far
        area = (us[b] - us[a]) * (vs[c] - vs[a]) - (us[c] - us[a]) * (vs[b] - vs[a])
        for i in range(int(np.ceil(left)), int(right) + 1 if used[t] and area else 0):
            for j in range(int(np.ceil(near)), int(far) + 1):
                q = ((i - us[a]) * (vs[c] - vs[a]) - (us[c] - us[a]) * (j - vs[a])) / area
                r = ((us[b] - us[a]) * (j - vs[a]) - (i - us[a]) * (vs[b] - vs[a])) / area
                if min(q, r, 1 - q - r) >= -1e-6:
                    z = (1 - q - r) * vertices[a, 2] + q * vertices[b, 2] + r * vertices[c, 2]
                    heights[i, j] = max(heights[i, j], z)
    return np.flatnonzero(used)
