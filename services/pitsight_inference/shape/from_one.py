"""A rock from one picture and the views that are generated from it."""

from dataclasses import replace

import cv2
import numpy as np

from pitsight.jobs import JobContext
from pitsight.shape.cameras import SPAN
from pitsight.shape.cutout import Cutout
from pitsight.shape.predictor import ShapePredictor
from pitsight.shape.questions import Question
from pitsight.shape.shots import SIZE, Shot
from pitsight_inference.shape.hull import visual_hull
from pitsight_inference.shape.surface import Rock, fitted_mesh, stretch

DIRECTIONS_DEG = (
    [(turn, 0) for turn in range(0, 360, 30)]
    + [(turn, 35) for turn in range(40, 360, 40)]
    + [(0, 65), (120, 65), (240, 65)]
)
PICTURE_WEIGHT, DISSENT = 6.0, 2
"""The real picture counts as so many generated ones, of which a few may be wrong about any one point."""
STIFFNESS = 25.0
GUESSED = "The side that the picture does not show is a guess, and smoother than a real rock's."


def from_one(predictor: ShapePredictor, cutout: Cutout, question: Question, job: JobContext) -> Rock:
    """Its measures are those of the picture, which are calibrated, and better than the mesh's."""
    reading = predictor.read(cutout, question)
    # A question that cannot be answered is refused before the long part.
    predictor.answer(reading, question, None)
    job.report(0.0, "generating views")
    picture, views = (
        reading.lifted.shot,
        [view.resized(SIZE) for view in predictor.views_of(reading, DIRECTIONS_DEG)],
    )
    crisp, weights = [picture, *map(_crisp, views)], [PICTURE_WEIGHT] + [1.0] * len(views)
    mesh = fitted_mesh(crisp, weights, visual_hull(crisp, SPAN * SIZE, DISSENT), STIFFNESS, job)
    stretch(mesh, [picture], predictor.intervals(reading.lifted)[0, 0])
    estimate = replace(reading.estimate, notes=[*reading.estimate.notes, GUESSED])
    return Rock(mesh, [picture, *views], estimate, reading.metres)


def _crisp(view: Shot) -> Shot:
    """A soft outline is doubt about where the rock ends, which NeuS would build as fuzz."""
    cover = cv2.GaussianBlur((view.pixels[..., 3] > 127) * np.uint8(255), (3, 3), 0)
    return Shot(np.dstack([view.pixels[..., :3], cover]), view.camera)
