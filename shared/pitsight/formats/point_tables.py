"""Points as text, the way spreadsheets, survey tools and people write them."""

import math
from array import array
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

import numpy as np

from pitsight.arrays import Floats
from pitsight.errors import InputError
from pitsight.formats.table_layout import MISSING, Layout, find_layout, is_comment, is_number, split_rows
from pitsight.lidar.cloud import MAX_POINTS, require_point_count

HEAD_LINES = 200
"""Titles and the header must come within this many lines."""


def read_point_table(path: Path) -> Floats:
    """Columns go by the header's names, or else are x, y and z from the left. An empty cell is NaN."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        head = list(islice(file, HEAD_LINES))
        if any("\0" in line for line in head):
            raise InputError("The file is not UTF-8 text; save it as CSV (UTF-8).")
        layout = find_layout(head)
        if layout is None:
            if any(line.strip() for line in file):
                raise InputError(f"No point comes within the first {HEAD_LINES} lines; shorten the titles.")
            return np.empty((0, 3))
        points = _parse(split_rows(chain(head[layout.first_row :], file), layout.separator), layout)
    first = points[:, 0]
    numbered = len(first) > 3 and (np.diff(first) > 0).all() and (first % 1 == 0).all()
    if layout.columns is None and layout.width > 3 and numbered:
        raise InputError(
            "The first column counts the rows; add a header line that names the x, y and z columns."
        )
    return points


def _parse(rows: Iterator[list[str]], layout: Layout) -> Floats:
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
    if not "".join(row).strip() or is_comment(row[0]):
        return []
    # A row may lack its last cells, but not if that could have cut a coordinate short.
    if len(row) <= max(columns) or len(row) == max(columns) + 1 < width:
        raise InputError(f"Line {number} has too few values; the file may be truncated.")
    if "".join(row[width:]).strip():
        raise InputError(
            f"Line {number} has {len(row)} values, more columns than the header or first row; "
            "name them all, and keep decimal commas apart from separators."
        )
    cells = [row[column].strip() for column in columns]
    for cell in cells:
        if cell.lower() not in MISSING and not is_number(cell):
            raise InputError(
                f"Line {number} has {cell[:40]!r} where a number belongs; correct or remove that line."
            )
    if {",", "."} <= set("".join(cells)):
        raise InputError(
            f"Line {number} has both commas and points in its numbers; remove thousands separators."
        )
    return [math.nan if cell.lower() in MISSING else float(cell.replace(",", ".")) for cell in cells]
