"""What a LiDAR dataset holds: measures of its objects, and one of its frames."""

from dataclasses import replace

import numpy as np
from matplotlib.figure import SubFigure
from matplotlib.patches import Rectangle

from pitsight.geometry.transforms import pose, transform
from pitsight.items import Dataset
from pitsight.lidar.cloud import within
from pitsight.lidar.dataset import Sample, samples
from pitsight.palette import class_hex
from pitsight.store import Readable
from pitsight_console.cloud_plot import Panel
from pitsight_console.overview import Overview

MEASURES = ("distance (m)", "centre's z (m)", "length (m)", "width (m)", "height (m)", "yaw (rad)", "points")


def overview(store: Readable, dataset: Dataset) -> Overview:
    frames, rows = list(samples(store, dataset)), dict[str, list[tuple[float, ...]]]()
    for item in (item for sample in frames for item in sample.frame.objects):
        rows.setdefault(item.label, []).append((np.hypot(*item.box[:2]), *item.box[2:], item.points))
    return Overview.of(dataset, MEASURES, rows, lambda figure: _draw(figure, frames, dataset))


def _draw(figure: SubFigure, frames: list[Sample], dataset: Dataset) -> None:
    """The busiest frame, and its best-seen object from above and from its right."""
    sample = max(frames, key=lambda one: sum(bool(item.difficulty) for item in one.frame.objects))
    axes = figure.subplot_mosaic([["frame", "above"], ["frame", "side"]], width_ratios=(2, 1))
    panel, boxes = Panel.labelled(sample, dataset.classes), sample.frame.boxes()
    reach = (np.hypot(boxes[:, 0], boxes[:, 1]) + 2 * boxes[:, 3]).max() if len(boxes) else np.inf
    replace(panel, points=panel.points[within(panel.points, float(reach))]).draw(axes["frame"])
    if not len(boxes):
        return
    item = max(sample.frame.objects, key=lambda one: one.hits)
    size, colour = np.array(item.box[3:6]), class_hex(dataset.classes.index(item.label))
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
