"""What a dataset holds: histograms of its objects, and a picture."""

import pkgutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from matplotlib.figure import Figure, SubFigure

from pitsight.arrays import Floats
from pitsight.items import Dataset
from pitsight.palette import class_hex
from pitsight.store import Readable

OVERVIEWS = {
    "lidar": "pitsight_console.cloud_overview:overview",
    "camera": "pitsight_console.picture_overview:overview",
    "shape": "pitsight_console.rock_overview:overview",
    "traverse": "pitsight_console.drive_overview:overview",
}
BARS = " ▁▂▃▄▅▆▇█"
BINS, MOST_LEGEND = 24, 12


@dataclass(frozen=True)
class Overview:
    dataset: Dataset
    names: Sequence[str]
    measures: dict[str, Floats]
    """For each class, a row with those names for each object."""
    draw_frames: Callable[[SubFigure], None]

    @classmethod
    def of(
        cls,
        dataset: Dataset,
        names: Sequence[str],
        rows: dict[str, list[tuple[float, ...]]],
        draw_frames: Callable[[SubFigure], None],
    ) -> Self:
        return cls(
            dataset,
            names,
            {label: np.array(rows[label]) for label in dataset.classes if label in rows},
            draw_frames,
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
            for name, values in zip(self.names, table.T, strict=True)
        ]

    def save_picture(self, path: Path) -> None:
        figure = Figure(figsize=(16, 12), layout="constrained")
        grid = figure.add_gridspec(2, height_ratios=(3, 2))
        above, below = figure.add_subfigure(grid[0]), figure.add_subfigure(grid[1])
        if any(size.frames for size in self.dataset.splits.values()):
            self.draw_frames(above)
        cells = below.subplots(2, 4).ravel()
        charts, legend = cells[: len(self.names)], cells[len(self.names)]
        for column, (axes, name) in enumerate(zip(charts, self.names, strict=True)):
            own = {
                label: np.log10(table[:, column] + 1) if name == "points" else table[:, column]
                for label, table in self.measures.items()
            }
            edges = bin_edges(np.concatenate([[], *own.values()]))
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
        for spare in cells[len(self.names) :]:
            spare.axis("off")
        if self.measures:
            legend.legend(loc="center")
        figure.savefig(path, dpi=110)


def overview_of(store: Readable, dataset: Dataset) -> Overview:
    overview: Overview = pkgutil.resolve_name(OVERVIEWS[dataset.task])(store, dataset)
    return overview


def bin_edges(values: Floats) -> Floats:
    low, high = (values.min(), values.max()) if len(values) else (0, 1)
    margin = 0.5 if high - low < 1e-3 else 0
    return np.linspace(low - margin, high + margin, BINS + 1)


def _bars(values: Floats) -> str:
    counts = np.histogram(values, bin_edges(values))[0]
    return "".join(BARS[level] for level in np.ceil(counts / counts.max() * (len(BARS) - 1)).astype(int))
