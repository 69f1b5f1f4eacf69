"""Recording a simulated mine with a LiDAR, one site per shard."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from pitsight.catalog import Catalog
from pitsight.errors import InputError
from pitsight.items import Recording
from pitsight.lidar.recording import Poses, RecordedObject, RecordingFiles, Run, Site
from pitsight.settings import parse
from pitsight.store import Store, digest
from pitsight_capture import lidar
from pitsight_capture.mine import world
from pitsight_capture.mine.settings import MineSettings, mine_settings
from pitsight_capture.own.belongings import Belongings
from pitsight_capture.simulate import Outline
from pitsight_capture.staging import Take


def outline(values: Mapping[str, Any], catalog: Catalog) -> Outline:
    settings = mine_settings(values)
    backgrounds = [catalog.get(Recording, name) for name in settings.backgrounds]
    if labelled := [recording.name for recording in backgrounds if recording.knows_objects]:
        raise InputError(f"Recording '{labelled[0]}' has objects, which would go unlabelled in a background.")
    return Outline(
        task="lidar",
        settings=settings.model_dump(mode="json"),
        classes=settings.classes,
        frames=settings.frames,
        sites=[_site_name(settings, site) for site in range(settings.site_count)],
        inputs=backgrounds,
    )


def record_site(outline: Outline, site: int, store: Store, data: str) -> None:
    settings, files = parse(MineSettings, outline.settings), RecordingFiles(store, data)
    frames = range(*(settings.frames * index // settings.site_count for index in (site, site + 1)))
    runs = [
        frames[start : start + settings.frames_per_run]
        for start in range(0, len(frames), settings.frames_per_run)
    ]
    stage = world.stage(
        settings, site, [len(run) for run in runs], Belongings.load(settings, outline.inputs, store)
    )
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


def _site_name(settings: MineSettings, site: int) -> str:
    ground = settings.backgrounds or ([settings.terrain.sha256] if settings.terrain else [])
    return f"{f'own-{digest(*ground)[:6]}' if ground else 'pit'}-{settings.seed}-{site}"


def _objects(take: Take) -> list[RecordedObject]:
    ends = np.cumsum([len(actor.parts) for actor in take.actors], dtype=int)
    return [
        RecordedObject(label=actor.label, parts=list(range(end - len(actor.parts), end)))
        for actor, end in zip(take.actors, ends, strict=True)
    ]


def _poses(take: Take) -> Poses:
    none = np.empty((len(take.times_s), 0, 4, 4))
    world_from_part = np.concatenate([none, *(actor.world_from_part for actor in take.actors)], axis=1)
    outlines = [part.outline for actor in take.actors for part in actor.parts]
    return Poses(take.times_s, take.world_from_sensor, world_from_part, outlines, take.level_from_sensor)
