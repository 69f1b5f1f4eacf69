"""A spinning LiDAR: exact rays, then range noise, drop-outs and dust."""

from collections.abc import Iterator
from functools import cache
from typing import Annotated, Self

import numpy as np
from pydantic import Field, NonNegativeFloat, model_validator
from scipy import ndimage

from pitsight.arrays import Floats, Ints, compiled
from pitsight.geometry.transforms import pose, transform
from pitsight.settings import Settings, Span
from pitsight_capture.meshes import Mesh
from pitsight_capture.staging import Take
from pitsight_capture.sweep import Fan

DUST_ECHO_CHANCE = 0.4
"""Of the rays that dust stops, the share that return a point from it. The rest are lost."""


Elevation = Annotated[float, Field(ge=-90, le=90)]


class LidarSettings(Settings):
    lines: int = Field(128, ge=2, le=512)
    columns: int = Field(1024, ge=16, le=8192)
    vertical_fov_deg: Annotated[float, Field(gt=0, le=170)] | tuple[Elevation, Elevation] = 22.5
    """Its width about the horizon, or its lowest and highest line."""
    elevations_deg: tuple[Elevation, ...] = Field((), max_length=512)
    """One for each beam, instead of evenly spread lines."""
    azimuth_offsets_deg: tuple[float, ...] = ()
    """One for each beam, anticlockwise."""
    height_m: Span[Annotated[float, Field(gt=0, le=100)]] = (2.0, 8.0)
    """Above the ground, on a trailer."""
    pitch_deg: float = Field(0.0, ge=-180, le=180)
    """Positive looks down."""
    roll_deg: float = Field(0.0, ge=-180, le=180)
    max_range_m: float = Field(240.0, gt=1, le=2000)
    range_noise_m: Span[NonNegativeFloat] = (0.025, 0.08)
    """Standard deviation at the sensor and at the maximum range."""
    dropout: float = Field(0.02, ge=0, lt=1)
    """The share of returns lost at any range."""
    far_dropout: float = Field(0.3, ge=0, le=1)
    """A further share lost at the maximum range, falling off with the fourth power towards the sensor."""

    @model_validator(mode="after")
    def _one_offset_for_each_beam(self) -> Self:
        if len(self.azimuth_offsets_deg) not in (0, len(self.elevations_deg)):
            raise ValueError("give as many 'azimuth_offsets_deg' as 'elevations_deg'")
        return self

    @property
    def level_from_sensor(self) -> Floats:
        return pose(pitch=np.radians(self.pitch_deg), roll=np.radians(self.roll_deg))

    @property
    def elevations_rad(self) -> Floats:
        fov = self.vertical_fov_deg
        low, high = fov if isinstance(fov, tuple) else (-fov / 2, fov / 2)
        return np.radians(self.elevations_deg or np.linspace(low, high, self.lines))


def scan(
    lidar: LidarSettings, scenery: Mesh, take: Take, rng: np.random.Generator
) -> Iterator[tuple[Floats, Ints]]:
    """Each frame's points in the sensor's frame, and for each point 0 or 1 + the index of the actor hit."""
    if take.backdrop is not None:
        yield from _scans_over(take.backdrop, lidar, take, rng)
        return
    fan, poses = _fan(lidar), np.linalg.inv(take.world_from_sensor)
    for frame, sensor_from_world in enumerate(poses):
        instances = np.zeros(len(fan.rays), np.uint8)
        if frame == 0 or not np.array_equal(poses[frame - 1], sensor_from_world):
            background = np.full(len(fan.rays), lidar.max_range_m, np.float32)
            for still in (scenery, take.props):
                fan.cast(still, sensor_from_world, 0, background, instances)
        ranges = background.copy()
        _cast_actors(fan, take, frame, sensor_from_world, ranges, instances)
        for *centre, radius, extinction in take.dust:
            middle = transform(sensor_from_world, np.array(centre))
            _add_dust(fan.rays, ranges, instances, middle, radius, extinction, rng)
        yield _measured(lidar, take, fan.rays, ranges, instances, rng)


