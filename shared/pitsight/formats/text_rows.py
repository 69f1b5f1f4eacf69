"""Small text tables, such as labels, with any of the separators that point tables may have."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import dropwhile, takewhile
from pathlib import Path
from typing import cast

from pitsight.errors import InputError
from pitsight.formats.table_layout import cells_of, is_comment, is_number, separator_of

MAX_BYTES = 4 << 20
MOST_TITLES = 200


@dataclass(frozen=True)
class Table:
    names: list[str]
    """The header's, in lower case and without units. Empty if there is none."""
    units: list[str]
    rows: list[tuple[int, list[str]]]
    """Each line's number and cells."""
    last_title: int
    """The number of the last line above the rows that is no comment, or 0."""

    def column(self, aliases: Collection[str]) -> int | None:
        return next((self.names.index(name) for name in aliases if name in self.names), None)

    def columns(self, wanted: Iterable[Collection[str]]) -> list[int]:
        """Empty unless the header names them all."""
        found = list(map(self.column, wanted))
        return [] if None in found else cast(list[int], found)


def read_text(path: Path, max_bytes: int = MAX_BYTES) -> str:
    if path.stat().st_size > max_bytes:
        raise InputError(f"{path} is over {max_bytes >> 20} MiB, which is too large for such a table.")
    text = path.read_text("utf-8-sig", "replace")
    if "\0" in text or "\ufffd" in text:
        raise InputError(f"{path} is not UTF-8 text; save it as that.")
    return text


def text_rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    """Each line's number and cells, less blank lines and comments."""
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if cells := _cells(line):
            yield number, cells


def read_table(path: Path, is_known: Callable[[str], bool]) -> Table:
    """Of the titles and comments above the rows, the header is the one with the most known names."""
    lines = [pair for pair in enumerate(read_text(path).splitlines(), 1) if pair[1].strip()]
    body = list(dropwhile(lambda pair: _is_title(_cells(pair[1])), lines))
    above = lines[: len(lines) - len(body)][-MOST_TITLES:]
    headings = [_heading(line) for _, line in above]
    known = [sum(map(is_known, names)) for names, _, _ in headings]
    place = max(reversed(range(len(known))), key=known.__getitem__, default=0)
    names, units, separator = headings[place] if any(known) else ([], [], " ")
    for below, _, _ in headings[place + 1 : place + 2]:
        units = below if len(below) == len(names) and not any(units) else units
    rows = [(number, cells) for number, line in body if (cells := _cells_under(line, len(names), separator))]
    return Table(names, units, rows, max((number for number, line in above if _cells(line)), default=0))


def numbers(cells: list[str]) -> list[float]:
    """Those at the start."""
    return [float(cell.replace(",", ".")) for cell in takewhile(is_number, cells)]


def _cells(line: str) -> list[str]:
    return [] if is_comment(line) else cells_of(line.strip(), separator_of(line.strip()))


def _cells_under(line: str, width: int, separator: str) -> list[str]:
    """By the header's separator where that fits, which keeps empty cells and a lone decimal comma."""
    if not width:
        return _cells(line)
    cells = cells_of(line, separator)
    fits = len(cells) == width or (separator != " " and separator in line and 1 < len(cells) < width)
    if fits and any(map(is_number, cells)) and not is_comment(line):
        return cells + [""] * (width - len(cells))
    return _cells(line)


def _is_title(cells: list[str]) -> bool:
    """It may hold a number or a date, but a row that has lost some cells must not pass for one."""
    held = list(filter(is_number, cells))
    return not numbers(cells[:1]) and len(held) < (3 if all(map(str.isdecimal, held)) else 2)


def _heading(line: str) -> tuple[list[str], list[str], str]:
    """Its names, their units, and its separator."""
    text = re.sub(r" ?[(\[](\w+|°)[)\]]", r"~\1", line.lower().lstrip("#/ "))
    text = re.sub(r"_(m|mm|cm|ft|deg|rad)\b", r"~\1", text)
    separator = separator_of(text)
    parts = [cell.partition("~") for cell in cells_of(text, separator)]
    return [name.replace(" ", "_") for name, _, _ in parts], [unit for _, _, unit in parts], separator
