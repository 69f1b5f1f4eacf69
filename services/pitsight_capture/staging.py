"""What a world hands to a sensor: still scenery, and runs of moving things."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from pitsight.arrays import Floats
from pitsight_capture.meshes import Mesh, merge
from pitsight_capture.paint import STEEL, Finish
from pitsight_capture.sea import Sea


@dataclass(frozen=True)
class Actor:
    """Rigid parts and their poses over a run. The first part's x axis is the heading."""

    label: str
    parts: list[Mesh]
    world_from_part: Floats
    """(frames, parts, 4, 4)"""
    lost_share: float = 0.0
    """Of the rays that hit it, as on dark or glossy paint."""
    livery: int = Finish.ENAMEL.of(STEEL)
    """The paint of its triangles that have none."""
    kind: str = ""
    """What it is, more exactly than its label says."""
    wake: float = 0.0
    """How much foam it leaves on water, up to 1."""


@dataclass(frozen=True)
class Take:
    """One run, staged."""

    times_s: Floats
    world_from_mount: Floats
    """(frames, 4, 4): at the sensor, along its carrier's axes."""
    actors: list[Actor]
    carrier: Actor | None = None
    """The machine under the sensor. It casts a shadow; its returns are removed, as a vehicle does."""
    dust: Floats = field(default_factory=lambda: np.empty((0, 5)))
    """Clouds as rows of x, y, z, radius (m) and extinction (1/m)."""
    props: Mesh = field(default_factory=lambda: merge([]))
    """Scenery for this run alone."""
    level_from_sensor: Floats = field(default_factory=lambda: np.eye(4))
    """The sensor's tilt on its mount."""
    backdrop: Floats | None = None
    """A real scan, in the sensor's frame, that takes the place of the scenery."""
    sea: Sea | None = None
    """Water at z = 0."""

    @property
    def world_from_sensor(self) -> Floats:
        return self.world_from_mount @ self.level_from_sensor


@dataclass(frozen=True)
class Stage:
    """One site."""

    scenery: Mesh
    takes: Iterator[Take]
