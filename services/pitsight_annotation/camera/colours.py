"""Which colours of another simulator's masks stand for which classes."""

import re
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from pitsight.arrays import Ints
from pitsight.camera.images import load_image
from pitsight.errors import InputError
from pitsight.items import checked_label
from pitsight.settings import MAX_CONFIG_BYTES, read_config

TOLERANCE = 2
"""In each channel. Engines round a palette's colours differently."""
MOST_INDEX = 63
"""Greys up to this number classes, and must match exactly."""
BLACK, NO_CLASS = (0, 0, 0), ("background", "default")
SIMUSHIPS_CLASSES = {"boat": "vessel", "obstacle": "obstacle"}
EXAMPLE = 'such as vessel: ["#3a0060", [255, 0, 0]], with quotes round each #'

Colour = tuple[int, int, int]


@dataclass(frozen=True)
class Palette:
    colours: list[Colour]
    labels: list[str]
    background: tuple[Colour, ...] = ()

    def entries(self, packed: Ints) -> Ints:
        """For colours as 0xRRGGBB, the nearest entry within the tolerance, or −1."""
        distinct, where = np.unique(packed, return_inverse=True)
        known = np.array([*self.colours, *self.background, BLACK])
        misses = abs((distinct[:, None, None] >> (16, 8, 0) & 255) - known)
        nearest = np.square(misses).sum(axis=2).argmin(axis=1)
        are_indices = all(len(set(colour)) == 1 and colour[0] <= MOST_INDEX for colour in self.colours)
        is_near = misses[np.arange(len(distinct)), nearest].max(axis=1) <= (0 if are_indices else TOLERANCE)
        entries: Ints = np.where(is_near & (nearest < len(self.colours)), nearest, -1)[where]
        return entries


def read_palette(path: Path) -> Palette:
    """A YAML map, or SimuShips' rule file."""
    given: dict[Colour, str] = {}
    for colour, label in _rules(path) if path.suffix.lower() == ".xml" else _listed(path):
        if given.setdefault(colour, checked_label(label)) != label:
            raise InputError(f"{path} gives the colour {list(colour)} to both {given[colour]} and {label}.")
    classes = {colour: label for colour, label in given.items() if label.lower() not in NO_CLASS}
    if not classes:
        raise InputError(f"{path} names no colour; give each class its colours, {EXAMPLE}.")
    return Palette(
        list(classes), list(classes.values()), tuple(colour for colour in given if colour not in classes)
    )


def _listed(path: Path) -> list[tuple[Colour, str]]:
    """Either way round: a class with its colours, or a colour with its class."""
    pairs = []
    for key, value in read_config(path).items():
        if isinstance(value, str) and (colour := _colour(key)) and not _colour(value):
            pairs.append((colour, value))
            continue
        for one in value if isinstance(value, list) and not _colour(value) else [value]:
            if not (colour := _colour(one)):
                raise InputError(
                    f"In {path}, '{key}' has {str(one)[:40]}, which is no colour; write them {EXAMPLE}."
                )
            pairs.append((colour, str(key)))
    return pairs


def _colour(value: object) -> Colour | None:
    if isinstance(value, str):
        is_hex = re.fullmatch("#?[0-9A-Fa-f]{6}", value.strip())
        parts = re.split(r"[\s,;]+", value.strip("()[] "))
        value = (
            list(bytes.fromhex(value.strip("# ")))
            if is_hex
            else [int(part) if part.isdecimal() else None for part in parts]
        )
    if (
        isinstance(value, list)
        and len(value) in (3, 4)
        and all(type(part) is int and 0 <= part <= 255 for part in value)
    ):
        return value[0], value[1], value[2]
    return None


def _rules(path: Path) -> list[tuple[Colour, str]]:
    """A rule's colour ID counts the pixels of the palette beside it."""
    try:
        if path.stat().st_size > MAX_CONFIG_BYTES:
            raise InputError(f"{path} is over 1 MiB, which is too large for a rule file.")
        rules = [
            {key.lower(): value for key, value in rule.items()}
            for rule in ElementTree.parse(path).findall(".//Rule")
        ]
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except ElementTree.ParseError as error:
        raise InputError(f"{path}, line {error.position[0]}, is not valid XML.") from error
    beside = [
        file
        for file in path.parent.iterdir()
        if re.search(r"pall?ett?e.*\.(tga|png|bmp)$", file.name.lower())
    ]
    if len(beside) != 1:
        raise InputError(
            f"{path} needs one palette beside it, such as color_pallete.tga, and there are {len(beside)}."
        )
    colours, pairs = load_image(beside[0]).reshape(-1, 3), []
    for number, rule in enumerate(rules, 1):
        category, index = rule.get("category", ""), rule.get("colorid", "").strip()
        if not (category and index.isdecimal() and int(index) < len(colours)):
            raise InputError(
                f"Rule {number} of {path} needs a category, and a colorID from 0 to {len(colours) - 1}."
            )
        pairs.append((tuple(colours[int(index)].tolist()), SIMUSHIPS_CLASSES.get(category.lower(), category)))
    return pairs
