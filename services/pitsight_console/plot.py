"""Boxes over their clouds, seen from above."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pitsight.arrays import Floats
from pitsight.errors import InputError
from pitsight.geometry.boxes import footprints
from pitsight.lidar.answers import CloudAnswer
from pitsight.lidar.dataset import Sample
from pitsight.lidar.palette import class_hex

ENDINGS = (".png", ".jpg", ".jpeg", ".svg", ".pdf")
MOST_PANELS = 36
MOST_POINTS = 300_000
RINGED_M = 1.5
"""A smaller box would be lost in the picture, so it gets a ring."""


@dataclass(frozen=True)
class Panel:
    title: str
    points: Floats
    classes: list[str]
    boxes: list[tuple[str, Floats, str]]
    """Each with its class and a caption."""

    @classmethod
    def of(cls, answer: CloudAnswer, points: Floats, scan: int | None = None) -> "Panel":
        name = Path(answer.source or "cloud").name + ("" if scan is None else f", scan {scan}")
        boxes = [(item.label, item.box(), f"{item.score:.2f}") for item in answer.detections]
        return cls(f"{name}, {answer.points:,} points", _thinned(points), answer.classes, boxes)

    @classmethod
    def labelled(cls, sample: Sample, classes: list[str]) -> "Panel":
        boxes = [(item.label, np.array(item.box), "") for item in sample.frame.objects]
        return cls(
            f"Frame {sample.frame.id}, {sample.frame.split}", _thinned(sample.points()), classes, boxes
        )


def _thinned(points: Floats) -> Floats:
    return points[:: len(points) // MOST_POINTS + 1].copy()


def check_picture(path: Path) -> None:
    if path.suffix.lower() not in ENDINGS:
        raise InputError(f"Cannot plot to {path}; end its name in {', '.join(ENDINGS)}.")
    if not path.parent.is_dir():
        raise InputError(f"Cannot plot to {path}: the folder {path.parent} does not exist.")


class Sheet:
    """Of a bag's many scans it keeps some, evenly spread."""

    def __init__(self, path: Path, files: int) -> None:
        check_picture(path)
        if files > MOST_PANELS:
            raise InputError(f"A plot holds {MOST_PANELS} clouds at most; name fewer files.")
        self._path, self._panels = path, list[Panel]()
        self._offered, self._every = 0, 1

    def add(self, panel: Panel) -> None:
        self._panels += [panel] * (self._offered % self._every == 0)
        self._offered += 1
        if len(self._panels) > MOST_PANELS:
            self._panels, self._every = self._panels[::2], 2 * self._every

    def save(self) -> None:
        if panels := self._panels:
            columns = math.ceil(math.sqrt(len(panels)))
            rows, inches = math.ceil(len(panels) / columns), 10 if len(panels) == 1 else 6
            figure = Figure(figsize=(columns * inches, rows * inches * 0.8), layout="constrained")
            for number, panel in enumerate(panels, 1):
                draw_panel(figure.add_subplot(rows, columns, number), panel)
            figure.savefig(self._path, dpi=130)


def draw_panel(axes: Axes, panel: Panel) -> None:
    if len(panel.points):
        x, y, z = panel.points[np.argsort(panel.points[:, 2])].T
        low, high = np.percentile(z, [1, 99])
        size = float(np.clip(20_000 / len(z), 0.5, 6))
        dots = axes.scatter(x, y, size, z, cmap="cividis", vmin=low, vmax=high, linewidths=0, rasterized=True)
        axes.figure.colorbar(dots, label="z (m)", shrink=0.6)
    for label, box, caption in panel.boxes:
        colour, corners = class_hex(panel.classes.index(label)), footprints(box[None])[0]
        front = (corners[0] + corners[3]) / 2
        axes.plot(*np.array([box[:2], front, *corners, front]).T, color=colour, linewidth=1.4)
        if box[3:5].max() < RINGED_M:
            axes.plot(*box[:2], "o", color=colour, fillstyle="none", markersize=9)
        top = (box[0], corners[:, 1].max())
        axes.annotate(caption, top, (0, 5), textcoords="offset points", ha="center", color=colour)
    for index, label in enumerate(panel.classes):
        found = sum(name == label for name, _, _ in panel.boxes)
        axes.plot([], [], color=class_hex(index), label=f" {label}: {found}".replace("$", r"\$"))
    if panel.classes:
        axes.legend(loc="upper right")
    axes.set_title(panel.title, parse_math=False)
    axes.set(xlabel="x (m)", ylabel="y (m)")
    axes.set_aspect("equal", "datalim")
    axes.ticklabel_format(useOffset=False, style="plain")
    axes.locator_params(nbins=6)
