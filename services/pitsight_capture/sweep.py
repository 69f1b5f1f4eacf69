"""Exact ray casting for a fan of rays from one point, which is what a spinning LiDAR sends.

Each triangle is tested against the few rays whose angles it spans. Unlike a general ray caster this
builds no tree, so moving machines cost no more than still ground.
"""

from dataclasses import dataclass

import numpy as np

from pitsight.arrays import Floats, Ints, compiled
from pitsight_capture.meshes import Mesh
from pitsight_capture.vectors import atan2, edge_planes

ANGLE_SLACK_RAD = 5e-5
"""More than the error of `atan2`, so that no ray that hits goes untested."""
ELEVATION_BINS = 1 << 14
COLUMNS_OF_A_SCAN = 2048


@dataclass(frozen=True)
class Fan:
    """Rays in columns that go once round from +x towards +y."""

    rays: Floats
    """Unit vectors (columns × lines, 3), column by column. A zero vector hits nothing."""
    lines: int
    lines_between: Ints
    """For each bin of elevation: the first line that is not below it, and the last that is not above it."""
    stray_rad: float
    """How far in azimuth a ray can be from its column."""
    range_m: float

    @classmethod
    def spinning(cls, columns: int, elevations: Floats, azimuth_offsets: Floats, range_m: float) -> "Fan":
        """One line for each beam, lowest first."""
        order, step = np.argsort(elevations, kind="stable"), 2 * np.pi / columns
        # A whole step only renumbers a beam's rays.
        elevation, stray = elevations[order], (azimuth_offsets[order] + step / 2) % step - step / 2
        azimuth = np.arange(columns)[:, None] * step + stray
        parts = np.cos(elevation) * np.cos(azimuth), np.cos(elevation) * np.sin(azimuth), np.sin(elevation)
        rays = np.stack(np.broadcast_arrays(*parts), axis=-1).reshape(-1, 3).astype(np.float32)
        edges = np.linspace(-np.pi / 2, np.pi / 2, ELEVATION_BINS + 1)
        between = np.searchsorted(elevation, edges[:-1]), np.searchsorted(elevation, edges[1:], "right") - 1
        return cls(rays, len(order), np.column_stack(between), float(abs(stray).max()), range_m)

    @classmethod
    def along(cls, directions: Floats, range_m: float) -> tuple["Fan", Ints]:
        """A fan that holds any unit vectors, and each one's index in it."""
        turns = np.arctan2(directions[:, 1], directions[:, 0]) / (2 * np.pi)
        columns = COLUMNS_OF_A_SCAN
        while True:
            column = np.rint(turns * columns).astype(int) % columns
            counts = np.bincount(column, minlength=columns)
            # Rays that crowd into a few columns would make the padding huge.
            if columns * counts.max() <= 16 * max(len(column), COLUMNS_OF_A_SCAN):
                break
            columns //= 2
        order, lines = np.argsort(column, kind="stable"), max(int(counts.max()), 1)
        slots, rays = np.empty(len(column), int), np.zeros((columns * lines, 3), np.float32)
        slots[order] = np.arange(len(order)) + np.repeat(
            np.arange(columns) * lines + counts - counts.cumsum(), counts
        )
        rays[slots] = directions
        return cls(rays, lines, np.tile([0, lines - 1], (ELEVATION_BINS, 1)), np.pi / columns, range_m), slots

    def cast(self, mesh: Mesh, sensor_from_mesh: Floats, owner: int, ranges: Floats, owners: Ints) -> None:
        """Shorten each ray's range where the mesh is nearer, and mark those rays with `owner`."""
        corners = _project(mesh.vertices, sensor_from_mesh)
        slack = ANGLE_SLACK_RAD + self.stray_rad
        _cast(
            corners,
            mesh.triangles,
            self.rays,
            self.lines,
            self.lines_between,
            slack,
            self.range_m,
            owner,
            ranges,
            owners,
        )


