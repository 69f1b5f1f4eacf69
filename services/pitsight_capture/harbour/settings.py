"""What can be set about the simulated harbour."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from pitsight.inputs import InputFile
from pitsight.items import Label
from pitsight.settings import Settings, Span, choose, layered, parse
from pitsight_capture.camera.settings import CameraSettings
from pitsight_capture.simulate import sites_for

VESSEL, OBSTACLE = "vessel", "obstacle"
Kind = Literal[
    "motorboat", "tug", "warship", "yacht", "sailboat", "fishing_boat", "ferry", "cargo_ship", "buoy", "rock"
]  # fmt: skip
Weight = Annotated[float, Field(ge=0, le=1e6)]


class OwnVessel(Settings):
    """A user's mesh."""

    label: Label = VESSEL
    file: InputFile
    weight: Weight = 3.0
    draught_m: float = Field(0.0, ge=0, le=50)
    """How far its lowest point lies under water."""


class HarbourSettings(Settings):
    preset: Literal["deck", "bank", "above"] = "deck"
    frames: int = Field(1000, ge=1, le=1_000_000)
    """Pictures, from all cameras together."""
    seed: int = Field(0, ge=0, lt=2**63)
    frames_per_site: int = Field(100, ge=1, le=10_000)
    """The most pictures taken on one route."""
    moments_per_run: int = Field(1, ge=1, le=100)
    """After this many, the weather and the traffic are new."""
    frame_interval_s: float = Field(1.0, gt=0, le=10)
    camera: CameraSettings = CameraSettings()
    height_m: Span[Annotated[float, Field(ge=1, le=200)]] = (2.0, 8.0)
    """Of the cameras above the water."""
    objects: Span[Annotated[int, Field(ge=0, le=20)]] = (1, 10)
    """In each picture."""
    apparent_size: Span[Annotated[float, Field(ge=0.002, le=3)]] = (0.025, 0.9)
    """A vessel's longest side, as a share of the picture's width. Buoys and rocks get half of it."""
    kinds: dict[Kind, Weight] = {
        "motorboat": 1, "tug": 1, "warship": 0.7, "yacht": 1, "sailboat": 1,
        "fishing_boat": 1, "ferry": 1, "cargo_ship": 2, "buoy": 2.2, "rock": 1.5,
    }  # fmt: skip
    """How likely each is. Those left out do not appear."""
    meshes: list[OwnVessel] = []

    @property
    def site_count(self) -> int:
        return sites_for(self.frames, self.frames_per_site)

    @property
    def classes(self) -> list[str]:
        return list(dict.fromkeys([VESSEL, OBSTACLE, *(mesh.label for mesh in self.meshes)]))

    @model_validator(mode="after")
    def _has_something(self) -> Self:
        if not sum(self.kinds.values()) + sum(mesh.weight for mesh in self.meshes):
            raise ValueError("give at least one of 'kinds' or 'meshes' a weight above 0")
        return self


PRESETS: dict[str, dict[str, Any]] = {
    "deck": {},
    "bank": {
        "height_m": (1.6, 12),
        "objects": (1, 5),
        "apparent_size": (0.08, 1.4),
        "camera": {"fov_deg": (25, 65), "pitch_deg": (-3, 4)},
    },
    "above": {
        "height_m": (10, 45),
        "objects": (1, 5),
        "apparent_size": (0.08, 1.6),
        "camera": {"fov_deg": (35, 70), "pitch_deg": (6, 24)},
    },
}


def harbour_settings(values: Mapping[str, Any]) -> HarbourSettings:
    preset = values.get("preset", "deck")
    defaults = layered({"camera": {"count": 4}}, choose("preset", preset, PRESETS))
    return parse(HarbourSettings, layered(defaults, {**values, "preset": preset.lower()}))
