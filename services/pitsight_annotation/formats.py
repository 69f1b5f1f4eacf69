"""Telling what a path that a user imports holds."""

import os
from fnmatch import fnmatch
from itertools import islice
from pathlib import Path

from pitsight.camera.endings import IMAGE_ENDINGS
from pitsight_annotation.lidar.layouts import CLOUD_ENDINGS, is_labelled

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
    if not path.is_dir():
        return "camera" if path.suffix.lower() in (".zip", ".json", ".yaml", ".yml") else None
    # `os.walk`, as `rglob` would not enter a folder that is a link.
    names = {
        name.lower() for _, _, own in islice(os.walk(path, followlinks=True), MOST_FOLDERS) for name in own
    }
    endings = {Path(name).suffix for name in names}
    if names & {"data.yaml", "obj.names"} or (
        endings & set(IMAGE_ENDINGS) and not endings & set(RAW_ENDINGS)
    ):
        return "camera"
    return "lidar" if is_labelled(path) else None
