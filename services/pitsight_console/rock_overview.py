"""What a shape dataset holds: measures of its rocks, and some of their views."""

import numpy as np
from matplotlib.figure import SubFigure

from pitsight.items import Dataset
from pitsight.shape.rocks import LABEL, Sample, samples
from pitsight.shape.shots import SIZE
from pitsight.store import Readable
from pitsight_console.overview import Overview

MEASURES = (
    "views",
    "length (m)",
    "breadth / length (%)",
    "thickness / breadth (%)",
    "volume (litres)",
    "roughness (‰)",
)
VIEWS, ROCKS = 6, 14


def overview(store: Readable, dataset: Dataset) -> Overview:
    rocks = samples(store, dataset)
    rows: list[tuple[float, ...]] = [
        (
            len(rock.frame.poses),
            one.length,
            100 * one.breadth / one.length,
            100 * one.thickness / one.breadth,
            1000 * one.volume,
            1000 * one.roughness,
        )
        for rock in rocks
        if (one := rock.frame.measures)
    ]
    if len(rows) < len(rocks):
        rows = [(len(rock.frame.poses),) for rock in rocks]
    return Overview.of(dataset, MEASURES[: len(rows[0])], {LABEL: rows}, lambda figure: _draw(figure, rocks))


def _draw(figure: SubFigure, rocks: list[Sample]) -> None:
    columns = []
    for rock in rocks[:: max(len(rocks) // ROCKS, 1)][:ROCKS]:
        views = rock.views()
        spread = np.linspace(0, len(views) - 1, VIEWS).astype(int)
        columns.append(np.vstack([views[index].shot().resized(SIZE).on_white() for index in spread]))
    axes = figure.add_subplot(title="Each column is one rock")
    axes.imshow(np.hstack(columns).clip(0, 1))
    axes.axis("off")
