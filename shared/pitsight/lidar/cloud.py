"""A cloud's usable points, and finding those near a place."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from pitsight.arrays import Array, Floats, Ints, Mask, compiled
from pitsight.errors import InputError

MAX_POINTS = 100_000_000
MAX_SPAN_M = 2e7
FLOAT32_IS_FINE_M = 1e4
LATTICE_M = 0.02
ROUND_UP_FROM = 0.5183
"""Not a half, on which coordinates in whole millimetres would tie."""


@dataclass(frozen=True)
class Cloud:
    points: Floats
    """(N, 3) in float64, so that survey coordinates stay exact. A detector may add columns of its own."""
    low: Floats
    high: Floats
    """Opposite corners of the points' bounds."""
    dropped: int = 0
    source_units_m: tuple[float, float] = (1.0, 1.0)
    """The horizontal and vertical unit of the file. The points are in metres regardless."""
    in_scan_order: bool = True
    """False once the points have been sorted by place."""
    intensity: Floats | None = None
    """(N,), on the sensor's own scale."""

    @classmethod
    def of(cls, rows: ArrayLike) -> "Cloud":
        """Keep the rows that are finite, and not the (0, 0, 0) that a sensor writes for no return."""
        table = as_xyz(rows)
        points = _usable(np.ascontiguousarray(table, np.float32 if table.dtype == np.float32 else np.float64))
        low, high = _bounds(points)
        if len(points) and not (high / 2 - low / 2 <= MAX_SPAN_M / 2).all():
            raise InputError(
                "The cloud spans more than 20,000 km; check its format, and that it is in metres."
            )
        intensity = _intensity(np.asarray(rows))
        if intensity is not None and len(points) < len(table):
            intensity = intensity[np.isfinite(table).all(axis=1) & table.any(axis=1)]
        return cls(points, low, high, len(table) - len(points), intensity=intensity)

    def rows(self) -> Floats:
        """For storing: with any intensity, and in float32 unless that would round by millimetres."""
        rows = self.points if self.intensity is None else np.column_stack([self.points, self.intensity])
        is_near = not len(rows) or abs(np.array([self.low, self.high])).max() < FLOAT32_IS_FINE_M
        return rows.astype(np.float32) if is_near else rows

    def with_points(self, points: Floats) -> "Cloud":
        low, high = _bounds(points)
        return replace(self, points=points, low=low, high=high, intensity=None)

    def only(self, mask: Mask) -> "Cloud":
        return self if mask.all() else self.with_points(self.points.compress(mask, axis=0))

    def snapped(self) -> "Cloud":
        """On the compact encoding's lattice, which starts at the cloud's corner and so moves with it."""
        if not len(self.points):
            return self
        return replace(
            self, points=_snapped(self.points, self.low), high=_snapped(self.high[None], self.low)[0]
        )


@compiled
def lattice_index(offset_m: float, step_m: float) -> int:
    return int(offset_m * (1 / step_m) + (1 - ROUND_UP_FROM))


@compiled
def _snapped(points: Floats, low: Floats) -> Floats:
    snapped = np.empty_like(points)
    for i in range(len(points)):
        for axis in range(3):
            snapped[i, axis] = low[axis] + lattice_index(points[i, axis] - low[axis], LATTICE_M) * LATTICE_M
    return snapped


def as_xyz(rows: ArrayLike) -> Floats:
    """(N, 3) from a table whose first columns are x, y and z, an organised cloud, or named fields."""
    try:
        table = np.asarray(rows)
    except ValueError as error:
        raise InputError("The rows of points differ in length; give x, y and z for each.") from error
    fields = {name.lower(): name for name in table.dtype.names or ()}
    require_point_count(table.size if fields else int(np.prod(table.shape[:-1])))
    if fields:
        if not {"x", "y", "z"} <= fields.keys():
            raise InputError(f"The points need the fields x, y and z, but have {', '.join(fields.values())}.")
        table = np.stack([table[fields[axis]].ravel() for axis in "xyz"], axis=1)
    if table.size == 0 and table.shape[:1] == (0,):
        return np.empty((0, 3))
    if table.dtype.kind not in "fiu" or table.ndim not in (2, 3) or table.shape[-1] < 3:
        raise InputError(
            f"Points must be numbers of shape (N, 3 or more), not {table.dtype} of shape {table.shape}."
        )
    if table.shape[-1] > 32:
        raise InputError(
            f"Points of shape {table.shape} look transposed; give one row of x, y, z for each point."
        )
    return table[..., :3].reshape(-1, 3)


