"""The two pillar grids of the `relief` detector.

Every feature is a difference of coordinates, and every pooling over points is a minimum or a maximum.
So neither a cloud's position, nor its altitude, nor the order of its points can change them.
Lengths are in units: one unit is a metre for objects about 25 m long.
"""

import numpy as np

from pitsight.arrays import Floats, compiled

CHANNELS = 16

OVERVIEW_CELL = 2.0
LEVEL_REACH = 6
"""The local level is the mean floor of the occupied pillars within this many cells."""
FLOOR_REACH = 2
OVERVIEW_SLICES, OVERVIEW_SLICE = 7, 2.0

CLOSE_UP_CELL = 0.8
CLOSE_UP_SLICES, CLOSE_UP_SLICE = 14, 1.5


@compiled
def overview(points: Floats, corner: Floats, unit: float, features: Floats) -> Floats:
    """Fill zeroed `features` (16, X, Y) for the grid that starts at `corner`; give each cell's local level.

    Channels: occupied; floor and top over the local level; thickness; floor over the lowest floor nearby;
    the points' extent within the cell (4); occupancy in slices above that lowest floor (7).
    """
    _, rows, columns = features.shape
    x0, y0, per_metre = corner[0], corner[1], 1 / (OVERVIEW_CELL * unit)
    # Maxima are kept as minima of the negative, so one fill value serves.
    bounds = np.full((rows * columns, 6), np.inf)
    cells = np.full(len(points), -1, np.int32)
    for n in range(len(points)):
        u, v, z = (points[n, 0] - x0) * per_metre, (points[n, 1] - y0) * per_metre, points[n, 2]
        if 0 <= u < rows and 0 <= v < columns:
            cell = np.uint32(int(u) * columns + int(v))
            cells[n] = cell
            for k, value in enumerate((z, -z, u, -u, v, -v)):
                bounds[cell, k] = min(bounds[cell, k], value)
    floors = bounds[:, 0].copy().reshape(rows, columns)
    level, lowest = _local_mean(floors), np.empty(rows * columns)
    for i in range(rows):
        for j in range(columns):
            cell, floor = np.uint32(i * columns + j), floors[i, j]
            if floor == np.inf:
                continue
            nearby = floor
            for a in range(max(i - FLOOR_REACH, 0), min(i + FLOOR_REACH + 1, rows)):
                for b in range(max(j - FLOOR_REACH, 0), min(j + FLOOR_REACH + 1, columns)):
                    nearby = min(nearby, floors[a, b])
            lowest[cell], top = nearby, -bounds[cell, 1]
            features[0, i, j] = 1
            for k, rise in enumerate((floor - level[i, j], top - level[i, j], top - floor, floor - nearby)):
                features[1 + k, i, j] = min(max(rise / (5 * unit), -4), 4)
            features[5, i, j], features[6, i, j] = bounds[cell, 2] - i - 0.5, -bounds[cell, 3] - i - 0.5
            features[7, i, j], features[8, i, j] = bounds[cell, 4] - j - 0.5, -bounds[cell, 5] - j - 0.5
    slices, per_slice = (
        features[CHANNELS - OVERVIEW_SLICES :].reshape(OVERVIEW_SLICES, -1),
        1 / (OVERVIEW_SLICE * unit),
    )
    for n in range(len(points)):
        if cells[n] >= 0:
            cell = np.uint32(cells[n])
            # The first slice is centred one step up: the ground itself is told by the other channels.
            height = min((points[n, 2] - lowest[cell]) * per_slice, OVERVIEW_SLICES + 1.0)
            k = int(height)
            if k < OVERVIEW_SLICES:
                slices[k, cell] = max(slices[k, cell], height - k)
            if 0 < k <= OVERVIEW_SLICES:
                slices[k - 1, cell] = max(slices[k - 1, cell], k + 1 - height)
    return level


@compiled
def _local_mean(floors: Floats) -> Floats:
    """NaN where no pillar within reach is occupied."""
    rows, columns = floors.shape
    sums = np.zeros((rows + 1, columns + 1, 2))
    for i in range(rows):
        total = count = 0.0
        for j in range(columns):
            if floors[i, j] != np.inf:
                total, count = total + floors[i, j], count + 1
            sums[i + 1, j + 1, 0], sums[i + 1, j + 1, 1] = (
                sums[i, j + 1, 0] + total,
                sums[i, j + 1, 1] + count,
            )
    mean = np.empty((rows, columns))
    for i in range(rows):
        a, b = max(i - LEVEL_REACH, 0), min(i + LEVEL_REACH + 1, rows)
        for j in range(columns):
            c, d = max(j - LEVEL_REACH, 0), min(j + LEVEL_REACH + 1, columns)
            total = sums[b, d, 0] - sums[a, d, 0] - sums[b, c, 0] + sums[a, c, 0]
            count = sums[b, d, 1] - sums[a, d, 1] - sums[b, c, 1] + sums[a, c, 1]
            mean[i, j] = total / count if count else np.nan
    return mean


@compiled
def close_up(points: Floats, view: Floats, unit: float, features: Floats) -> None:
    """Fill zeroed `features` (16, X, Y) for the volume centred on and aligned with `view` (x, y, z, yaw).

    Channels: in 14 slices, how near the nearest point is to each voxel's centre, which places a surface
    more finely than the grid; then each pillar's top and floor.
    """
    _, rows, columns = features.shape
    # A rim of one voxel takes the spill of points at the edge, so that the loop needs no tests.
    nearness = np.zeros((rows + 2, columns + 2, CHANNELS + 2), np.float32)
    x0, y0, z0 = view[0], view[1], view[2]
    cos, sin = np.cos(view[3]) / (CLOSE_UP_CELL * unit), np.sin(view[3]) / (CLOSE_UP_CELL * unit)
    per_slice, top = 1 / (CLOSE_UP_SLICE * unit), CLOSE_UP_SLICES + 1
    for n in range(len(points)):
        dx, dy = points[n, 0] - x0, points[n, 1] - y0
        u, v = dx * cos + dy * sin + (rows + 1) / 2, dy * cos - dx * sin + (columns + 1) / 2
        w = (points[n, 2] - z0) * per_slice + top / 2
        if 0 <= u < rows + 1 and 0 <= v < columns + 1 and 0 <= w < top:
            i, j, k = np.uint32(u), np.uint32(v), np.uint32(w)
            du, dv, dw = np.float32(u - i), np.float32(v - j), np.float32(w - k)
            one = np.float32(1)
            for a, along in ((i + np.uint32(0), one - du), (i + np.uint32(1), du)):
                for b, across in ((j + np.uint32(0), one - dv), (j + np.uint32(1), dv)):
                    weight, above = along * across, k + np.uint32(1)
                    nearness[a, b, k] = max(nearness[a, b, k], weight * (one - dw))
                    nearness[a, b, above] = max(nearness[a, b, above], weight * dw)
            a, b = np.uint32(u + 0.5), np.uint32(v + 0.5)
            nearness[a, b, CHANNELS] = max(nearness[a, b, CHANNELS], np.float32(w / top))
            nearness[a, b, CHANNELS + 1] = max(nearness[a, b, CHANNELS + 1], np.float32(1 - w / top))
    for channel in range(CHANNELS):
        source = channel + (1 if channel < CLOSE_UP_SLICES else 2)
        for row in range(rows):
            for column in range(columns):
                features[channel, row, column] = nearness[row + 1, column + 1, source]
