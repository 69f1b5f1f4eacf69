"""STL, OBJ, PLY, glTF and COLLADA files as one mesh, in metres with z up."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import numpy as np

from pitsight.errors import InputError, PitsightError
from pitsight.geometry.transforms import pose
from pitsight_capture.meshes import Mesh, merge
from pitsight_capture.own.mesh_colours import painted_mesh

ENDINGS = (".stl", ".obj", ".ply", ".gltf", ".glb", ".dae")
Up = Literal["y", "z"]


@contextmanager
def reading(path: Path) -> Iterator[None]:
    if not path.is_file():
        raise InputError(f"{path} does not exist; paths count from the YAML file's folder.")
    try:
        yield
    except (PitsightError, PermissionError, ModuleNotFoundError):
        raise
    except Exception as error:  # Each library fails in its own ways.
        raise InputError(
            f"{path} is truncated, damaged or not a {path.suffix} file; export it again."
        ) from error


def read_mesh(path: Path, up: Up | None = None) -> Mesh:
    """glTF has y up by definition, and COLLADA states its up axis and unit. The rest state neither."""
    import collada
    import trimesh

    ending, unit = path.suffix.lower(), 1.0
    if ending not in ENDINGS:
        raise InputError(f"{path} is of an unknown kind; meshes end in {', '.join(ENDINGS)}.")
    logging.getLogger("trimesh").setLevel(logging.CRITICAL)
    with reading(path):
        scene: Any = trimesh.load_scene(path, process=False)
        if ending == ".dae":
            asset = collada.Collada(str(path), ignore=[collada.DaeError]).assetInfo
            unit, up = asset.unitmeter or 1.0, up or ("z" if asset.upaxis == "Z_UP" else "y")
        parts = [part for part in scene.dump() if len(getattr(part, "faces", ()))]
        if not parts:
            raise InputError(f"{path} has no triangles.")
        whole = merge(painted_mesh(part, max(scene.extents)) for part in parts)
        solid = trimesh.Trimesh(whole.vertices, whole.triangles)
        mesh = Mesh.checked(np.array(solid.vertices), np.array(solid.faces), whole.paints).scaled(unit)
    is_y_up = up == "y" or (up is None and ending in (".gltf", ".glb"))
    return mesh.moved(pose(roll=np.pi / 2)) if is_y_up else mesh


def simplified(mesh: Mesh, cell_m: float) -> Mesh:
    """With the vertices in each cube of that size joined."""
    cells = np.rint((mesh.vertices - mesh.vertices.min(axis=0)) / cell_m).astype(np.int64)
    _, first, joined = np.unique(cells @ (1 << 42, 1 << 21, 1), return_index=True, return_inverse=True)
    triangles = joined[mesh.triangles]
    has_area = (triangles != np.roll(triangles, 1, axis=1)).all(axis=1)
    return Mesh(mesh.vertices[first], triangles[has_area], mesh.paints[has_area])
