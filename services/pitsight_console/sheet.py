"""A picture file with a panel for each of several answers."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Protocol

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pitsight.errors import InputError

ENDINGS = (".png", ".jpg", ".jpeg", ".svg", ".pdf")
MOST_PANELS = 36


class Drawable(Protocol):
    @property
    def aspect(self) -> float:
        """Its height over its width."""

    def draw(self, axes: Axes) -> None: ...


def check_picture(path: Path) -> None:
    if path.suffix.lower() not in ENDINGS:
        raise InputError(f"Cannot plot to {path}; end its name in {', '.join(ENDINGS)}.")
    if not path.parent.is_dir():
        raise InputError(f"Cannot plot to {path}: the folder {path.parent} does not exist.")


class Sheet:
    """Of a bag's or video's many frames it keeps some, evenly spread."""

    def __init__(self, path: Path, files: list[str]) -> None:
        check_picture(path)
        if path.exists() and any(Path(file).exists() and path.samefile(file) for file in files):
            raise InputError(
                f"Cannot plot to {path}, which is one of the files to search; choose another name."
            )
        if len(files) > MOST_PANELS:
            raise InputError(f"A plot holds {MOST_PANELS} files at most; name fewer files.")
        self._path, self._panels = path, list[Drawable]()
        self._offered, self._every = 0, 1

    def add(self, make: Callable[[], Drawable]) -> None:
        if self._offered % self._every == 0:
            self._panels.append(make())
        self._offered += 1
        if len(self._panels) > MOST_PANELS:
            self._panels, self._every = self._panels[::2], 2 * self._every

    def save(self) -> None:
        if panels := self._panels:
            columns = math.ceil(math.sqrt(len(panels)))
            rows, inches = math.ceil(len(panels) / columns), 10 if len(panels) == 1 else 6
            figure = Figure(
                figsize=(columns * inches, rows * inches * max(panel.aspect for panel in panels)),
                layout="constrained",
            )
            for number, panel in enumerate(panels, 1):
                panel.draw(figure.add_subplot(rows, columns, number))
            figure.savefig(self._path, dpi=130)
