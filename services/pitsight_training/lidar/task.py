"""Training and evaluating LiDAR models."""

import importlib
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import TYPE_CHECKING, Any

from pitsight.errors import InputError
from pitsight.evaluation import Evaluation
from pitsight.items import Model, Split
from pitsight.jobs import JobContext
from pitsight.lidar.answers import LOWEST_SCORE
from pitsight.lidar.cloud import Cloud
from pitsight.lidar.dataset import Sample, samples
from pitsight.lidar.predictor import LidarPredictor
from pitsight.models import load_networks
from pitsight.settings import Settings, choose, layered, parse
from pitsight_training.lidar import metrics
from pitsight_training.tasks import EvaluatePlan, TrainPlan

if TYPE_CHECKING:
    from pitsight_training.lidar.recipe import LidarLearner

RECIPES = {"relief": "pitsight_training.lidar.relief", "pointpillars": "pitsight_training.lidar.pointpillars"}
"""Each module has DEFAULTS, Settings and a Learner. They import torch, which evaluation does not need."""
DEFAULT_RECIPE = "relief"

MOST_VALIDATION_FRAMES = 600
DEFAULT_IOU = 0.7
SCORING = Settings
UNTUNED_THRESHOLD = 0.5
INHERITED = {"recipe", "widths", "half_window_m", "z_range_m", "pillar_m", "points_per_pillar"}
FINE_TUNING_DIVISOR = 4


def _recipe(values: Mapping[str, Any]) -> Any:
    return importlib.import_module(choose("recipe", values.get("recipe", DEFAULT_RECIPE), RECIPES))


def settings(values: Mapping[str, Any], base: Model | None) -> Settings:
    if base:
        if clash := [key for key in values if key in INHERITED and values[key] != base.settings.get(key)]:
            raise InputError(
                f"Fine-tuning keeps the '{clash[0]}' of {base.reference}; leave that setting out."
            )
        defaults = _recipe(base.settings).DEFAULTS
        gentler = {
            key: type(defaults[key])(defaults[key] / FINE_TUNING_DIVISOR)
            for key in ("steps", "learning_rate")
        }
        values = {
            **gentler,
            **{key: base.settings[key] for key in INHERITED & base.settings.keys()},
            **values,
        }
    recipe = _recipe(values)
    parsed: Settings = parse(recipe.Settings, layered({"recipe": DEFAULT_RECIPE, **recipe.DEFAULTS}, values))
    return parsed


def train(plan: TrainPlan, job: JobContext) -> Model:
    import torch

    from pitsight_training.lidar.augment import SceneSource
    from pitsight_training.loop import best_device, fit
    from pitsight_training.model_files import write_model_files
    from pitsight_training.onnx_export import to_onnx

    def frames(split: Split) -> list[Sample]:
        return [sample for dataset in plan.datasets for sample in samples(job.store, dataset, split)]

    recipe = _recipe(plan.settings)
    chosen = recipe.Settings(**plan.settings)
    training = frames("train")
    groups = {sample.frame.group for sample in training}
    validation = [sample for sample in frames("val") if sample.frame.group not in groups]
    validation = validation[:: len(validation) // (MOST_VALIDATION_FRAMES + 1) + 1]
    classes, base = plan.classes(chosen.classes, may_grow=False), plan.base
    torch.manual_seed(chosen.seed)
    learner: LidarLearner = recipe.Learner(chosen, SceneSource(training, classes, chosen.augment), base)
    if too_small := [label for label in classes if label not in learner.classes]:
        job.log(
            f"The pillars are too coarse for {', '.join(too_small)}, so the model will not look for that."
        )
    if base:
        _start_from(base, learner, job)
    job.log(f"Training {chosen.recipe} on {len(training)} frames, on the {best_device().type.upper()}.")
    progress = fit(learner, chosen, job)

    lineage = plan.lineage(groups | {sample.frame.group for sample in validation}, chosen.recipe, progress)
    model = Model(
        name=plan.name,
        task="lidar",
        classes=learner.classes,
        data=job.job.data,
        settings=plan.settings,
        predictor=learner.spec.model_dump(mode="json"),
        threshold=UNTUNED_THRESHOLD if chosen.threshold is None else chosen.threshold,
        metrics={},
        lineage=lineage,
    )
    job.report(1.0, "exporting to ONNX")
    graphs = {name: to_onnx(graph) for name, graph in learner.graphs().items()}
    write_model_files(job.store, model, learner.network, graphs, progress.history)
    return _validated(model, validation, job)


def _start_from(base: Model, learner: "LidarLearner", job: JobContext) -> None:
    """With other classes, the layers that depend on them start afresh."""
    from pitsight_training.model_files import load_fitting, read_weights

    load_fitting(learner.network, read_weights(job.catalog.files_store(base), base))
    job.log(f"Starting from {base.reference}, for {', '.join(learner.classes)}.")


def _validated(model: Model, validation: Sequence[Sample], job: JobContext) -> Model:
    """The model with its operating threshold and figures, from the exported graphs."""
    objects = (item for sample in validation for item in sample.frame.objects)
    if not any(item.difficulty and item.label in model.classes for item in objects):
        job.log(f"There are no validation objects, so the threshold is {model.threshold} and not tuned.")
        return model
    outcomes = _outcomes(
        LidarPredictor(model, load_networks(job.catalog, model)), validation, DEFAULT_IOU, job
    )
    threshold = (
        metrics.operating_threshold(outcomes, model.classes)
        if model.settings["threshold"] is None
        else model.threshold
    )
    figures = {
        f"{row.label}/{row.difficulty}/{name}": round(value, 2)
        for row in metrics.table(outcomes, model.classes, threshold)
        for name, value in (("bev_ap", row.bev_ap), ("ap_3d", row.ap_3d))
        if value is not None
    }
    return model.model_copy(update={"threshold": threshold, "metrics": figures})


def evaluate(plan: EvaluatePlan, job: JobContext) -> Evaluation:
    from pitsight_training.lidar.report import render

    model, dataset = plan.model, plan.dataset
    frames = list(samples(job.store, dataset, plan.split))
    unseen = plan.unseen(frames)
    outcomes = _outcomes(LidarPredictor(model, load_networks(job.catalog, model)), unseen, plan.iou, job)
    rows = metrics.table(outcomes, dataset.classes, model.threshold)
    precisions = [(row.label, ap) for row in rows for ap in (row.bev_ap, row.ap_3d) if ap is not None]
    if not precisions:
        raise InputError(f"The unseen frames of '{dataset.name}' have no objects to score; simulate more.")
    by_class = {label: fmean(ap for own, ap in precisions if own == label) for label, _ in precisions}
    evaluation = plan.evaluation(
        len(frames), len(unseen), fmean(ap for _, ap in precisions), by_class, rows, job
    )
    history = job.catalog.history(model)
    job.store.put(evaluation.report, render(evaluation, model, history, unseen, outcomes).encode())
    return evaluation


def _outcomes(
    predictor: LidarPredictor, frames: Sequence[Sample], iou: float, job: JobContext
) -> list[metrics.Outcome]:
    outcomes = []
    for done, sample in enumerate(frames, 1):
        found = predictor.find(Cloud.of(sample.rows()), LOWEST_SCORE)
        outcomes.append(metrics.Outcome.of(sample.frame, found, predictor.model.classes, iou))
        job.report(done / len(frames), f"scoring frame {done} of {len(frames)}")
    return outcomes