def _scans_over(
    real: Floats, lidar: LidarSettings, take: Take, rng: np.random.Generator
) -> Iterator[tuple[Floats, Ints]]:
    """Each real point is a ray. One that meets an actor first ends there, which is what makes the shadow."""
    real = real.astype(np.float32)
    distances = np.linalg.norm(real, axis=1)
    directions = real / distances[:, None]
    fan, slots = Fan.along(np.concatenate([directions, _unanswered(directions, lidar)]), lidar.max_range_m)
    background = np.full(len(fan.rays), lidar.max_range_m, np.float32)
    background[slots[: len(real)]] = distances
    for frame, sensor_from_world in enumerate(np.linalg.inv(take.world_from_sensor)):
        ranges, instances = background.copy(), np.zeros(len(fan.rays), np.uint8)
        _cast_actors(fan, take, frame, sensor_from_world, ranges, instances)
        hit = instances > 0
        points, owners = _measured(lidar, take, fan.rays[hit], ranges[hit], instances[hit], rng)
        kept = real[~hit[slots[: len(real)]]]
        yield np.concatenate([kept, points]), np.concatenate([np.zeros(len(kept), np.uint8), owners])


def _unanswered(directions: Floats, lidar: LidarSettings) -> Floats:
    """The sensor's rays that found nothing in a real scan, such as the sky. Unscanned sectors have none."""
    fan, elevations = _fan(lidar), np.sort(lidar.elevations_rad)
    column = np.rint(np.arctan2(directions[:, 1], directions[:, 0]) * lidar.columns / (2 * np.pi)).astype(int)
    line = np.searchsorted(np.sin((elevations[1:] + elevations[:-1]) / 2), directions[:, 2])
    answered = np.zeros((lidar.columns, fan.lines), bool)
    answered[column % lidar.columns, line] = True
    answered = ndimage.maximum_filter(answered, 3, mode=("wrap", "nearest"))
    rays: Floats = fan.rays[(~answered & answered.any(axis=1, keepdims=True)).ravel()]
    return rays


def _cast_actors(
    fan: Fan, take: Take, frame: int, sensor_from_world: Floats, ranges: Floats, owners: Ints
) -> None:
    for number, actor in enumerate([*take.actors, *([take.carrier] if take.carrier else [])], 1):
        for part, sensor_from_part in zip(
            actor.parts, sensor_from_world @ actor.world_from_part[frame], strict=True
        ):
            fan.cast(part, sensor_from_part, number, ranges, owners)


def _measured(
    lidar: LidarSettings, take: Take, rays: Floats, ranges: Floats, instances: Ints, rng: np.random.Generator
) -> tuple[Floats, Ints]:
    # The last is the carrier, whose returns are all removed.
    lost = np.array([0, *(actor.lost_share for actor in take.actors), 1.0]) + lidar.dropout
    near, far = lidar.range_noise_m
    return _returns(rays, ranges, instances, lidar.max_range_m, near, far, lost, lidar.far_dropout, rng)


@cache
def _fan(lidar: LidarSettings) -> Fan:
    elevations = lidar.elevations_rad
    offsets = np.radians(lidar.azimuth_offsets_deg or np.zeros(len(elevations)))
    return Fan.spinning(lidar.columns, elevations, offsets, lidar.max_range_m)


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
    lost: Floats,
    far_dropout: float,
    rng: np.random.Generator,
) -> tuple[Floats, Ints]:
    points, owners, count = np.empty_like(rays), np.empty_like(instances), 0
    limit = np.float32(max_range)
    for i in range(len(rays)):
        reach = ranges[i] / max_range
        if 0 < ranges[i] < limit and rng.random() >= lost[instances[i]] + far_dropout * reach**4:
            measured = ranges[i] + rng.standard_normal() * (near_noise + (far_noise - near_noise) * reach)
            for axis in range(3):
                points[count, axis] = rays[i, axis] * measured
            owners[count] = instances[i]
            count += 1
    return points[:count], owners[:count]
