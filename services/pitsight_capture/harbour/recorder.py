"""Filming a simulated harbour from a vessel, one route per shard."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from pitsight.arrays import Floats
from pitsight.catalog import Catalog
from pitsight.errors import InputError
from pitsight.geometry.transforms import pose
from pitsight.settings import parse
from pitsight.store import Store
from pitsight_capture.camera.filming import Crew
from pitsight_capture.camera.sky import visibility_m
from pitsight_capture.camera.view import View
from pitsight_capture.harbour.settings import HarbourSettings, harbour_settings
from pitsight_capture.harbour.shore import ROUTE_HALF_LENGTH_M, Channel, build_shore
from pitsight_capture.harbour.traffic import Fleet, Traffic, random_sea
from pitsight_capture.own.belongings import load_rigs
from pitsight_capture.simulate import Outline, frames_of_site, random_stream
from pitsight_capture.staging import Take

FURTHEST_M = 2500.0
FOG_SHARE = 0.6
"""Nothing is placed beyond this share of the visibility, where no one could see what the label says."""
BRIDGE_CLEARANCE_M = 25.0


def outline(values: Mapping[str, Any], catalog: Catalog) -> Outline:
    settings = harbour_settings(values)
    return Outline(
        task="camera",
        settings=settings.model_dump(mode="json"),
        classes=settings.classes,
        frames=settings.frames,
        sites=[f"route-{settings.seed}-{site}" for site in range(settings.site_count)],
    )


def record_site(outline: Outline, site: int, store: Store, data: str) -> None:
    settings = parse(HarbourSettings, outline.settings)
    stream, camera = partial(random_stream, settings.seed, site), settings.camera
    channel = Channel.random(stream(0))
    scenery, bridges = build_shore(channel, stream(1))
    own = [rig.posed(0) for rig in load_rigs(store, [mesh.file for mesh in settings.meshes])]
    crew, fleet = Crew(camera, scenery, store, data, stream(2)), Fleet(settings, own, partial(stream, 3))
    frames, per_run = (
        frames_of_site(settings.frames, settings.site_count, site),
        camera.count * settings.moments_per_run,
    )
    starts, placed = range(0, len(frames), per_run), 0
    for number, start in enumerate(starts):
        rng, names = stream(4, number), [f"{frame:06d}" for frame in frames[start : start + per_run]]
        times_s = np.arange(-(-len(names) // camera.count)) * settings.frame_interval_s
        setup, sea = crew.set_up(rng), random_sea(rng)
        along = ROUTE_HALF_LENGTH_M * (2 * (number + rng.random()) / len(starts) - 1)
        route = _route(channel, bridges, along, rng.uniform(*settings.height_m), times_s, rng)
        views = [
            View.pinhole(route[0] @ mount, setup.focal_px, camera.width, camera.height)
            for mount in setup.mount_from_cameras
        ]
        furthest_m = min(FURTHEST_M, FOG_SHARE * visibility_m(setup.sky))
        actors = Traffic(settings, channel, bridges, fleet, sea, views, times_s, furthest_m, rng).actors()
        placed += len(actors)
        crew.film(Take(times_s, route, actors, sea=sea), setup, iter(names), rng)
    if settings.objects[0] and not placed:
        raise InputError(
            "Nothing can be placed in the cameras' view; raise 'apparent_size', or aim them at the water."
        )
    crew.finish(site, outline.sites[site])


def _route(
    channel: Channel,
    bridges: Floats,
    along: float,
    height_m: float,
    times_s: Floats,
    rng: np.random.Generator,
) -> Floats:
    """`world_from_mount` at each time, of a vessel that follows the channel and rocks a little."""
    while (abs(along - bridges) < BRIDGE_CLEARANCE_M).any():
        along += BRIDGE_CLEARANCE_M
    xs = along + rng.uniform(0.5, 3) * times_s
    aside, veer = rng.uniform(-0.45, 0.45) * min(channel.half_widths_m), rng.normal(0, 0.45)
    return np.array(
        [
            pose((x, y + aside, height_m), yaw + veer, *rng.normal(0, 0.012, 2))
            for x, y, yaw in zip(xs, channel.middle(xs), channel.heading(xs), strict=True)
        ]
    )
