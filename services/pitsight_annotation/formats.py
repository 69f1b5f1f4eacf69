"""Telling what a path that a user imports holds."""

import os
from itertools import islice
from pathlib import Path

from pitsight.camera.endings import IMAGE_ENDINGS
from pitsight_annotation.lidar.layouts import CLOUD_ENDINGS, is_labelled

RAW_ENDINGS = (*CLOUD_ENDINGS, ".bag", ".mcap", ".db3")
MOST_FOLDERS = 10_000


def task_of_labels(path: Path) -> str | None:
    """None for raw scans."""
    if not path.is_dir():
        return "camera" if path.suffix.lower() in (".zip", ".json", ".yaml", ".yml") else None
    if is_labelled(path):
        return "lidar"
    if any(file.suffix.lower() in RAW_ENDINGS for file in path.iterdir()):
        return None
    # `os.walk`, as `rglob` would not enter a folder of pictures that is a link.
    names = (
        name.lower() for _, _, own in islice(os.walk(path, followlinks=True), MOST_FOLDERS) for name in own
    )
    return (
        "camera" if any(name.endswith((*IMAGE_ENDINGS, "obj.names", "data.yaml")) for name in names) else None
    )
