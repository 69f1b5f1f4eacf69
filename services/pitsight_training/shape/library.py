"""The training rocks, held in memory."""

from dataclasses import dataclass

import numpy as np

from pitsight.shape.measures import Measures
from pitsight.shape.rocks import Sample, View


@dataclass(frozen=True)
class Specimen:
    views: list[View]
    measures: Measures | None


class Library:
    def __init__(self, rocks: list[Sample]) -> None:
        self.specimens = [Specimen(rock.views(), rock.frame.measures) for rock in rocks]
        self.measured = [
            specimen for specimen in self.specimens if specimen.measures and specimen.views[0].depths
        ]
        self._pairs = np.cumsum(
            [len(specimen.views) * (len(specimen.views) - 1) for specimen in self.specimens]
        )

    @property
    def has_pairs(self) -> bool:
        return bool(self._pairs[-1])

    def view(self, rng: np.random.Generator) -> View:
        views = self.specimens[rng.integers(len(self.specimens))].views
        return views[rng.integers(len(views))]

    def paired(self, rng: np.random.Generator) -> Specimen:
        """As likely as it has pairs of views."""
        return self.specimens[int(np.searchsorted(self._pairs, rng.integers(self._pairs[-1]), "right"))]
