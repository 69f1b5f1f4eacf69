"""What can be set about the cameras of any world."""

from typing import Annotated

from pydantic import Field

from pitsight.inputs import InputFile
from pitsight.settings import Settings, Span
from pitsight_capture.camera.sky import Time, Weather


class CameraSettings(Settings):
    width: int = Field(1920, ge=64, le=4096)
    height: int = Field(1080, ge=64, le=4096)
    count: int = Field(1, ge=1, le=8)
    """Cameras, spread evenly round the mount. The first looks ahead."""
    fov_deg: Span[Annotated[float, Field(ge=10, le=130)]] = (90.0, 90.0)
    """From left to right."""
    pitch_deg: Span[Annotated[float, Field(ge=-30, le=60)]] = (0.0, 6.0)
    """Downwards."""
    blur_px: Span[Annotated[float, Field(ge=0, le=10)]] = (0.0, 0.7)
    noise: Span[Annotated[float, Field(ge=0, le=0.2)]] = (0.002, 0.01)
    """Its deviation by day, as a share of white."""
    weather: list[Weather] = Field(["clear", "clear", "cloudy", "cloudy", "foggy"], min_length=1)
    time: list[Time] = Field(["afternoon", "afternoon", "afternoon", "evening", "night"], min_length=1)
    """Each run draws one of each, so a repeated entry is likelier."""
    skies: list[InputFile] = []
    textures: list[InputFile] = []
    """For earth and rock."""
