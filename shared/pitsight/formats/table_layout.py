"""Working out, from its first lines, how a text table of points is laid out."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from pitsight.errors import InputError

AXIS_NAMES = (
    ("x", "easting", "east", "e"),
    ("y", "northing", "north", "n"),
    ("z", "elevation", "elev", "altitude", "height", "level", "rl", "h"),
)
MISSING = ("", "na", "n/a", "#n/a")
_DECORATION = re.compile(r"^[ #/]*([\w ]+:\s)?| ?(\(m\)|\[m\])")
_OTHER_UNITS = re.compile(
    r"\blat(itude)?\W+lon|\blon(g|gitude)?\W+lat|"
    r"(\b[xyz]|ing|elevation|units?|\bin)[\W_]+(ft|feet|mm|cm|millimet|centimet)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Layout:
    first_row: int
    separator: str
    width: int
    columns: list[int] | None
    """Where the header puts x, y and z, if there is one."""


def find_layout(head: list[str]) -> Layout | None:
    """None for a table with no rows."""
    first = next((number for number, line in enumerate(head) if _is_data(line)), len(head))
    header = next((number for number in reversed(range(first)) if _axis_columns(head[number])), None)
    if header is not None:
        # A broken first row is a row and not a title. CloudCompare's line with the count is neither.
        rows = (
            n for n in range(header + 1, first) if re.search(r"\d\D+\d", head[n]) and not is_comment(head[n])
        )
        first = next(rows, first)
    titles = [line for line in head[:first] if line.strip() and not is_comment(line)]
    if first == len(head):
        if titles and header is None:
            raise InputError("No line holds three numbers; a point table has x, y and z on each line.")
        return None
    if any(map(_OTHER_UNITS.search, head[:first])) and not (
        header is not None and _names_metres_too(head[header])
    ):
        raise InputError("The header gives degrees, feet or another unit; export x, y and z in metres.")
    separator = separator_of(head[first])
    cells = cells_of(head[first], separator)
    if header is not None:
        return _named(head[header], Layout(first, separator, len(cells), _axis_columns(head[header])))
    # pandas heads an array's columns 0, 1, 2, perhaps after a column of row numbers.
    skip = int(cells[0] == "")
    if cells[skip:] == list(map(str, range(len(cells) - skip))) and "." in "".join(
        head[first + 1 : first + 2]
    ):
        return Layout(first + 1, separator, len(cells), [skip, skip + 1, skip + 2])
    # Three words over three columns are more likely a title than a header.
    if titles and len(cells_of(titles[-1], separator)) == len(cells) and (separator, len(cells)) != (" ", 3):
        raise InputError(
            f"The header {titles[-1].strip()[:80]!r} does not name x, y and z; rename those columns."
        )
    return Layout(first, separator, len(cells), None)


def _named(header: str, rows: Layout) -> Layout:
    names = _names(header)
    if any(names.count(names[column]) > 1 for column in rows.columns or ()):
        raise InputError("The header names an axis twice; keep one column each for x, y and z.")
    # With spaces between the names, a name of two words would shift every column after it.
    if separator_of(header) == " " and len(names) != rows.width:
        if sorted(rows.columns or ()) != [0, 1, 2]:
            raise InputError(
                f"The header {header.strip()[:80]!r} has {len(names)} words for {rows.width} columns; "
                "give each column a name of one word."
            )
        return rows
    return Layout(rows.first_row, rows.separator, len(names), rows.columns)


def _names(line: str) -> list[str]:
    text = _DECORATION.sub("", line.lower())
    return [name.removesuffix("_m") for name in cells_of(text, separator_of(text))]


def _axis_columns(line: str) -> list[int] | None:
    names = _names(line)
    found = [next((name for name in aliases if name in names), "") for aliases in AXIS_NAMES]
    return [names.index(name) for name in found] if all(found) else None


def _names_metres_too(header: str) -> bool:
    """Latitude and longitude beside x, y and z are only further columns."""
    return separator_of(header) != " " and bool({"lat", "latitude"} & set(_names(header)))


def separator_of(line: str) -> str:
    """Commas that stand inside several numbers, as in `1,5 2,5 3,5`, are decimal commas."""
    for mark in ";|":
        if mark in line:
            return mark
    words = line.split()
    are_apart = len(words) > 1 and all(is_number(word) and word == word.strip(",") for word in words[:3])
    if "," in line and not are_apart and sum(map(is_number, words)) < max(3, len(words) - 1):
        return "\t" if line.count("\t") >= 2 and ",\t" not in line else ","
    return "\t" if line.strip().count("\t") >= 2 else " "


def split_rows(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    """One row for each line, so that a stray quote cannot swallow the lines after it."""
    for line in lines:
        text = " ".join(line.split()) if separator == " " else line
        if '"' in text:
            yield next(csv.reader([text.rstrip("\n")], delimiter=separator, skipinitialspace=True))
        else:
            yield text.split(separator)


def cells_of(line: str, separator: str) -> list[str]:
    cells = [cell.strip() for cell in next(split_rows([line], separator))]
    return cells[: max((index + 1 for index, cell in enumerate(cells) if cell), default=0)]


def is_number(cell: str) -> bool:
    try:
        float(cell.replace(",", "."))
    except ValueError:
        return False
    return True


def is_comment(text: str) -> bool:
    start = text.lstrip()
    return start.startswith(("#", "//")) and not start.lower().startswith("#n/a")


def _is_data(line: str) -> bool:
    """Three numbers or more; with spaces, at the start, since a title may hold a date."""
    separator = separator_of(line)
    cells = cells_of(line, separator)
    candidates = cells[:3] if separator == " " else cells
    has_gaps = len(cells) >= 3 and all(cell.lower() in MISSING or is_number(cell) for cell in cells)
    return not is_comment(line) and (sum(map(is_number, candidates)) >= 3 or has_gaps)
