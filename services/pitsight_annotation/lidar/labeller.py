"""Algorithm 1 of SimMining-3D: boxes, point classes, crops and difficulty, all from recorded poses."""

from collections.abc import Iterator

import numpy as np
from pydantic import Field

from pitsight.arrays import Floats, to_npy
from pitsight.geometry.transforms import transform
from pitsight.items import Recording
from pitsight.lidar.dataset import DatasetFiles, Frame
from pitsight.lidar.recording import FEWEST_FRAMES_TO_SPLIT, Poses, RecordingFiles
from pitsight.parts import put_frames
from pitsight.settings import Settings
from pitsight.store import Store
from pitsight_annotation.annotate import SiteSummary
from pitsight_annotation.lidar.frames import Box, labelled
from pitsight_annotation.splits import SplitSettings, split_of_site, split_sizes

WHY_FEWER = "little moved between them; `min_move_m: 0` keeps all."


class LabelSettings(Settings):
    min_move_m: float = Field(1.0, ge=0)
    min_turn_rad: float = Field(0.1, ge=0)
    """A frame is kept once the sensor, or any part of an object, has moved or turned this much."""
    splits: SplitSettings = SplitSettings()


def label_site(recording: Recording, rules: LabelSettings, site: int, store: Store, data: str) -> SiteSummary:
    source, target = RecordingFiles(store, recording.data), DatasetFiles(store, data)
    recorded, split, frames = source.site(site), split_of_site(site, rules.splits), []
    # Where one stretch of a recording ends and the next begins, a gap keeps two splits apart.
    gap_s = recorded.follows_s if site and split_of_site(site - 1, rules.splits) != split else None
    is_brief = len(recording.sites) == 1 and recording.frames < FEWEST_FRAMES_TO_SPLIT
    opens_at = None
    for run in recorded.runs:
        poses = source.poses(run)
        opens_at = poses.times_s[0] + (gap_s or 0) if opens_at is None else opens_at
        first = int(np.count_nonzero(poses.times_s < opens_at)) if gap_s else 0
        for index in range(len(run.frames)) if is_brief else distinct_frames(poses, rules, first):
            name = run.frames[index]
            points = _level_points(source, target, name, poses.level_from_sensor)
            boxes = [Box(item.label, poses.box(item, index)) for item in run.objects]
            instances = source.instances(name) if run.has_instances else None
            objects, point_classes, crops = labelled(points, boxes, recording.classes, instances)
            frames.append(Frame(id=name, group=recorded.name, split=split, objects=objects))
            target.put_labels(frames[-1], point_classes, crops)
    put_frames(store, data, site, frames)
    return SiteSummary(splits=split_sizes(frames))


def _level_points(
    source: RecordingFiles[Store], target: DatasetFiles[Store], frame: str, tilt: Floats
) -> Floats:
    """Put a frame's points in the dataset, without the sensor's tilt."""
    rows = source.rows(frame)
    if np.array_equal(tilt, np.eye(4)):
        source.store.copy(source.points_key(frame), target.points_key(frame))
    else:
        rows[:, :3] = transform(tilt, rows[:, :3])
        target.store.put(target.points_key(frame), to_npy(rows))
    return np.ascontiguousarray(rows[:, :3])


def distinct_frames(poses: Poses, rules: LabelSettings, first: int = 0) -> Iterator[int]:
    """Thin a run to the frames that differ enough from the last one kept."""
    bodies = np.concatenate([poses.world_from_sensor[:, None], poses.world_from_part], axis=1)
    last = bodies[min(first, len(bodies) - 1)]
    for index, now in enumerate(bodies[first:], first):
        moved = np.linalg.norm(now[:, :3, 3] - last[:, :3, 3], axis=1).max()
        cosine = ((now[:, :3, :3] * last[:, :3, :3]).sum(axis=(1, 2)).min() - 1) / 2
        if (
            index == first
            or moved >= rules.min_move_m
            or np.arccos(np.clip(cosine, -1, 1)) >= rules.min_turn_rad
        ):
            last = now
            yield index
