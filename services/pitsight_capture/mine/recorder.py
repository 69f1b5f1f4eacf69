"""Recording a simulated mine with a LiDAR, one pit per shard."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from pitsight.lidar.recording import Poses, RecordedObject, RecordingFiles, Run, Site
from pitsight.store import Store
from pitsight_capture import lidar
from pitsight_capture.mine import world
from pitsight_capture.mine.settings import MineSettings, mine_settings
from pitsight_capture.simulate import Outline
from pitsight_capture.staging import Take

FEWEST_SITES = 3
"""Even a short recording has a pit each for training, validation and test."""


def outline(values: Mapping[str, Any]) -> Outline:
    settings = mine_settings(values)
    return Outline(
        task="lidar",
        settings=settings.model_dump(mode="json"),
        classes=world.classes(settings),
        frames=settings.frames,
        sites=[_site_name(settings, site) for site in range(_site_count(settings))],
    )


def record_site(values: Mapping[str, Any], site: int, store: Store, data: str) -> None:
    settings, files = mine_settings(values), RecordingFiles(store, data)
    frames = range(*(settings.frames * index // _site_count(settings) for index in (site, site + 1)))
    runs = [
        frames[start : start + settings.frames_per_run]
        for start in range(0, len(frames), settings.frames_per_run)
    ]
    stage = world.stage(settings, site, [len(run) for run in runs])
    recorded = []
    for number, (run_frames, take) in enumerate(zip(runs, stage.takes, strict=True)):
        run = Run(
            id=f"{site}-{number}", frames=[f"{frame:06d}" for frame in run_frames], objects=_objects(take)
        )
        noise = np.random.default_rng(np.random.SeedSequence(settings.seed, spawn_key=(site, 3, number)))
        for frame, (points, instances) in zip(
            run.frames, lidar.scan(settings.lidar, stage.scenery, take, noise), strict=True
        ):
            files.put_frame(frame, points, instances)
        files.put_poses(run, _poses(take))
        recorded.append(run)
    files.put_site(site, Site(name=_site_name(settings, site), runs=recorded))


def _site_count(settings: MineSettings) -> int:
    return max(math.ceil(settings.frames / settings.frames_per_site), min(settings.frames, FEWEST_SITES))


def _site_name(settings: MineSettings, site: int) -> str:
    return f"pit-{settings.seed}-{site}"


def _objects(take: Take) -> list[RecordedObject]:
    ends = np.cumsum([len(actor.parts) for actor in take.actors], dtype=int)
    return [
        RecordedObject(label=actor.label, parts=list(range(end - len(actor.parts), end)))
        for actor, end in zip(take.actors, ends, strict=True)
    ]


def _poses(take: Take) -> Poses:
    none = np.empty((len(take.times_s), 0, 4, 4))
    world_from_part = np.concatenate([none, *(actor.world_from_part for actor in take.actors)], axis=1)
    outlines = [part.vertices for actor in take.actors for part in actor.parts]
    return Poses(take.times_s, take.world_from_sensor, world_from_part, outlines)
