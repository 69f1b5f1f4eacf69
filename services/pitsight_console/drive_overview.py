"""What a traverse dataset holds: the looks of each class, and some of its pictures."""

import numpy as np
from matplotlib.figure import SubFigure

from pitsight.arrays import Array
from pitsight.items import Dataset
from pitsight.store import Readable
from pitsight.traverse.dataset import CLASSES, picture_files, samples
from pitsight.traverse.looks import looks, network_input
from pitsight_console.overview import Overview

MEASURES = ("light (of 255)", "fine detail (% of coarse)")
"""If these set the classes apart, a model can learn them in place of the obstacle."""
ROWS, COLUMNS = 3, 14


def overview(store: Readable, dataset: Dataset) -> Overview:
    frames, rows, shown = (
        samples(store, dataset),
        dict[str, list[tuple[float, ...]]](),
        dict[str, list[Array]](),
    )
    for label in CLASSES:
        own = [sample for sample in frames if sample.frame.label == label]
        for index, data in enumerate(picture_files(store, own)):
            light, _, detail = looks(picture := network_input(data))
            rows.setdefault(label, []).append((light, 100 * detail))
            if index % max(len(own) // (ROWS * COLUMNS), 1) == 0:
                shown.setdefault(label, []).append(picture)
    return Overview.of(dataset, MEASURES, rows, lambda figure: _draw(figure, shown))


def _draw(figure: SubFigure, shown: dict[str, list[Array]]) -> None:
    for number, (label, pictures) in enumerate(shown.items(), 1):
        cells = [*pictures, *[np.full_like(pictures[0], 255)] * ROWS * COLUMNS]
        axes = figure.add_subplot(len(shown), 1, number, title=label)
        axes.imshow(np.vstack([np.hstack(cells[row * COLUMNS : (row + 1) * COLUMNS]) for row in range(ROWS)]))
        axes.axis("off")
