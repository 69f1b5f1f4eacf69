"""Evaluating a traverse model. Every figure weighs the two classes alike, and GO is the positive one."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from pitsight.evaluation import Evaluation
from pitsight.items import Record
from pitsight.jobs import JobContext
from pitsight.models import load_networks
from pitsight.traverse.answers import TraverseAnswer
from pitsight.traverse.dataset import Sample, picture_files, samples
from pitsight.traverse.predictor import TraversePredictor
from pitsight_training.tasks import EvaluatePlan
from pitsight_training.traverse.calibration import CONFIDENCE, most_rate
from pitsight_training.traverse.choosing import thinned
from pitsight_training.traverse.report import render
from pitsight_training.traverse.settings import TraverseScoring

STOP_BANDS_M = ((0.0, 0.5), (0.5, 1.0), (1.0, np.inf))


class Row(Record):
    truth: str
    frames: int
    wrong: int
    wrong_percent: float


def evaluate(plan: EvaluatePlan, job: JobContext) -> Evaluation:
    model, every = plan.model, samples(job.store, plan.dataset, plan.split)
    unseen = plan.unseen(every)
    most = TraverseScoring(**plan.settings).most_frames or len(unseen)
    frames, answers = thinned(unseen, most, most), []
    predictor = TraversePredictor(model, load_networks(job.catalog, model))
    for done, data in enumerate(picture_files(job.store, frames), 1):
        answers.append(predictor.traverse(data))
        job.report(done / len(frames), f"scoring frame {done} of {len(frames)}")
    rows = table(frames, answers)
    classes = {row.truth: row for row in rows if row.truth in ("GO", "NO GO")}
    score = 100 - float(np.mean([row.wrong / row.frames * 100 for row in classes.values()]))
    evaluation = plan.evaluation(len(frames) + len(every) - len(unseen), len(frames), score, {}, rows, job)
    is_folded = (model.settings.get("hold_out") or {}).get("dataset") == plan.dataset.name
    evaluation = evaluation.model_copy(
        update={
            "figures": (own := figures(classes)),
            "risks": {"false-GO": own.get("false GO")},
            "notes": _notes(own, classes, answers),
            "tallies": _tallies(frames, answers) if is_folded else {},
        }
    )
    history = job.catalog.history(model)
    job.store.put(evaluation.report, render(evaluation, model, history, frames, answers, job.store).encode())
    return evaluation


def table(frames: Sequence[Sample], answers: Sequence[TraverseAnswer]) -> list[Row]:
    is_blocked = np.array([sample.is_blocked for sample in frames])
    is_wrong = is_blocked == [answer.go for answer in answers]
    stops_m = np.array([sample.frame.stop_m for sample in frames], float)
    subsets = {"GO": ~is_blocked, "NO GO": is_blocked} | {
        f"NO GO, stopped {f'within {low} to {high}' if high < np.inf else f'beyond {low}'} m": (
            stops_m >= low
        )
        & (stops_m < high)
        for low, high in STOP_BANDS_M
    }
    return [
        Row(truth=name, frames=own.sum(), wrong=is_wrong[own].sum(), wrong_percent=100 * is_wrong[own].mean())
        for name, own in subsets.items()
        if own.any()
    ]


def figures(classes: dict[str, Row]) -> dict[str, float]:
    """In per cent. Those that need a missing class are left out."""
    found = {"recall": 100 - classes["GO"].wrong_percent} if "GO" in classes else {}
    found |= {"false GO": classes["NO GO"].wrong_percent} if "NO GO" in classes else {}
    if len(found) == 2:
        recall, false_go = found.values()
        precision = 100 * recall / (recall + false_go) if recall else 0.0
        f1 = 2 * precision * recall / (precision + recall) if recall else 0.0
        accuracy = (recall + 100 - false_go) / 2
        found = {
            "accuracy": accuracy,
            "recall": recall,
            "precision": precision,
            "F1": f1,
            "false GO": false_go,
        }
    return {name: round(value, 2) for name, value in found.items()}


def _notes(own: dict[str, float], classes: dict[str, Row], answers: Sequence[TraverseAnswer]) -> list[str]:
    if "accuracy" in own:
        notes = [
            f"With the classes balanced, accuracy is {own['accuracy']:.1f} %, recall {own['recall']:.1f} %, "
            f"precision {own['precision']:.1f} % and F1 {own['F1']:.1f}."
        ]
    else:
        notes = [f"These frames are all {next(iter(classes))}, so they show only one kind of error."]
    if blocked := classes.get("NO GO"):
        notes.append(
            f"The false-GO rate is {own['false GO']:.1f} %. If these {blocked.frames} NO GO frames are "
            f"independent, it is under {100 * most_rate(blocked.wrong, blocked.frames):.1f} % with "
            f"{100 * CONFIDENCE:.0f} % confidence."
        )
    if unjudged := Counter(one.reason for one in answers if one.reason not in ("clear", "blocked")):
        counts = ", ".join(f"{count} {reason.replace('_', ' ')}" for reason, count in unjudged.most_common())
        notes.append(f"Far from all in training, and so NO GO: {counts}.")
    return notes


def _tallies(frames: Sequence[Sample], answers: Sequence[TraverseAnswer]) -> dict[str, tuple[int, int, int]]:
    tallies: dict[str, tuple[int, int, int]] = {}
    for sample, answer in zip(frames, answers, strict=True):
        right, wrong, clear = tallies.get(sample.frame.group, (0, 0, 0))
        is_clear = not sample.is_blocked
        tallies[sample.frame.group] = (
            right + (answer.go and is_clear),
            wrong + (answer.go > is_clear),
            clear + is_clear,
        )
    return tallies
