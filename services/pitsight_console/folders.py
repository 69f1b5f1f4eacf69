"""A user's output folder. Its files appear only once all are written, and none of theirs is overwritten."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pitsight.errors import ConflictError
from pitsight.store import PARTIAL


def require_empty(folder: Path) -> None:
    if folder.exists() and (
        not folder.is_dir() or any(not entry.name.startswith(PARTIAL) for entry in folder.iterdir())
    ):
        raise ConflictError(f"{folder} exists and is not an empty folder; choose another.")


@contextmanager
def filling(folder: Path) -> Iterator[Path]:
    """Gives the folder to write in."""
    require_empty(folder)
    folder.mkdir(parents=True, exist_ok=True)
    # Inside the folder, which may be a mount point or the user's current directory.
    with tempfile.TemporaryDirectory(prefix=PARTIAL, dir=folder) as partial:
        yield Path(partial)
        for entry in list(Path(partial).iterdir()):
            entry.rename(folder / entry.name)
