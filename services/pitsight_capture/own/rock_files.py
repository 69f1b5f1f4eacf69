"""A rock from a user's mesh file."""

from pathlib import Path

import numpy as np
from pydantic import PositiveFloat

from pitsight.errors import InputError
from pitsight.settings import Settings
from pitsight_capture.meshes import Mesh
from pitsight_capture.own.mesh_files import Up, read_mesh
from pitsight_capture.own.rig import Rig

MOST_OPEN_SHARE = 0.002
"""Holes may leave this share of the surface's area unbalanced, which the volume hardly feels."""


class RockFile(Settings):
    file: str
    scale: PositiveFloat = 1.0
    up: Up | None = None


def read_rock(path: Path, given: RockFile) -> Rig:
    import trimesh

    mesh = read_mesh(path, given.up).scaled(given.scale)
    solid = trimesh.Trimesh(mesh.vertices, mesh.triangles, process=False)
    if not solid.is_winding_consistent:
        trimesh.repair.fix_winding(solid)
    opening = np.linalg.norm(solid.triangles_cross.sum(axis=0)) / 2
    if opening > MOST_OPEN_SHARE * solid.area or abs(solid.volume) < 1e-4 * solid.area**1.5:
        raise InputError(f"{path} is open or flat, so it has no volume; close its holes in a mesh editor.")
    return Rig([Mesh(mesh.vertices, np.array(solid.faces), mesh.paint)], np.eye(4)[None, None], 0.0)
