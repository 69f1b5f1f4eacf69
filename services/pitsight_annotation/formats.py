"""Telling what a path that a user imports holds."""

import os
import re
from fnmatch import fnmatch
from itertools import islice
from pathlib import Path

from pitsight.camera.endings import IMAGE_ENDINGS
from pitsight_annotation.camera.archives import archived_files
from pitsight_annotation.lidar.layouts import CLOUD_ENDINGS, is_labelled
from pitsight_annotation.traverse.folder_names import label_named

RAW_ENDINGS = (*CLOUD_ENDINGS, ".bag", ".mcap", ".db3")
MOST_FOLDERS = 100_000


def pose_files(path: Path) -> list[Path]:
    """Each transforms.json, transforms_train.json and so on."""
    walked = (
        islice(os.walk(path, followlinks=True), MOST_FOLDERS)
        if path.is_dir()
        else [(str(path.parent), [], [path.name])]
    )
    files = (
        Path(folder, name)
        for folder, _, names in walked
        for name in names
        if fnmatch(name.lower(), "transforms*.json")
    )
    return sorted(files)


def task_of_labels(path: Path) -> str | None:
    """None for raw scans."""
    if pose_files(path):
        return "shape"
    if path.is_dir():
        # `os.walk`, as `rglob` would not enter a folder that is a link.
        walked = islice(os.walk(path, followlinks=True), MOST_FOLDERS)
        inside = [(Path(folder).relative_to(path), own) for folder, _, own in walked]
    elif path.suffix.lower() == ".zip":
        inside = [(file.parent, [file.name]) for file in archived_files(path)]
    else:
        return "camera" if path.suffix.lower() in (".json", ".yaml", ".yml") else None
    names = {name.lower() for _, own in inside for name in own}
    endings = {Path(name).suffix for name in names}
    if names & {"data.yaml", "obj.names"}:
        return "camera"
    if endings & set(IMAGE_ENDINGS) and not endings & set(RAW_ENDINGS):
        is_sorted = any(own and any(map(label_named, folder.parts)) for folder, own in inside)
        return "traverse" if is_sorted and not _has_box_labels(names) else "camera"
    return "camera" if path.is_file() else "lidar" if is_labelled(path) else None


def _has_box_labels(names: set[str]) -> bool:
    """A YOLO file beside a picture's name, or what looks like a COCO file."""
    is_coco = any(re.search(r"(annot|instances|coco|labels).*\.json$", name) for name in names)
    return is_coco or any(f"{Path(name).stem}.txt" in names for name in names if name.endswith(IMAGE_ENDINGS))
