"""Finding the frames of a labelled folder: OpenPCDet's custom layout, KITTI's or SimMining-3D's."""

import re
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from pitsight.errors import InputError
from pitsight.formats.clouds import natural_order
from pitsight.formats.text_rows import text_rows
from pitsight.items import SPLITS, Split

LABEL_FOLDERS = ("labels", "label", "label_2", "annotations")
CLOUD_FOLDERS = (
    "points",
    "velodyne",
    "velodyne_reduced",
    "ply",
    "pcd",
    "clouds",
    "pointclouds",
    "point_clouds",
    "frames",
    "lidar",
)
CLOUD_ENDINGS = (".npy", ".bin", ".ply", ".pcd", ".las", ".laz")
DEEPEST = 3
SPLIT_FOLDERS: dict[str, Split] = {
    "train": "train",
    "val": "val",
    "valid": "val",
    "validation": "val",
    "test": "test",
}


@dataclass(frozen=True)
class FrameFiles:
    id: str
    cloud: Path
    labels: Path
    calibration: Path | None
    difficulty: Path | None
    split: Split | None


@dataclass(frozen=True)
class Layout:
    frames: list[FrameFiles]
    unlabelled: int


def is_labelled(path: Path) -> bool:
    return path.is_dir() and bool(_pairs(path))


def find_layout(root: Path) -> Layout:
    found, unlabelled = [], 0
    for cloud_folder, label_folder in _pairs(root):
        clouds, labels = _by_stem(cloud_folder, CLOUD_ENDINGS), _by_stem(label_folder, (".txt", ".csv"))
        beside = _folders(label_folder.parent if label_folder != cloud_folder else label_folder)
        calibrations, levels = (_by_stem(beside.get(name), (".txt",)) for name in ("calib", "difficulty"))
        if cloud_folder != label_folder and (lost := sorted(labels.keys() - clouds.keys() - {"classes"})):
            raise InputError(
                f"{labels[lost[0]]} has no cloud of its name in {cloud_folder}; copy it, or remove "
                "the labels."
            )
        unlabelled += len(clouds.keys() - labels.keys())
        named = (part.lower() for part in reversed(label_folder.relative_to(root).parts))
        by_folder = next((SPLIT_FOLDERS[part] for part in named if part in SPLIT_FOLDERS), None)
        splits = _listed_splits(label_folder, root)
        if splits and not splits.keys() & clouds.keys():
            raise InputError(
                f"The lists in ImageSets name no frame of {cloud_folder}, such as '{min(splits)}'."
            )
        found += [
            FrameFiles(
                stem,
                clouds[stem],
                labels[stem],
                calibrations.get(stem),
                levels.get(stem),
                splits.get(stem, by_folder),
            )
            for stem in sorted(clouds.keys() & labels.keys(), key=natural_order)
        ]
    if not found:
        raise InputError(f"No cloud in {root} has a label file of the same name.")
    usable_ids = {files.id.lower() for files in found if re.fullmatch(r"\w[\w.-]{0,99}", files.id, re.ASCII)}
    if len(usable_ids) < len(found):
        found = [replace(files, id=f"{number:06d}") for number, files in enumerate(found)]
    return Layout(found, unlabelled)


def _pairs(folder: Path, depth: int = 0) -> list[tuple[Path, Path]]:
    """Folders of clouds, each with its folder of labels."""
    children = _folders(folder)
    if labels := next((children[name] for name in LABEL_FOLDERS if name in children), None):
        candidates = [
            *(children[name] for name in CLOUD_FOLDERS if name in children),
            folder,
            *children.values(),
        ]
        stems = _by_stem(labels, (".txt", ".csv")).keys()
        return [(max(candidates, key=lambda one: len(_by_stem(one, CLOUD_ENDINGS).keys() & stems)), labels)]
    if _by_stem(folder, CLOUD_ENDINGS).keys() & _by_stem(folder, (".txt",)).keys():
        return [(folder, folder)]
    return [
        pair for _, child in sorted(children.items()) if depth < DEEPEST for pair in _pairs(child, depth + 1)
    ]


def _folders(folder: Path) -> dict[str, Path]:
    return {
        child.name.lower(): child
        for child in folder.iterdir()
        if child.is_dir() and child.name[0] not in "._"
    }


def _by_stem(folder: Path | None, endings: tuple[str, ...]) -> dict[str, Path]:
    files = sorted(folder.iterdir()) if folder else ()
    return {
        file.stem.removesuffix(".pcd"): file
        for file in files
        if file.suffix.lower() in endings and file.name[0] != "."
    }


def _listed_splits(label_folder: Path, root: Path) -> dict[str, Split]:
    """KITTI's test list names frames of another folder, which has no labels."""
    above = (folder for folder in (label_folder, *label_folder.parents) if folder.is_relative_to(root))
    lists = _by_stem(
        next(filter(None, (_folders(folder).get("imagesets") for folder in above)), None), (".txt",)
    )
    lists = {name.lower(): path for name, path in lists.items()}
    is_kitti, splits = label_folder.parent.name.lower() == "training", dict[str, Split]()
    # In this order, a frame that is listed twice is never scored after being trained on.
    for split in SPLITS:
        if split in lists and not (is_kitti and split == "test"):
            for _, cells in text_rows(lists[split]):
                entry = PurePosixPath(" ".join(cells))
                splits.setdefault(
                    entry.stem if entry.suffix.lower() in (*CLOUD_ENDINGS, ".txt") else entry.name, split
                )
    return splits
