"""Algorithm 1 of SimMining-3D: boxes, point classes, crops and difficulty, all from recorded poses."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from pydantic import Field

from pitsight.arrays import Floats, Ints
from pitsight.geometry.boxes import enclosing_box, inside
from pitsight.geometry.transforms import heading, transform
from pitsight.items import SPLITS, Recording, SplitSize
from pitsight.lidar.dataset import DatasetFiles, Frame, LabelledObject, LabelledSite, difficulty
from pitsight.lidar.recording import Poses, RecordedObject, RecordingFiles, Run
from pitsight.settings import Settings, parse
from pitsight.store import Store
from pitsight_annotation.annotate import SiteSummary
from pitsight_annotation.splits import SplitSettings, split_of_site


class LabelSettings(Settings):
    min_move_m: float = Field(1.0, ge=0)
    min_turn_rad: float = Field(0.1, ge=0)
    """A frame is kept once the sensor, or any part of an object, has moved or turned this much."""
    splits: SplitSettings = SplitSettings()


def settings(values: Mapping[str, Any]) -> LabelSettings:
    return parse(LabelSettings, values)


def label_site(
    recording: Recording, values: Mapping[str, Any], site: int, store: Store, data: str
) -> SiteSummary:
    rules, source, target = settings(values), RecordingFiles(store, recording.data), DatasetFiles(store, data)
    recorded, split, frames = source.site(site), split_of_site(site, rules.splits), []
    for run in recorded.runs:
        poses = source.poses(run)
        classes = np.array([0, *(1 + recording.classes.index(item.label) for item in run.objects)], np.uint8)
        for index in distinct_frames(poses, rules):
            name = run.frames[index]
            instances = source.instances(name)
            objects, crops = _visible_objects(run, poses, index, source.points(name), instances)
            frames.append(Frame(id=name, group=recorded.name, split=split, objects=objects))
            store.copy(source.points_key(name), target.points_key(name))
            target.put_labels(frames[-1], classes[instances], crops)
    target.put_site(site, LabelledSite(frames=frames))
    return SiteSummary(
        splits={split: _size([frame for frame in frames if frame.split == split]) for split in SPLITS}
    )


def distinct_frames(poses: Poses, rules: LabelSettings) -> Iterator[int]:
    """Thin a run to the frames that differ enough from the last one kept."""
    bodies = np.concatenate([poses.world_from_sensor[:, None], poses.world_from_part], axis=1)
    last = bodies[0]
    yield 0
    for index, now in enumerate(bodies[1:], 1):
        moved = np.linalg.norm(now[:, :3, 3] - last[:, :3, 3], axis=1).max()
        cosine = ((now[:, :3, :3] * last[:, :3, :3]).sum(axis=(1, 2)).min() - 1) / 2
        if moved >= rules.min_move_m or np.arccos(np.clip(cosine, -1, 1)) >= rules.min_turn_rad:
            last = now
            yield index


def box_from_poses(item: RecordedObject, poses: Poses, index: int) -> Floats:
    """The tightest upright box, in the sensor's frame, around all parts as they stand in that frame."""
    sensor_from_part = (
        np.linalg.inv(poses.world_from_sensor[index]) @ poses.world_from_part[index, item.parts]
    )
    outline = [
        transform(matrix, poses.outlines[part])
        for matrix, part in zip(sensor_from_part, item.parts, strict=True)
    ]
    return enclosing_box(np.concatenate(outline), heading(sensor_from_part[0]))


def _visible_objects(
    run: Run, poses: Poses, index: int, points: Floats, instances: Ints
) -> tuple[list[LabelledObject], list[Floats]]:
    hits = np.bincount(instances, minlength=len(run.objects) + 1)[1:]
    objects, crops = [], []
    for item, own in zip(run.objects, hits.tolist(), strict=True):
        box = box_from_poses(item, poses, index)
        crop = points.compress(inside(points, box), axis=0)
        if own or len(crop):
            level = difficulty(box[2], len(crop))
            objects.append(
                LabelledObject(label=item.label, box=tuple(box), points=len(crop), hits=own, difficulty=level)
            )
            crops.append(crop)
    return objects, crops


def _size(frames: list[Frame]) -> SplitSize:
    scored = Counter(item.label for frame in frames for item in frame.objects if item.difficulty)
    return SplitSize(frames=len(frames), objects=dict(scored))
