"""COCO's layout, as Roboflow and CVAT write it."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from pitsight.camera.dataset import LabelledObject, samples
from pitsight.errors import InputError
from pitsight.items import Dataset, Split
from pitsight.store import Readable
from pitsight_annotation.camera.folders import (
    Entry,
    Listing,
    Shape,
    folded,
    pictures,
    split_named,
    split_of_folder,
)
from pitsight_annotation.camera.picture_files import write_picture

TASK = "camera"
MAX_BYTES, SNIFFED_BYTES = 1 << 30, 1 << 16
SIZE_SLACK = 0.005


class _Part(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True)


class _Image(_Part):
    id: str
    file_name: str
    width: int | None = None
    height: int | None = None
    weather: str = ""
    time: str = ""


class _Category(_Part):
    id: str
    name: str
    supercategory: str | None = None


class _Attributes(_Part):
    visible: Any = None
    kind: Any = ""
    rotation: float = 0


class _Annotation(_Part):
    image_id: str
    category_id: str
    bbox: list[float] | None = Field([], max_length=4)
    segmentation: Any = None
    iscrowd: bool = False
    attributes: Annotated[_Attributes, BeforeValidator(lambda own: own if isinstance(own, dict) else {})] = (
        _Attributes()
    )


class _File(_Part):
    images: list[_Image]
    categories: list[_Category]
    annotations: list[_Annotation] = []


def label_files(files: list[Path]) -> list[Path]:
    def is_coco(file: Path) -> bool:
        with file.open("rb") as opened:
            return bool(re.search(rb'"(images|annotations|categories)"\s*:\s*\[', opened.read(SNIFFED_BYTES)))

    others = ("captions_", "person_keypoints_", "panoptic_", "stuff_", "labels_", "image_info_")
    return [
        file
        for file in files
        if file.suffix.lower() == ".json" and not file.name.lower().startswith(others) and is_coco(file)
    ]


def read(root: Path, files: list[Path], sources: list[Path]) -> Listing:
    by_name, entries, classes = defaultdict[str, list[Path]](list), [], dict[str, None]()
    listed: dict[Path, Path] = {}
    for picture in pictures(files):
        by_name[folded(picture.name)].append(picture)
    for source in sources:
        given = _parsed(source)
        names, images = (
            {one.id: one.name.strip() for one in given.categories},
            {one.id: list[LabelledObject]() for one in given.images},
        )
        if given.annotations and all(one.bbox and 0 < max(one.bbox) <= 1 for one in given.annotations):
            raise InputError(f"The boxes in {source} are all within 0 to 1; COCO's are in pixels.")
        if len(images) < len(given.images):
            raise InputError(f"{source} gives two images the same id.")
        for index, one in enumerate(given.annotations):
            if one.image_id not in images or one.category_id not in names:
                lacking = (
                    f"image {one.image_id}" if one.image_id not in images else f"category {one.category_id}"
                )
                raise InputError(
                    f"{_place(source, 'annotations', index)} names {lacking}, which the file does not list."
                )
            if not (box := _box(one)):
                raise InputError(
                    f"{_place(source, 'annotations', index)} needs a bbox of x, y, width and height, "
                    "or a polygon."
                )
            visible, kind = one.attributes.visible, one.attributes.kind
            images[one.image_id].append(
                LabelledObject(
                    label=names[one.category_id],
                    box=box,
                    is_crowd=one.iscrowd,
                    kind=str(kind),
                    visible=visible if isinstance(visible, float) else None,
                )
            )
        # Roboflow adds a first category that only heads the others.
        heads = {one.supercategory for one in given.categories} - {
            names[one.category_id] for one in given.annotations
        }
        classes |= dict.fromkeys(
            name
            for name in names.values()
            if name not in heads or name != given.categories[0].name or len(names) == 1
        )
        split = split_named(source.stem) or split_of_folder(source, root)
        for index, image in enumerate(given.images):
            path = _located(image, source, split, root, by_name)
            if path is None:
                raise InputError(
                    f"{_place(source, 'images', index)} names {image.file_name}, which is not in "
                    f"{root}, or is there twice."
                )
            if path in listed:
                raise InputError(
                    f"{_place(source, 'images', index)} names {path.name}, which {listed[path]} has "
                    "listed already."
                )
            listed[path] = source
            entries.append(
                Entry(
                    path,
                    split,
                    partial(_objects, image, images[image.id], source, index),
                    image.weather,
                    image.time,
                )
            )
    return Listing(entries, list(classes))


def _parsed(source: Path) -> _File:
    if source.stat().st_size > MAX_BYTES:
        raise InputError(f"{source} is over 1 GiB; split it.")
    try:
        return _File.model_validate(json.loads(source.read_bytes()))
    except json.JSONDecodeError as error:
        raise InputError(f"{source}, line {error.lineno}, is not valid JSON: {error.msg.lower()}.") from None
    except ValidationError as error:
        first = error.errors()[0]
        if not first["loc"]:
            raise InputError(f"{source} is not a COCO file, which has 'images' and 'categories'.") from None
        section, index, *keys = (*first["loc"], "", "")
        place = _place(source, str(section), index) if isinstance(index, int) else str(source)
        raise InputError(
            f"{place} has a wrong or missing '{keys[0] if keys and keys[0] else section}': "
            f"{first['msg'].lower()}."
        ) from None
    except (ValueError, RecursionError):
        raise InputError(f"{source} is not a COCO file in UTF-8.") from None


def _place(source: Path, section: str, index: int) -> str:
    """The file, with the line on which that entry of that list begins."""
    text, skip = source.read_text("utf-8-sig", "replace"), re.compile(r"[\s,]*")
    at = start.end() if (start := re.search(rf'"{section}"\s*:\s*\[\s*', text)) else 0
    for _ in range(index if start else 0):
        at = json.JSONDecoder().raw_decode(text, at)[1]
        at = gap.end() if (gap := skip.match(text, at)) else at
    return f"{source}, line {text.count(chr(10), 0, at) + 1}, entry {index + 1} of '{section}',"


def _box(one: _Annotation) -> tuple[float, float, float, float] | None:
    if one.bbox and len(one.bbox) == 4 and (min(one.bbox[2:]) > 0 or not one.segmentation):
        x, y, width, height = one.bbox
        # CVAT gives a turned box as it was before the turn.
        cosine, sine = (abs(turn(math.radians(one.attributes.rotation))) for turn in (math.cos, math.sin))
        wider = (width * cosine + height * sine - width) / 2
        taller = (width * sine + height * cosine - height) / 2
        corners = x - wider, y - taller, x + width + wider, y + height + taller
        return corners if min(width, height) >= 0 else None
    try:
        points = [float(value) for polygon in one.segmentation for value in polygon]
        return min(points[::2]), min(points[1::2]), max(points[::2]), max(points[1::2])
    except (TypeError, ValueError):
        return None


def _located(
    image: _Image, source: Path, split: Split | None, root: Path, by_name: dict[str, list[Path]]
) -> Path | None:
    """Only among the folder's own pictures, whatever path the file gives."""
    parts = PurePosixPath(folded(image.file_name.replace("\\", "/"))).parts
    subset = folded(source.stem).removeprefix("instances_")

    def is_general(path: Path) -> bool:
        """In a folder that says nothing of which picture it is, unlike one camera's."""
        folder = folded(path.parent.name)
        return (
            path.parent in (root, source.parent) or folder in ("images", subset) or bool(split_named(folder))
        )

    found = [
        path
        for path in (by_name.get(parts[-1], []) if parts else [])
        if len(parts) == 1 or folded(path.parent.name) == parts[-2] or is_general(path)
    ]
    preferences: tuple[Callable[[Path], bool], ...] = (
        lambda path: tuple(map(folded, path.parts[-len(parts) :])) == parts,
        lambda path: path.parents[min(len(parts), len(path.parents)) - 1] == source.parent,
        lambda path: subset in map(folded, path.relative_to(root).parts),
        lambda path: split_of_folder(path, root) == split,
        lambda path: path.name == PurePosixPath(image.file_name).name,
    )
    for preferred in preferences:
        found = list(filter(preferred, found)) or found
    return found[0] if len(found) == 1 else None


