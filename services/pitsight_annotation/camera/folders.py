"""What every labelled folder of pictures has: files, splits, and a way to each picture's objects."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from pitsight.camera.dataset import LabelledObject
from pitsight.camera.endings import IMAGE_ENDINGS
from pitsight.errors import InputError
from pitsight.formats.clouds import natural_order
from pitsight.items import Split

MOST_FILES = 2_000_000
SPLIT_WORDS: dict[str, Split] = {
    "train": "train", "training": "train", "val": "val", "valid": "val", "validation": "val",
    "test": "test", "testing": "test",
}  # fmt: skip


@dataclass(frozen=True)
class Shape:
    """Of an upright picture."""

    width: int
    height: int
    orientation: int
    """Its EXIF tag."""


@dataclass(frozen=True)
class Entry:
    image: Path
    split: Split | None
    objects: Callable[[Shape], list[LabelledObject]]
    """They may reach outside the picture."""
    weather: str = ""
    time: str = ""


@dataclass(frozen=True)
class Listing:
    entries: list[Entry]
    classes: list[str]
    notes: list[str] = field(default_factory=list)


def files_in(root: Path) -> list[Path]:
    """In natural order, less hidden files and what macOS adds to an archive."""
    files: list[Path] = []
    seen = set()
    for folder, folders, names in os.walk(root, followlinks=True):
        if (real := os.path.realpath(folder)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        files += [Path(folder, name) for name in sorted(names, key=natural_order) if not name.startswith(".")]
        if len(files) > MOST_FILES:
            raise InputError(f"{root} holds over {MOST_FILES:,} files; name the dataset's own folder.")
    return files


def pictures(files: list[Path]) -> list[Path]:
    return [file for file in files if file.suffix.lower() in IMAGE_ENDINGS]


def distinct_names(stems: list[str]) -> list[str]:
    """The files' own names, where they are safe and distinct on any file system."""
    names = [
        re.sub(r"[^\w. -]", "_", stem).encode(errors="replace")[:180].decode(errors="ignore")
        for stem in stems
    ]
    counts = Counter(name.casefold() for name in names)
    return [name if counts[name.casefold()] == 1 else f"{name}~{index}" for index, name in enumerate(names)]


def split_named(*names: str) -> Split | None:
    """From the first name that is a split's, as in valid, train2017, obj_Train_data or instances_val."""
    for name in names:
        words = [word for word in re.split("[^a-z]+", name.lower()) if word]
        own = [
            word
            for word in words
            if word not in ("obj", "data", "instances", "annotations", "images", "set", "coco")
        ]
        if len(own) == 1 and own[0] in SPLIT_WORDS:
            return SPLIT_WORDS[own[0]]
    return None


def split_of_folder(file: Path, root: Path) -> Split | None:
    return split_named(*reversed(file.relative_to(root).parts[:-1]))


def folded(name: str) -> str:
    """The same however a system or a person wrote its case and accents."""
    return unicodedata.normalize("NFC", name).lower()
