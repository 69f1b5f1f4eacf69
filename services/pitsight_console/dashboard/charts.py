"""The geometry of small charts. The templates draw it as SVG, in a box of WIDTH × HEIGHT."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from pitsight.arrays import Floats
from pitsight.palette import class_hex

WIDTH, HEIGHT = 300, 110


@dataclass(frozen=True)
class Chart:
    title: str
    x_ends: tuple[float, float]
    y_ends: tuple[float, float]
    lines: list[tuple[str, str]]
    """Each with its colour and its points."""
    x_title: str = ""


def _chart(title: str, series: Sequence[tuple[str, Floats, Floats]], x_title: str = "") -> Chart:
    xs, ys = (np.concatenate([one[axis] for one in series]) for axis in (1, 2))
    left, right, low, high = xs.min(), xs.max(), min(ys.min(), 0), ys.max()
    lines = []
    for colour, x, y in series:
        across, up = WIDTH * (x - left) / (right - left or 1), HEIGHT * (y - low) / (high - low or 1)
        lines.append((colour, " ".join(f"{a:.1f},{HEIGHT - b:.1f}" for a, b in zip(across, up, strict=True))))
    return Chart(title, (float(left), float(right)), (float(low), float(high)), lines, x_title)


def loss_charts(stages: Mapping[str, Sequence[Mapping[str, float]]]) -> list[Chart]:
    """One for each term, as their sizes differ a thousandfold."""
    charts = []
    for stage, rows in stages.items():
        for term in dict.fromkeys(term for row in rows for term in row if term != "step"):
            steps, losses = np.array([(row["step"], row[term]) for row in rows if term in row]).T
            title = f"{f'{stage}: ' if stage else ''}{term}, now {losses[-1]:.3g}"
            charts.append(_chart(title, [(class_hex(1), steps, losses)], "step"))
    return charts


def histogram(title: str, values: Mapping[str, Floats], edges: Floats) -> Chart:
    """`values` are by colour. Each is drawn in per cent of itself, or a rare class would lie flat."""
    series = [
        (colour, edges.repeat(2), np.pad((100 * np.histogram(own, edges)[0] / len(own)).repeat(2), 1))
        for colour, own in values.items()
    ]
    return _chart(title, series)
