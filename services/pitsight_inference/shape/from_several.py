"""A rock from several pictures with poses."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import trimesh

from pitsight.arrays import Floats
from pitsight.jobs import JobContext
from pitsight.shape.answers import Estimate
from pitsight.shape.cutout import Cutout
from pitsight.shape.measures import POWERS, with_ordered_extents
from pitsight.shape.predictor import ShapePredictor
from pitsight.shape.questions import Question
from pitsight.shape.shots import Shot
from pitsight.shape.solids import measure_mesh
from pitsight.shape.tying import about, middle_and_size
from pitsight_inference.shape.hull import unexplained_share, visual_hull
from pitsight_inference.shape.surface import Rock, fitted_mesh, stretch

REACHES = np.array([(0.02, 0.015, 0.015, 0.02, 0.01, 0.5), (0.7, 0.25, 0.45, 0.6, 0.3, 3.0)])
"""Half an interval's width in each measure's logarithm: the least, and what log(hull / mesh) adds to it."""
FROM_TWO = 1.4
"""Two outlines leave the shape more open than the volume, so the other intervals are this much wider."""
USUAL_UNEXPLAINED, SIZE_PER_UNEXPLAINED = 0.04, 0.5
MOST_LIFTED, LEAST = 16, np.where(POWERS, 1e-300, 1e-3)
DISAGREE = (
    "The outlines disagree, as when a part is hidden or a pose is off, so the rock may be larger "
    "than these figures."
)


def from_several(
    predictor: ShapePredictor,
    posed: Sequence[Shot],
    cutouts: Sequence[Cutout],
    question: Question,
    job: JobContext,
) -> Rock:
    framed = [shot.framed() for shot in posed]
    middle, size = middle_and_size(framed)
    shots = [about(shot, middle) for shot in framed]
    hull = visual_hull(shots, size)
    outer = hull.mesh()
    unexplained = max(unexplained_share(outer, shots) - USUAL_UNEXPLAINED, 0)
    mesh = fitted_mesh(shots, [1.0] * len(shots), hull, 1, job)
    values = _measures(predictor, shots, mesh, outer.volume)
    stretch(mesh, shots, values[0, 0])
    doubts = [
        *dict.fromkeys(doubt for cutout in cutouts for doubt in cutout.doubts),
        *[DISAGREE] * bool(unexplained),
    ]
    metres = _metres(question, about(posed[0], middle), cutouts[0], mesh)
    exact = Estimate(values, "pose unit", metres, doubts, is_whole=not doubts)
    error = np.hypot(max(cutout.size_error for cutout in cutouts), SIZE_PER_UNEXPLAINED * unexplained)
    return Rock(mesh, shots, replace(exact, values=exact.widened(error)), metres, middle)


def _measures(
    predictor: ShapePredictor, shots: Sequence[Shot], mesh: trimesh.Trimesh, hull_volume: float
) -> Floats:
    """The mesh's, blended with what each picture says alone where the outlines leave much open."""
    own = np.log(np.maximum(measure_mesh(mesh.vertices, mesh.faces).values(), LEAST))
    reaches = (1, abs(np.log(hull_volume) - own[0])) @ REACHES
    some = shots[:: len(shots) // (MOST_LIFTED + 1) + 1]
    each = [predictor.intervals(predictor.lift(shot)) * shot.camera.pixel_size**POWERS for shot in some]
    read, low, high = np.log(np.maximum(each, LEAST)).mean(axis=0)
    trust = np.array([reaches, (high - low) / 2]) ** -2.0
    # Both err on the same unseen sides, so the blend is no surer than the better of them.
    middle, reach = (trust * [own, read]).sum(axis=0) / trust.sum(axis=0), trust.max(axis=0) ** -0.5
    reach[1:] *= FROM_TWO if len(shots) == 2 else 1
    return with_ordered_extents(np.exp(middle + reach * [[0], [-1], [1]]))


def _metres(question: Question, first: Shot, cutout: Cutout, mesh: trimesh.Trimesh) -> float | None:
    """Per unit of the poses. A pixel's size or a range is that of the first picture."""
    camera = first.camera
    if question.metres_per_pixel:
        depth = float(camera.grid_from_world[2, 3])
        return question.metres_per_pixel * camera.focal_px / cutout.shrink / depth
    if question.range_m:
        offsets = mesh.vertices - camera.position
        along = offsets @ first.framing().world_from_camera[:3, 0]
        aside = np.linalg.norm(offsets, axis=1) ** 2 - along**2
        return question.range_m / float(along[np.argsort(aside)[:20]].min())
    return question.metres_per_unit
