"""A rock's coloured mesh, from its views."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import trimesh
from scipy import ndimage

from pitsight.arrays import Floats
from pitsight.jobs import JobContext
from pitsight.shape.answers import Estimate
from pitsight.shape.shots import Shot
from pitsight_inference.shape.hull import Field
from pitsight_inference.shape.neus import fit_surface


@dataclass(frozen=True)
class Rock:
    mesh: trimesh.Trimesh
    shots: list[Shot]
    estimate: Estimate
    metres: float | None
    """Per unit of the mesh and the cameras."""
    origin: Floats | None = None
    """Where theirs is in the user's world."""


def fitted_mesh(
    shots: Sequence[Shot], weights: Sequence[float], hull: Field, stiffness: float, job: JobContext
) -> trimesh.Trimesh:
    field = fit_surface(
        shots, weights, hull, stiffness, lambda share: job.report(share, "fitting the surface")
    )
    mesh = field.mesh(2)
    mesh.visual = trimesh.visual.ColorVisuals(vertex_colors=_colours(mesh, shots, weights))
    return mesh


def stretch(mesh: trimesh.Trimesh, shots: Sequence[Shot], volume: float) -> None:
    """To that volume, along the line in which the pictures say least."""
    sights = np.array([shot.camera.world_from_camera[:3, 0] for shot in shots])
    line = np.linalg.eigh(sights.T @ sights)[1][:, -1]
    mesh.vertices += (volume / mesh.volume - 1) * np.outer((mesh.vertices - mesh.center_mass) @ line, line)


def _colours(mesh: trimesh.Trimesh, shots: Sequence[Shot], weights: Sequence[float]) -> Floats:
    """From the views that face each vertex most squarely, which are sharper than the grid's colours."""
    total = np.tile(np.append(shots[0].colour(), 1) * 1e-4, (len(mesh.vertices), 1))
    for shot, weight in zip(shots, weights, strict=True):
        towards = shot.camera.position - mesh.vertices
        facing = (towards * mesh.vertex_normals).sum(axis=1) / np.linalg.norm(towards, axis=1)
        places = shot.camera.pixels_of(mesh.vertices).T[::-1]
        seen = np.column_stack(
            [ndimage.map_coordinates(plane / 255, places, order=1) for plane in cv2.split(shot.pixels)]
        )
        total += (weight**2 * (facing.clip(0) * seen[:, 3]) ** 4)[:, None] * np.column_stack(
            [seen[:, :3], np.ones(len(seen))]
        )
    colours: Floats = total[:, :3] / total[:, 3:]
    return colours
