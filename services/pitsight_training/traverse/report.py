"""A traverse evaluation as one HTML page."""

import base64
from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from pitsight.arrays import Floats, Mask
from pitsight.camera.images import to_jpeg
from pitsight.evaluation import Evaluation
from pitsight.items import Model
from pitsight.store import Readable
from pitsight.traverse.answers import TraverseAnswer
from pitsight.traverse.dataset import Sample, picture_files
from pitsight.traverse.heat import heat_map
from pitsight.traverse.looks import network_input
from pitsight_training import pages
from pitsight_training.thinning import spread

TILES = 8


def render(
    evaluation: Evaluation,
    model: Model,
    history: list[dict[str, float]],
    frames: Sequence[Sample],
    answers: Sequence[TraverseAnswer],
    store: Readable,
) -> str:
    scores, says_go = np.array([one.score for one in answers]), np.array([one.go for one in answers])
    is_blocked, surest = np.array([sample.is_blocked for sample in frames]), np.argsort(-scores).tolist()
    shown = {
        "False GO: the surest first": [at for at in surest if says_go[at] and is_blocked[at]][:TILES],
        "False NO GO: the surest first": [at for at in surest[::-1] if not (says_go[at] or is_blocked[at])][
            :TILES
        ],
        "Rightly NO GO": spread(np.flatnonzero(is_blocked & ~says_go).tolist(), TILES),
    }
    galleries = {
        title: [_tile(frames[at], answers[at], store) for at in places]
        for title, places in shown.items()
        if places
    }
    charts = [_histogram(scores, is_blocked, model.threshold)]
    charts += (
        [_trade_off(scores, is_blocked, model.threshold)] if is_blocked.any() and not is_blocked.all() else []
    )
    charts += [pages.losses(history)] if history else []
    return pages.page(
        "traverse",
        evaluation=evaluation,
        model=model,
        galleries=galleries,
        charts=list(map(pages.plain, charts)),
    )


def _histogram(scores: Floats, is_blocked: Mask, threshold: float) -> Any:
    edges = np.linspace(0, 1, 41)
    traces = [
        go.Bar(
            x=(edges[1:] - edges[1] / 2).tolist(), y=np.histogram(scores[own], edges)[0].tolist(), name=name
        )
        for name, own in (("truly GO", ~is_blocked), ("truly NO GO", is_blocked))
    ]
    chart = pages.chart(traces, "Scores", {"title": "Score"}, {"title": "Frames", "type": "log", "dtick": 1})
    return chart.add_vline(
        threshold, line_dash="dot", annotation_text="threshold", annotation_position="top left"
    )


def _trade_off(scores: Floats, is_blocked: Mask, threshold: float) -> Any:
    def trace(thresholds: Floats, name: str, mode: str) -> Any:
        blocked, clear = (np.sort(scores[own]) for own in (is_blocked, ~is_blocked))
        passed, stopped = (
            1 - blocked.searchsorted(thresholds) / len(blocked),
            clear.searchsorted(thresholds) / len(clear),
        )
        return go.Scatter(x=(100 * passed).tolist(), y=(100 * stopped).tolist(), name=name, mode=mode)

    traces = [
        trace(np.array(spread(np.unique(scores).tolist(), 2000)), "any threshold", "lines"),
        trace(np.array([threshold]), "the model's", "markers"),
    ]
    axes = ({"title": f"{name} (%)", "rangemode": "tozero"} for name in ("False GO", "False NO GO"))
    return pages.chart(traces, "One error against the other", *axes)


def _tile(sample: Sample, answer: TraverseAnswer, store: Readable) -> dict[str, str]:
    picture, frame = network_input(next(picture_files(store, [sample]))), sample.frame
    stop = "" if frame.stop_m is None else f", stopped after {frame.stop_m} m"
    return {
        "jpeg": base64.b64encode(to_jpeg(np.hstack([picture, heat_map(picture, answer)]))).decode(),
        "caption": f"{frame.id}: {answer.verdict}, score {answer.score:.3f}{stop}",
    }