@compiled
def _project(vertices: Floats, sensor_from_mesh: Floats) -> Floats:
    """Rows of x, y, z, azimuth, elevation and distance from the axis, in the sensor's frame."""
    corners, m = np.empty((len(vertices), 6)), sensor_from_mesh.copy()
    for i in range(len(vertices)):
        u, v, w = vertices[i, 0], vertices[i, 1], vertices[i, 2]
        x = m[0, 0] * u + m[0, 1] * v + m[0, 2] * w + m[0, 3]
        y = m[1, 0] * u + m[1, 1] * v + m[1, 2] * w + m[1, 3]
        z = m[2, 0] * u + m[2, 1] * v + m[2, 2] * w + m[2, 3]
        corners[i, 0], corners[i, 1], corners[i, 2] = x, y, z
        level = np.sqrt(x * x + y * y)
        corners[i, 3], corners[i, 4], corners[i, 5] = atan2(y, x), atan2(z, level), level
    return corners


@compiled
def _wrapped(angle: float) -> float:
    return angle - 2 * np.pi if angle > np.pi else angle + 2 * np.pi if angle < -np.pi else angle


@compiled
def _cast(
    corners: Floats,
    triangles: Ints,
    rays: Floats,
    lines: int,
    lines_between: Ints,
    slack: float,
    reach: float,
    owner: int,
    ranges: Floats,
    owners: Ints,
) -> None:
    columns = len(rays) // lines
    per_azimuth, top_bin = columns / (2 * np.pi), ELEVATION_BINS - 1.0
    for t in range(len(triangles)):
        a, b, c = np.uint32(triangles[t, 0]), np.uint32(triangles[t, 1]), np.uint32(triangles[t, 2])
        to_b, to_c = corners[b, 3] - corners[a, 3], corners[c, 3] - corners[a, 3]
        to_b, to_c = _wrapped(to_b), _wrapped(to_c)
        left, right = min(0.0, to_b, to_c) - slack, max(0.0, to_b, to_c) + slack
        # Between its corners a triangle is nearer to the axis, by cos(span / 2) at most, and looks steeper.
        nearness = max(1 - (right - left) ** 2 / 8, 1e-6)
        if min(corners[a, 5], corners[b, 5], corners[c, 5]) * nearness > reach:
            continue
        low = min(corners[a, 4], corners[b, 4], corners[c, 4]) - ANGLE_SLACK_RAD
        high = max(corners[a, 4], corners[b, 4], corners[c, 4]) + ANGLE_SLACK_RAD
        low_bin = (min(low, low / nearness) / np.pi + 0.5) * ELEVATION_BINS
        high_bin = (max(high, high / nearness) / np.pi + 0.5) * ELEVATION_BINS
        first_line = lines_between[np.uint32(min(max(low_bin, 0.0), top_bin)), 0]
        last_line = lines_between[np.uint32(min(max(high_bin, 0.0), top_bin)), 1]
        first_column = int(np.ceil((corners[a, 3] + left) * per_azimuth))
        last_column = int(np.floor((corners[a, 3] + right) * per_azimuth))
        if right - left >= np.pi:  # The sensor's axis may pass through it.
            first_column, last_column = 0, columns - 1
        if first_line > last_line or first_column > last_column:
            continue
        first = corners[a, 0], corners[a, 1], corners[a, 2]
        second = corners[b, 0], corners[b, 1], corners[b, 2]
        third = corners[c, 0], corners[c, 1], corners[c, 2]
        p, q, r, volume = edge_planes(first, second, third)
        for column in range(first_column, last_column + 1):
            start = (
                column + columns if column < 0 else column - columns if column >= columns else column
            ) * lines
            for line in range(first_line, last_line + 1):
                i = np.uint32(start + line)  # Unsigned, so that Numba skips its test for a negative index.
                x, y, z = rays[i, 0], rays[i, 1], rays[i, 2]
                u, v = x * p[0] + y * p[1] + z * p[2], x * q[0] + y * q[1] + z * q[2]
                w = x * r[0] + y * r[1] + z * r[2]
                distance = volume / (u + v + w)
                hit = (min(u * volume, v * volume, w * volume) >= 0) & (distance > 0) & (distance < ranges[i])
                ranges[i] = distance if hit else ranges[i]
                owners[i] = owner if hit else owners[i]
