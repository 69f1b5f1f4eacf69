"""Training and evaluating LiDAR models."""

import importlib
import json
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from statistics import fmean
from typing import Any

from pitsight.errors import InputError
from pitsight.evaluation import REPORT_FILE, Evaluation
from pitsight.items import Lineage, Model, Split
from pitsight.jobs import JobContext
from pitsight.lidar.answers import LOWEST_SCORE
from pitsight.lidar.cloud import Cloud
from pitsight.lidar.dataset import Sample, samples
from pitsight.lidar.predictor import LidarPredictor
from pitsight.models import load_model, load_networks
from pitsight.settings import Settings, choose, layered, parse
from pitsight_training.lidar import metrics
from pitsight_training.tasks import EvaluatePlan, TrainPlan

RECIPES = {"relief": "pitsight_training.lidar.relief", "pointpillars": "pitsight_training.lidar.pointpillars"}
"""Each module has DEFAULTS, Settings and a Learner. They import torch, which evaluation does not need."""
DEFAULT_RECIPE = "relief"

MOST_VALIDATION_FRAMES = 600
VALIDATION_IOU = 0.7
UNTUNED_THRESHOLD = 0.5


def _recipe(values: Mapping[str, Any]) -> Any:
    return importlib.import_module(choose("recipe", values.get("recipe", DEFAULT_RECIPE), RECIPES))


def settings(values: Mapping[str, Any]) -> Settings:
    recipe = _recipe(values)
    parsed: Settings = parse(recipe.Settings, layered({"recipe": DEFAULT_RECIPE, **recipe.DEFAULTS}, values))
    return parsed


def train(plan: TrainPlan, job: JobContext) -> Model:
    import safetensors.torch
    import torch

    from pitsight_training.lidar.augment import SceneSource
    from pitsight_training.lidar.recipe import LidarLearner
    from pitsight_training.loop import best_device, fit
    from pitsight_training.onnx_export import to_onnx

    def frames(split: Split) -> list[Sample]:
        return [sample for dataset in plan.datasets for sample in samples(job.store, dataset, split)]

    recipe = _recipe(plan.settings)
    chosen = recipe.Settings(**plan.settings)
    training = frames("train")
    groups = {sample.frame.group for sample in training}
    validation = [sample for sample in frames("val") if sample.frame.group not in groups]
    validation = validation[:: len(validation) // (MOST_VALIDATION_FRAMES + 1) + 1]
    # A model must not claim to look for a class that it never saw.
    learnable = (
        label for data in plan.datasets for label in data.classes if label in data.splits["train"].objects
    )
    classes = list(dict.fromkeys(learnable))
    torch.manual_seed(chosen.seed)
    learner: LidarLearner = recipe.Learner(chosen, SceneSource(training, classes, chosen.augment))
    job.log(f"Training {chosen.recipe} on {len(training)} frames, on the {best_device().type.upper()}.")
    progress = fit(learner, chosen, job)

    lineage = Lineage(
        datasets=[dataset.name for dataset in plan.datasets],
        groups=sorted(groups | {sample.frame.group for sample in validation}),
        recipe=chosen.recipe,
        seed=chosen.seed,
        steps=progress.step,
        minutes=round(progress.seconds / 60, 2),
        device=best_device().type,
        package_version=version("pitsight"),
    )
    model = Model(
        name=plan.name,
        task="lidar",
        classes=classes,
        data=job.job.data,
        settings=plan.settings,
        predictor=learner.spec.model_dump(mode="json"),
        threshold=UNTUNED_THRESHOLD if chosen.threshold is None else chosen.threshold,
        metrics={},
        lineage=lineage,
    )
    job.report(1.0, "exporting to ONNX")
    job.store.put(model.key("weights.safetensors"), safetensors.torch.save(learner.network.state_dict()))
    job.store.put(model.key("history.json"), json.dumps(progress.history).encode())
    for name, graph in learner.graphs().items():
        job.store.put(model.key(f"onnx/{name}.onnx"), to_onnx(graph))
    return _validated(model, validation, job)


def _validated(model: Model, validation: Sequence[Sample], job: JobContext) -> Model:
    """The model with its operating threshold and figures, from the exported graphs."""
    if not any(item.difficulty for sample in validation for item in sample.frame.objects):
        job.log(f"There are no validation objects, so the threshold is {model.threshold} and not tuned.")
        return model
    outcomes = _outcomes(
        LidarPredictor(model, load_networks(job.catalog, model)), validation, VALIDATION_IOU, job
    )
    threshold = (
        metrics.operating_threshold(outcomes) if model.settings["threshold"] is None else model.threshold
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
    seen = plan.seen_groups()
    unseen = [sample for sample in frames if sample.frame.group not in seen]
    if not unseen:
        rival = f" or {plan.rival.reference}" if plan.rival else ""
        raise InputError(
            f"{model.reference}{rival} was trained or tuned on every site in these frames of "
            f"'{dataset.name}'; simulate with another seed, or ask for the train split."
        )
    outcomes = _outcomes(load_model(model.reference, job.catalog), unseen, plan.iou, job)
    rows = metrics.table(outcomes, dataset.classes, model.threshold)
    precisions = [ap for row in rows for ap in (row.bev_ap, row.ap_3d) if ap is not None]
    if not precisions:
        raise InputError(f"The unseen frames of '{dataset.name}' have no objects to score; simulate more.")
    evaluation = Evaluation(
        model=model.reference,
        dataset=dataset.name,
        split=plan.split or "all",
        frames=len(unseen),
        seen_frames=len(frames) - len(unseen),
        iou=plan.iou,
        threshold=model.threshold,
        score=round(fmean(precisions), 2),
        rows=[row.model_dump() for row in rows],
        report=f"{job.job.data}/{REPORT_FILE}",
    )
    history = json.loads(job.catalog.model_store(model.name).get(model.key("history.json")))
    job.store.put(evaluation.report, render(evaluation, model, history, unseen, outcomes).encode())
    return evaluation


def _outcomes(
    predictor: LidarPredictor, frames: Sequence[Sample], iou: float, job: JobContext
) -> list[metrics.Outcome]:
    outcomes = []
    for done, sample in enumerate(frames, 1):
        found = predictor.find(Cloud.of(sample.points()), LOWEST_SCORE)
        outcomes.append(metrics.Outcome.of(sample.frame, found, predictor.model.classes, iou))
        job.report(done / len(frames), f"scoring frame {done} of {len(frames)}")
    return outcomes
