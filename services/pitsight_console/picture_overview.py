"""What a camera dataset holds: measures of its objects, and some of its frames."""

from matplotlib.figure import SubFigure

from pitsight.camera.dataset import Sample, samples
from pitsight.items import Dataset
from pitsight.store import Readable
from pitsight_console.overview import Overview
from pitsight_console.picture_plot import PicturePanel

MEASURES = (
    "width (px)",
    "height (px)",
    "centre's x (%)",
    "centre's y (%)",
    "objects in its frame",
    "visible (%)",
)
SHOWN = 2, 3


def overview(store: Readable, dataset: Dataset) -> Overview:
    frames, rows = list(samples(store, dataset)), dict[str, list[tuple[float, ...]]]()
    knows_visible = all(item.visible is not None for sample in frames for item in sample.frame.objects)
    for frame in (sample.frame for sample in frames):
        for item in frame.objects:
            left, top, right, bottom = item.box
            centre = 50 * (left + right) / frame.width, 50 * (top + bottom) / frame.height
            visible = [100 * (item.visible or 0)] * knows_visible
            rows.setdefault(item.label, []).append(
                (right - left, bottom - top, *centre, len(frame.objects), *visible)
            )
    return Overview.of(
        dataset,
        MEASURES if knows_visible else MEASURES[:-1],
        rows,
        lambda figure: _draw(figure, frames, dataset),
    )


def _draw(figure: SubFigure, frames: list[Sample], dataset: Dataset) -> None:
    cells = figure.subplots(*SHOWN).ravel()
    for axes in cells:
        axes.axis("off")
    for axes, sample in zip(cells, frames[:: max(len(frames) // len(cells), 1)], strict=False):
        PicturePanel.labelled(sample, dataset.classes).draw(axes)
