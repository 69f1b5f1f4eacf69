"""A spinning LiDAR: exact rays, then range noise, drop-outs and dust."""

from collections.abc import Iterator
from functools import cache

import numpy as np
from pydantic import Field, NonNegativeFloat

from pitsight.arrays import Floats, Ints, compiled
from pitsight.geometry.transforms import transform
from pitsight.settings import Settings, Span
from pitsight_capture.meshes import Mesh
from pitsight_capture.staging import Take
from pitsight_capture.sweep import Fan

DUST_ECHO_CHANCE = 0.4
"""Of the rays that dust stops, the share that return a point from it. The rest are lost."""


class LidarSettings(Settings):
    lines: int = Field(128, ge=2, le=512)
    columns: int = Field(1024, ge=16, le=4096)
    vertical_fov_deg: float = Field(22.5, gt=0, le=170)
    max_range_m: float = Field(240.0, gt=1, le=2000)
    range_noise_m: Span[NonNegativeFloat] = (0.025, 0.08)
    """Standard deviation at the sensor and at the maximum range."""
    dropout: float = Field(0.02, ge=0, lt=1)
    """The share of returns lost at any range."""
    far_dropout: float = Field(0.3, ge=0, le=1)
    """A further share lost at the maximum range, falling off with the fourth power towards the sensor."""


def scan(
    lidar: LidarSettings, scenery: Mesh, take: Take, rng: np.random.Generator
) -> Iterator[tuple[Floats, Ints]]:
    """Each frame's points in the sensor's frame, and for each point 0 or 1 + the index of the actor hit."""
    fan = _fan(lidar)
    rays = fan.rays
    for frame, sensor_from_world in enumerate(np.linalg.inv(take.world_from_sensor)):
        instances = np.zeros(len(rays), np.uint8)
        if frame == 0 or not np.array_equal(*take.world_from_sensor[frame - 1 : frame + 1]):
            background = np.full(len(rays), lidar.max_range_m, np.float32)
            fan.cast(scenery, sensor_from_world, 0, background, instances)
        ranges = background.copy()
        for number, actor in enumerate([*take.actors, *([take.carrier] if take.carrier else [])], 1):
            for part, sensor_from_part in zip(
                actor.parts, sensor_from_world @ actor.world_from_part[frame], strict=True
            ):
                fan.cast(part, sensor_from_part, number, ranges, instances)
        for *centre, radius, extinction in take.dust:
            _add_dust(
                rays,
                ranges,
                instances,
                transform(sensor_from_world, np.array(centre)),
                radius,
                extinction,
                rng,
            )
        ranges[instances > len(take.actors)] = lidar.max_range_m
        near, far = lidar.range_noise_m
        yield _returns(
            rays, ranges, instances, lidar.max_range_m, near, far, lidar.dropout, lidar.far_dropout, rng
        )


@cache
def _fan(lidar: LidarSettings) -> Fan:
    return Fan(lidar.columns, lidar.lines, np.radians(lidar.vertical_fov_deg), lidar.max_range_m)


@compiled
def _add_dust(
    rays: Floats,
    ranges: Floats,
    instances: Ints,
    centre: Floats,
    radius: float,
    extinction: float,
    rng: np.random.Generator,
) -> None:
    """Stop rays inside a sphere of dust, after a free path drawn by the Beer-Lambert law."""
    x, y, z = centre[0], centre[1], centre[2]
    clearance = x * x + y * y + z * z - radius * radius
    for i in range(len(rays)):
        along = rays[i, 0] * x + rays[i, 1] * y + rays[i, 2] * z
        if along * along > clearance and along > -radius:
            half_chord = np.sqrt(along * along - clearance)
            stop = max(along - half_chord, 1.0) + rng.standard_exponential() / extinction
            if stop < min(along + half_chord, ranges[i]):
                ranges[i] = stop if rng.random() < DUST_ECHO_CHANCE else -1.0
                instances[i] = 0


@compiled
def _returns(
    rays: Floats,
    ranges: Floats,
    instances: Ints,
    max_range: float,
    near_noise: float,
    far_noise: float,
    dropout: float,
    far_dropout: float,
    rng: np.random.Generator,
) -> tuple[Floats, Ints]:
    points, owners, count = np.empty_like(rays), np.empty_like(instances), 0
    limit = np.float32(max_range)
    for i in range(len(rays)):
        reach = ranges[i] / max_range
        if 0 < ranges[i] < limit and rng.random() >= dropout + far_dropout * reach**4:
            measured = ranges[i] + rng.standard_normal() * (near_noise + (far_noise - near_noise) * reach)
            for axis in range(3):
                points[count, axis] = rays[i, axis] * measured
            owners[count] = instances[i]
            count += 1
    return points[:count], owners[:count]
