"""Another simulator's folder of pictures and colour masks."""

import os
import re
from functools import partial
from pathlib import Path

from pitsight.camera.dataset import LabelledObject
from pitsight.camera.images import load_image
from pitsight.errors import InputError
from pitsight_annotation.camera.colours import Palette
from pitsight_annotation.camera.folders import Entry, Listing, Shape, folded, pictures, split_of_folder
from pitsight_annotation.camera.mask_boxes import mask_boxes

MASK_WORDS = {"mask", "masks", "seg", "segmentation", "segmentations", "semantic", "label", "labels", "gt"}
PICTURE_WORDS = {"rgb", "image", "images", "img", "color", "colour", "scene"}
OTHER_WORDS, CVAT_INSTANCES = {"instance", "class", "jpeg"}, "SegmentationObject"


def read(root: Path, files: list[Path], palette: Palette) -> Listing:
    """A mask's path is its picture's but for a word, as in 1_mask.png or masks/1.png."""
    images, masks = dict[tuple[str, ...], Path](), dict[tuple[str, ...], Path]()
    found = [file for file in pictures(files) if file.parent.name != CVAT_INSTANCES]
    shared = os.path.commonpath([file.parent for file in found] or [root])
    for file in found:
        spaced = re.sub(
            "(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", str(file.relative_to(shared).with_suffix(""))
        )
        words = re.findall(r"[^\W\d_]+|\d+", folded(spaced))
        own = images if MASK_WORDS.isdisjoint(words) else masks
        key = tuple(word for word in words if word not in MASK_WORDS | PICTURE_WORDS | OTHER_WORDS)
        if own.setdefault(key, file) != file:
            raise InputError(f"{own[key]} and {file} are named as the same frame; remove one.")
    if not masks:
        raise InputError(
            f"{root} has no masks; name them as 1_mask.png beside 1.png, or put them in a folder 'masks'."
        )
    if lost := [mask for key, mask in masks.items() if key not in images]:
        raise InputError(f"{lost[0]} has no picture of its name; copy it, or remove the mask.")
    entries = [
        Entry(image, split_of_folder(image, root), partial(_objects, masks[key], palette))
        for key, image in images.items()
        if key in masks
    ]
    unmasked = [
        file
        for key, file in images.items()
        if key not in masks and not re.search("pall?ett?e", file.stem.lower())
    ]
    notes = (
        [f"Left out {len(unmasked)} pictures that have no mask, such as {unmasked[0].name}."]
        if unmasked
        else []
    )
    return Listing(entries, list(dict.fromkeys(palette.labels)), notes)


def _objects(path: Path, palette: Palette, shape: Shape) -> list[LabelledObject]:
    if path.suffix.lower() in (".jpg", ".jpeg"):
        raise InputError(f"{path} is a JPEG, which does not keep a mask's colours; export the masks as PNG.")
    mask = load_image(path)
    if mask.shape[:2] != (shape.height, shape.width):
        raise InputError(
            f"{path} is {mask.shape[1]} × {mask.shape[0]}, but its picture is {shape.width} × {shape.height}."
        )
    try:
        return [LabelledObject(label=label, box=box) for label, box in mask_boxes(mask, palette)]
    except InputError as error:
        raise InputError(f"{path} {error}.") from None
