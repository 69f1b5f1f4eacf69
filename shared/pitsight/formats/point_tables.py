"""Points as text, the way spreadsheets, survey tools and people write them."""

import math
import warnings
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

import numpy as np

from pitsight.arrays import Floats
from pitsight.errors import InputError
from pitsight.formats.table_layout import MISSING, Layout, find_layout, is_comment, is_number, split_rows
from pitsight.lidar.cloud import require_point_count

BLOCK_CHARACTERS = 1 << 20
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
        parts, number, count = [], layout.first_row + 1, 0
        for lines in chain([head[layout.first_row :]], iter(lambda: file.readlines(BLOCK_CHARACTERS), [])):
            parts.append(_parse(lines, number, layout))
            number, count = number + len(lines), count + len(parts[-1])
            require_point_count(count)
    points = np.concatenate(parts)
    first = points[:, 0]
    numbered = len(first) > 3 and (np.diff(first) > 0).all() and (first % 1 == 0).all()
    if layout.columns is None and layout.width > 3 and numbered:
        raise InputError(
            "The first column counts the rows; add a header line that names the x, y and z columns."
        )
    return points


def _parse(lines: list[str], first_number: int, layout: Layout) -> Floats:
    columns = tuple(layout.columns or (0, 1, 2))
    with suppress(ValueError):
        return _parse_regular(lines, columns, layout)
    rows = enumerate(split_rows(lines, layout.separator), first_number)
    points = (_careful_row(row, columns, layout.width, number) for number, row in rows)
    return np.fromiter(chain.from_iterable(points), np.float64).reshape(-1, 3)


def _parse_regular(lines: list[str], columns: tuple[int, ...], layout: Layout) -> Floats:
    """Several times quicker, for a block in which every row is whole."""
    text = "".join(lines)
    if any(mark in text for mark in ('"', "#", "//")):
        raise ValueError
    if layout.separator != "," and "," in text and "." not in text:
        lines = text.replace(",", ".").split("\n")
    cells = [(str(column), "f8" if column in columns else "U1") for column in range(layout.width)]
    with warnings.catch_warnings(action="ignore"):
        table = np.loadtxt(lines, cells, None, layout.separator.strip(" ") or None, ndmin=1)
    return np.column_stack([table[str(column)] for column in columns])


def _careful_row(row: list[str], columns: tuple[int, ...], width: int, number: int) -> list[float]:
    if len(row) == width and not is_comment(row[0]):
        with suppress(ValueError):
            return [float(row[column]) for column in columns]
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
