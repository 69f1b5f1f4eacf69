"""The report's Plotly figures."""

from collections.abc import Sequence
from html import escape
from itertools import pairwise
from typing import Any

import numpy as np
import plotly.graph_objects as go

from pitsight.arrays import Floats
from pitsight.geometry.boxes import footprints
from pitsight.lidar.dataset import DIFFICULTIES
from pitsight.palette import class_hex
from pitsight_training.lidar import metrics
from pitsight_training.pages import chart

TRUTH_COLOUR, WRONG_COLOUR, GROUND_COLOURS = "#009e73", "#e0245e", [[0, "#3d4b5c"], [1, "#b9c4d0"]]
LEVEL_COLOURS = dict(zip(DIFFICULTIES, ("#009e73", "#0072b2", "#d55e00"), strict=True))
MOST_CURVE_POINTS = 400
MOST_GROUND_POINTS, MOST_OBJECT_POINTS = 25_000, 12_000


def precision_recall(outcomes: Sequence[metrics.Outcome], label: str) -> Any:
    traces = []
    overlaps: dict[metrics.Overlap, str] = {"3d": "solid", "bev": "dot"}
    for level, colour in LEVEL_COLOURS.items():
        for overlap, dash in overlaps.items():
            curve = metrics.curve(outcomes, label, level, overlap)
            if curve.objects and len(curve.scores):
                shown = np.unique(np.linspace(0, len(curve.scores) - 1, MOST_CURVE_POINTS).astype(int))
                traces.append(
                    go.Scatter(
                        x=curve.recall()[shown],
                        y=curve.precision()[shown],
                        text=[f"score {score:.2f}" for score in curve.scores[shown]],
                        name=f"{level} {overlap.upper()}",
                        mode="lines",
                        line={"color": colour, "dash": dash},
                    )
                )
    return chart(
        traces, label, {"title": "Recall", "range": [0, 1.02]}, {"title": "Precision", "range": [0, 1.02]}
    )


def heading_errors(outcomes: Sequence[metrics.Outcome], classes: list[str], threshold: float) -> Any:
    edges = np.array([0, 1, 2, 5, 10, 20, 45, 135, 180.01])
    names = [f"{low:.0f} to {high:.0f}" for low, high in pairwise(edges)]
    traces = []
    for index, label in enumerate(classes):
        counts = np.histogram(metrics.heading_errors_deg(outcomes, label, "all", threshold), edges)[0]
        traces.append(
            go.Bar(x=names, y=counts, text=counts, name=escape(label), marker_color=class_hex(index))
        )
    return chart(traces, "Heading error", {"title": "Degrees", "type": "category"}, {"title": "Objects"})


def frame_view(outcome: metrics.Outcome, points: Floats, on_object: Any, threshold: float) -> Any:
    traces = [
        _cloud(points[~on_object], MOST_GROUND_POINTS, "ground and clutter", None),
        _cloud(points[on_object], MOST_OBJECT_POINTS, "on an object", class_hex(0)),
        go.Scatter3d(
            x=[0], y=[0], z=[0], name="sensor", mode="markers", marker={"size": 4, "color": "black"}
        ),
    ]
    objects, found = outcome.frame.objects, outcome.found
    notes = np.array(
        [f"{item.label}, {item.difficulty or 'not scored'}, {item.points} points" for item in objects], str
    )
    scored, truths = np.array(outcome.counted(None, "all"), bool), outcome.frame.boxes()
    traces.append(_boxes(truths[scored], notes[scored], "true box", TRUTH_COLOUR))
    traces.append(_boxes(truths[~scored], notes[~scored], "true box, not scored", "#a9d6c9"))
    notes = np.array(
        [f"{label} {score:.2f}" for label, score in zip(outcome.labels, found.scores, strict=True)], str
    )
    matched, passed = outcome.matches["3d"] != metrics.UNMATCHED, found.scores >= threshold
    for shown, name, colour in (
        (passed & matched, "detection", class_hex(1)),
        (passed & ~matched, "detection, no match", WRONG_COLOUR),
    ):
        traces.append(_boxes(found.boxes[shown], notes[shown], name, colour))
    axis = {"showbackground": False, "showspikes": False}
    scene = {"aspectmode": "data", "xaxis": axis, "yaxis": axis, "zaxis": {**axis, "nticks": 3}}
    scene["camera"] = {"eye": {"x": 0, "y": -1.7, "z": 1.5}}
    legend = {"itemsizing": "constant", "orientation": "h", "y": 1.06}
    margin = dict.fromkeys("lrtb", 0)
    return go.Figure(
        traces,
        {"template": "plotly_white", "height": 620, "margin": margin, "scene": scene, "legend": legend},
    )


def _cloud(points: Floats, most: int, name: str, colour: str | None) -> Any:
    x, y, z = np.random.default_rng(0).permutation(points)[:most].T
    marker = (
        {"size": 1.6, "color": colour} if colour else {"size": 1, "color": z, "colorscale": GROUND_COLOURS}
    )
    return go.Scatter3d(x=x, y=y, z=z, name=name, mode="markers", marker=marker, hoverinfo="skip")


def _boxes(boxes: Floats, notes: Any, name: str, colour: str) -> Any:
    """Wire frames, with a cross on the face that looks forward."""
    # Corners 0 to 3 are below and 4 to 7 above; 8 lifts the pen.
    stroke = [0, 1, 2, 3, 0, 4, 5, 6, 7, 4, 3, 7, 0, 8, 1, 5, 8, 2, 6, 8]
    corners = np.full((len(boxes), 9, 3), np.nan)
    corners[:, :8, :2] = np.tile(footprints(boxes), (1, 2, 1))
    corners[:, :8, 2] = boxes[:, 2:3] + boxes[:, 5:6] * np.repeat([-0.5, 0.5], 4)
    x, y, z = corners[:, stroke].reshape(-1, 3).T.astype(np.float32)
    text = [escape(note) for note in np.repeat(notes, len(stroke))]
    line = {"color": colour, "width": 3}
    return go.Scatter3d(x=x, y=y, z=z, name=name, mode="lines", line=line, text=text, hoverinfo="text")
