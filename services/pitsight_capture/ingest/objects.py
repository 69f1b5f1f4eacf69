"""The objects file: which frames of a recording are objects, and how large they are."""

import numpy as np
from pydantic import Field, PositiveFloat

from pitsight.arrays import Floats
from pitsight.geometry.transforms import pose
from pitsight.items import Label
from pitsight.settings import Names, Settings


class ObjectRule(Settings):
    frames: Names = Field(min_length=1)
    """Names or patterns of tf frames, Gazebo models, or topics with odometry or stamped poses."""
    label: Label
    size_m: tuple[PositiveFloat, PositiveFloat, PositiveFloat]
    offset_m: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """From the frame to the middle of the object's base, along the frame's axes."""
    yaw_deg: float = 0.0
    """From the frame's x axis to the object's heading."""

    @property
    def frame_from_base(self) -> Floats:
        return pose(self.offset_m, np.radians(self.yaw_deg))

    @property
    def outline(self) -> Floats:
        return (np.indices((2, 2, 2)).reshape(3, -1).T - (0.5, 0.5, 0)) * self.size_m


class SensorPlace(Settings):
    """Where the sensor is, for a recording that does not say."""

    frame: str
    position_m: tuple[float, float, float] = (0.0, 0.0, 0.0)
    roll_deg: float = 0.0
    pitch_deg: float = 0.0
    yaw_deg: float = 0.0

    @property
    def frame_from_sensor(self) -> Floats:
        return pose(self.position_m, *np.radians([self.yaw_deg, self.pitch_deg, self.roll_deg]))


class ImportSettings(Settings):
    objects: list[ObjectRule] = []
    topic: str | None = None
    sensor: SensorPlace | None = None
    max_gap_s: float = Field(2.0, gt=0)
    """No pose is interpolated over a longer silence, unless it is the same before and after."""
    seconds: float | None = Field(None, gt=0)
    frames: int | None = Field(None, gt=0)
    """Stop after this long, or this many scans."""
