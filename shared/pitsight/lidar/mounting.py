"""Where a sensor sits on its vehicle, and the parts of that vehicle which it must not report."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pitsight.arrays import Floats
from pitsight.errors import InputError
from pitsight.geometry.boxes import inside
from pitsight.geometry.transforms import pose, transform
from pitsight.lidar.cloud import Cloud

MAX_IGNORED = 32
MAX_OFFSET_M = 1000.0


@dataclass(frozen=True)
class Mounting:
    """The sensor's pose in the vehicle's frame: roll, then pitch (positive looks down), then yaw."""

    position: tuple[float, float, float] = (0.0, 0.0, 0.0)
    roll: float = 0.0
    pitch: float = 0.0
    yaw: float = 0.0

    def __post_init__(self) -> None:
        if np.shape(self.position) != (3,) or not (np.abs(self.position) <= MAX_OFFSET_M).all():
            raise InputError(f"A mounting's position is x, y and z in metres, not {self.position}.")
        if not (np.abs([self.roll, self.pitch, self.yaw]) <= 2 * np.pi + 1e-3).all():
            raise InputError("A mounting's roll, pitch and yaw are in radians, from −2π to 2π.")

    @property
    def vehicle_from_sensor(self) -> Floats:
        return pose(self.position, self.yaw, self.pitch, self.roll)


@dataclass(frozen=True)
class Volume:
    """An upright box in the vehicle's frame, or in the cloud's if there is no mounting."""

    center: tuple[float, float, float]
    size: tuple[float, float, float]
    yaw: float = 0.0

    def __post_init__(self) -> None:
        shaped = np.shape(self.center) == np.shape(self.size) == (3,)
        if not (shaped and np.isfinite([*self.center, *self.size, self.yaw]).all() and min(self.size) > 0):
            raise InputError(
                "A volume to ignore needs a centre's x, y and z, three sizes above 0, and a yaw."
            )


def levelled(cloud: Cloud, mounting: Mounting | None, ignore: Sequence[Volume]) -> Cloud:
    """The cloud along the vehicle's axes, less the ignored points. Its origin stays at the sensor."""
    if len(ignore) > MAX_IGNORED:
        raise InputError(f"Give at most {MAX_IGNORED} volumes to ignore, not {len(ignore)}.")
    mounting, points = mounting or Mounting(), cloud.points
    if mounting.roll or mounting.pitch or mounting.yaw:
        points = points.copy()
        points[:, :3] = transform(pose((0, 0, 0), mounting.yaw, mounting.pitch, mounting.roll), points[:, :3])
    if ignore:
        boxes = ([*np.subtract(part.center, mounting.position), *part.size, part.yaw] for part in ignore)
        points = points.compress(
            ~np.any([inside(points, np.array(box, float)) for box in boxes], axis=0), axis=0
        )
    return cloud if points is cloud.points else cloud.with_points(points)
