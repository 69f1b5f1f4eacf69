"""Boxes over their clouds, seen from above."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from pitsight.arrays import Floats
from pitsight.geometry.boxes import footprints
from pitsight.lidar.answers import CloudAnswer
from pitsight.lidar.dataset import Sample
from pitsight.palette import class_hex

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
    aspect: float = 0.8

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

    def draw(self, axes: Axes) -> None:
        if len(self.points):
            x, y, z = self.points[np.argsort(self.points[:, 2])].T
            low, high = np.percentile(z, [1, 99])
            size = float(np.clip(20_000 / len(z), 0.5, 6))
            dots = axes.scatter(
                x, y, size, z, cmap="cividis", vmin=low, vmax=high, linewidths=0, rasterized=True
            )
            axes.figure.colorbar(dots, label="z (m)", shrink=0.6)
        for label, box, caption in self.boxes:
            colour, corners = class_hex(self.classes.index(label)), footprints(box[None])[0]
            front = (corners[0] + corners[3]) / 2
            axes.plot(*np.array([box[:2], front, *corners, front]).T, color=colour, linewidth=1.4)
            if box[3:5].max() < RINGED_M:
                axes.plot(*box[:2], "o", color=colour, fillstyle="none", markersize=9)
            top = (box[0], corners[:, 1].max())
            axes.annotate(caption, top, (0, 5), textcoords="offset points", ha="center", color=colour)
        for index, label in enumerate(self.classes):
            found = sum(name == label for name, _, _ in self.boxes)
            axes.plot([], [], color=class_hex(index), label=f" {label}: {found}".replace("$", r"\$"))
        if self.classes:
            axes.legend(loc="upper right")
        axes.set_title(self.title, parse_math=False)
        axes.set(xlabel="x (m)", ylabel="y (m)")
        axes.set_aspect("equal", "datalim")
        axes.ticklabel_format(useOffset=False, style="plain")
        axes.locator_params(nbins=6)


def _thinned(points: Floats) -> Floats:
    return points[:: len(points) // MOST_POINTS + 1].copy()
