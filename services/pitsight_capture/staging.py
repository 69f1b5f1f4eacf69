"""What a world hands to a sensor: still scenery, and runs of moving things."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from pitsight.arrays import Floats
from pitsight_capture.meshes import Mesh


@dataclass(frozen=True)
class Actor:
    """Rigid parts and their poses over a run. The first part's x axis is the heading."""

    label: str
    parts: list[Mesh]
    world_from_part: Floats
    """(frames, parts, 4, 4)"""


@dataclass(frozen=True)
class Take:
    """One run, staged."""

    times_s: Floats
    world_from_sensor: Floats
    """(frames, 4, 4)"""
    actors: list[Actor]
    carrier: Actor | None = None
    """The machine under the sensor. It casts a shadow; its returns are removed, as a vehicle does."""
    dust: Floats = field(default_factory=lambda: np.empty((0, 5)))
    """Clouds as rows of x, y, z, radius (m) and extinction (1/m)."""


@dataclass(frozen=True)
class Stage:
    """One site."""

    scenery: Mesh
    takes: Iterator[Take]
