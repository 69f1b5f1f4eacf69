"""What a user says about a rock's picture: its scale, the rock's density, and the limits that it must fit."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from pitsight.arrays import Floats
from pitsight.errors import InputError
from pitsight.settings import Settings
from pitsight.shape.cameras import Camera, centred_lens

Positive = Annotated[float, Field(gt=0, le=1e9)]
Limited = Literal["length", "breadth", "thickness", "volume", "mass"]
UNKNOWN_FOCAL_SPANS = 4.0
"""Without a focal length, the rock is taken to be so many of its lengths away."""
LEAST_FOCAL_SPANS, LEAST_FOCAL_FRAMES = 1.0, 0.23
"""The rock may fill 53° of the view, and the picture 130°."""
MOST_VIEWS = 64


def checked_directions(directions_deg: Sequence[tuple[float, float]]) -> Floats:
    with suppress(TypeError, ValueError):
        angles = np.array(directions_deg, np.float64)
        if angles.shape[1:] == (2,) and 0 < len(angles) <= MOST_VIEWS and (abs(angles) <= (1e6, 90)).all():
            return angles
    raise InputError(
        f"Ask for 1 to {MOST_VIEWS} views, each an azimuth and an elevation of −90 to 90 degrees."
    )


class Question(Settings):
    metres_per_pixel: Annotated[float, Field(ge=1e-9, le=1e6)] | None = None
    """At the distance of the rock's middle."""
    range_m: Positive | None = None
    """From the camera to the rock's surface, at the middle of its outline."""
    focal_px: Annotated[float, Field(ge=20, le=1e7)] | None = None
    metres_per_unit: Positive | None = None
    """Of the poses, for pictures that have them."""
    scale_error: float = Field(0.0, ge=0, le=1)
    """How far the scale may be off, nine times in ten, as a share of itself."""
    density_kg_m3: Annotated[float, Field(ge=100, le=25_000)] | None = None
    limits: dict[Limited, Positive] = {}
    """In metres, cubic metres and kilograms."""
    elevation_deg: float = Field(30.0, ge=0, le=85)
    """How steeply the camera looks down. It sets which way is up in views and meshes, and no measure."""

    @model_validator(mode="after")
    def _agrees(self) -> Self:
        if sum(map(bool, (self.metres_per_pixel, self.range_m, self.metres_per_unit))) > 1:
            raise ValueError("give the scale once: as metres per pixel, as a range, or as metres per unit")
        if "mass" in self.limits and not self.density_kg_m3:
            raise ValueError("a limit on the mass needs a density")
        return self

    def require_no_poses(self) -> None:
        if self.metres_per_unit:
            raise InputError("Metres per unit are for pictures with poses; give the metres per pixel.")
        if self.range_m and not self.focal_px:
            raise InputError("A range gives a scale only together with the focal length in pixels.")

    def camera(self, size: tuple[int, int], box: tuple[float, float, float, float]) -> Camera:
        """Of a picture with no pose, at the origin and looking along x."""
        left, top, right, bottom = box
        if self.focal_px:
            if self.focal_px < max(
                LEAST_FOCAL_SPANS * max(right - left, bottom - top), LEAST_FOCAL_FRAMES * max(size)
            ):
                raise InputError(
                    f"A focal length of {self.focal_px:g} is too short for this picture; give it in "
                    "pixels and "
                    "not in millimetres, or step back."
                )
            return Camera(np.eye(4), centred_lens(self.focal_px, *size))
        lens = centred_lens(UNKNOWN_FOCAL_SPANS * max(right - left, bottom - top), 0, 0)
        lens[:2, 0] += (left + right) / 2, (top + bottom) / 2
        return Camera(np.eye(4), lens)
