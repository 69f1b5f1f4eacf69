"""A site made of real scans: where their ground has room for a machine."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from pitsight.arrays import Floats
from pitsight.items import Recording
from pitsight.lidar.recording import RecordingFiles, Run
from pitsight.store import Store
from pitsight_capture.meshes import merge
from pitsight_capture.mine.ground import CELL_M, Ground, clearance_m, filled
from pitsight_capture.mine.place import Place

REACH_M = 210.0
LEVEL_M = 0.4
"""A cell whose points differ in height by more holds something."""
ROOF_CELLS = 7
"""What is level but narrower than this, and raised above what is around it, is a roof."""
GAP_M, GAP_SHARE = 2.0, 0.08
"""Between two lines of a scan, the ground is trusted this far from a point, and further with range."""


@dataclass(frozen=True)
class Scan:
    files: RecordingFiles[Store]
    run: Run
    frame: str


def scans_of(store: Store, recordings: Sequence[Recording]) -> list[Scan]:
    """In the order in which they were taken."""
    return [
        Scan(files, run, frame)
        for recording in recordings
        for files in [RecordingFiles(store, recording.data)]
        for site in range(len(recording.sites))
        for run in files.site(site).runs
        for frame in run.frames
    ]


def place_in(points: Floats) -> Place:
    """For a level cloud with the sensor at its origin."""
    points = points[abs(points[:, :2]).max(axis=1) < REACH_M]
    half = int(abs(points[:, :2]).max(initial=CELL_M) / CELL_M) + 2
    ticks = CELL_M * np.arange(-half, half + 1.0)
    floors, tops = np.full((2, len(ticks), len(ticks)), np.inf) * np.array([1, -1])[:, None, None]
    cells = Ground(ticks, ticks, floors).cell(points[:, :2])
    np.minimum.at(floors, cells, points[:, 2])
    np.maximum.at(tops, cells, points[:, 2])
    is_seen, nearest = np.isfinite(floors), filled(floors)[0]
    is_ground = (
        is_seen & (tops - floors < LEVEL_M) & (nearest - ndimage.grey_opening(nearest, ROOF_CELLS) < LEVEL_M)
    )
    heights, gap_m = filled(np.where(is_ground, floors, np.inf))
    ground = Ground(ticks, ticks, np.where(is_ground, heights, ndimage.uniform_filter(heights, 3)))
    is_trusted = gap_m <= GAP_M + GAP_SHARE * np.hypot(ticks[:, None], ticks)
    return Place(ground, clearance_m(is_trusted & (is_ground | ~is_seen) & ground.drivable()), merge([]))
