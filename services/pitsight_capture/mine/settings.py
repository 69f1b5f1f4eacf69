"""What can be set about the simulated mine."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from pitsight.settings import Settings, Span, choose, layered, parse
from pitsight_capture.lidar import LidarSettings

Count = Annotated[int, Field(ge=0, le=40)]
Share = Annotated[float, Field(ge=0, le=1)]


class PitSettings(Settings):
    """Each pit's size is within 4 % of these."""

    length_m: float = Field(583.0, ge=250, le=2000)
    width_m: float = Field(379.0, ge=250, le=2000)
    depth_m: float = Field(63.0, ge=10, le=400)

    @model_validator(mode="after")
    def _has_a_floor(self) -> Self:
        if self.depth_m > 0.3 * min(self.length_m, self.width_m):
            raise ValueError("'depth_m' can be at most 0.3 times the pit's length and width")
        return self


class MineSettings(Settings):
    preset: Literal["varied", "paper"] = "varied"
    frames: int = Field(1000, ge=1, le=1_000_000)
    seed: int = Field(0, ge=0, lt=2**63)
    frames_per_site: int = Field(80, ge=1, le=10_000)
    """The most frames taken in one pit."""
    frames_per_run: int = Field(4, ge=1, le=1000)
    """After this many frames, the sensor and new machines are placed afresh."""
    frame_interval_s: float = Field(3.0, gt=0, le=60)
    pit: PitSettings = PitSettings()
    lidar: LidarSettings = LidarSettings()
    platform: Literal["mixed", "trailer", "machine"] = "mixed"
    mast_height_m: Span[Annotated[float, Field(gt=0, le=50)]] = (2.0, 8.0)
    """The sensor's height on a trailer."""
    trailer_tilt_rad: float = Field(0.01, ge=0, le=0.2)
    """Standard deviation of a trailer's pitch and roll."""
    excavators: Span[Count] = (4, 7)
    haul_trucks: Span[Count] = (3, 6)
    """Besides those being loaded."""
    loading_share: Share = 0.4
    """How many of the excavators load a truck."""
    clutter: float = Field(1.0, ge=0, le=5)
    """A factor on the number of buildings, walls, poles, trees and conveyors."""
    dust_share: Share = 0.5
    """How many of the runs are dusty."""

    @model_validator(mode="after")
    def _fits_the_preset(self) -> Self:
        if self.preset == "paper" and (
            self.haul_trucks[1] or self.loading_share or self.platform != "trailer"
        ):
            raise ValueError("the paper preset takes no 'haul_trucks', 'loading_share' or moving 'platform'")
        return self


PRESETS: dict[str, dict[str, Any]] = {
    "varied": {},
    "paper": {
        "platform": "trailer",
        "mast_height_m": (4.0, 6.0),
        "trailer_tilt_rad": 0.0,
        "excavators": (6, 6),
        "haul_trucks": (0, 0),
        "loading_share": 0.0,
        "clutter": 0.0,
        "dust_share": 0.0,
    },
}


def mine_settings(values: Mapping[str, Any]) -> MineSettings:
    preset = values.get("preset", "varied")
    return parse(
        MineSettings, layered(choose("preset", preset, PRESETS), {**values, "preset": preset.lower()})
    )
