"""YOLO's layout, as Roboflow, CVAT and Ultralytics write it. A dataset's YAML is never run."""

import math
from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path

import yaml

from pitsight.camera.dataset import LabelledObject, samples
from pitsight.errors import InputError
from pitsight.formats.text_rows import numbers, read_table, text_rows
from pitsight.items import SPLITS, Dataset
from pitsight.store import Readable
from pitsight_annotation.camera.folders import (
    Entry,
    Listing,
    Shape,
    folded,
    pictures,
    split_of_folder,
)
from pitsight_annotation.camera.picture_files import write_picture
from pitsight_annotation.camera.yolo_lists import NAME_LISTS, Classes, listed_splits, read_classes

TASK = "camera"
MOST_CLASSES = 1000
COLUMN_NAMES = (
    ("class", "class_id", "cls", "label", "id"),
    *(tuple(f"{axis} c{axis} {axis}c {axis}_center {axis}_centre center_{axis}".split()) for axis in "xy"),
    ("w", "width"),
    ("h", "height"),
)
CORNER_NAMES = "xmax", "x_max", "right", "x2"
KNOWN_NAMES = {name for aliases in (*COLUMN_NAMES, CORNER_NAMES) for name in aliases}
OVERSHOOT = 0.5
"""Values this far outside 0 to 1 cannot be shares of the picture."""

Rows = list[tuple[str, tuple[float, float, float, float]]]


def read(root: Path, files: list[Path], described: Path | None) -> Listing:
    """`described` is the dataset's YAML, if the user named it."""
    classes, images = read_classes([described] if described else files), pictures(files)
    texts = [file for file in files if file.suffix.lower() == ".txt" and file.name.lower() not in NAME_LISTS]
    exact, loose = (
        {_key(file, root, str): file for file in texts},
        {_key(file, root, folded): file for file in texts},
    )
    labels = {
        image: file
        for image in images
        if (file := exact.get(_key(image, root, str)) or loose.get(_key(image, root, folded)))
    }
    if not labels:
        raise InputError(
            f"{root} has pictures but no YOLO or COCO labels; give --colours for masks, or use "
            "`pitsight detect` on them."
        )
    others = sorted(set(texts) - set(labels.values()))
    for file in others:
        is_among_labels = "labels" in map(folded, file.relative_to(root).parts[:-1])
        if is_among_labels and any(numbers(cells) for _, cells in islice(text_rows(file), 1)):
            raise InputError(f"{file} has no picture of its name; copy it, or remove the labels.")
    labelled_folders = {image.parent for image in labels}
    kept = [image for image in images if image.parent in labelled_folders]
    rows, listed = (
        {image: _rows(file, classes) for image, file in labels.items()},
        listed_splits(others, kept),
    )
    entries = [
        Entry(
            image, listed.get(image) or split_of_folder(image, root), partial(_objects, rows.get(image, []))
        )
        for image in kept
    ]
    numbered = sorted(
        {label for own in rows.values() for label, _ in own}, key=lambda label: (len(label), label)
    )
    bare, left_out = len(kept) - len(labels), len(images) - len(kept)
    facts = [
        (bare, f"{bare} pictures have no label file, which in YOLO's layout means that they show no object."),
        (left_out, f"Left out {left_out} pictures in folders that have no labels at all."),
        (
            not classes.names,
            "No file names the classes, so they go by number; name them with --rename 0=vessel.",
        ),
    ]
    return Listing(
        entries,
        list(classes.names.values()) or numbered,
        [sentence for applies, sentence in facts if applies],
    )


def _key(file: Path, root: Path, spelled: Callable[[str], str]) -> tuple[str, ...]:
    """The same for a picture and its labels."""
    folders = map(folded, file.relative_to(root).parts[:-1])
    return *(part for part in folders if part not in ("images", "labels")), spelled(file.stem)


def _rows(file: Path, classes: Classes) -> Rows:
    """Each class, and its box's corners as shares of the picture. A polygon gives the box round it."""
    rows, names = Rows(), classes.names
    for line, cells in _in_usual_order(file):
        values, place = numbers(cells), f"{file}, line {line},"
        is_whole = len(values) == len(cells) and all(map(math.isfinite, values))
        if classes.has_keypoints or len(values) == 6:
            values = values[:5]
        if not is_whole or len(values) < 5 or len(values) % 2 == 0:
            raise InputError(
                f"{place} is not a class's number followed by x, y, width and height, or by a polygon."
            )
        number, *shares = values
        if not number.is_integer() or int(number) not in (names or range(MOST_CLASSES)):
            last = max(names, default=MOST_CLASSES - 1)
            raise InputError(f"{place} has the class {number:g}, but the classes run from 0 to {last}.")
        if not all(-OVERSHOOT <= share <= 1 + OVERSHOOT for share in shares):
            raise InputError(
                f"{place} has values far outside 0 to 1; YOLO's are shares of the picture, not pixels."
            )
        if len(shares) == 4:
            x, y, width, height = shares
            if min(width, height) < 0:
                raise InputError(f"{place} has a negative width or height.")
            shares = [x - width / 2, y - height / 2, x + width / 2, y + height / 2]
        corners = min(shares[::2]), min(shares[1::2]), max(shares[::2]), max(shares[1::2])
        rows.append((names.get(int(number), f"{number:g}"), corners))
    return list(dict.fromkeys(rows))


def _in_usual_order(file: Path) -> list[tuple[int, list[str]]]:
    table = read_table(file, KNOWN_NAMES.__contains__)
    columns = table.columns(COLUMN_NAMES)
    if table.last_title and not (table.rows or columns):
        # A few words alone may be a broken file, and must not pass for a picture with nothing in it.
        return [(table.last_title, [])]
    if table.column(CORNER_NAMES) is not None and len(table.names) < 7:
        raise InputError(f"{file} names a box's corners; YOLO's columns are its middle, width and height.")
    return [
        (line, [cells[column] for column in columns] if columns and len(cells) == len(table.names) else cells)
        for line, cells in table.rows
    ]


def _objects(rows: Rows, shape: Shape) -> list[LabelledObject]:
    width, height = shape.width, shape.height
    return [
        LabelledObject(label=label, box=(left * width, top * height, right * width, bottom * height))
        for label, (left, top, right, bottom) in rows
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
