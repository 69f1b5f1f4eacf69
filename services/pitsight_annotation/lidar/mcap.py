"""Recordings and datasets as MCAP, to look at in Foxglove or RViz."""

from pathlib import Path

import numpy as np

from pitsight.geometry.transforms import pose
from pitsight.items import Dataset, Recording
from pitsight.lidar.dataset import samples
from pitsight.lidar.recording import RecordingFiles
from pitsight.ros.mcap import McapWriter, ShownBox, writing_mcap
from pitsight.store import Readable

TASK = "lidar"
SECOND_NS = 10**9


def write(store: Readable, item: Recording | Dataset, folder: Path, final: Path) -> int:
    with writing_mcap(folder / f"{item.name}.mcap") as writer:
        return (
            _recording(store, item, writer) if isinstance(item, Recording) else _dataset(store, item, writer)
        )


def _recording(store: Readable, recording: Recording, writer: McapWriter) -> int:
    """Stamps are kept, but a run that would go back in time follows a second after the one before."""
    files, last_ns = RecordingFiles(store, recording.data), 0
    for site in range(len(recording.sites)):
        for run in files.site(site).runs:
            poses = files.poses(run)
            stamps_ns = np.rint(poses.times_s * 1e6).astype(np.int64) * 1000
            stamps_ns += last_ns + SECOND_NS - stamps_ns.min() if stamps_ns.min() <= last_ns else 0
            last_ns = int(stamps_ns.max())
            for index, (frame, stamp_ns) in enumerate(zip(run.frames, stamps_ns.tolist(), strict=True)):
                level = poses.world_from_sensor[index] @ poses.level_from_sensor.T
                boxes = [
                    ShownBox(poses.box(one, index), one.label, recording.classes.index(one.label))
                    for one in run.objects
                ]
                bases = {
                    f"{shown.caption}/{number}": level
                    @ pose(shown.box[:3] - (0, 0, shown.box[5] / 2), shown.box[6])
                    for number, shown in enumerate(boxes)
                }
                writer.poses(
                    stamp_ns, "world", {"lidar": poses.world_from_sensor[index], "level": level, **bases}
                )
                writer.cloud(stamp_ns, "lidar", files.rows(frame))
                writer.boxes("/objects", stamp_ns, "level", boxes)
    return recording.frames


def _dataset(store: Readable, dataset: Dataset, writer: McapWriter) -> int:
    count = 0
    for count, sample in enumerate(samples(store, dataset), 1):
        boxes = [
            ShownBox(np.array(one.box), one.label, dataset.classes.index(one.label))
            for one in sample.frame.objects
        ]
        writer.poses(count * SECOND_NS, "world", {"lidar": np.eye(4)})
        writer.cloud(count * SECOND_NS, "lidar", sample.rows())
        writer.boxes("/objects", count * SECOND_NS, "lidar", boxes)
    return count
