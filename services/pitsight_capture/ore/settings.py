"""What can be set about the simulated rocks."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from pitsight.inputs import InputFile
from pitsight.settings import Settings, Span

Kind = Literal["angular", "slabby", "elongated", "concave", "generic"]
Track = Literal["hemisphere", "spiral"]


class OwnRock(Settings):
    """A user's mesh."""

    file: InputFile


class RockCamera(Settings):
    size: int = Field(128, ge=64, le=512, multiple_of=32)
    fov_deg: Span[Annotated[float, Field(ge=2, le=60)]] = (10.0, 40.0)
    """One for each rock."""
    span: Span[Annotated[float, Field(ge=0.2, le=0.95)]] = (0.715, 0.79)
    """The rock's longest side in each picture, as a share of the frame."""
    tracks: list[Track] = Field(["hemisphere", "spiral"], min_length=1)
    """The rocks take them in turn."""
    noise_deg: float = Field(3.0, ge=0, le=20)
    """The most that a camera strays from its track, in azimuth and in elevation."""
    skies: list[InputFile] = []
    textures: list[InputFile] = []


class OreSettings(Settings):
    frames: int = Field(10_000, ge=1, le=1_000_000)
    """Pictures, of all rocks together."""
    views: int = Field(50, ge=1, le=500)
    """The most pictures of one rock."""
    seed: int = Field(0, ge=0, lt=2**63)
    kinds: dict[Kind, Annotated[float, Field(ge=0, le=1e6)]] = {
        "angular": 2, "slabby": 1, "elongated": 1, "concave": 1,
    }  # fmt: skip
    """How likely each is. `generic` things are no rocks: boxes, drums, cones and balls."""
    length_m: Span[Annotated[float, Field(ge=0.01, le=100)]] = (0.4, 2.5)
    meshes: list[OwnRock] = []
    """In place of generated rocks. Each is one rock, of its own size and posture."""
    camera: RockCamera = RockCamera()

    @model_validator(mode="after")
    def _has_something(self) -> Self:
        if not sum(self.kinds.values()):
            raise ValueError("give at least one of 'kinds' a weight above 0")
        return self
