"""Point cloud files. A file that is cut short is refused, never read as a smaller cloud."""

import re
import shutil
import tempfile
import warnings
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import numpy as np

from pitsight.errors import InputError
from pitsight.formats.las import read_las
from pitsight.formats.point_tables import read_point_table
from pitsight.lidar.cloud import MAX_POINTS, Cloud, require_point_count

MAX_HEADER_LINES = 1000
MAX_HEADER_BYTES = 1 << 16
MAX_FIELDS = 10_000


def read_cloud(path: Path) -> Cloud:
    """By the name's ending, in any letter case."""
    if not path.is_file():
        raise InputError(
            f"{path} is a folder; name the files in it." if path.is_dir() else f"{path} does not exist."
        )
    ending = next((ending for ending in READERS if path.name.lower().endswith(ending)), None)
    if ending is None:
        raise InputError(f"{path} is of an unknown kind; clouds end in {', '.join(READERS)}.")
    try:
        with warnings.catch_warnings(action="ignore"):
            return READERS[ending](path)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except PermissionError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except Exception as error:
        # Each library fails in its own ways, and none of its messages helps a user.
        raise InputError(
            f"{path} is truncated, damaged or not a {ending} file; copy or export it again."
        ) from error


def cloud_files(path: Path) -> list[Path]:
    """The file itself, or a folder's in the order of their numbers. Text counts only where it is all."""
    if not path.is_dir():
        return [path]
    files = [
        file for file in path.iterdir() if file.name.lower().endswith(tuple(READERS)) and file.name[0] != "."
    ]
    if not files:
        raise InputError(
            f"{path} holds no bag, no labelled frames and no file that ends in {', '.join(READERS)}."
        )
    binary = [file for file in files if file.suffix.lower() not in (".txt", ".csv")]
    return sorted(binary or files, key=lambda file: natural_order(file.name))


def natural_order(name: str) -> list[tuple[int, str]]:
    """A key by which scan-9 comes before scan-10."""
    return [(int(digits or 0), text) for digits, text in re.findall(r"(\d{1,18})|(\D+)", name)]


def _require_all(found: int, promised: int) -> None:
    if found < promised:
        raise InputError(f"The file is truncated: it has {found:,} of {promised:,} points; copy it again.")
    if found > promised:
        raise InputError(f"The file has {found:,} points but its header says {promised:,}; export it again.")


def _pcd_header(file: BinaryIO) -> list[str]:
    """Old files lack COUNT, and give versions that pypcd4 does not know but that change nothing."""
    lines: dict[str, str] = {}
    for _line in range(MAX_HEADER_LINES):
        key, _, value = " ".join(
            file.readline(MAX_HEADER_BYTES).decode("utf-8-sig", "replace").split()
        ).partition(" ")
        lines[key] = value
        if key == "DATA":
            lines = {"COUNT": "1 " * len(lines["FIELDS"].split()), **lines, "VERSION": "0.7"}
            return [f"{key} {value}" for key, value in lines.items()]
    raise ValueError("no DATA line")


def _read_pcd(path: Path) -> Cloud:
    from pypcd4 import Encoding, MetaData, PointCloud

    with path.open("rb") as file:
        metadata = MetaData.parse_header(_pcd_header(file))
        require_point_count(metadata.points)
        if sum(metadata.count) > MAX_FIELDS:
            raise ValueError("too many fields")
        dtype = metadata.build_dtype()
        if metadata.data == Encoding.ASCII:
            # pypcd4 would accept only single spaces, and round survey coordinates to the declared float32.
            rows = np.loadtxt(file, [(name, np.float64) for name in dtype.names], ndmin=1)
        elif metadata.data == Encoding.BINARY:
            rows = np.fromfile(file, dtype, min(MAX_POINTS, path.stat().st_size // dtype.itemsize))
            if not any(rows[metadata.points :].tobytes()):  # PCL pads its files with zeros.
                rows = rows[: metadata.points]
        else:
            rows = PointCloud.from_path(path).pc_data
    _require_all(len(rows), metadata.points)
    return Cloud.of(rows)


def _read_ply(path: Path) -> Cloud:
    from plyfile import PlyData

    with path.open("rb") as file, tempfile.TemporaryFile() as copy:
        header = file.read(MAX_HEADER_BYTES).partition(b"end_header")[0]
        # plyfile allocates what the header promises before it reads a point.
        for count in re.findall(rb"(?m)^element\s+\S+\s+(\d+)", header):
            require_point_count(int(count))
        # It also refuses accents in comments, and would round survey coordinates in text to float32.
        mended = re.sub(rb"[\x80-\xff]", b"", header)
        if re.search(rb"format\s+ascii", header):
            mended = re.sub(rb"property\s+float(32)?\s", b"property double ", mended)
        if mended == header:
            return Cloud.of(PlyData.read(path)["vertex"].data)
        file.seek(len(header))
        copy.write(mended)
        shutil.copyfileobj(file, copy)
        copy.seek(0)
        return Cloud.of(PlyData.read(copy)["vertex"].data)


def _read_las(path: Path) -> Cloud:
    points, units = read_las(path)
    return replace(Cloud.of(points), source_units_m=units)


def _read_npy(path: Path) -> Cloud:
    return Cloud.of(np.load(path, mmap_mode="r", allow_pickle=False))


def _read_text(path: Path) -> Cloud:
    return Cloud.of(read_point_table(path))


def _floats_reader(per_point: int, maker: str) -> Callable[[Path], Cloud]:
    def read(path: Path) -> Cloud:
        count, spare = divmod(path.stat().st_size, 4 * per_point)
        if spare:
            raise InputError(
                f"The file is truncated, or is not {maker}'s {per_point} floats a point "
                "(KITTI files end in .bin, nuScenes files in .pcd.bin)."
            )
        require_point_count(count)
        return Cloud.of(np.fromfile(path, "<f4").reshape(-1, per_point))

    return read


READERS: dict[str, Callable[[Path], Cloud]] = {
    ".pcd": _read_pcd,
    ".ply": _read_ply,
    ".las": _read_las,
    ".laz": _read_las,
    ".npy": _read_npy,
    ".pcd.bin": _floats_reader(5, "nuScenes"),
    ".bin": _floats_reader(4, "KITTI"),
    **dict.fromkeys((".xyz", ".csv", ".tsv", ".txt", ".asc"), _read_text),
}
