"""Which import a user's path and options ask for."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pitsight.errors import InputError
from pitsight.jobs.requests import (
    Import,
    ImportDataset,
    ImportDrive,
    ImportPictures,
    ImportRecording,
    ImportRocks,
    ImportSorted,
)
from pitsight.ros.bags import is_bag, open_bag
from pitsight.ros.messages import CLOUD, IMAGES, frame_name
from pitsight_annotation.formats import task_of_labels
from pitsight_annotation.traverse.folder_names import label_named

LABELLED: dict[str, tuple[type[Import], str, set[str]]] = {
    "lidar": (ImportDataset, "labelled clouds", {"conventions", "rename"}),
    "camera": (ImportPictures, "labelled pictures", {"colours", "rename"}),
    "shape": (ImportRocks, "posed rocks", set()),
    "traverse": (ImportSorted, "sorted pictures", {"rename"}),
}
"""For each task: its request, what it imports, and the options that it takes."""
OPTIONS = {"conventions": "--convention", "colours": "--colours", "rename": "--rename"}
FOR_DRIVES = {"odometry", "commands"}


def import_request(source: str, name: str, raw: Mapping[str, Any], labels: Mapping[str, Any]) -> Import:
    """`raw` holds the options that were given for a recording, and `labels` those for a dataset."""
    request: Import = (live := ImportRecording(source=source, name=name, settings=dict(raw)))
    path = Path(source).expanduser().absolute()
    if not live.is_live:
        if not path.exists():
            raise InputError(f"{source} does not exist.")
        if task := _task(path, labels):
            kind, content, options = LABELLED[task]
            if raw:
                raise InputError(
                    f"{source} has labels already, so the options for ROS and --frames do not apply."
                )
            if odd := sorted(labels.keys() - options):
                raise InputError(f"{source} holds {content}, so {OPTIONS[odd[0]]} does not apply.")
            return kind(source=str(path), name=name, settings=dict(labels))
        kind = ImportDrive if is_bag(path) and _is_drive(path, raw) else ImportRecording
        request = kind(source=str(path), name=name, settings=dict(raw))
    if labels:
        raise InputError(f"{source} has no label files, so --convention and --rename do not apply.")
    if FOR_DRIVES & raw.keys() and not isinstance(request, ImportDrive):
        raise InputError(
            "--odometry and --commands are for a bag of a robot's pictures, and not with --objects."
        )
    return request


def _task(path: Path, labels: Mapping[str, Any]) -> str | None:
    if "colours" in labels:
        return "camera"
    task, renamed = task_of_labels(path), labels.get("rename", {}).values()
    if task == "camera" and label_named(path.name):
        raise InputError(f"{path} holds one class; name the folder above it, which holds both.")
    return "traverse" if task == "camera" and renamed and all(map(label_named, renamed)) else task


def _is_drive(path: Path, raw: Mapping[str, Any]) -> bool:
    """A bag with clouds is a LiDAR's, unless the options name what only a drive has."""
    if "objects" in raw:
        return False
    with open_bag(path) as bag:
        kinds = {frame_name(topic): kind for topic, kind in bag.topics.items()}
    is_named = FOR_DRIVES & raw.keys() or kinds.get(frame_name(str(raw.get("topic", "")))) in IMAGES
    return bool(is_named or (set(IMAGES) & set(kinds.values()) and CLOUD not in kinds.values()))
