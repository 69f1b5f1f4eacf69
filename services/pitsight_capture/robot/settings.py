"""What can be set about a robot's world."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import Field

from pitsight.settings import Settings, Span, choose, layered, parse
from pitsight_capture.camera.settings import CameraSettings
from pitsight_capture.camera.sky import Time

PRESETS: dict[str, dict[str, Any]] = {
    "mixed": {},
    "positive": {"blocked_runs": 0.0},
    "negative": {"blocked_runs": 1.0, "approach_s": (0.8, 1.4), "frames_per_site": 60},
}
"""The paper's two arenas, and both in one. One seed gives all three the same layouts."""


class Platform(Settings):
    push_n: float = Field(400.0, gt=0, le=1e7)
    """The most force that it can drive with. What resists harder stops it."""
    mass_kg: float = Field(60.0, gt=0, le=1e6)
    speed_mps: float = Field(1.0, ge=0.2, le=2)
    width_m: float = Field(0.6, ge=0.1, le=1.2)
    camera_height_m: Span[Annotated[float, Field(ge=0.05, le=1.8)]] = (0.48, 0.56)
    camera_back_m: float = Field(0.4, ge=0, le=2)
    """Behind the bumper, so that it sees what the bumper touches."""


class RobotCamera(CameraSettings):
    width: int = Field(128, ge=64, le=1024)
    height: int = Field(128, ge=64, le=1024)
    count: int = Field(1, ge=1, le=1)
    fov_deg: Span[Annotated[float, Field(ge=10, le=130)]] = (92.0, 98.0)
    pitch_deg: Span[Annotated[float, Field(ge=-30, le=60)]] = (12.0, 16.0)
    blur_px: Span[Annotated[float, Field(ge=0, le=10)]] = (0.0, 0.5)
    time: list[Time] = Field(["afternoon", "afternoon", "afternoon", "evening"], min_length=1)


class RobotSettings(Settings):
    preset: str = "mixed"
    frames: int = Field(17_200, ge=1, le=1_000_000)
    seed: int = Field(0, ge=0, lt=2**63)
    frames_per_site: int = Field(320, ge=10, le=2000)
    frame_interval_s: float = Field(0.75, ge=0.05, le=5)
    blocked_runs: float = Field(0.02, ge=0, le=1)
    """The share of runs that head into something hard. Above 0, each site has at least one."""
    approach_s: Span[Annotated[float, Field(ge=0.5, le=10)]] = (2.0, 6.0)
    """How long before that such a run starts."""
    clutter: float = Field(1.0, ge=0, le=5)
    """A factor on the number of things on and beside the route."""
    slope: Span[Annotated[float, Field(ge=0, le=0.6)]] = (0.02, 0.15)
    """The steepest rise of a vineyard's ground, per metre."""
    platform: Platform = Platform()
    camera: RobotCamera = RobotCamera()


def robot_settings(values: Mapping[str, Any]) -> RobotSettings:
    return parse(RobotSettings, layered(choose("preset", values.get("preset", "mixed"), PRESETS), values))
