"""OpenPCDet's custom layout, with SimMining-3D's difficulty, object database and semantic CSVs."""

import csv
from pathlib import Path

import numpy as np

from pitsight.arrays import Floats, Ints
from pitsight.items import SPLITS, Dataset
from pitsight.lidar.dataset import DIFFICULTIES, Sample, samples
from pitsight.lidar.palette import class_rgb
from pitsight.store import Readable

FOLDERS = ("ImageSets", "points", "labels", "difficulty", "gt_database", "semantic")


def write(store: Readable, dataset: Dataset, folder: Path) -> int:
    for name in FOLDERS:
        (folder / name).mkdir()
    written: dict[str, list[str]] = {split: [] for split in SPLITS}
    for sample in samples(store, dataset):
        # OpenPCDet crashes on an empty label file.
        if any(item.difficulty for item in sample.frame.objects):
            _write_frame(sample, dataset.classes, folder)
            written[sample.frame.split].append(sample.frame.id)
    for split, frames in written.items():
        _write_lines(folder / "ImageSets" / f"{split}.txt", frames)
    return sum(map(len, written.values()))


def _write_frame(sample: Sample, classes: list[str], folder: Path) -> None:
    frame, points = sample.frame, sample.points()
    np.save(folder / "points" / f"{frame.id}.npy", points)
    labels: list[str] = []
    levels = []
    for item, crop in zip(frame.objects, sample.files.crops(frame), strict=True):
        if item.difficulty:
            centred = (crop - item.box[:3]).astype(np.float32)
            centred.tofile(folder / "gt_database" / f"{frame.id}_{item.label}_{len(labels)}.bin")
            labels.append(" ".join([*(f"{value:.6f}" for value in item.box), item.label]))
            levels.append(str(DIFFICULTIES.index(item.difficulty)))
    _write_lines(folder / "labels" / f"{frame.id}.txt", labels)
    _write_lines(folder / "difficulty" / f"{frame.id}.txt", levels)
    _write_semantic(
        folder / "semantic" / f"{frame.id}.csv", points, sample.files.point_classes(frame), classes
    )


def _write_semantic(path: Path, points: Floats, point_classes: Ints, classes: list[str]) -> None:
    """As in the paper, a row for each point on an object; all other points are background."""
    with path.open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow(["x", "y", "z", "r", "g", "b", "class"])
        for index, label in enumerate(classes):
            tail = [*class_rgb(index), label]
            rows = points[point_classes == index + 1].astype(np.float64).round(4).tolist()
            table.writerows(row + tail for row in rows)


def _write_lines(path: Path, lines: list[str]) -> None:
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