def _intensity(table: Array) -> Floats | None:
    fields = {name.lower(): name for name in table.dtype.names or ()}
    if fields:
        column = table[fields["intensity"]] if "intensity" in fields else None
    else:
        column = table[..., 3] if table.ndim > 1 and table.shape[-1] > 3 else None
    if column is None or column.size != (table.size if fields else table.size // table.shape[-1]):
        return None
    values: Floats = np.nan_to_num(column.astype(np.float32).ravel(), copy=False, posinf=0, neginf=0)
    return values


@compiled
def _bounds(points: Floats) -> tuple[Floats, Floats]:
    x_low = y_low = z_low = np.inf
    x_high = y_high = z_high = -np.inf
    for i in range(len(points)):
        x, y, z = points[i, 0], points[i, 1], points[i, 2]
        x_low, y_low, z_low = min(x_low, x), min(y_low, y), min(z_low, z)
        x_high, y_high, z_high = max(x_high, x), max(y_high, y), max(z_high, z)
    return np.array([x_low, y_low, z_low]), np.array([x_high, y_high, z_high])


@compiled
def within(points: Floats, reach_m: float) -> Mask:
    """Which points are that near the z axis."""
    mask = np.empty(len(points), np.bool_)
    for i in range(len(points)):
        mask[i] = points[i, 0] ** 2 + points[i, 1] ** 2 <= reach_m**2
    return mask


def require_point_count(count: int) -> None:
    if count > MAX_POINTS:
        raise InputError(
            f"The cloud has {count:,} points and the limit is {MAX_POINTS:,}; cut it into parts."
        )


@compiled
def _usable(table: Floats) -> Floats:
    points, count = np.empty((len(table), 3)), 0
    for i in range(len(table)):
        x, y, z = table[i, 0], table[i, 1], table[i, 2]
        if np.isfinite(x) and np.isfinite(y) and np.isfinite(z) and (x != 0 or y != 0 or z != 0):
            points[count, 0], points[count, 1], points[count, 2] = x, y, z
            count += 1
    return points[:count]


class Buckets:
    """A cloud sorted into squares. Meant for one window's worth of ground, not a whole survey."""

    def __init__(self, cloud: Cloud, side_m: float) -> None:
        self._origin, self._side_m = cloud.low[:2], side_m
        self._shape = ((cloud.high[:2] - self._origin) / side_m).astype(int) + 2
        self._points, self._starts = _sort(cloud.points, self._origin, side_m, self._shape[0], self._shape[1])

    def around(self, x: float, y: float, reach_x: float, reach_y: float) -> Floats:
        """All points within that reach along x and y, and a few more."""
        first = (np.array([x - reach_x, y - reach_y]) - self._origin) / self._side_m
        last = (np.array([x + reach_x, y + reach_y]) - self._origin) / self._side_m
        return _gather(self._points, self._starts, self._shape[0], self._shape[1], first, last)

    def occupied(self) -> Floats:
        """The centres (N, 2) of the squares that hold a point."""
        cells = np.argwhere(np.diff(self._starts).reshape(self._shape))
        centres: Floats = self._origin + (cells + 0.5) * self._side_m
        return centres


@compiled
def _sort(points: Floats, origin: Floats, side: float, rows: int, columns: int) -> tuple[Floats, Ints]:
    buckets, starts = np.empty(len(points), np.uint32), np.zeros(rows * columns + 1, np.int64)
    x, y, per_metre = origin[0], origin[1], 1 / side
    for i in range(len(points)):
        buckets[i] = int((points[i, 0] - x) * per_metre) * columns + int((points[i, 1] - y) * per_metre)
        starts[buckets[i] + 1] += 1
    starts = np.cumsum(starts)
    ordered, slots = np.empty_like(points), starts.copy()
    for i in range(len(points)):
        slot = slots[buckets[i]]
        ordered[slot, 0], ordered[slot, 1], ordered[slot, 2] = points[i, 0], points[i, 1], points[i, 2]
        slots[buckets[i]] = slot + 1
    return ordered, starts


@compiled
def _gather(points: Floats, starts: Ints, rows: int, columns: int, first: Floats, last: Floats) -> Floats:
    left, right = int(min(max(first[1], 0), columns)), int(min(max(last[1] + 1, 0), columns))
    spanned = np.arange(int(min(max(first[0], 0), rows)), int(min(max(last[0] + 1, 0), rows))) * columns
    found, source, count = (
        np.empty(3 * (starts[spanned + right] - starts[spanned + left]).sum()),
        points.ravel(),
        0,
    )
    for row in spanned:
        for value in source[3 * starts[row + left] : 3 * starts[row + right]]:
            found[count] = value
            count += 1
    return found.reshape(-1, 3)
