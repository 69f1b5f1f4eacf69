"""What is measured of a rock, in any one unit of length."""

from typing import Self

import numpy as np

from pitsight.arrays import Floats
from pitsight.items import Record

NAMES = ("volume", "length", "breadth", "thickness", "area", "roughness")
POWERS = np.array([3, 1, 1, 1, 2, 0])
"""Of length, in each measure's unit."""


def with_ordered_extents(rows: Floats) -> Floats:
    """Rows of measures whose extents were estimated one by one, with the longest first again."""
    return np.hstack([rows[:, :1], -np.sort(-rows[:, 1:4]), rows[:, 4:]])


class Measures(Record):
    volume: float
    length: float
    """At right angles to both others."""
    breadth: float
    """The least width at right angles to the thickness."""
    thickness: float
    """The least width in any direction."""
    area: float
    roughness: float
    """The mean gap under the convex hull, over the diameter of a ball of the same volume."""

    @classmethod
    def of(cls, values: Floats) -> Self:
        return cls(**dict(zip(NAMES, values.tolist(), strict=True)))

    def values(self) -> Floats:
        return np.array([getattr(self, name) for name in NAMES])

    def scaled(self, factor: float) -> Self:
        return self.of(self.values() * factor**POWERS)
