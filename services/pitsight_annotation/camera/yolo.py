"""YOLO's layout, as Roboflow, CVAT and Ultralytics write it. A dataset's YAML is never run."""

import math
from functools import partial
from pathlib import Path, PurePosixPath

import yaml

from pitsight.camera.dataset import LabelledObject, samples
from pitsight.errors import InputError
from pitsight.formats.text_rows import numbers, text_rows
from pitsight.items import SPLITS, Dataset, Split
from pitsight.settings import read_config
from pitsight.store import Readable
from pitsight_annotation.camera.folders import (
    Entry,
    Listing,
    Shape,
    clipped,
    pictures,
    split_named,
    split_of_folder,
)
from pitsight_annotation.camera.picture_files import write_picture

TASK = "camera"
NAME_LISTS = ("obj.names", "classes.txt", "classes.names", "_darknet.labels", "_classes.txt")
MOST_CLASSES = 1000
OVERSHOOT = 0.5
"""Values this far outside 0 to 1 cannot be shares of the picture."""

Rows = list[tuple[str, tuple[float, float, float, float]]]


def read(root: Path, files: list[Path]) -> Listing:
    names, has_keypoints = _names(files)
    texts = {
        _key(file, root): file
        for file in files
        if file.suffix.lower() == ".txt" and file.name.lower() not in NAME_LISTS
    }
    images = pictures(files)
    labels = {image: texts.get(_key(image, root)) for image in images}
    folders = {file.parent for file in labels.values() if file}
    if not folders:
        raise InputError(
            f"{root} has pictures but no YOLO or COCO labels; give --colours for masks, or use "
            "`pitsight detect` on them."
        )
    used = set(labels.values())
    lost = (file for file in texts.values() if file.parent in folders and file not in used)
    if stray := [
        file
        for file in lost
        if "labels" in file.parent.name.lower() or "labels" in file.parent.parent.name.lower()
    ]:
        raise InputError(f"{stray[0]} has no picture of its name; copy it, or remove the labels.")
    labelled_folders = {image.parent for image, file in labels.items() if file}
    kept, listed = (
        [image for image in images if image.parent in labelled_folders],
        _listed_splits(root, files, used),
    )
    rows = {file: _rows(file, names, has_keypoints) for file in labels.values() if file}
    entries = [
        Entry(
            image,
            split_of_folder(image, root) or listed.get(image.name),
            partial(_objects, rows[file] if (file := labels[image]) else []),
        )
        for image in kept
    ]
    numbered = sorted(
        {label for own in rows.values() for label, _ in own}, key=lambda label: (len(label), label)
    )
    bare = sum(labels[image] is None for image in kept)
    facts = [
        (bare, f"{bare} pictures have no label file, which in YOLO's layout means that they show no object."),
        (
            len(images) - len(kept),
            f"Left out {len(images) - len(kept)} pictures in folders that have no labels at all.",
        ),
        (
            not names,
            "No file names the classes, so they go by their numbers; name them with --rename 0=vessel.",
        ),
    ]
    return Listing(
        entries, list(names.values()) or numbered, [sentence for applies, sentence in facts if applies]
    )


def _key(file: Path, root: Path) -> tuple[str, ...]:
    """The same for a picture and its labels."""
    folders = [part.lower() for part in file.relative_to(root).parts[:-1]]
    return *(part for part in folders if part not in ("images", "labels")), file.stem


def _names(files: list[Path]) -> tuple[dict[int, str], bool]:
    """By their numbers, and whether keypoints follow each box."""
    for file in sorted(files, key=lambda file: (len(file.parts), file.stem.lower() != "data")):
        if file.suffix.lower() in (".yaml", ".yml") and "names" in (given := read_config(file)):
            if not isinstance(names := given["names"], list | dict):
                raise InputError(f"In {file}, 'names' must be a list of the classes.")
            pairs = names.items() if isinstance(names, dict) else enumerate(names)
            if odd := [number for number, _ in pairs if not str(number).isdecimal()]:
                raise InputError(f"In {file}, 'names' has the key '{odd[0]}' in place of a class's number.")
            pairs = names.items() if isinstance(names, dict) else enumerate(names)
            return dict(
                sorted((int(number), str(name).strip()) for number, name in pairs)
            ), "kpt_shape" in given
    for file in files:
        if file.name.lower() in NAME_LISTS:
            return dict(
                enumerate(filter(None, map(str.strip, file.read_text("utf-8-sig", "replace").splitlines())))
            ), False
    return {}, False


