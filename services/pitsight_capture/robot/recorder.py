"""Driving and filming a robot's world, one layout per shard."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from pitsight.arrays import Floats, Ints
from pitsight.camera.images import to_jpeg
from pitsight.catalog import Catalog
from pitsight.geometry.transforms import pose
from pitsight.store import Store
from pitsight.traverse.dataset import CLASSES
from pitsight.traverse.packs import put_pack
from pitsight.traverse.recording import DriveFiles, DrivenSite, Odometry, Run
from pitsight_capture.camera import textures
from pitsight_capture.camera.filming import Setup, drawn_picture, set_up
from pitsight_capture.camera.renderer import Renderer
from pitsight_capture.camera.sensor import develop
from pitsight_capture.meshes import Mesh, merge
from pitsight_capture.robot.driving import STEP_S, Drive, drive
from pitsight_capture.robot.routes import UNFILMED_S, Planner
from pitsight_capture.robot.settings import RobotSettings, robot_settings
from pitsight_capture.robot.things import Layout, footprints
from pitsight_capture.simulate import Outline, frames_of_site, random_stream, sites_for
from pitsight_capture.staging import Take

ENLARGED = 4.0
"""The renderer's grain, shadows and near plane suit mining machines, so it is shown all this much larger."""
ODOMETRY_EVERY = 5
ODOMETRY_NOISE = 0.01
WHEELBASE_HALF_M = 0.4


@dataclass(frozen=True)
class RobotWorld:
    name: str
    lay_out: Callable[[RobotSettings, np.random.Generator], Layout]

    def outline(self, values: Mapping[str, Any], catalog: Catalog) -> Outline:
        settings = robot_settings(values)
        sites = range(sites_for(settings.frames, settings.frames_per_site))
        return Outline(
            task="traverse",
            settings=settings.model_dump(mode="json"),
            classes=CLASSES,
            frames=settings.frames,
            sites=[f"{self.name}-{settings.seed}-{site}" for site in sites],
        )

    def record_site(self, outline: Outline, site: int, store: Store, data: str) -> None:
        settings = robot_settings(outline.settings)
        stream = partial(random_stream, settings.seed, site)
        layout = self.lay_out(settings, stream(0))
        planner, fixtures = Planner(layout, settings), footprints(layout.fixtures)
        scenery = merge([layout.scenery, *(thing.mesh for thing in layout.fixtures)]).scaled(ENLARGED)
        renderer = Renderer(
            scenery, textures.atlas(drawn_picture(store, settings.camera.textures, stream(1)))
        )
        wanted = len(frames_of_site(outline.frames, len(outline.sites), site))
        runs, pictures = list[Run](), list[bytes]()
        while len(pictures) < wanted:
            number = len(runs)
            is_blocked = math.ceil((number + 1) * settings.blocked_runs) > math.ceil(
                number * settings.blocked_runs
            )
            route = planner.route(is_blocked, stream(2, number))
            obstacles = np.vstack([fixtures, footprints(route.props)])
            driven = drive(route.waypoints, obstacles, layout.ground, settings.platform)
            # The light has a stream of its own, so that it cannot depend on what the run meets.
            rng = stream(3, number)
            setup = set_up(settings.camera, store, rng)
            steps = _filmed_steps(driven, settings, rng)[: wanted - len(pictures)]
            props = merge(thing.mesh for thing in route.props)
            pictures += _filmed(renderer, layout, props, driven, steps, setup, settings, rng)
            runs.append(
                Run(
                    name=f"{outline.sites[site]}-{number}",
                    cruise_mps=settings.platform.speed_mps,
                    odometry=_odometry(driven, rng),
                    picture_times_s=_rounded(steps * STEP_S),
                )
            )
        filmed = DrivenSite(group=outline.sites[site], group_number=site, runs=runs)
        put_pack(store, data, site, pictures)
        DriveFiles(store, data).put_site(site, filmed)


def _filmed_steps(driven: Drive, settings: RobotSettings, rng: np.random.Generator) -> Ints:
    every = round(settings.frame_interval_s / STEP_S)
    steps = np.arange(rng.integers(every), len(driven.yaw), every)
    return steps[driven.to_waypoint_m[steps] > UNFILMED_S * settings.platform.speed_mps]


def _filmed(
    renderer: Renderer, layout: Layout, props: Mesh, driven: Drive, steps: Ints, setup: Setup,
    settings: RobotSettings, rng: np.random.Generator,
) -> list[bytes]:  # fmt: skip
    camera, sky = settings.camera, layout.light(setup.sky, rng)
    mount = -settings.platform.camera_back_m, 0, rng.uniform(*settings.platform.camera_height_m)
    base_from_camera = pose(mount) @ setup.mount_from_cameras[0]
    renderer.stage(Take(np.zeros(1), np.eye(4)[None], [], props=props.scaled(ENLARGED)), 0, sky)
    pictures = []
    for step in steps:
        world_from_base = layout.ground.standing(driven.xy[step], driven.yaw[step], WHEELBASE_HALF_M)
        world_from_camera = world_from_base @ base_from_camera
        world_from_camera[:3, 3] *= ENLARGED
        seen = renderer.render(world_from_camera, setup.focal_px, camera.width, camera.height)
        pictures.append(to_jpeg(develop(seen.radiance, sky, camera, rng)))
    return pictures


def _odometry(driven: Drive, rng: np.random.Generator) -> Odometry:
    steps = np.unique([*range(0, len(driven.yaw), ODOMETRY_EVERY), len(driven.yaw) - 1])
    noise = rng.normal(0, ODOMETRY_NOISE * driven.commanded_mps[0], len(steps))
    return Odometry(
        times_s=_rounded(steps * STEP_S),
        speeds_mps=_rounded(driven.speed_mps[steps] + noise),
        turn_rates=_rounded(np.gradient(driven.yaw, STEP_S)[steps]),
        commanded_mps=_rounded(driven.commanded_mps[steps]),
    )


def _rounded(values: Floats) -> list[float]:
    return list(values.round(3).tolist())
