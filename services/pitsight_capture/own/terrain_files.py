"""A terrain from a mesh, a survey's points or a GeoTIFF of heights."""

import re
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import PositiveFloat

from pitsight.arrays import Floats
from pitsight.errors import InputError
from pitsight.formats.clouds import MAX_HEADER_BYTES, read_cloud
from pitsight.formats.las import METRES_PER_GEOTIFF_UNIT, read_las
from pitsight.geometry.transforms import pose, transform
from pitsight.settings import Settings
from pitsight_capture.meshes import Mesh, grid_triangles
from pitsight_capture.mine.ground import filled
from pitsight_capture.own import mesh_files
from pitsight_capture.own.mesh_files import Up, read_mesh, reading, simplified

FINEST_CELL_M = 0.75
MOST_CELLS, MOST_PIXELS = 4_000_000, 500_000_000
HOLE_M = 5.0
"""Gaps in a survey are closed up to this far from its points."""
WIDTH_M = (10.0, 50_000.0)
GEOGRAPHIC = 2
LOWEST_M = -5000.0
"""Lower heights are some tool's mark for no data."""


class TerrainFile(Settings):
    file: str
    scale: PositiveFloat = 1.0
    up: Up | None = None


def read_terrain(path: Path, given: TerrainFile) -> Mesh:
    ending = path.suffix.lower()
    with reading(path):
        if ending in (".tif", ".tiff"):
            mesh = _of_raster(path, given.scale)
        elif ending in mesh_files.ENDINGS and not _is_bare_ply(path):
            mesh = read_mesh(path, given.up).scaled(given.scale)
        else:
            points = (
                read_las(path, ground_only=True)[0] if ending in (".las", ".laz") else read_cloud(path).points
            )
            mesh = _of_points(
                given.scale * (transform(pose(roll=np.pi / 2), points) if given.up == "y" else points), path
            )
    x, y, z = np.ptp(mesh.vertices, axis=0)
    if not len(mesh.triangles) or min(x, y) < WIDTH_M[0] or max(x, y) > WIDTH_M[1]:
        raise InputError(
            f"{path} spans {x:.3g} × {y:.3g} × {z:.3g} m, and a terrain must be {WIDTH_M[0]:g} m to "
            f"{WIDTH_M[1] / 1000:g} km each way; check its 'scale' and 'up'."
        )
    if z > min(x, y) and given.up is None:
        raise InputError(
            f"{path} is {z:.3g} m high and only {min(x, y):.3g} m wide; set its 'up' to y or, if so, z."
        )
    cell_m = _cell_m(x * y)
    return simplified(mesh, cell_m) if len(mesh.triangles) > 3 * x * y / cell_m**2 else mesh


def _cell_m(area_m2: float) -> float:
    return max(FINEST_CELL_M, float(np.sqrt(area_m2 / MOST_CELLS)))


def _is_bare_ply(path: Path) -> bool:
    with path.open("rb") as file:
        return path.suffix.lower() == ".ply" and not re.search(
            rb"element\s+face\s+[1-9]", file.read(MAX_HEADER_BYTES)
        )


def _of_points(points: Floats, path: Path) -> Mesh:
    if len(points) < 100:
        raise InputError(f"{path} has {len(points)} points of ground, which is too few for a terrain.")
    # A stray point far away would otherwise decide the size of every cell.
    low, high = np.percentile(points[:: len(points) // 10**6 + 1, :2], [0.1, 99.9], axis=0)
    points = points[(abs(points[:, :2] - (low + high) / 2) <= 0.55 * (high - low)).all(axis=1)]
    corner, size = points[:, :2].min(axis=0), np.ptp(points[:, :2], axis=0)
    cell_m = max(_cell_m(size.prod()), np.sqrt(size.prod() / len(points)))
    shape = tuple(np.rint(size / cell_m).astype(int) + 1)
    cells = np.ravel_multi_index(np.rint((points[:, :2] - corner) / cell_m).astype(int).T, shape)
    sums, counts = (
        np.bincount(cells, weights, np.prod(shape)).reshape(shape) for weights in (points[:, 2], None)
    )
    return _of_grid(np.where(counts, sums / np.maximum(counts, 1), np.nan), cell_m, cell_m)


def _of_raster(path: Path, scale: float) -> Mesh:
    import tifffile

    with tifffile.TiffFile(path) as file:
        page: Any = file.pages.first
        keys = file.geotiff_metadata or {}
        if page.ndim != 2:
            raise InputError(f"{path} has several bands, like a photo; give an elevation model, with one.")
        if page.size > MOST_PIXELS:
            raise InputError(
                f"{path} has {page.size:,} pixels and the limit is {MOST_PIXELS:,}; resample it."
            )
        if "ModelPixelScale" in keys:
            pixel = np.abs(keys["ModelPixelScale"][:2])
        elif "ModelTransformation" in keys:
            pixel = np.linalg.norm(np.reshape(keys["ModelTransformation"], (4, 4))[:2, :2], axis=0)
        else:
            raise InputError(f"{path} does not give the size of its pixels; export it as a GeoTIFF.")
        across, up = _units_m(keys, path)
        pixel_m = pixel * across * scale
        step = max(int(_cell_m(page.size * pixel_m.prod()) / pixel_m.min()), 1)
        values = page.asarray()[::step, ::step]
        no_data = page.tags.valueof("GDAL_NODATA")
    is_missing = ~(abs(values.astype(np.float64)) < -2 * LOWEST_M) | (values < LOWEST_M)
    is_missing |= np.isclose(values, float(no_data)) if no_data else False
    # Rows run from north to south.
    return _of_grid(
        np.where(is_missing, np.nan, values.astype(np.float64) * up * scale)[::-1].T, *(pixel_m * step)
    )


def _units_m(keys: dict[str, Any], path: Path) -> tuple[float, float]:
    import pyproj

    if keys.get("GTModelTypeGeoKey") == GEOGRAPHIC:
        raise InputError(f"{path} is in latitude and longitude; project it to a grid in metres.")
    across = METRES_PER_GEOTIFF_UNIT.get(keys.get("ProjLinearUnitsGeoKey", 0))
    if across is None and 0 < (code := int(keys.get("ProjectedCSTypeGeoKey", 0))) < 32767:
        across = pyproj.CRS.from_epsg(code).axis_info[0].unit_conversion_factor
    return across or 1.0, METRES_PER_GEOTIFF_UNIT.get(keys.get("VerticalUnitsGeoKey", 0), across or 1.0)


def _of_grid(heights: Floats, x_step_m: float, y_step_m: float) -> Mesh:
    heights, gap_m = filled(heights, x_step_m)
    x, y = np.indices(heights.shape)
    triangles = grid_triangles(*heights.shape)
    is_surveyed = (gap_m <= max(HOLE_M, 2 * x_step_m)).ravel()
    vertices = np.stack([x * x_step_m, y * y_step_m, heights], axis=-1).reshape(-1, 3)
    return Mesh(vertices, triangles[is_surveyed[triangles].all(axis=1)])
