"""Training and evaluating camera models."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pitsight.camera.dataset import Sample, samples
from pitsight.camera.images import decode_reduced
from pitsight.camera.predictor import CameraPredictor, CameraSpec, network_input
from pitsight.errors import InputError
from pitsight.evaluation import Evaluation
from pitsight.inputs import read_input
from pitsight.items import Dataset, Model
from pitsight.jobs import JobContext
from pitsight.models import load_networks
from pitsight.runtime import Networks, onnx_network
from pitsight.settings import Settings
from pitsight_training.camera import metrics
from pitsight_training.camera.crops import Crops, Source
from pitsight_training.camera.settings import PRETRAINED, CameraTraining, training_settings
from pitsight_training.folds import HoldOut
from pitsight_training.tasks import EvaluatePlan, TrainPlan

DEFAULT_IOU = 0.5
SCORING = Settings
MOST_VALIDATION_FRAMES, CHECKED_FRAMES = 600, 3
UNTUNED_THRESHOLD = 0.25
FEWEST_OBJECTS_FOR_INT8, CALIBRATION_CROPS = 300, 32
INT8_COST = 0.3
"""The most points of mAP that 8 bits may lose."""

settings = training_settings


def train(plan: TrainPlan, job: JobContext) -> Model:
    import torch

    from pitsight_training.camera.export import checked_graph
    from pitsight_training.camera.learner import CameraLearner
    from pitsight_training.loop import best_device, fit
    from pitsight_training.model_files import write_model_files

    chosen = CameraTraining(**plan.settings)
    classes = plan.classes(chosen.classes, may_grow=True)
    sources = [
        Source(
            _training_frames(dataset, chosen.hold_out, job),
            chosen.mix.get(dataset.name, 1),
            np.isin(classes, dataset.classes),
        )
        for dataset in plan.datasets
    ]
    training = [sample for source in sources for sample in source.samples]
    groups = {sample.frame.group for sample in training}
    validation = [
        sample
        for dataset in plan.datasets
        if not (chosen.hold_out and chosen.hold_out.dataset == dataset.name)
        for held in [[one for one in samples(job.store, dataset, "val") if one.frame.group not in groups]]
        for sample in held[:: len(held) * len(plan.datasets) // (MOST_VALIDATION_FRAMES + 1) + 1]
    ]
    torch.manual_seed(chosen.seed)
    recipe, network = _network(chosen, classes, plan.base, job)
    job.log(f"Training {recipe} on {len(training)} frames, on the {best_device().type.upper()}.")
    crops = Crops(sources, classes, chosen.input_px, chosen.augment)
    progress = fit(CameraLearner(network, chosen, crops), chosen, job)
    lineage = plan.lineage(groups | {sample.frame.group for sample in validation}, recipe, progress)
    model = Model(
        name=plan.name,
        task="camera",
        classes=classes,
        data=job.job.data,
        settings={**plan.settings, "recipe": recipe},
        predictor=CameraSpec(input_px=chosen.input_px).model_dump(),
        threshold=UNTUNED_THRESHOLD if chosen.threshold is None else chosen.threshold,
        metrics={},
        lineage=lineage.model_copy(update={"base": chosen.weights.name}) if chosen.weights else lineage,
    )
    job.report(1.0, "exporting to ONNX")
    checked = [
        decode_reduced(one.image_bytes(), one.frame.id, None)
        for one in training[:: len(training) // CHECKED_FRAMES + 1]
    ]
    graph = checked_graph(network, [network_input(*one, chosen.input_px)[0] for one in checked])
    graph, outcomes = _quickest(graph, model, crops if chosen.int8 else None, validation, job)
    write_model_files(job.store, model, network, {"detect": graph}, progress.history, half=True)
    return _validated(model, outcomes, job)


def _quickest(
    graph: bytes, model: Model, crops: Crops | None, validation: Sequence[Sample], job: JobContext
) -> tuple[bytes, list[metrics.Outcome]]:
    """The graph to store, and its outcomes: in 8 bits if enough objects show that this costs little."""
    from pitsight_training.onnx_shrinking import halved, quantised

    def tried(form: bytes) -> tuple[bytes, list[metrics.Outcome]]:
        return form, score(model, {"detect": onnx_network(form)}, validation, job)

    exact = tried(halved(graph))
    objects = sum(label in model.classes for sample in validation for label in sample.frame.scored_labels())
    if not crops or objects < FEWEST_OBJECTS_FOR_INT8:
        return exact
    # Varied crops, so that the ranges also hold for pictures unlike the training's.
    examples = (
        crops.draw((model.predictor["input_px"],) * 2, rng).image[None]
        for rng in np.random.default_rng(0).spawn(CALIBRATION_CROPS)
    )
    quick = tried(halved(quantised(graph, ((image, np.zeros(1, np.float32)) for image in examples))))
    before, after = (
        metrics.table(outcomes, model.classes, DEFAULT_IOU, model.threshold)[0]
        for _, outcomes in (exact, quick)
    )
    cost = max(before.ap50 - after.ap50, before.ap50_95 - after.ap50_95)
    job.log(
        f"In 8 bits the validation mAP is {cost:.2f} points lower, so that form is "
        f"{'not ' * (cost > INT8_COST)}used."
    )
    return exact if cost > INT8_COST else quick


def _training_frames(dataset: Dataset, held: HoldOut | None, job: JobContext) -> list[Sample]:
    if not held or held.dataset != dataset.name:
        return list(samples(job.store, dataset, "train"))
    return held.kept(list(samples(job.store, dataset)))


def _network(
    chosen: CameraTraining, classes: list[str], base: Model | None, job: JobContext
) -> tuple[str, Any]:
    """The recipe, which a checkpoint decides, and the network to start from."""
    from pitsight_training.camera import networks
    from pitsight_training.model_files import load_fitting, read_weights

    recipe, weights = chosen.recipe, read_weights(job.catalog.files_store(base), base) if base else {}
    given = read_input(job.store, chosen.weights) if chosen.weights else None
    if chosen.weights and given is not None and recipe != PRETRAINED:
        recipe, weights = networks.read_checkpoint(given, chosen.weights.name)
    network = networks.build(recipe, len(classes))
    if recipe == PRETRAINED and not base:
        networks.load_backbone(network, given)
    load_fitting(network, networks.for_classes(weights, base.classes, network, classes) if base else weights)
    return recipe, network


def _validated(model: Model, outcomes: list[metrics.Outcome], job: JobContext) -> Model:
    """The model with its operating threshold and figures."""
    labelled = {label for outcome in outcomes for label in outcome.frame.scored_labels()}
    if not (classes := [label for label in model.classes if label in labelled]):
        job.log(f"There are no validation objects, so the threshold is {model.threshold} and not tuned.")
        return model
    is_set = model.settings["threshold"] is not None
    threshold = (
        model.threshold
        if is_set
        else metrics.operating_threshold(metrics.curves(outcomes, classes, DEFAULT_IOU))
    )
    figures = {
        f"{row.label}/{name}": getattr(row, name)
        for row in metrics.table(outcomes, classes, DEFAULT_IOU, threshold)
        for name in ("ap50", "ap50_95")
        if row.subset == "all"
    }
    return model.model_copy(update={"threshold": threshold, "metrics": figures})


def evaluate(plan: EvaluatePlan, job: JobContext) -> Evaluation:
    from pitsight_training.camera.report import render

    model, frames = plan.model, list(samples(job.store, plan.dataset, plan.split))
    unseen = plan.unseen(frames)
    outcomes = score(model, load_networks(job.catalog, model), unseen, job)
    if not (rows := metrics.table(outcomes, plan.dataset.classes, plan.iou, model.threshold)):
        raise InputError(f"The unseen frames of '{plan.dataset.name}' have no objects to score; add more.")
    by_class = {row.label: row.ap50_95 for row in rows[1:] if row.subset == "all"}
    evaluation = plan.evaluation(len(frames), len(unseen), rows[0].ap50_95, by_class, rows, job)
    if (model.settings.get("hold_out") or {}).get("dataset") == plan.dataset.name:
        tallies = metrics.tallies(outcomes, plan.dataset.classes, plan.iou, model.threshold)
        evaluation = evaluation.model_copy(update={"tallies": tallies})
    history = job.catalog.history(model)
    job.store.put(evaluation.report, render(evaluation, model, history, unseen, outcomes).encode())
    return evaluation


def score(
    model: Model, networks: Networks, frames: Sequence[Sample], job: JobContext
) -> list[metrics.Outcome]:
    predictor, outcomes = CameraPredictor(model, networks), []
    for done, sample in enumerate(frames, 1):
        image, size = decode_reduced(sample.image_bytes(), sample.frame.id, predictor.spec.input_px)
        outcomes.append(
            metrics.Outcome.of(sample.frame, predictor.find(image, size, metrics.LOWEST_SCORE), model.classes)
        )
        job.report(done / len(frames), f"scoring frame {done} of {len(frames)}")
    return outcomes
