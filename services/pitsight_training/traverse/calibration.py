"""From a recipe's readings of pictures that it held out, to a threshold and the limits of the familiar."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import beta

from pitsight.arrays import Array, Floats, Mask, sigmoid
from pitsight.traverse.looks import FAR, Limits
from pitsight.traverse.predictor import TraverseSpec

CONFIDENCE = 0.9


def most_rate(errors: int | Array, trials: int, confidence: float = CONFIDENCE) -> Floats:
    """The Clopper-Pearson upper bound of a rate."""
    bound: Floats = beta.ppf(confidence, np.add(errors, 1), np.subtract(trials, errors))
    return np.where(np.isnan(bound), 1.0, bound)


@dataclass(frozen=True)
class HeldOut:
    """Each picture as it was read by a model that had not learned from its fold."""

    is_blocked: Mask
    blocked: Floats
    """The log-odds."""
    novelty: Floats
    """(N, cells)"""

    def first(self, count: int) -> "HeldOut":
        return HeldOut(self.is_blocked[:count], self.blocked[:count], self.novelty[:count])

    def threshold(self, false_go_rate: float | None) -> float:
        """The lowest at which the false-GO rate is within that, with CONFIDENCE.

        With too few NO GO pictures to show that, it passes none of them. It is never under 0.5, and it lies
        half way to the next GO picture, where there is room.
        """
        if false_go_rate is None:
            return 0.5
        negatives = np.sort(self.blocked[self.is_blocked])
        affordable = np.count_nonzero(most_rate(np.arange(len(negatives)), len(negatives)) <= false_go_rate)
        edge = negatives[max(int(affordable) - 1, 0)]
        passing = self.blocked[~self.is_blocked & (self.blocked < edge)]
        odds = min((edge + passing.max()) / 2 if len(passing) else edge - 1, 0.0)
        return float(np.ceil(1e6 * sigmoid(np.array(-odds))) / 1e6)

    def figures(self, threshold: float) -> dict[str, float]:
        """In per cent, but for the counts."""
        says_go = sigmoid(-self.blocked) >= threshold
        passed, stopped = says_go[self.is_blocked], ~says_go[~self.is_blocked]
        rates = {
            "accuracy": 1 - (passed.mean() + stopped.mean()) / 2,
            "false_go": passed.mean(),
            "false_go_at_most": most_rate(int(passed.sum()), len(passed)),
            "false_no_go": stopped.mean(),
        }
        counts = {"go_frames": len(stopped), "no_go_frames": len(passed)}
        return {**{name: round(100 * float(rate), 2) for name, rate in rates.items()}, **counts}

    def spec(self, limits: Limits, reach_m: float | None) -> TraverseSpec:
        cells = self.novelty[~self.is_blocked] + 1e-6
        return TraverseSpec(
            limits=limits,
            reach_m=reach_m,
            usual_novelty=np.median(cells.mean(axis=1)),
            most_novelty=np.quantile(cells.mean(axis=1), 0.995) / FAR**0.5,
            novel_cell=np.quantile(cells, 0.999),
        )
