"""The ground of one site, whether it was dug, surveyed or scanned."""

from dataclasses import dataclass

from pitsight.arrays import Floats
from pitsight_capture.meshes import Mesh
from pitsight_capture.mine.ground import Ground


@dataclass(frozen=True)
class Place:
    ground: Ground
    clearance_m: Floats
    """Each cell's distance from ground that cannot be driven on."""
    scenery: Mesh
    ramp: Floats | None = None
    street_y: float | None = None
    """Only a generated pit has these two."""
