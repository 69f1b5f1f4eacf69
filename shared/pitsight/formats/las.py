"""LAS and LAZ surveys, in metres whatever unit they declare."""

import logging
from pathlib import Path
from typing import Any

import numpy as np

from pitsight.arrays import Floats
from pitsight.errors import InputError
from pitsight.lidar.cloud import require_point_count

CHUNK_POINTS = 1_000_000
GROUND, NOISE = 2, (7, 18)
HORIZONTAL_UNIT_KEY, VERTICAL_UNIT_KEY = 3076, 4099
METRES_PER_GEOTIFF_UNIT = {9001: 1.0, 9002: 0.3048, 9003: 1200 / 3937}


def read_las(path: Path, ground_only: bool = False) -> tuple[Floats, tuple[float, float]]:
    """The points in metres, and the file's horizontal and vertical unit.

    `ground_only` keeps the points classified as ground, if any are, and else all but noise.
    """
    import laspy

    logging.getLogger("laspy").setLevel(logging.CRITICAL)
    with laspy.open(path) as reader:
        require_point_count(reader.header.point_count)
        across, up = _units_m(reader.header)
        chunks, kinds = [np.empty((0, 3))], [np.empty(0, np.uint8)]
        for chunk in reader.chunk_iterator(CHUNK_POINTS):
            chunks.append(np.column_stack([chunk.x, chunk.y, chunk.z]) * (across, across, up))
            kinds.append(np.array(chunk.classification))
    points, kind = np.concatenate(chunks), np.concatenate(kinds)
    if len(points) < reader.header.point_count:
        raise InputError(
            f"The file is truncated: it has {len(points):,} of {reader.header.point_count:,} points; "
            "copy it again."
        )
    if ground_only:
        points = points[kind == GROUND if GROUND in kind else ~np.isin(kind, NOISE)]
    return points, (across, up)


def _units_m(header: Any) -> tuple[float, float]:
    """Heights with no unit of their own share the horizontal one."""
    from pyproj.exceptions import CRSError

    keys = {key.id: key.value_offset for record in header.vlrs for key in getattr(record, "geo_keys", ())}
    across, up = (
        METRES_PER_GEOTIFF_UNIT.get(keys.get(key, 0)) for key in (HORIZONTAL_UNIT_KEY, VERTICAL_UNIT_KEY)
    )
    try:
        system = header.parse_crs()
    except CRSError as error:
        raise InputError(
            "Its coordinate system, and so its unit, cannot be read; correct or remove it."
        ) from error
    if system is not None and across is None:
        if system.is_geographic:
            raise InputError("Its coordinates are latitude and longitude; project it to a grid in metres.")
        units = {axis.direction: axis.unit_conversion_factor for axis in system.axis_info}
        up = up or units.pop("up", None)
        across = next(iter(units.values()), None)
    return across or 1.0, up or across or 1.0
