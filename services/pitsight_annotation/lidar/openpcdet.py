"""OpenPCDet's custom layout, ready to train on, with SimMining-3D's difficulty and semantic CSVs."""

import csv
import pickle
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from pitsight.arrays import Floats, Ints
from pitsight.errors import InputError
from pitsight.formats.openpcdet_config import training_config
from pitsight.items import SPLITS, Dataset
from pitsight.lidar.dataset import DIFFICULTIES, Sample, samples
from pitsight.lidar.pointpillars_spec import ANCHOR_YAWS, Anchor, PointPillarsSpec, Widths
from pitsight.palette import class_rgb
from pitsight.store import Readable

TASK = "lidar"
FOLDERS = ("ImageSets", "points", "labels", "difficulty", "gt_database", "semantic")
PILLARS_PER_LENGTH, FEWEST_CELLS, MOST_CELLS = 11, 64, 768
"""The paper's pillars are an eleventh of its excavator."""


@dataclass(frozen=True)
class _Portable:
    """An array that unpickles under NumPy 1 as well, which OpenPCDet often needs."""

    values: list[Any]
    kind: str

    def __reduce__(self) -> tuple[Any, ...]:
        return np.array, (self.values, self.kind)


def write(store: Readable, dataset: Dataset, folder: Path, final: Path) -> int:
    dataset.require_objects()
    # OpenPCDet splits lines at spaces and settings at colons, and a name becomes part of a file's.
    names = {label: re.sub(r"[^\w.+-]", "_", label) for label in dataset.classes}
    if len(set(names.values())) < len(names):
        raise InputError("Two class names differ only in spaces or signs, which OpenPCDet cannot keep apart.")
    for name in FOLDERS:
        (folder / name).mkdir()
    infos: dict[str, list[dict[str, Any]]] = {split: [] for split in SPLITS}
    database: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for sample in samples(store, dataset):
        # OpenPCDet crashes on an empty label file.
        if entries := _write_frame(sample, names, folder):
            boxes = _Portable([entry["box3d_lidar"].values for entry in entries], "float32")
            annos = {"name": _Portable([entry["name"] for entry in entries], "str"), "gt_boxes_lidar": boxes}
            infos[sample.frame.split].append(
                {"point_cloud": {"num_features": 3, "lidar_idx": sample.frame.id}, "annos": annos}
            )
            for entry in (
                entries if sample.frame.split == "train" or not dataset.splits["train"].objects else ()
            ):
                database[entry["name"]].append(entry)
    for split, listed in infos.items():
        _write_lines(
            folder / "ImageSets" / f"{split}.txt", [info["point_cloud"]["lidar_idx"] for info in listed]
        )
        (folder / f"custom_infos_{split}.pkl").write_bytes(pickle.dumps(listed, 4))
    (folder / "custom_dbinfos_train.pkl").write_bytes(pickle.dumps(dict(database), 4))
    by_class = {
        name: np.array([entry["box3d_lidar"].values for entry in database[name]])
        for name in names.values()
        if name in database
    }
    train, test = (
        next(split for split in order if infos[split]) for order in (SPLITS, ("val", "test", "train"))
    )
    config = training_config(
        _spec_for(list(by_class.values())), Widths(), list(by_class), str(final), train, test
    )
    (folder / "pointpillar.yaml").write_text(yaml.safe_dump(config, sort_keys=False, default_flow_style=None))
    return sum(map(len, infos.values()))


def _spec_for(by_class: list[Floats]) -> PointPillarsSpec:
    """A window for nearly all objects, in pillars as fine as the shortest class needs and a GPU allows."""
    boxes, means = np.concatenate(by_class), [own[:, 2:6].mean(axis=0).round(3).tolist() for own in by_class]
    half = float(np.percentile(abs(boxes[:, :2]).max(axis=1) + boxes[:, 3:5].max(axis=1) / 2, 99))
    wanted = 2 * half * PILLARS_PER_LENGTH / min(max(mean[1:]) for mean in means)
    cells = 16 * int(np.clip(wanted, FEWEST_CELLS, MOST_CELLS) // 16)
    # A binary fraction, so that OpenPCDet's float32 arithmetic gives exactly that many cells.
    pillar = float(np.ceil(64 * 2 * half / cells) / 64)
    half = pillar * cells / 2
    low, high = (
        np.percentile(boxes[:, 2] - boxes[:, 5] / 2, 1),
        np.percentile(boxes[:, 2] + boxes[:, 5] / 2, 99),
    )
    return PointPillarsSpec(
        range_m=half,
        low_m=(-half, -half, np.floor(low) - 1),
        high_m=(half, half, np.ceil(high) + 1),
        pillar_m=(pillar, pillar),
        points_per_pillar=32,
        anchors=[
            Anchor(label=index, box=(*mean, yaw)) for index, mean in enumerate(means) for yaw in ANCHOR_YAWS
        ],
    )


def _write_frame(sample: Sample, names: dict[str, str], folder: Path) -> list[dict[str, Any]]:
    """Gives the frame's entries in the object database."""
    frame = sample.frame
    scored = [
        pair for pair in zip(frame.objects, sample.files.crops(frame), strict=True) if pair[0].difficulty
    ]
    if not scored:
        return []
    points, labels, levels, entries = sample.points(), [], [], []
    np.save(folder / "points" / f"{frame.id}.npy", points)
    for index, (item, crop) in enumerate(scored):
        name = names[item.label]
        path = f"gt_database/{frame.id}_{name}_{index}.bin"
        (crop - item.box[:3]).astype(np.float32).tofile(folder / path)
        labels.append(" ".join([*(f"{value:.6f}" for value in item.box), name]))
        levels.append(str(DIFFICULTIES.index(item.difficulty or "easy")))
        box = _Portable(list(item.box), "float32")
        entries.append(
            {"name": name, "path": path, "gt_idx": index, "box3d_lidar": box, "num_points_in_gt": len(crop)}
        )
    _write_lines(folder / "labels" / f"{frame.id}.txt", labels)
    _write_lines(folder / "difficulty" / f"{frame.id}.txt", levels)
    classes = [re.sub("^[+-]", "_", name) for name in names.values()]  # Or a spreadsheet would calculate.
    _write_semantic(
        folder / "semantic" / f"{frame.id}.csv", points, sample.files.point_classes(frame), classes
    )
    return entries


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
