"""Point cloud files. A file that is cut short is refused, never read as a smaller cloud."""

import logging
import re
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

import numpy as np

from pitsight.arrays import Array
from pitsight.errors import InputError
from pitsight.formats.point_tables import read_point_table
from pitsight.lidar.cloud import Cloud, require_point_count

MAX_HEADER_LINES = 1000
MAX_HEADER_BYTES = 1 << 16
MAX_FIELDS = 10_000
LAS_CHUNK_POINTS = 1_000_000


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
            return Cloud.of(READERS[ending](path))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except PermissionError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except Exception as error:
        # Each library fails in its own ways, and none of its messages helps a user.
        raise InputError(
            f"{path} is truncated, damaged or not a {ending} file; copy or export it again."
        ) from error


def _require_all(found: int, promised: int) -> None:
    if found < promised:
        raise InputError(f"The file is truncated: it has {found:,} of {promised:,} points; copy it again.")
    if found > promised:
        raise InputError(f"The file has {found:,} points but its header says {promised:,}; export it again.")


def _pcd_header(file: BinaryIO) -> list[str]:
    lines = []
    for _ in range(MAX_HEADER_LINES):
        lines.append(file.readline(MAX_HEADER_BYTES).decode("utf-8-sig", "replace").strip())
        if lines[-1].startswith("DATA"):
            return lines
    raise ValueError("no DATA line")


def _read_pcd(path: Path) -> Array:
    from pypcd4 import Encoding, MetaData, PointCloud

    with path.open("rb") as file:
        metadata = MetaData.parse_header(_pcd_header(file))
        require_point_count(metadata.points)
        if sum(metadata.count) > MAX_FIELDS:
            raise ValueError("too many fields")
        if metadata.data == Encoding.ASCII:
            # pypcd4 would accept only single spaces, and round survey coordinates to the declared float32.
            rows = np.loadtxt(file, [(name, np.float64) for name in metadata.build_dtype().names], ndmin=1)
        elif metadata.data == Encoding.BINARY:
            dtype = metadata.build_dtype()
            rows = np.fromfile(file, dtype, min(metadata.points, path.stat().st_size // dtype.itemsize))
        else:
            rows = PointCloud.from_path(path).pc_data
    _require_all(len(rows), metadata.points)
    return rows


def _read_ply(path: Path) -> Array:
    from plyfile import PlyData

    # plyfile allocates what the header promises before it reads a point.
    with path.open("rb") as file:
        for count in re.findall(
            rb"element\s+\S+\s+(\d+)", file.read(MAX_HEADER_BYTES).partition(b"end_header")[0]
        ):
            require_point_count(int(count))
    rows: Array = PlyData.read(path)["vertex"].data
    return rows


def _read_las(path: Path) -> Array:
    import laspy

    logging.getLogger("laspy").setLevel(logging.CRITICAL)
    with laspy.open(path) as reader:
        require_point_count(reader.header.point_count)
        chunks = [
            np.column_stack([chunk.x, chunk.y, chunk.z]) for chunk in reader.chunk_iterator(LAS_CHUNK_POINTS)
        ]
        _require_all(sum(map(len, chunks)), reader.header.point_count)
    return np.concatenate([np.empty((0, 3)), *chunks])


def _read_npy(path: Path) -> Array:
    rows: Array = np.load(path, mmap_mode="r", allow_pickle=False)
    return rows


def _floats_reader(per_point: int, maker: str) -> Callable[[Path], Array]:
    def read(path: Path) -> Array:
        count, spare = divmod(path.stat().st_size, 4 * per_point)
        if spare:
            raise InputError(
                f"The file is truncated, or is not {maker}'s {per_point} floats a point "
                "(KITTI files end in .bin, nuScenes files in .pcd.bin)."
            )
        require_point_count(count)
        return np.fromfile(path, "<f4").reshape(-1, per_point)

    return read


READERS: dict[str, Callable[[Path], Array]] = {
    ".pcd": _read_pcd,
    ".ply": _read_ply,
    ".las": _read_las,
    ".laz": _read_las,
    ".npy": _read_npy,
    ".pcd.bin": _floats_reader(5, "nuScenes"),
    ".bin": _floats_reader(4, "KITTI"),
    **dict.fromkeys((".xyz", ".csv", ".tsv", ".txt", ".asc"), read_point_table),
}
