"""Where the cameras stand: spread evenly over the upper hemisphere, or on an Archimedean spiral."""

import numpy as np

from pitsight.arrays import Floats
from pitsight_capture.ore.settings import Track

GOLDEN_ANGLE = np.pi * (3 - 5**0.5)
TURNS, HIGHEST_RAD = 4, np.radians(85)


def directions(track: Track, count: int, noise_rad: float, rng: np.random.Generator) -> Floats:
    """Rows of azimuth and elevation."""
    steps = np.arange(count) + rng.random()
    if track == "hemisphere":
        azimuths, elevations = GOLDEN_ANGLE * steps, np.arcsin(steps / count)
    else:
        # Few views get fewer turns, as they would otherwise line up on one or two sides.
        azimuths = 2 * np.pi * min(TURNS, 0.3 * count) * steps / count
        elevations = HIGHEST_RAD * steps / count
    angles = np.column_stack([azimuths + rng.uniform(0, 2 * np.pi), elevations.clip(max=HIGHEST_RAD)])
    strayed: Floats = angles + rng.uniform(-noise_rad, noise_rad, angles.shape)
    return strayed