def _listed_splits(root: Path, files: list[Path], labels: set[Path | None]) -> dict[str, Split]:
    """From train.txt and the like, by the pictures' names."""
    return {
        PurePosixPath(line.strip().replace("\\", "/")).name: split
        for file in files
        if file.suffix.lower() == ".txt" and file not in labels and (split := split_named(file.stem))
        for line in file.read_text("utf-8-sig", "replace").splitlines()
    }


def _rows(file: Path, names: dict[int, str], has_keypoints: bool) -> Rows:
    """Each class, and its box's corners as shares of the picture. A polygon gives the box round it."""
    rows: Rows = []
    for position, (line, cells) in enumerate(text_rows(file)):
        values, place = numbers(cells), f"{file}, line {line},"
        if position == 0 and not any(numbers([cell]) for cell in cells):
            continue
        values = (
            values[:5]
            if has_keypoints or len(values) == 6 == len(cells)
            else values
            if len(values) == len(cells)
            else []
        )
        if len(values) < 5 or len(values) % 2 == 0 or not all(map(math.isfinite, values)):
            raise InputError(
                f"{place} is not a class's number followed by x, y, width and height, or by a polygon."
            )
        number, *shares = values
        if not number.is_integer() or int(number) not in (names or range(MOST_CLASSES)):
            raise InputError(
                f"{place} has the class {number:g}, but the classes run from 0 to "
                f"{max(names, default=MOST_CLASSES - 1)}."
            )
        if not all(-OVERSHOOT <= share <= 1 + OVERSHOOT for share in shares):
            raise InputError(
                f"{place} has values far outside 0 to 1; YOLO's are shares of the picture, not pixels."
            )
        if len(shares) == 4:
            x, y, width, height = shares
            if min(width, height) < 0:
                raise InputError(f"{place} has a negative width or height.")
            shares = [x - width / 2, y - height / 2, x + width / 2, y + height / 2]
        rows.append(
            (
                names.get(int(number), f"{number:g}"),
                (min(shares[::2]), min(shares[1::2]), max(shares[::2]), max(shares[1::2])),
            )
        )
    return list(dict.fromkeys(rows))


def _objects(rows: Rows, shape: Shape) -> list[LabelledObject]:
    return [
        LabelledObject(label=label, box=box)
        for label, (left, top, right, bottom) in rows
        if (
            box := clipped(
                (left * shape.width, top * shape.height, right * shape.width, bottom * shape.height), shape
            )
        )
    ]


def write(store: Readable, dataset: Dataset, folder: Path, final: Path) -> int:
    """A crowd has no place in this layout, and is left out."""
    count = 0
    for count, sample in enumerate(samples(store, dataset), 1):  # noqa: B007
        frame = sample.frame
        picture, labels = (
            write_picture(sample, folder / "images" / frame.split),
            folder / "labels" / frame.split,
        )
        labels.mkdir(parents=True, exist_ok=True)
        lines = [
            f"{dataset.classes.index(item.label)} {(left + right) / 2 / frame.width:.7f} "
            f"{(top + bottom) / 2 / frame.height:.7f} "
            f"{(right - left) / frame.width:.7f} {(bottom - top) / frame.height:.7f}\n"
            for item in frame.objects
            if not item.is_crowd
            for left, top, right, bottom in [item.box]
        ]
        (labels / f"{picture.stem}.txt").write_text("".join(lines))
    paths: dict[str, str] = {split: f"images/{split}" for split in SPLITS if dataset.splits[split].frames}
    # Ultralytics refuses a dataset that lacks either of these two.
    paths = {"train": next(iter(paths.values())), "val": next(reversed(paths.values())), **paths}
    described = {**paths, "nc": len(dataset.classes), "names": dict(enumerate(dataset.classes))}
    (folder / "data.yaml").write_text(yaml.safe_dump(described, allow_unicode=True, sort_keys=False), "utf-8")
    return count
