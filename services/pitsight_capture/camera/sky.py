"""Weather and the time of day, as a sky, a sun and haze."""

from typing import Literal, NamedTuple

import cv2
import numpy as np

from pitsight.arrays import Floats, inlined
from pitsight_capture.camera.textures import NOISE, sample
from pitsight_capture.vectors import Vector, atan2, clamp, mix, triple

Weather = Literal["clear", "cloudy", "foggy"]
Time = Literal["afternoon", "evening", "night"]

VISIBILITY_M = {"clear": (5000, 40_000), "cloudy": (2500, 20_000), "foggy": (250, 1200)}
CLOUD_COVER = {"clear": (-2.2, 0.1), "cloudy": (0.5, 2.6), "foggy": (-9.0, -8.0)}
"""In deviations of the clouds' noise: 0 covers half of the sky."""
SUN_ELEVATION_DEG = {"afternoon": (22, 62), "evening": (3, 12), "night": (20, 55)}
SKY_COLOURS = {  # At the zenith, at the horizon, and at the horizon under the sun.
    "afternoon": [(0.09, 0.24, 0.68), (0.62, 0.76, 0.95), (0.95, 0.98, 1.05)],
    "evening": [(0.1, 0.17, 0.4), (0.62, 0.5, 0.52), (1.7, 0.85, 0.36)],
    "night": [(0.008, 0.014, 0.035), (0.045, 0.052, 0.08), (0.08, 0.085, 0.11)],
}
SUN_COLOURS = {"afternoon": (1.9, 1.78, 1.55), "evening": (1.7, 0.98, 0.5), "night": (0.03, 0.037, 0.055)}
ROWS, COLUMNS = 96, 128
GLOW_SIZE, ROUGH_RAD = (24, 6), 0.03
LUMINANCE = np.array([0.2126, 0.7152, 0.0722])


class Sky(NamedTuple):
    dome: Floats
    """(rows, columns, 3): from the zenith to the horizon by the sine of elevation, and round from −x."""
    glow: Floats
    """The same without detail, for haze and for what rough surfaces reflect."""
    towards_sun: Vector
    sunlight: Vector
    ambient: Vector
    lit_cloud: Vector
    dark_cloud: Vector
    cloud_cover: float
    cloud_offset: float
    extinction: float
    """Of the air, per metre."""
    lamplight: float
    """How bright lamps and lit windows are; 0 by day."""


def visibility_m(sky: Sky) -> float:
    """Where haze leaves 5 % of a thing's contrast."""
    return 3 / sky.extinction


def random_sky(weather: Weather, time: Time, rng: np.random.Generator, photo: Floats | None = None) -> Sky:
    """`photo` is a user's panorama, which gives the sky's colours and the sun."""
    bearing, elevation = rng.uniform(-np.pi, np.pi), np.radians(rng.uniform(*SUN_ELEVATION_DEG[time]))
    cover = rng.uniform(*CLOUD_COVER[weather])
    overcast = 0.93 if weather == "foggy" else min(max(cover / 2.2, 0), 0.93)
    if photo is None:
        sun = _direction(bearing, np.sin(elevation))
        dome, sunlight = _dome(time, sun, rng), np.array(SUN_COLOURS[time]) * (1 - overcast)
        grey = dome.mean(axis=(0, 1)) @ LUMINANCE * rng.normal(1.35, 0.015, 3) * (0.97, 1, 1.05)
        dome += (grey - dome) * overcast
    else:
        (dome, sun, sunlight), cover = _from_photo(photo, bearing), -9.0
        dome *= 0.08 if time == "night" else 1
        sunlight *= (0.08 if time == "night" else 1) * (1 - overcast)
        dome += (dome.mean(axis=(0, 1)) - dome) * overcast * (weather == "foggy")
    mean = dome.mean(axis=(0, 1))
    white = np.full(3, mean @ LUMINANCE)
    vectors = (
        sun,
        sunlight,
        0.55 * mean + 0.3 * white,
        0.45 * sunlight + 1.35 * white,
        0.35 * (mean + white) + 0.1 * sunlight,
    )
    towards_sun, light, ambient, lit_cloud, dark_cloud = (
        (float(x), float(y), float(z)) for x, y, z in vectors
    )
    dome = np.ascontiguousarray(dome, np.float32)
    return Sky(
        dome,
        dome if photo is None else np.asarray(cv2.resize(dome, GLOW_SIZE, interpolation=cv2.INTER_AREA)),
        towards_sun,
        light,
        ambient,
        lit_cloud,
        dark_cloud,
        cover,
        rng.uniform(0, 100),
        3 / float(np.exp(rng.uniform(*np.log(VISIBILITY_M[weather])))),
        {"afternoon": 0.0, "evening": 0.12, "night": 0.3}[time],
    )


