"""What is measured of each answer, to tell when a sensor no longer sees what its model learned from."""

from statistics import fmean
from typing import Any

from pitsight.items import Model, Spread

FEWER, MORE = 0.6, 1.33
"""How far beyond the training's range a measure may lie, as one healthy frame in ten is outside it."""
OWN_LOSS = 0.6
"""A model may have learned from many sensors, so a feed must also keep this share of its own usual points."""


def measures(answer: Any, model: Model) -> dict[str, float]:
    """Of an answer, or its message, to which this model contributed."""
    if model.task == "traverse":
        return {"unfamiliarity": answer.unfamiliarity}
    if model.task == "shape":
        return {}
    found = {"points": float(answer.points)} if model.task == "lidar" else {}
    # A caller's own lower threshold must not pass for drift.
    scores = [
        one.score
        for one in answer.detections
        if one.model == model.reference and one.score >= model.threshold
    ]
    return found | ({"score": fmean(scores)} if scores else {})


def finding(measure: str, recent: float, usual: float, trained: Spread | None) -> str:
    """Empty if there is no drift."""
    if measure == "points" and recent < OWN_LOSS * usual:
        return "Far fewer points than it usually sends"
    if trained is None:
        return ""
    if measure == "points" and not FEWER * trained.low <= recent <= MORE * trained.high:
        return f"{'Fewer' if recent < trained.low else 'More'} points than in training"
    if measure == "score" and recent < trained.low - (trained.median - trained.low) / 2:
        return "Lower scores than in training"
    if measure == "unfamiliarity" and recent > MORE * trained.high:
        return "Pictures unlike those of training"
    return ""
