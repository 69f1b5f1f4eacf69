"""Points as text, the way spreadsheets, survey tools and people write them."""

import csv
import math
import re
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import numpy as np

from pitsight.arrays import Floats
from pitsight.errors import InputError
from pitsight.lidar.cloud import MAX_POINTS, require_point_count

HEAD_LINES = 200
"""Titles and the header must come within this many lines."""

AXIS_NAMES = (
    ("x", "easting", "east"),
    ("y", "northing", "north"),
    ("z", "elevation", "elev", "altitude", "height", "rl"),
)
_METRES = re.compile(r" ?(\(m\)|\[m\])")
_OTHER_UNITS = re.compile(r"\b(lat|latitude|ft|feet|mm|cm)\b", re.IGNORECASE)


@dataclass(frozen=True)
class _Layout:
    first_row: int
    separator: str
    width: int
    columns: list[int] | None
    """Where the header puts x, y and z, if there is one."""


def read_point_table(path: Path) -> Floats:
    """Columns go by the header's names, or else are x, y and z from the left. An empty cell is NaN."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        head = list(islice(file, HEAD_LINES))
        if any("\0" in line for line in head):
            raise InputError("The file is not UTF-8 text; save it as CSV (UTF-8).")
        layout = _from_header(head) or _from_first_row(head)
        if layout is None:
            return np.empty((0, 3))
        points = _parse(_split(chain(head[layout.first_row :], file), layout.separator), layout)
    if layout.columns is None and layout.width > 3 and len(points) > 3 and (np.diff(points[:, 0]) == 1).all():
        raise InputError(
            "The first column counts the rows; add a header line that names the x, y and z columns."
        )
    return points


def _from_header(head: list[str]) -> _Layout | None:
    for number, line in enumerate(head):
        if _is_data(line):
            break
        names = _names(line)
        found = [next((name for name in aliases if name in names), "") for aliases in AXIS_NAMES]
        if not all(found):
            continue
        if any(names.count(name) > 1 for name in found):
            raise InputError("The header names an axis twice; keep one column each for x, y and z.")
        # CloudCompare and PTS files put the number of points on a line of its own.
        rows = (
            n for n in range(number + 1, len(head)) if head[n].strip(" \t\n,;0123456789") or _is_data(head[n])
        )
        first = next((n for n in rows if not _is_comment(head[n])), len(head))
        separator = _separator(head[first]) if first < len(head) else " "
        return _Layout(first, separator, len(names), [names.index(name) for name in found])
    return None


def _names(line: str) -> list[str]:
    text = _METRES.sub("", line.lower().lstrip(" #/"))
    return [name.removesuffix("_m") for name in _cells(text, _separator(text))]


def _from_first_row(head: list[str]) -> _Layout | None:
    first = next((number for number, line in enumerate(head) if _is_data(line)), None)
    text = [line for line in head[:first] if line.strip() and not _is_comment(line)]
    if first is None:
        if text or len(head) == HEAD_LINES:
            raise InputError("No line holds three numbers; a point table has x, y and z on each line.")
        return None
    separator = _separator(head[first])
    width = len(_cells(head[first], separator))
    # Three words over three columns are more likely a title, unless they name other coordinates.
    if text and (
        _OTHER_UNITS.search(text[-1])
        or (len(_cells(text[-1], separator)) == width and (separator, width) != (" ", 3))
    ):
        raise InputError(
            f"The header {text[-1].strip()[:80]!r} does not name x, y and z in metres; correct it."
        )
    return _Layout(first, separator, width, None)


def _separator(line: str) -> str:
    """Commas that stand inside three or more numbers, as in `1,5 2,5 3,5`, are decimal commas."""
    for mark in ";|":
        if mark in line:
            return mark
    words = line.split()
    if "," in line and not (len(words) >= 3 and sum(map(_is_number, words)) >= max(3, len(words) - 1)):
        return "\t" if line.count("\t") >= 2 and ",\t" not in line else ","
    return "\t" if line.strip().count("\t") >= 2 else " "


def _split(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _cells(line: str, separator: str) -> list[str]:
    cells = [cell.strip() for cell in next(_split([line], separator), [])]
    return cells[: max((index + 1 for index, cell in enumerate(cells) if cell), default=0)]


def _is_number(cell: str) -> bool:
    try:
        float(cell.replace(",", "."))
    except ValueError:
        return False
    return True


def _is_comment(text: str) -> bool:
    return text.lstrip().startswith(("#", "//"))


def _is_data(line: str) -> bool:
    """Three numbers or more; with spaces, at the start, since a title may hold a date."""
    separator = _separator(line)
    cells = _cells(line, separator)
    candidates = cells[:3] if separator == " " else cells
    gaps = len(cells) >= 3 and all(not cell or _is_number(cell) for cell in cells)
    return not _is_comment(line) and (sum(map(_is_number, candidates)) >= 3 or gaps)


def _parse(rows: Iterator[list[str]], layout: _Layout) -> Floats:
    values, (x, y, z), width = array("d"), layout.columns or (0, 1, 2), layout.width
    for number, row in enumerate(islice(rows, MAX_POINTS + 1), layout.first_row + 1):
        try:
            point = [float(row[x]), float(row[y]), float(row[z])] if len(row) == width else None
        except ValueError:
            point = None
        values.extend(point or _careful_row(row, (x, y, z), width, number))
    require_point_count(len(values) // 3)
    return np.frombuffer(values).reshape(-1, 3)


def _careful_row(row: list[str], columns: tuple[int, ...], width: int, number: int) -> list[float]:
    if not "".join(row).strip() or _is_comment(row[0]):
        return []
    if len(row) <= max(columns):
        raise InputError(f"Line {number} has too few values; the file may be truncated.")
    if "".join(row[width:]).strip():
        raise InputError(
            f"Line {number} has {len(row)} values, more columns than the header or first row; "
            "name them all, and keep decimal commas apart from separators."
        )
    cells = [row[column].strip() for column in columns]
    for cell in cells:
        if cell and not _is_number(cell):
            raise InputError(
                f"Line {number} has {cell[:40]!r} where a number belongs; correct or remove that line."
            )
    return [float(cell.replace(",", ".")) if cell else math.nan for cell in cells]
