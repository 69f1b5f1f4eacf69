"""A shape evaluation as one HTML page."""

import base64
from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from pitsight.arrays import Floats
from pitsight.camera.images import to_jpeg
from pitsight.evaluation import Evaluation
from pitsight.items import Model
from pitsight_training import pages
from pitsight_training.shape.pairs import ALL, CHANGES, METHODS, Pair, ViewRow

QUANTILES = {"worst": 0.0, "poor": 0.25, "median": 0.5, "good": 0.75, "best": 1.0}


def render(
    evaluation: Evaluation,
    model: Model,
    history: list[dict[str, float]],
    views: Sequence[ViewRow],
    pairs: Sequence[Pair],
    measures: Floats,
) -> str:
    charts = [
        _by_change(views, key, title) for key, title in (("psnr", "PSNR (dB)"), ("ssim", "SSIM")) if views
    ]
    charts += [_volumes(measures)] if len(measures) else []
    return pages.page(
        "shape",
        evaluation=evaluation,
        model=model,
        views=views,
        galleries={
            name: _gallery([one for one in pairs if low < one.change_deg <= high])
            for name, (low, high) in CHANGES.items()
        },
        charts=[pages.plain(chart) for chart in (*charts, pages.losses(history))],
    )


def _by_change(rows: Sequence[ViewRow], key: str, title: str) -> Any:
    traces = [
        go.Scatter(x=[row.view_change for row in own], y=[getattr(row, key) for row in own], name=method)
        for method in METHODS
        for own in [[row for row in rows if row.method == method and row.view_change != ALL]]
    ]
    return pages.chart(traces, f"{title} by change of view", {}, {"title": title})


def _volumes(measures: Floats) -> Any:
    estimates, lows, highs, truths, _ = measures[..., 0].T
    holds, ends = (lows <= truths) & (truths <= highs), [truths.min(), truths.max()]
    traces = [
        go.Scatter(
            x=truths[own].tolist(), y=estimates[own].tolist(), name=name, mode="markers", marker={"size": 4}
        )
        for name, own in (("the interval holds", holds), ("it does not", ~holds))
    ]
    exact = go.Scatter(x=ends, y=ends, name="exact", mode="lines", line={"color": "#566373", "width": 1})
    axes = ({"title": f"{name} volume (m³)", "type": "log"} for name in ("True", "Estimated"))
    return pages.chart([*traces, exact], "Volume from one view", *axes)


def _gallery(pairs: list[Pair]) -> list[dict[str, str]]:
    ranked = sorted(pairs, key=lambda pair: pair.scores[0]["psnr"])
    return [
        {
            "jpeg": base64.b64encode(
                to_jpeg((255 * np.hstack(list(pair.pictures))).astype(np.uint8))
            ).decode(),
            "caption": f"{name}: {pair.rock}, {pair.change_deg:.0f}°, {pair.scores[0]['psnr']:.1f} dB",
        }
        for name, share in (QUANTILES.items() if ranked else ())
        for pair in [ranked[round(share * (len(ranked) - 1))]]
    ]
