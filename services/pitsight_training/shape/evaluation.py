"""Evaluating a shape model: its views, its measures, and on request how well its views can be posed."""

from collections.abc import Sequence

import numpy as np

from pitsight.errors import InputError, UnavailableError
from pitsight.evaluation import Evaluation
from pitsight.jobs import JobContext
from pitsight.models import load_networks
from pitsight.shape.predictor import ShapePredictor
from pitsight.shape.rocks import Sample, samples
from pitsight.shape.shots import SIZE
from pitsight_training.shape import pairs, sizing
from pitsight_training.shape.likeness import Distances, load_lpips
from pitsight_training.shape.posing import posed_count
from pitsight_training.shape.report import render
from pitsight_training.shape.settings import ShapeScoring
from pitsight_training.tasks import EvaluatePlan

POSED_ROCKS, POSED_VIEWS = 5, 50
TITLES = {"psnr": "PSNR", "ssim": "SSIM", "lpips": "LPIPS"}


def evaluate(plan: EvaluatePlan, job: JobContext) -> Evaluation:
    model, scoring = plan.model, ShapeScoring(**plan.settings)
    rocks = samples(job.store, plan.dataset, plan.split)
    unseen, predictor = plan.unseen(rocks), ShapePredictor(model, load_networks(job.catalog, model))
    lpips, notes = _lpips(scoring.lpips)
    scored = pairs.scored_pairs(predictor, unseen, scoring.sources, lpips, job)
    measures = sizing.measured(predictor, unseen, job)
    views, sizes = pairs.table_of(scored), sizing.table_of(measures) if len(measures) else []
    if not (views or sizes):
        raise InputError(
            f"No rock of '{plan.dataset.name}' has two views or true measures, so none can be scored."
        )
    figures = {
        f"{title} {row.view_change}": getattr(row, key)
        for row in views
        for key, title in TITLES.items()
        if row.method == "model"
        and row.view_change in (pairs.NEAR, pairs.ALL)
        and getattr(row, key) is not None
    }
    if sizes:
        volume, rule = sizes[:2]
        figures["volume error"] = round(volume.median_error, 2)
        notes.append(
            f"Volume from one view: the median error is {volume.median_error:.1f} %, and that of the "
            "area^1.5 rule "
            f"{rule.median_error:.1f} %. The 90 % interval holds {volume.interval_holds:.1f} % of the "
            "true volumes."
        )
    if scoring.posing:
        figures["views posed"], note = _posing(predictor, unseen, job)
        notes.append(note)
    score = 100 - figures["volume error"] if sizes else 100 * figures[f"SSIM {pairs.ALL}"]
    frames, kept = (sum(len(rock.frame.poses) for rock in own) for own in (rocks, unseen))
    evaluation = plan.evaluation(frames, kept, score, {}, views or sizes, job)
    evaluation = evaluation.model_copy(
        update={"figures": figures, "notes": notes, "details": [row.model_dump() for row in sizes]}
    )
    history = job.catalog.history(model)
    job.store.put(evaluation.report, render(evaluation, model, history, views, scored, measures).encode())
    return evaluation


def _lpips(is_wanted: bool) -> tuple[Distances | None, list[str]]:
    if not is_wanted:
        return None, ["LPIPS was not measured; --lpips downloads the 530 MB that it needs."]
    try:
        return load_lpips(), []
    except UnavailableError as error:
        return None, [f"LPIPS was not measured, as {error}."]


def _posing(predictor: ShapePredictor, rocks: Sequence[Sample], job: JobContext) -> tuple[float, str]:
    """From each rock's middle view, one is generated for every camera that it has."""
    counts = []
    for rock in rocks[:POSED_ROCKS]:
        job.report(1.0, f"posing the views of {rock.frame.group}")
        shots = [view.shot().resized(SIZE) for view in rock.views()[:POSED_VIEWS]]
        source, cameras = shots[len(shots) // 2], [shot.camera for shot in shots]
        sets = pairs.generated(predictor, source, cameras), [shot.on_white() for shot in shots]
        counts.append(
            [*(posed_count([source.on_white(), *own], [source.camera, *cameras]) for own in sets), len(shots)]
        )
    made, true, totals = (", ".join(map(str, column)) for column in np.transpose(counts))
    note = (
        f"Of {totals} views of {len(counts)} rocks, feature matching posed {made} generated ones, and "
        f"{true} true ones."
    )
    return float(np.mean(counts, axis=0)[0]), note
