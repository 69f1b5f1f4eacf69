"""The visual hull of a rock's views, as signed distances on a grid. NeuS starts from it."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import trimesh
from scipy import ndimage
from skimage.measure import marching_cubes

from pitsight.arrays import Floats
from pitsight.errors import InputError
from pitsight.shape.shots import Shot

FIRST_CELLS, CELLS, MARGIN = 40, 110_000, 3
LEAST_EXPLAINED = 0.7


@dataclass(frozen=True)
class Field:
    distances: Floats
    """(x, y, z), in cells. Below 0 is inside."""
    corner: Floats
    cell: float

    def mesh(self, detail: int = 1) -> trimesh.Trimesh:
        """Its largest piece, which is watertight. It has `detail` times as many cells along each side."""
        values = self.distances
        if detail > 1:
            sides = (np.array(values.shape) - 1) * detail + 1
            values = ndimage.zoom(values, sides / values.shape, order=2, mode="nearest")
        pieces, _ = ndimage.label(values < 0)
        is_inside = ndimage.binary_fill_holes(pieces == np.bincount(pieces[pieces > 0]).argmax())
        # No value is 0, at which triangles would have no area.
        values = np.pad(np.maximum(abs(values), 0.01) * np.where(is_inside, -1, 1), 1, constant_values=1)
        vertices, triangles, _, _ = marching_cubes(values, 0, method="lewiner")
        return trimesh.Trimesh((vertices - 1.0) * self.cell / detail + self.corner, triangles, process=False)


def visual_hull(shots: Sequence[Shot], size: float, dissent: int = 0) -> Field:
    """Of a rock at the origin, no longer than about `size`. So many views may leave a point out."""
    rough = _carved(shots, np.full(3, -size), 2 * size / (FIRST_CELLS - 1), (FIRST_CELLS,) * 3, dissent)
    inside = np.argwhere(rough.distances < 0.7)
    if len(inside):
        low, high = (
            rough.corner + rough.cell * (end + shift)
            for end, shift in ((inside.min(axis=0), -0.5), (inside.max(axis=0), 0.5))
        )
        cell = float((np.prod(high - low) / CELLS) ** (1 / 3))
        shape = tuple(((high - low) / cell).astype(int) + 2 * MARGIN)
        field = _carved(shots, low - (MARGIN - 0.5) * cell, cell, shape, dissent)
        if field.distances.min() < -1:
            return field
    raise InputError("The pictures' outlines have nothing in common; check their poses and masks.")


def unexplained_share(hull: trimesh.Trimesh, shots: Sequence[Shot]) -> float:
    """Of the outline that the hull fills least. A wrong pose or a hidden part carves real rock away."""

    def area(points: Floats) -> float:
        return cv2.contourArea(cv2.convexHull(points.astype(np.float32)))

    filled = min(area(shot.camera.pixels_of(hull.vertices)) / area(shot.outline()) for shot in shots)
    if filled < LEAST_EXPLAINED:
        raise InputError("The pictures' outlines fit no one rock; check their poses and masks.")
    return 1 - filled


def _carved(
    shots: Sequence[Shot], corner: Floats, cell: float, shape: tuple[int, ...], dissent: int
) -> Field:
    points = (corner + cell * np.indices(shape).reshape(3, -1).T).astype(np.float32)
    greatest = np.full((dissent + 1, len(points)), -np.inf, np.float32)
    for shot in shots:
        matrix, last = shot.camera.grid_from_world.astype(np.float32), len(shot.pixels) - 1
        grid = matrix[:, :3] @ points.T + matrix[:, 3:]
        depths = np.maximum(grid[2], 1e-3 * cell)
        pixels = grid[1::-1] / depths
        within = pixels.clip(0, last)
        gaps = ndimage.map_coordinates(_outline_distances(shot), within, order=1) + abs(pixels - within).max(
            axis=0
        )
        gaps *= depths / (shot.camera.focal_px * cell)
        for rank in greatest:
            rank[:], gaps = np.maximum(rank, gaps), np.minimum(rank, gaps)
    # Smoothed, as the outlines' pixels would show as steps.
    return Field(ndimage.gaussian_filter(greatest[-1].reshape(shape), 0.7), corner, cell)


def _outline_distances(shot: Shot) -> Floats:
    cover = shot.pixels[..., 3] / np.float32(255)
    is_rock = (cover > 0.5).astype(np.uint8)
    outside, inside = (
        cv2.distanceTransform(one, cv2.DIST_L2, cv2.DIST_MASK_PRECISE) for one in (1 - is_rock, is_rock)
    )
    distances: Floats = np.where(is_rock, 1 - inside, outside - 1) + 0.5 - cover
    return distances
