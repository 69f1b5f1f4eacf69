"""The files of a YOLO folder that name its classes and list its splits."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from pitsight.errors import InputError
from pitsight.formats.text_rows import read_text
from pitsight.formats.yaml_text import parse_yaml
from pitsight.items import Split
from pitsight_annotation.camera.folders import folded, split_named

NAME_LISTS = ("obj.names", "classes.txt", "classes.names", "_darknet.labels", "_classes.txt")
MAX_LIST_BYTES = 1 << 29


@dataclass(frozen=True)
class Classes:
    names: dict[int, str]
    has_keypoints: bool = False


def read_classes(files: list[Path]) -> Classes:
    """Files that disagree are refused, as either could be the one that the numbers follow."""
    found = {file: own for file in files if (own := _classes_in(file))}
    first = next(iter(found), None)
    if first is None:
        return Classes({})
    if others := [file for file, own in found.items() if own.names != found[first].names]:
        raise InputError(
            f"{first} and {others[0]} name different classes; import the right YAML file, or each set "
            "by itself."
        )
    return Classes(found[first].names, any(own.has_keypoints for own in found.values()))


def _classes_in(file: Path) -> Classes | None:
    if file.name.lower() in NAME_LISTS:
        return Classes(dict(enumerate(filter(None, map(str.strip, read_text(file).splitlines())))))
    if file.suffix.lower() not in (".yaml", ".yml") or not re.search(
        r"\bnames\W?\s*:", text := read_text(file)
    ):
        return None
    if "names" not in (given := parse_yaml(text.encode(), str(file), as_text=True)):
        return None
    if not isinstance(names := given["names"], list | dict):
        raise InputError(f"In {file}, 'names' must be a list of the classes.")
    pairs = list(names.items() if isinstance(names, dict) else enumerate(names))
    if not all(str(number).isdecimal() and isinstance(name, str) for number, name in pairs):
        raise InputError(f"In {file}, 'names' must give a name for each class's number.")
    return Classes(dict(sorted((int(number), name.strip()) for number, name in pairs)), "kpt_shape" in given)


def listed_splits(lists: list[Path], images: list[Path]) -> dict[Path, Split]:
    """From train.txt and the like. A picture takes the listed path that ends most like its own."""
    by_ending = defaultdict[tuple[str, ...], set[Split]](set)
    for file in lists:
        if not (split := split_named(file.stem)):
            continue
        for line in read_text(file, MAX_LIST_BYTES).splitlines():
            parts = tuple(re.split(r"[/\\]", folded(line.strip())))
            for length in range(1, min(len(parts), 5) + 1):
                by_ending[parts[-length:]].add(split)
    splits: dict[Path, Split] = {}
    for image in images:
        endings = (tuple(map(folded, image.parts[-length:])) for length in range(5, 0, -1))
        if len(named := next((by_ending[ending] for ending in endings if ending in by_ending), set())) == 1:
            (splits[image],) = named
    return splits
