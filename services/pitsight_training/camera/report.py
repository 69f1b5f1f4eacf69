"""The evaluation report of a camera model."""

import base64
from collections.abc import Sequence
from html import escape
from typing import Any

import numpy as np
import plotly.graph_objects as go

from pitsight.arrays import Floats
from pitsight.camera.dataset import Sample
from pitsight.camera.images import decode, resized, to_jpeg
from pitsight.evaluation import Evaluation
from pitsight.items import Model
from pitsight.palette import class_hex
from pitsight_training import pages
from pitsight_training.camera import metrics

MOST_MISSES, MOST_FALSE_BOXES = 24, 12
TILE_PX, LEAST_VIEW_PX = 360, 64


def render(
    evaluation: Evaluation,
    model: Model,
    history: list[dict[str, float]],
    samples: Sequence[Sample],
    outcomes: Sequence[metrics.Outcome],
) -> str:
    classes = [row["label"] for row in evaluation.rows[1:] if row["subset"] == "all"]
    curves = metrics.curves(outcomes, classes, evaluation.iou)
    missed, wrong = _mistakes(outcomes, classes, evaluation.iou, model.threshold)
    return pages.page(
        "camera",
        evaluation=evaluation,
        model=model,
        charts=[
            pages.plain(chart)
            for chart in (_f1(curves, model.threshold), _precision_recall(curves), pages.losses(history))
        ],
        misses=len(missed),
        false_boxes=len(wrong),
        missed=[
            _tile(samples[frame], outcomes[frame], model.threshold, box, text)
            for _, frame, box, text in _spread(missed, MOST_MISSES)
        ],
        wrong=[
            _tile(samples[frame], outcomes[frame], model.threshold, box, text)
            for _, frame, box, text in wrong[:MOST_FALSE_BOXES]
        ],
    )


def _lines(points: dict[str, tuple[Floats, Floats]]) -> list[Any]:
    return [
        go.Scatter(x=x, y=y, name=escape(label), mode="lines", line={"color": class_hex(index)})
        for index, (label, (x, y)) in enumerate(points.items())
    ]


def _f1(curves: dict[str, metrics.Curve], threshold: float) -> Any:
    scores: dict[str, tuple[Floats, Floats]] = {
        label: (metrics.THRESHOLDS, curve.f1()) for label, curve in curves.items()
    }
    mean = go.Scatter(
        x=metrics.THRESHOLDS,
        y=np.mean([f1 for _, f1 in scores.values()], axis=0),
        name="mean",
        line={"color": "black"},
    )
    chart = pages.chart(
        [*_lines(scores), mean],
        "F1",
        {"title": "Threshold", "range": [0, 1]},
        {"title": "F1", "range": [0, 1.02]},
    )
    return chart.add_vline(threshold, line_dash="dot")


def _precision_recall(curves: dict[str, metrics.Curve]) -> Any:
    points: dict[str, tuple[Floats, Floats]] = {}
    for label, curve in curves.items():
        precision, recall = curve.precision_recall(metrics.THRESHOLDS)
        points[label] = recall[recall > 0], precision[recall > 0]
    return pages.chart(
        _lines(points),
        "Precision and recall",
        {"title": "Recall", "range": [0, 1.02]},
        {"title": "Precision", "range": [0, 1.02]},
    )


Mistake = tuple[float, int, Floats, str]
"""How grave it is, its frame, its box and a caption."""


def _mistakes(
    outcomes: Sequence[metrics.Outcome], classes: list[str], iou: float, threshold: float
) -> tuple[list[Mistake], list[Mistake]]:
    """Missed objects, largest first, and false boxes, surest first."""
    missed, wrong = list[Mistake](), list[Mistake]()
    for index, outcome in enumerate(outcomes):
        frame = outcome.frame
        for label in classes:
            judged = outcome.judged(label, np.array([iou]))
            passed = judged.scores >= threshold
            for item in (
                frame.objects[number] for number in np.setdiff1d(judged.objects, judged.partners[passed])
            ):
                box = np.array(item.box)
                width, height = box[2:] - box[:2]
                visible = "" if item.visible is None else f"{item.visible:.0%} visible"
                facts = (
                    item.kind.replace("_", " ") or label,
                    f"{width:.0f} × {height:.0f} px",
                    visible,
                    frame.weather,
                    frame.time,
                )
                missed.append(
                    (
                        width * height / (frame.width * frame.height),
                        index,
                        box,
                        ", ".join(filter(None, facts)),
                    )
                )
            for number in judged.boxes[passed & (judged.verdicts[0] == metrics.WRONG)]:
                score = float(outcome.found.scores[number])
                wrong.append((score, index, outcome.found.boxes[number], f"{label}, score {score:.2f}"))
    return sorted(missed, key=lambda one: -one[0]), sorted(wrong, key=lambda one: -one[0])


def _spread(mistakes: list[Mistake], count: int) -> list[Mistake]:
    """The gravest half, and an even sample of the rest."""
    rest = mistakes[count // 2 :]
    return [*mistakes[: count // 2], *rest[:: max(len(rest) // (count // 2), 1)]][:count]


def _tile(
    sample: Sample, outcome: metrics.Outcome, threshold: float, box: Floats, caption: str
) -> dict[str, Any]:
    """A cut-out round the box. The page draws the boxes over it, in the picture's pixels."""
    frame = sample.frame
    size = np.array([frame.width, frame.height])
    view = np.minimum(
        max(1.5 * ((box[2:] - box[:2]) * (1, 4 / 3)).max(), LEAST_VIEW_PX, size.max() / 10)
        * np.array([1, 0.75]),
        size,
    ).astype(int)
    x, y = ((box[:2] + box[2:] - view) / 2).clip(0, size - view).astype(int)
    cut = decode(sample.image_bytes(), frame.id)[y : y + view[1], x : x + view[0]]
    shown = resized(cut, *np.maximum(view * min(TILE_PX / view.max(), 1), 1).astype(int).tolist())
    found = outcome.found.boxes[outcome.found.scores >= threshold]
    return {
        "caption": f"{caption}. Frame {frame.id[:40]}",
        "jpeg": base64.b64encode(to_jpeg(shown, 85)).decode(),
        "view": (x, y, *view),
        "boxes": [
            *(("true", one) for one in frame.boxes()),
            *(("found", one) for one in found),
            ("mistake", box),
        ],
    }
