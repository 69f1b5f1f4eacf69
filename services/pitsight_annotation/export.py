"""Writing a dataset out in another tool's layout."""

import importlib
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, cast

from pitsight.errors import ConflictError
from pitsight.items import Dataset
from pitsight.settings import choose
from pitsight.store import Readable

FORMATS = {"lidar": {"openpcdet": "pitsight_annotation.lidar.openpcdet"}}
PARTIAL = ".pitsight-partial-"


class Exporter(Protocol):
    """What a module in FORMATS offers."""

    def write(self, store: Readable, dataset: Dataset, folder: Path) -> int:
        """Fill the empty folder, and say how many frames were written."""


@dataclass(frozen=True)
class Export:
    folder: Path
    frames: int
    left_out: int
    """Frames with no object to label, which the layout cannot hold."""


def export(store: Readable, dataset: Dataset, layout: str, folder: Path) -> Export:
    """The files appear only once all are written, and nothing of the user's is overwritten."""
    exporter = cast(Exporter, importlib.import_module(choose("format", layout, FORMATS[dataset.task])))
    dataset.require_objects()
    folder = folder.resolve()
    if folder.exists() and (
        not folder.is_dir() or any(not entry.name.startswith(PARTIAL) for entry in folder.iterdir())
    ):
        raise ConflictError(f"{folder} exists and is not an empty folder; choose another.")
    folder.mkdir(parents=True, exist_ok=True)
    # Inside the folder, which may be a mount point or the user's current directory.
    with tempfile.TemporaryDirectory(prefix=PARTIAL, dir=folder) as partial:
        frames = exporter.write(store, dataset, Path(partial))
        for entry in list(Path(partial).iterdir()):
            entry.rename(folder / entry.name)
    return Export(folder, frames, sum(size.frames for size in dataset.splits.values()) - frames)
