"""Storing scans as they come, and making a recording of them once all poses are in."""

from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import groupby

import numpy as np

from pitsight.arrays import Floats, Ints
from pitsight.errors import InputError
from pitsight.items import Recording
from pitsight.lidar.recording import FEWEST_FRAMES_TO_SPLIT, Poses, RecordedObject, RecordingFiles, Run, Site
from pitsight.ros.messages import Scan
from pitsight.store import Store, digest
from pitsight_capture.ingest.objects import ImportSettings
from pitsight_capture.ingest.placing import Placing

WRITES_AT_ONCE = 4
JITTER_NS = 250_000_000
BLOCKS, FEWEST_BLOCK_FRAMES = 10, 16
GAP_SHARE, LONGEST_GAP_S = 0.2, 10.0
"""Of a block, at its start, where it follows one of another split."""


class Recorder:
    def __init__(self, files: RecordingFiles[Store], pool: ThreadPoolExecutor) -> None:
        self._files, self._pool = files, pool
        self._writes: deque[Future[None]] = deque()
        self._stamps_ns: list[int] = []
        self._mark, self._empty = "", 0
        self.frame_id = ""

    def __len__(self) -> int:
        return len(self._stamps_ns)

    @property
    def times_s(self) -> Floats:
        return np.array(self._stamps_ns, np.float64) * 1e-9

    def add(self, scan: Scan, in_order: bool = False) -> None:
        if in_order and self._stamps_ns and scan.stamp_ns < self._stamps_ns[-1] - JITTER_NS:
            raise InputError(
                f"The stamps go back from {self._stamps_ns[-1] / 1e9:.1f} to "
                f"{scan.stamp_ns / 1e9:.1f} s, as after a "
                "reset, so poses cannot be told apart; record or import each run by itself."
            )
        if not len(scan.cloud.points):
            self._empty += 1
            return
        if not self._stamps_ns:
            self._mark, self.frame_id = (
                digest(str(scan.stamp_ns), str(scan.cloud.points.sum()))[:10],
                scan.frame_id,
            )
        if scan.frame_id != self.frame_id:
            raise InputError(
                f"The topic mixes clouds of '{self.frame_id}' and '{scan.frame_id}'; record them apart."
            )
        if len(self._writes) == WRITES_AT_ONCE:
            self._writes.popleft().result()
        frame = _frame(len(self))
        self._writes.append(self._pool.submit(lambda: self._files.put_points(frame, scan.cloud.rows())))
        self._stamps_ns.append(scan.stamp_ns)

    def finish(self, name: str, source: str, settings: ImportSettings, placing: Placing) -> Recording:
        """Each site is a stretch of time, so that a split never holds the neighbours of another's frames."""
        for write in self._writes:
            write.result()
        for index in np.flatnonzero(~placing.is_usable):
            self._files.store.delete(self._files.points_key(_frame(int(index))))
        usable, times_s = np.flatnonzero(placing.is_usable), self.times_s
        count = 1 if len(usable) < FEWEST_FRAMES_TO_SPLIT else min(len(usable) // FEWEST_BLOCK_FRAMES, BLOCKS)
        sites = [f"{self._mark}-{number}" for number in range(count)]
        for number, block in enumerate(np.array_split(usable, count)):
            stretches = groupby(block, key=lambda index: placing.is_present[index].tobytes())
            runs = [self._run(np.array(list(indices)), times_s, placing) for _, indices in stretches]
            gap_s = min(GAP_SHARE * float(np.ptp(times_s[block])), LONGEST_GAP_S)
            self._files.put_site(
                number, Site(name=sites[number], runs=runs, follows_s=gap_s if number else None)
            )
        return Recording(
            name=name,
            task="lidar",
            classes=list(dict.fromkeys(rule.label for rule in placing.rules)),
            data=self._files.data,
            settings=settings.model_dump(mode="json"),
            source=f"imported from {source}",
            frames=len(usable),
            sites=sites,
            knows_objects=bool(placing.rules),
            notes=[*placing.notes, *[f"Left out {self._empty} scans with no point."] * bool(self._empty)],
        )

    def _run(self, indices: Ints, times_s: Floats, placing: Placing) -> Run:
        present = np.flatnonzero(placing.is_present[indices[0]])
        rules = [placing.rules[index] for index in present]
        run = Run(
            id=str(indices[0]),
            frames=list(map(_frame, indices)),
            objects=[RecordedObject(label=rule.label, parts=[part]) for part, rule in enumerate(rules)],
            has_instances=False,
        )
        poses = Poses(
            times_s[indices],
            placing.world_from_sensor[indices],
            placing.world_from_base[indices][:, present],
            [rule.outline for rule in rules],
            placing.level_from_sensor,
        )
        self._files.put_poses(run, poses)
        return run


def _frame(index: int) -> str:
    return f"{index:06d}"
