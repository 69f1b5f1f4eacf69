"""Detections over their clouds, seen from above."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pitsight.arrays import Floats
from pitsight.errors import InputError
from pitsight.geometry.boxes import footprints
from pitsight.lidar.answers import CloudAnswer
from pitsight.lidar.palette import class_hex

ENDINGS = (".png", ".jpg", ".jpeg", ".svg", ".pdf")
MOST_PANELS = 36
MOST_POINTS = 300_000


@dataclass(frozen=True)
class Panel:
    answer: CloudAnswer
    points: Floats

    @classmethod
    def of(cls, answer: CloudAnswer, points: Floats) -> "Panel":
        return cls(answer, points[:: len(points) // MOST_POINTS + 1].copy())


def check_plot(path: Path, inputs: int) -> None:
    if path.suffix.lower() not in ENDINGS:
        raise InputError(f"Cannot plot to {path}; end its name in {', '.join(ENDINGS)}.")
    if not path.parent.is_dir():
        raise InputError(f"Cannot plot to {path}: the folder {path.parent} does not exist.")
    if inputs > MOST_PANELS:
        raise InputError(f"A plot holds {MOST_PANELS} clouds at most; name fewer files.")


def save_plot(panels: Sequence[Panel], path: Path) -> None:
    columns = math.ceil(math.sqrt(len(panels)))
    rows, inches = math.ceil(len(panels) / columns), 10 if len(panels) == 1 else 6
    figure = Figure(figsize=(columns * inches, rows * inches * 0.8), layout="constrained")
    for number, panel in enumerate(panels, 1):
        _draw(figure, figure.add_subplot(rows, columns, number), panel)
    figure.savefig(path, dpi=130)


def _draw(figure: Figure, axes: Axes, panel: Panel) -> None:
    answer = panel.answer
    if len(panel.points):
        x, y, z = panel.points[np.argsort(panel.points[:, 2])].T
        low, high = np.percentile(z, [1, 99])
        size = float(np.clip(20_000 / len(z), 0.5, 6))
        dots = axes.scatter(x, y, size, z, cmap="cividis", vmin=low, vmax=high, linewidths=0, rasterized=True)
        figure.colorbar(dots, label="z (m)", shrink=0.6)
    for detection in answer.detections:
        colour, corners = (
            class_hex(answer.classes.index(detection.label)),
            footprints(detection.box()[None])[0],
        )
        front = (corners[0] + corners[3]) / 2
        axes.plot(*np.array([detection.center[:2], front, *corners, front]).T, color=colour, linewidth=1.4)
        top = (detection.center[0], corners[:, 1].max())
        axes.annotate(
            f"{detection.score:.2f}", top, (0, 3), textcoords="offset points", ha="center", color=colour
        )
    for index, label in enumerate(answer.classes):
        found = sum(detection.label == label for detection in answer.detections)
        axes.plot([], [], color=class_hex(index), label=f"{label}: {found}")
    axes.legend(loc="upper right")
    axes.set_title(f"{Path(answer.source or 'cloud').name}, {answer.points:,} points", parse_math=False)
    axes.set(xlabel="x (m)", ylabel="y (m)")
    axes.set_aspect("equal", "datalim")
    axes.ticklabel_format(useOffset=False, style="plain")
    axes.locator_params(nbins=6)
