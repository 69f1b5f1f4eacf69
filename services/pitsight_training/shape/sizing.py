"""How well a model measures rocks from one view, and the calibration of its intervals."""

from collections.abc import Iterator, Sequence

import numpy as np

from pitsight.arrays import Floats
from pitsight.items import Model, Record
from pitsight.jobs import JobContext
from pitsight.shape.answers import COVERAGE
from pitsight.shape.lifting import area_px, logarithms
from pitsight.shape.measures import NAMES, POWERS, Measures
from pitsight.shape.predictor import ShapePredictor
from pitsight.shape.questions import Question
from pitsight.shape.rocks import Sample
from pitsight.shape.shots import Shot

MOST_VIEWS, FEWEST_CALIBRATING_ROCKS = 2000, 20
RULE = "volume by the area^1.5 rule"
_LAPLACE = float(-np.log(1 - COVERAGE))
UNCALIBRATED = {
    "deviations": [[end] * len(NAMES) for end in (0, -_LAPLACE, _LAPLACE)],
    "is_calibrated": False,
}


class SizingRow(Record):
    """In per cent."""

    measure: str
    median_error: float
    error_90: float
    """Nine errors in ten are smaller."""
    interval_holds: float | None
    too_low: float | None
    """How often the truth is above the interval, which is the dangerous side."""


def _views(rocks: Sequence[Sample], job: JobContext) -> Iterator[tuple[Shot, Measures]]:
    measured = [(rock, rock.frame.measures) for rock in rocks if rock.frame.measures][:MOST_VIEWS]
    for done, (rock, measures) in enumerate(measured, 1):
        views = rock.views()
        for index in np.random.default_rng(done).permutation(len(views))[: MOST_VIEWS // len(measured)]:
            yield views[index].shot(), measures
        job.report(job.job.progress, f"measuring rock {done} of {len(measured)}")


def calibrated(predictor: ShapePredictor, rocks: Sequence[Sample], job: JobContext) -> Model:
    """The model, with intervals that hold on these rocks as often as they say: conformal prediction."""
    model = predictor.model
    if (count := sum(bool(rock.frame.measures) for rock in rocks)) < FEWEST_CALIBRATING_ROCKS:
        job.log(
            f"{count} validation rocks are too few to calibrate intervals on; "
            f"{FEWEST_CALIBRATING_ROCKS} are needed."
        )
        return model
    gaps, errors = [], []
    for shot, measures in _views(rocks, job):
        lifted = predictor.lift(framed := shot.framed())
        true = measures.scaled(1 / framed.camera.pixel_size).values()
        gaps.append(logarithms(true, area_px(framed.pixels)) - lifted.logs)
        errors.append(lifted.errors)
    deviations = np.quantile(np.divide(gaps, errors), (0.5, (1 - COVERAGE) / 2, (1 + COVERAGE) / 2), axis=0)
    misses = 100 * np.median(abs(np.expm1(deviations[0] * errors - gaps)), axis=0)
    spec = predictor.spec.model_copy(
        update={"deviations": deviations.round(4).tolist(), "is_calibrated": True}
    )
    metrics = {
        f"{name}/median_error": round(float(miss), 2) for name, miss in zip(NAMES, misses, strict=True)
    }
    return model.model_copy(update={"predictor": spec.model_dump(), "metrics": metrics})


def measured(predictor: ShapePredictor, rocks: Sequence[Sample], job: JobContext) -> Floats:
    """(views, 5, measures): the estimate and its interval as `measure` gives them, the truth, and the rule's.

    The model is told the scale, and nothing else of the camera.
    """
    rows = []
    for shot, measures in _views(rocks, job):
        metres = shot.camera.pixel_size
        reading = predictor.read(
            predictor.cut_out(shot.pixels, None, None), Question(metres_per_pixel=metres)
        )
        side = np.sqrt(area_px(shot.pixels)) * metres
        rows.append([*reading.estimate.values * metres**POWERS, measures.values(), side**POWERS])
    table = np.array(rows).reshape(-1, 5, len(NAMES))
    if len(table):
        # The rule is fitted to these very rocks, which can only favour it.
        table[:, 4] *= np.median(table[:, 3] / table[:, 4], axis=0)
    return table


def table_of(measures: Floats) -> list[SizingRow]:
    estimates, lows, highs, truths, rules = measures.transpose(1, 2, 0)

    def row(
        name: str, guesses: Floats, true: Floats, holds: float | None, too_low: float | None
    ) -> SizingRow:
        median, most = 100 * np.quantile(abs(guesses / np.maximum(true, 1e-12) - 1), (0.5, 0.9))
        return SizingRow(
            measure=name, median_error=median, error_90=most, interval_holds=holds, too_low=too_low
        )

    rows = [
        row(name, guesses, true, 100 * np.mean((low <= true) & (true <= high)), 100 * np.mean(true > high))
        for name, guesses, low, high, true in zip(NAMES, estimates, lows, highs, truths, strict=True)
    ]
    return [rows[0], row(RULE, rules[0], truths[0], None, None), *rows[1:]]
