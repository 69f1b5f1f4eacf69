"""Picture in, GO or NO GO out. Evaluation, the command line and Triton all run this."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from pitsight.arrays import Array, Floats, sigmoid
from pitsight.camera.images import ImageSource
from pitsight.errors import PitsightError
from pitsight.items import Model, Record
from pitsight.runtime import Networks
from pitsight.scores import check_score
from pitsight.sources import source_name
from pitsight.traverse.answers import Reason, TraverseAnswer, most_cautious
from pitsight.traverse.looks import SIZE, Limits, network_input

GRID = 8
NETWORK = "traverse"


class TraverseSpec(Record):
    limits: Limits
    reach_m: float | None
    usual_novelty: float
    """Of a GO picture that the model of the normal was not fitted to, as the mean over its cells."""
    most_novelty: float
    """Above it, a picture is unfamiliar."""
    novel_cell: float
    """One cell in a thousand of such GO pictures is more novel."""


@dataclass(frozen=True)
class Reading:
    """What a network makes of a picture."""

    blocked: float
    """The log-odds."""
    blocking: Floats
    novelty: Floats

    @classmethod
    def of(cls, row: Floats) -> Self:
        if not np.isfinite(row).all():
            raise PitsightError("The network gave no number for this picture, so there is no answer.")
        return cls(float(row[0]), *row[1:].astype(np.float64).reshape(2, GRID, GRID))


class TraversePredictor:
    def __init__(self, model: Model, networks: Networks) -> None:
        self.model, self.spec = model, TraverseSpec.model_validate(model.predictor)
        self._network = networks[NETWORK]

    def traverse(self, source: ImageSource, min_score: float | None = None) -> TraverseAnswer:
        """`source` is a path, a file's bytes or an RGB array. `min_score` defaults to the model's."""
        return traverse_with(source, [self], min_score)

    def judge(self, picture: Array, min_score: float | None, source: str | None = None) -> TraverseAnswer:
        """Of a picture from `network_input`."""
        check_score(min_score)
        spec, threshold = self.spec, self.model.threshold if min_score is None else min_score
        reading = Reading.of(self._network(picture[None])[0])
        score, novelty = float(sigmoid(np.array(-reading.blocked))), float(reading.novelty.mean())
        reason: Reason | None = spec.limits.fault(picture)
        if reason is None and score < threshold:
            reason = "blocked"
        elif reason is None:
            reason = "unfamiliar" if novelty > spec.most_novelty else "clear"
        return TraverseAnswer(
            source=source,
            go=reason == "clear",
            score=score if reason in ("clear", "blocked") else 0.0,
            threshold=threshold,
            reason=reason,
            model=self.model.reference,
            reach_m=spec.reach_m,
            unfamiliarity=round(novelty / spec.usual_novelty, 3),
            blocking=sigmoid(reading.blocking).round(2).tolist(),
            novelty=(reading.novelty / spec.novel_cell - 0.5).clip(0, 1).round(2).tolist(),
        )

    def warm_up(self) -> None:
        self.judge(np.zeros((SIZE, SIZE, 3), np.uint8), None)


def traverse_with(
    source: ImageSource, predictors: Sequence[TraversePredictor], min_score: float | None
) -> TraverseAnswer:
    """One answer from several models."""
    picture, name = network_input(source), source_name(source)
    return most_cautious([predictor.judge(picture, min_score, name) for predictor in predictors])
