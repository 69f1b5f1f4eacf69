"""What a dataset holds: histograms of its objects, and a picture."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure, SubFigure
from matplotlib.patches import Rectangle

from pitsight.arrays import Floats
from pitsight.geometry.transforms import pose, transform
from pitsight.items import Dataset
from pitsight.lidar.cloud import within
from pitsight.lidar.dataset import Sample, samples
from pitsight.lidar.palette import class_hex
from pitsight.store import Readable
from pitsight_console.plot import Panel, draw_panel

MEASURES = ("distance (m)", "centre's z (m)", "length (m)", "width (m)", "height (m)", "yaw (rad)", "points")
BARS = " ▁▂▃▄▅▆▇█"
BINS, MOST_LEGEND = 24, 12


@dataclass(frozen=True)
class Overview:
    dataset: Dataset
    frames: list[Sample]
    measures: dict[str, Floats]
    """For each class, a row of MEASURES for each object."""

    @classmethod
    def of(cls, store: Readable, dataset: Dataset) -> "Overview":
        frames, rows = list(samples(store, dataset)), dict[str, list[tuple[float, ...]]]()
        for item in (item for sample in frames for item in sample.frame.objects):
            rows.setdefault(item.label, []).append((np.hypot(*item.box[:2]), *item.box[2:], item.points))
        return cls(
            dataset, frames, {label: np.array(rows[label]) for label in dataset.classes if label in rows}
        )

    def histograms(self) -> list[list[object]]:
        """Rows of class, measure, lowest, bars, highest and median."""
        return [
            [
                label,
                name,
                round(values.min(), 1),
                _bars(values),
                round(values.max(), 1),
                round(np.median(values), 1),
            ]
            for label, table in self.measures.items()
            for name, values in zip(MEASURES, table.T, strict=True)
        ]

    def _draw_frame(self, figure: SubFigure) -> None:
        """The busiest frame, and its best-seen object from above and from its right."""
        sample = max(self.frames, key=lambda one: sum(bool(item.difficulty) for item in one.frame.objects))
        axes = figure.subplot_mosaic([["frame", "above"], ["frame", "side"]], width_ratios=(2, 1))
        panel, boxes = Panel.labelled(sample, self.dataset.classes), sample.frame.boxes()
        reach = (np.hypot(boxes[:, 0], boxes[:, 1]) + 2 * boxes[:, 3]).max() if len(boxes) else np.inf
        draw_panel(axes["frame"], replace(panel, points=panel.points[within(panel.points, reach)]))
        if not len(boxes):
            return
        item = max(sample.frame.objects, key=lambda one: one.hits)
        size, colour = np.array(item.box[3:6]), class_hex(self.dataset.classes.index(item.label))
        points = transform(np.linalg.inv(pose(item.box[:3], item.box[6])), sample.points())
        points = points[(abs(points) < 0.8 * size).all(axis=1)]
        for name, across, title in (("above", 1, "from above"), ("side", 2, "from its right")):
            axes[name].scatter(
                points[:, 0], points[:, across], 3, points[:, 3 - across], cmap="cividis", linewidths=0
            )
            axes[name].add_patch(
                Rectangle((-size[0] / 2, -size[across] / 2), size[0], size[across], fill=False, color=colour)
            )
            axes[name].set_title(f"One {item.label} {title}, heading →", parse_math=False)
            axes[name].set_aspect("equal", "datalim")

    def save_picture(self, path: Path) -> None:
        figure = Figure(figsize=(16, 12), layout="constrained")
        grid = figure.add_gridspec(2, height_ratios=(3, 2))
        above, below = figure.add_subfigure(grid[0]), figure.add_subfigure(grid[1])
        if self.frames:
            self._draw_frame(above)
        *charts, legend = below.subplots(2, 4).ravel()
        for column, (axes, name) in enumerate(zip(charts, MEASURES, strict=True)):
            own = {
                label: np.log10(table[:, column] + 1) if name == "points" else table[:, column]
                for label, table in self.measures.items()
            }
            edges = _edges(np.concatenate([[], *own.values()]))
            for label, values in own.items():
                axes.hist(values, edges, color=class_hex(self.dataset.classes.index(label)), alpha=0.6)
            axes.set(xlabel="log10 of the points" if name == "points" else name, ylabel="objects")
        for label, table in list(self.measures.items())[:MOST_LEGEND]:
            legend.plot(
                [],
                [],
                "s",
                color=class_hex(self.dataset.classes.index(label)),
                label=f" {label}: {len(table):,}".replace("$", r"\$"),
            )
        legend.axis("off")
        if self.measures:
            legend.legend(loc="center")
        figure.savefig(path, dpi=110)


def _edges(values: Floats) -> Floats:
    low, high = (values.min(), values.max()) if len(values) else (0, 1)
    margin = 0.5 if high - low < 1e-3 else 0
    return np.linspace(low - margin, high + margin, BINS + 1)


def _bars(values: Floats) -> str:
    counts = np.histogram(values, _edges(values))[0]
    return "".join(BARS[level] for level in np.ceil(counts / counts.max() * (len(BARS) - 1)).astype(int))