def _objects(
    image: _Image, objects: list[LabelledObject], source: Path, index: int, shape: Shape
) -> list[LabelledObject]:
    """Boxes drawn on a picture as it is stored, and not as its EXIF tag turns it, are turned with it."""
    size = image.width or shape.width, image.height or shape.height
    # Roboflow's sizes can be a few pixels off, from rounding.
    is_turned = max(abs(size[0] - shape.width), abs(size[1] - shape.height)) > SIZE_SLACK * max(size)
    if is_turned and (size != (shape.height, shape.width) or shape.orientation < 5):
        raise InputError(
            f"{_place(source, 'images', index)} says that {image.file_name} is {size[0]} × {size[1]}, "
            f"but it is {shape.width} × {shape.height}."
        )

    def upright(left: float, top: float, right: float, bottom: float) -> tuple[float, ...]:
        if not is_turned:
            return left, top, right, bottom
        xs = (shape.width - bottom, shape.width - top) if shape.orientation in (6, 7) else (top, bottom)
        ys = (shape.height - right, shape.height - left) if shape.orientation in (7, 8) else (left, right)
        return xs[0], ys[0], xs[1], ys[1]

    return [item.model_copy(update={"box": upright(*item.box)}) for item in objects]


def write(store: Readable, dataset: Dataset, folder: Path, final: Path) -> int:
    categories = [
        {"id": number, "name": name, "supercategory": ""} for number, name in enumerate(dataset.classes, 1)
    ]
    (folder / "annotations").mkdir()
    count = 0
    for split in (split for split, size in dataset.splits.items() if size.frames):
        images, annotations = [], list[dict[str, Any]]()
        for number, sample in enumerate(samples(store, dataset, split), 1):
            name = write_picture(sample, folder / "images" / split).name
            images.append(
                {
                    "id": number,
                    "file_name": name,
                    **sample.frame.model_dump(include={"width", "height", "weather", "time"}),
                }
            )
            for item in sample.frame.objects:
                left, top, right, bottom = item.box
                width, height = round(right - left, 3), round(bottom - top, 3)
                annotations.append(
                    {
                        "id": len(annotations) + 1,
                        "image_id": number,
                        "category_id": dataset.classes.index(item.label) + 1,
                        "bbox": [left, top, width, height],
                        "area": width * height,
                        "segmentation": [],
                        "iscrowd": int(item.is_crowd),
                        "attributes": item.model_dump(include={"visible", "kind"}, exclude_defaults=True),
                    }
                )
        whole = {
            "info": {"description": dataset.name},
            "licenses": [],
            "categories": categories,
            "images": images,
            "annotations": annotations,
        }
        (folder / "annotations" / f"instances_{split}.json").write_text(json.dumps(whole))
        count += len(images)
    return count
