"""Labelled folders that come as ZIP files."""

import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pitsight.errors import InputError

MOST_EXPANSION = 200


@contextmanager
def _opened(source: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(source) as archive:
            for member in archive.infolist():
                member.filename = member.filename.replace("\\", "/")  # As Windows' own tool writes them.
            yield archive
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
        raise InputError(f"{source} is damaged, encrypted or not a ZIP file.") from error


def archived_files(source: Path) -> list[Path]:
    with _opened(source) as archive:
        return [Path(member.filename) for member in archive.infolist() if not member.is_dir()]


@contextmanager
def unpacked(source: Path) -> Iterator[Path]:
    """A ZIP file, as Roboflow and CVAT hand out, becomes a folder for a while."""
    if source.is_dir() or source.suffix.lower() != ".zip":
        yield source
        return
    with tempfile.TemporaryDirectory() as folder:
        with _opened(source) as archive:
            size = sum(member.file_size for member in archive.infolist())
            if size > min(MOST_EXPANSION * source.stat().st_size, shutil.disk_usage(folder).free):
                raise InputError(
                    f"{source} would unpack to {size / 1e9:.1f} GB; unpack it yourself, and import "
                    "the folder."
                )
            archive.extractall(folder, archive.infolist())
        try:
            yield Path(folder)
        except InputError as error:
            raise InputError(str(error).replace(folder, str(source))) from None
