"""Finding room on the ground for the machines of one run."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from pitsight.arrays import Floats, Mask
from pitsight_capture.mine.ground import Ground

SPOTS_TRIED = 200


@dataclass
class Yard:
    ground: Ground
    clearance_m: Floats
    """Each cell's distance from ground that cannot be driven on."""
    taken: list[tuple[Floats, float]] = field(default_factory=list)
    """Discs in use: a centre (frames, 2) and a radius."""

    def has_room(self, path: Floats, footing_m: float, reach_m: float) -> bool:
        """Whether ground within `footing_m` of the path is drivable, and nothing else is within `reach_m`."""
        if self.clearance_m[self.ground.cell(path)].min() < footing_m:
            return False
        return all(np.hypot(*(path - other).T).min() > reach_m + radius for other, radius in self.taken)

    def take(self, path: Floats, reach_m: float) -> None:
        self.taken.append((path, reach_m))

    def spots_around(
        self,
        centre: Floats,
        range_m: tuple[float, float],
        footing_m: float,
        rng: np.random.Generator,
        suits: Callable[[Floats], Mask] | None = None,
    ) -> Floats:
        """Drivable positions (N, 2), drawn evenly in distance and bearing, whether in sight or not."""
        distance, bearing = rng.uniform(*range_m, SPOTS_TRIED), rng.uniform(0, 2 * np.pi, SPOTS_TRIED)
        spots: Floats = centre + distance[:, None] * np.stack([np.cos(bearing), np.sin(bearing)], axis=1)
        spots = spots[self.clearance_m[self.ground.cell(spots)] >= footing_m]
        return spots if suits is None else spots[suits(self.ground.height(spots))]


def straight_path(start: Floats, bearing: float, speed_m_s: float, times_s: Floats) -> Floats:
    return start + np.outer(speed_m_s * times_s, [np.cos(bearing), np.sin(bearing)])
