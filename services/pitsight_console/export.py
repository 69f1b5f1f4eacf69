"""Writing an item out in another tool's layout."""

import importlib
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, cast

from pitsight.errors import ConflictError, InputError
from pitsight.items import Dataset, Item, Model, Recording
from pitsight.store import PARTIAL, Readable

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
}
"""A name that items of several kinds share means the first."""
DEFAULT_FORMATS = {"lidar": "openpcdet", "camera": "yolo"}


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
    """The files appear only once all are written, and nothing of the user's is overwritten."""
    exporter = cast(Exporter, importlib.import_module(module))
    if exporter.TASK not in (item.task, *(item.other_tasks if isinstance(item, Recording) else ())):
        raise InputError(
            f"That format is for {exporter.TASK} items, and '{item.reference}' is a {item.task} {item.kind}."
        )
    folder = folder.resolve()
    if folder.exists() and (
        not folder.is_dir() or any(not entry.name.startswith(PARTIAL) for entry in folder.iterdir())
    ):
        raise ConflictError(f"{folder} exists and is not an empty folder; choose another.")
    folder.mkdir(parents=True, exist_ok=True)
    # Inside the folder, which may be a mount point or the user's current directory.
    with tempfile.TemporaryDirectory(prefix=PARTIAL, dir=folder) as partial:
        frames = exporter.write(store, item, Path(partial), folder)
        for entry in list(Path(partial).iterdir()):
            entry.rename(folder / entry.name)
    held = sum(size.frames for size in item.splits.values()) if isinstance(item, Dataset) else frames
    return Export(folder, frames, held - frames)
