"""Recording a simulated mine with a LiDAR and perhaps a camera, one site per shard."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from pitsight.catalog import Catalog
from pitsight.errors import InputError
from pitsight.geometry.transforms import pose
from pitsight.items import Recording
from pitsight.lidar.recording import Poses, RecordedObject, RecordingFiles, Run, Site
from pitsight.settings import parse
from pitsight.store import Store, digest
from pitsight_capture import lidar
from pitsight_capture.camera.filming import Crew
from pitsight_capture.mine import looks, world
from pitsight_capture.mine.settings import MineSettings, mine_settings
from pitsight_capture.own.belongings import Belongings
from pitsight_capture.simulate import Outline, frames_of_site, random_stream
from pitsight_capture.staging import Take

CAMERA_OFFSET_M = (0.0, 0.2, 0.0)
"""From the LiDAR, along its mount's axes."""


def outline(values: Mapping[str, Any], catalog: Catalog) -> Outline:
    settings = mine_settings(values)
    backgrounds = [catalog.get(Recording, name) for name in settings.backgrounds]
    if labelled := [recording.name for recording in backgrounds if recording.knows_objects]:
        raise InputError(f"Recording '{labelled[0]}' has objects, which would go unlabelled in a background.")
    return Outline(
        task="camera" if settings.camera else "lidar",
        other_tasks=["lidar"] if settings.camera and settings.scans else [],
        settings=settings.model_dump(mode="json"),
        classes=settings.classes,
        frames=settings.frames,
        sites=[_site_name(settings, site) for site in range(settings.site_count)],
        inputs=backgrounds,
    )


def record_site(outline: Outline, site: int, store: Store, data: str) -> None:
    settings, files = parse(MineSettings, outline.settings), RecordingFiles(store, data)
    frames = frames_of_site(settings.frames, settings.site_count, site)
    runs = [
        frames[start : start + settings.frames_per_run]
        for start in range(0, len(frames), settings.frames_per_run)
    ]
    stage = world.stage(
        settings, site, [len(run) for run in runs], Belongings.load(settings, outline.inputs, store)
    )
    recorded, stream = [], partial(random_stream, settings.seed, site)
    crew = settings.camera and Crew(
        settings.camera, looks.coloured(stage.scenery, stream(5)), store, data, stream(6)
    )
    for number, (run_frames, take) in enumerate(zip(runs, stage.takes, strict=True)):
        run = Run(
            id=f"{site}-{number}", frames=[f"{frame:06d}" for frame in run_frames], objects=_objects(take)
        )
        if crew:
            _film(crew, take, run, stream(7, number))
        if settings.scans:
            scans = lidar.scan(settings.lidar, stage.scenery, take, stream(3, number))
            for frame, (points, instances) in zip(run.frames, scans, strict=True):
                files.put_frame(frame, points, instances)
            files.put_poses(run, _poses(take))
            recorded.append(run)
    files.put_site(site, Site(name=outline.sites[site], runs=recorded))
    if crew:
        crew.finish(site, outline.sites[site])


def _film(crew: Crew, take: Take, run: Run, rng: np.random.Generator) -> None:
    """A picture is named after its scan, and after its camera if there are several."""
    setup = crew.set_up(rng)
    cameras = range(len(setup.mount_from_cameras))
    names = (f"{frame}-{camera}" if len(cameras) > 1 else frame for frame in run.frames for camera in cameras)
    beside = replace(
        looks.in_livery(take, rng),
        world_from_mount=take.world_from_mount @ pose(CAMERA_OFFSET_M, _aim(take, rng)),
    )
    crew.film(beside, setup, names, rng)


def _aim(take: Take, rng: np.random.Generator) -> float:
    """On a machine the camera looks ahead; on a trailer, roughly towards something large and near."""
    if take.carrier or not take.actors:
        return 0.0
    mount_from_world = np.linalg.inv(take.world_from_mount[0])
    spots = np.array([(mount_from_world @ actor.world_from_part[0, 0])[:3, 3] for actor in take.actors])
    sizes = np.array([np.ptp(actor.parts[0].vertices, axis=0).max() for actor in take.actors])
    weights = (sizes / np.linalg.norm(spots, axis=1)) ** 2
    x, y, _ = rng.choice(spots, p=weights / weights.sum())
    return float(np.arctan2(y, x) + rng.uniform(-0.6, 0.6))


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
