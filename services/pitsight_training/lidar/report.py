"""The evaluation report of a LiDAR model."""

from collections.abc import Sequence

import numpy as np

from pitsight.evaluation import Evaluation
from pitsight.items import Model
from pitsight.lidar.dataset import (
    DENSE_POINTS,
    LEVEL_RISE_M,
    MIN_SCORED_POINTS,
    SMALL_M3,
    SMALL_POINT_WEIGHT,
    Sample,
)
from pitsight_training import pages
from pitsight_training.lidar import figures, metrics

WORST_FRAMES, TYPICAL_FRAMES = 3, 2


def render(
    evaluation: Evaluation,
    model: Model,
    history: list[dict[str, float]],
    samples: Sequence[Sample],
    outcomes: Sequence[metrics.Outcome],
) -> str:
    classes = list(dict.fromkeys(row["label"] for row in evaluation.rows))
    views = []
    for title, index in _frames_to_show(outcomes, model.threshold):
        sample, outcome = samples[index], outcomes[index]
        missed, wrong = _mistakes(outcome, model.threshold)
        on_object = sample.files.point_classes(sample.frame) > 0
        views.append(
            {
                "title": title,
                "caption": f"Frame {sample.frame.id} of {sample.frame.group}. Scored objects: "
                f"{sum(outcome.counted(None, 'all'))}. "
                f"Without a matching box: {missed}. Boxes that match nothing: {wrong}.",
                "figure": pages.plain(
                    figures.frame_view(outcome, sample.points(), on_object, model.threshold)
                ),
            }
        )
    return pages.page(
        "lidar",
        evaluation=evaluation,
        model=model,
        curves=[pages.plain(figures.precision_recall(outcomes, label)) for label in classes],
        heading=pages.plain(figures.heading_errors(outcomes, classes, model.threshold)),
        losses=pages.plain(pages.losses(history)),
        views=views,
        limits={
            "dense": DENSE_POINTS,
            "scored": MIN_SCORED_POINTS,
            "rise_m": LEVEL_RISE_M,
            "small_m3": SMALL_M3,
            "small_weight": SMALL_POINT_WEIGHT,
            "seen": metrics.SEEN_IOU,
        },
    )


def _mistakes(outcome: metrics.Outcome, threshold: float) -> tuple[int, int]:
    curve = metrics.curve([outcome], None, "all", "3d")
    right, wrong = curve.counts(threshold)
    return curve.objects - right, wrong


def _frames_to_show(outcomes: Sequence[metrics.Outcome], threshold: float) -> list[tuple[str, int]]:
    """Frames are ranked by their mistakes, then by their loosest box. Typical ones are from the middle."""
    badness = {}
    for index, outcome in enumerate(outcomes):
        overlaps, mistakes = (
            outcome.best_iou[np.array(outcome.counted(None, "all"), bool)],
            sum(_mistakes(outcome, threshold)),
        )
        if len(overlaps) or mistakes:
            badness[index] = (mistakes, -overlaps.min(initial=1))
    ranked = sorted(badness, key=badness.__getitem__, reverse=True)
    typical = ranked[len(ranked) // 2 :][:TYPICAL_FRAMES]
    return [
        *((f"Typical {number}", index) for number, index in enumerate(typical, 1)),
        *((f"Worst {number}", index) for number, index in enumerate(ranked[:WORST_FRAMES], 1)),
    ]
