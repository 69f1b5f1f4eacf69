"""A mesh file's own colours, as one paint for each triangle."""

from typing import Any

import numpy as np

from pitsight.arrays import Array
from pitsight_capture.meshes import Mesh
from pitsight_capture.paint import Finish

TEXTURE_DETAIL, MOST_TRIANGLES = 120, 30_000
"""A textured mesh is divided until its edges are this fraction of its size, or it has so many triangles."""


def painted_mesh(part: Any, size: float) -> Mesh:
    """From a trimesh geometry. It is unpainted if the file gives it no colour."""
    import trimesh

    vertices, faces, visual = np.array(part.vertices), np.array(part.faces), part.visual
    finite = np.isfinite(vertices[faces]).all(axis=(1, 2))
    if visual.kind != "texture":
        return Mesh(vertices, faces[finite], _paints(visual.face_colors[finite]) if visual.kind else 0)
    material, faces = visual.material, faces[finite]
    image = getattr(material, "baseColorTexture", None) or getattr(material, "image", None)
    if image is None or visual.uv is None or max(image.size) <= 2:
        factor = getattr(material, "baseColorFactor", None)
        # glTF states this colour in linear light.
        colour = material.main_color if factor is None else 255 * (factor / 255) ** (1 / 2.2)
        is_default = np.array_equal(colour, trimesh.visual.DEFAULT_COLOR)
        return Mesh(vertices, faces, 0 if is_default else int(_paints(np.array([colour]))[0]))
    mapped = np.hstack([vertices, visual.uv])
    while len(faces) < MOST_TRIANGLES:
        edges = np.linalg.norm(mapped[faces, :3] - mapped[np.roll(faces, 1, axis=1), :3], axis=2)
        if edges.max() <= size / TEXTURE_DETAIL:
            break
        mapped, faces = trimesh.remesh.subdivide(mapped, faces)[:2]
    return Mesh(
        mapped[:, :3], faces, _paints(trimesh.visual.uv_to_color(mapped[faces, 3:].mean(axis=1), image))
    )


def _paints(colours: Array) -> Array:
    paints: Array = (
        np.asarray(colours)[:, :3].astype(np.int32) @ (1 << 16, 1 << 8, 1) | Finish.PLAIN.of(0)
    ).astype(np.int32)
    return paints
