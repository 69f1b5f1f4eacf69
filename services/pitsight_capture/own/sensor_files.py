"""A LiDAR's beams, from Ouster's metadata, Velodyne's calibration or a table."""

import json
import math
from pathlib import Path
from typing import Any

from pitsight.errors import InputError
from pitsight.formats.text_rows import numbers, read_table
from pitsight.settings import read_config
from pitsight_capture.own.mesh_files import reading

ELEVATION_NAMES = ("elev", "alt", "vert", "pitch")
AZIMUTH_NAMES = ("azim", "horiz", "rot", "yaw")


def read_sensor(path: Path) -> dict[str, Any]:
    """The settings that the file gives."""
    with reading(path):
        if path.suffix.lower() == ".json":
            return _ouster(json.loads(path.read_bytes()), path)
        if path.suffix.lower() in (".yaml", ".yml"):
            lasers = read_config(path)["lasers"]
            return _beams(
                *([math.degrees(one[key]) for one in lasers] for key in ("vert_correction", "rot_correction"))
            )
        return _table(path)


def _beams(elevations: list[float], offsets: list[float]) -> dict[str, Any]:
    return {"lines": len(elevations), "elevations_deg": elevations, "azimuth_offsets_deg": offsets}


def _ouster(metadata: dict[str, Any], path: Path) -> dict[str, Any]:
    """Newer firmware puts the same keys in sections."""
    flat = {
        key: value
        for part in (metadata, *metadata.values())
        if isinstance(part, dict)
        for key, value in part.items()
    }
    if "beam_altitude_angles" not in flat:
        raise InputError(
            f"{path} has no 'beam_altitude_angles'; give the metadata that an Ouster sensor writes."
        )
    columns = flat.get("columns_per_frame") or int(flat.get("lidar_mode", "1024").partition("x")[0])
    # Ouster's offsets run clockwise.
    offsets = [-angle for angle in flat.get("beam_azimuth_angles", ())]
    return {**_beams(flat["beam_altitude_angles"], offsets), "columns": columns}


def _table(path: Path) -> dict[str, Any]:
    table = read_table(path, lambda name: any(word in name for word in ELEVATION_NAMES + AZIMUTH_NAMES))
    rows = [numbers(cells) for _, cells in table.rows]
    for (line, cells), values in zip(table.rows, rows, strict=True):
        if not len(cells) == len(values) == len(rows[0]):
            raise InputError(f"{path}, line {line}, is not {len(table.rows[0][1])} numbers, one a column.")
    columns = [list(column) for column in zip(*rows, strict=True)]
    named = [
        table.column([name for name in table.names if any(word in name for word in words)])
        for words in (ELEVATION_NAMES, AZIMUTH_NAMES)
    ]
    if len(table.names) == len(columns) and named[0] is not None:
        factor = math.degrees(1) if "rad" in table.names[named[0]] + table.units[named[0]] else 1
        return _beams(
            *([] if index is None else [factor * value for value in columns[index]] for index in named)
        )
    if len(columns) > 1 and columns[0] in ([*range(len(rows))], [*range(1, len(rows) + 1)]):
        columns = columns[1:]
    if len(rows) < 2 or len(columns) > 2:
        raise InputError(
            f"{path} needs a line for each beam, under a header that names 'elevation' in degrees."
        )
    return _beams(columns[0], columns[1] if len(columns) == 2 else [])
