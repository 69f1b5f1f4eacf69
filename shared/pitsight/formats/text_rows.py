"""Small text tables, such as labels, with any of the separators that point tables may have."""

from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

from pitsight.errors import InputError
from pitsight.formats.table_layout import cells_of, is_comment, is_number, separator_of

MAX_BYTES = 4 << 20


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
        if not is_comment(line) and (cells := cells_of(line.strip(), separator_of(line.strip()))):
            yield number, cells


def is_title(cells: list[str]) -> bool:
    """A header counts as one too."""
    return not is_number(cells[0]) and sum(map(is_number, cells)) < 3


def numbers(cells: list[str]) -> list[float]:
    """Those at the start."""
    return [float(cell.replace(",", ".")) for cell in takewhile(is_number, cells)]