def _direction(bearing: Floats | float, rise: Floats | float) -> Floats:
    level = np.sqrt(1 - np.square(rise))
    return np.stack(np.broadcast_arrays(level * np.cos(bearing), level * np.sin(bearing), rise), axis=-1)


def _directions(rows: int, columns: int) -> Floats:
    return _direction(np.linspace(-np.pi, np.pi, columns, endpoint=False), np.linspace(1, 0, rows)[:, None])


def _dome(time: Time, sun: Floats, rng: np.random.Generator) -> Floats:
    zenith, horizon, sunward = (
        np.array(SKY_COLOURS[time]) * rng.normal(1, 0.1, (3, 1)) * rng.normal(1, 0.025, (3, 3))
    )
    rays = _directions(ROWS, COLUMNS)
    cosine, low = (rays @ sun)[..., None], np.exp(-rays[..., 2:] / rng.uniform(0.1, 0.4))
    rim = horizon + (sunward - horizon) * ((1 + cosine) / 2) ** 4
    dome: Floats = (
        zenith
        + (rim - zenith) * low
        + sunward * (0.3 * np.exp(9 * (cosine - 1)) + 2 * np.exp(250 * (cosine - 1)))
    )
    return dome


def _from_photo(photo: Floats, bearing: float) -> tuple[Floats, Floats, Floats]:
    """The dome, and the direction and light of what is too bright to be sky."""
    rows, columns = photo.shape[0] // 2, photo.shape[1]
    from_zenith = np.arccos(np.linspace(1, 0, rows)) / (np.pi / 2) * (rows - 1)
    dome = np.roll(
        photo[np.rint(from_zenith).astype(int), ::-1], int(bearing / (2 * np.pi) * columns), axis=1
    )
    dome = dome * (0.5 / max(float(np.median(dome[::4, ::4] @ LUMINANCE)), 1e-9))
    excess = np.maximum(dome - 4, 0)
    brightest = np.unravel_index(cv2.blur(dome[..., 1], (3, 3)).argmax(), (rows, columns))
    sun = _direction(
        2 * np.pi * int(brightest[1]) / columns - np.pi, max(1 - int(brightest[0]) / (rows - 1), 0.05)
    )
    return dome - excess, sun, np.minimum(2 * excess.mean(axis=(0, 1)), 2.5)


@inlined
def dome_colour(dome: Floats, ray: Vector) -> Vector:
    rows, columns = dome.shape[:2]
    x, y = (atan2(ray[1], ray[0]) / (2 * np.pi) + 0.5) * columns, (1 - clamp(ray[2])) * (rows - 1.001)
    column, row = min(max(int(x), 0), columns - 1), int(y)
    beside = column + 1 if column + 1 < columns else 0
    upper = mix(triple(dome[row, column]), triple(dome[row, beside]), x - column)
    lower = mix(triple(dome[row + 1, column]), triple(dome[row + 1, beside]), x - column)
    return mix(upper, lower, y - row)


@inlined
def sky_colour(sky: Sky, textures: Floats, ray: Vector, blur_rad: float) -> Vector:
    colour = dome_colour(sky.dome if blur_rad < ROUGH_RAD else sky.glow, ray)
    if sky.cloud_cover < -5:
        return colour
    reach = 1 / (abs(ray[2]) + 0.14)
    u, v, blur = ray[0] * reach, ray[1] * reach, blur_rad * reach
    wisp, heap, _ = sample(textures, NOISE, u + sky.cloud_offset, v, blur, 17.0)
    density = heap + 0.15 * wisp + sky.cloud_cover
    if density <= 0:
        return colour
    # A cloud is dark where more of it lies above.
    _, above, _ = sample(textures, NOISE, 0.965 * u + sky.cloud_offset, 0.965 * v, 4 * blur, 17.0)
    cloud = mix(sky.lit_cloud, sky.dark_cloud, clamp(0.2 * density + 0.4 * (above - heap) + 0.1))
    return mix(colour, cloud, clamp(1.6 * density) * clamp(9 * abs(ray[2])))
