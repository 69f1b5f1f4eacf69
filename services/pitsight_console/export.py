"""Writing an item out in another tool's layout."""

import importlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, cast

from pitsight.errors import InputError
from pitsight.items import Dataset, Item, Model, Recording
from pitsight.store import Readable
from pitsight_console.folders import filling

MCAP = "pitsight_annotation.lidar.mcap"
FORMATS: dict[str, dict[type[Item], str]] = {
    "openpcdet": {
        Dataset: "pitsight_annotation.lidar.openpcdet",
        Model: "pitsight_training.lidar.checkpoints",
    },
    "mcap": {Recording: MCAP, Dataset: MCAP},
    "yolo": {Dataset: "pitsight_annotation.camera.yolo"},
    "coco": {Dataset: "pitsight_annotation.camera.coco"},
    "images": {Recording: "pitsight_annotation.camera.frames_export"},
    "blender": {Dataset: "pitsight_annotation.shape.blender"},
    "folders": {Dataset: "pitsight_annotation.traverse.folders"},
}
"""A name that items of several kinds share means the first."""
DEFAULT_FORMATS = {"lidar": "openpcdet", "camera": "yolo", "shape": "blender", "traverse": "folders"}


class Exporter(Protocol):
    """What a module in FORMATS offers."""

    TASK: str

    def write(self, store: Readable, item: Any, folder: Path, final: Path) -> int:
        """Fill the empty folder, whose content then moves to `final`, and count the frames written."""


@dataclass(frozen=True)
class Export:
    folder: Path
    frames: int
    left_out: int
    """Frames with no object to label, which the layout cannot hold."""


def export(store: Readable, item: Item, module: str, folder: Path) -> Export:
    exporter = cast(Exporter, importlib.import_module(module))
    if exporter.TASK not in (item.task, *(item.other_tasks if isinstance(item, Recording) else ())):
        raise InputError(
            f"That format is for {exporter.TASK} items, and '{item.reference}' is a {item.task} {item.kind}."
        )
    folder = folder.resolve()
    with filling(folder) as partial:
        frames = exporter.write(store, item, partial, folder)
    held = sum(size.frames for size in item.splits.values()) if isinstance(item, Dataset) else frames
    return Export(folder, frames, held - frames)
