"""The `train` and `evaluate` steps, for any task."""

from pitsight.catalog import Catalog
from pitsight.errors import InputError
from pitsight.evaluation import Evaluation
from pitsight.items import SPLITS, Dataset, Model, Split
from pitsight.jobs import JobContext, Step
from pitsight.jobs.requests import Evaluate, Train
from pitsight.settings import Settings, choose, parse
from pitsight_training.tasks import EvaluatePlan, TrainPlan, task_module

SPLIT_CHOICES: dict[str, Split | None] = {**{split: split for split in SPLITS}, "all": None}


def _check_training(catalog: Catalog, request: Train, task: str) -> Settings:
    catalog.require_free(Model, request.name)
    base = catalog.model(request.base) if request.base else None
    if base and base.task != task:
        raise InputError(f"{base.reference} is a {base.task} model, and cannot be tuned on {task} data.")
    settings = task_module(task).settings(request.values(), base)
    if stray := sorted(getattr(settings, "mix", {}).keys() - set(request.datasets)):
        raise InputError(f"'mix' weights '{stray[0][:80]}', which is not among the datasets to train on.")
    return settings


def _plan_training(catalog: Catalog, request: Train) -> TrainPlan:
    sources = [catalog.get(Dataset, dataset) for dataset in dict.fromkeys(request.datasets)]
    if len({dataset.task for dataset in sources}) != 1:
        raise InputError("Name at least one dataset, and only datasets of one task.")
    for dataset in sources:
        dataset.require_objects("train")
    settings = _check_training(catalog, request, sources[0].task)
    base = catalog.model(request.base) if request.base else None
    return TrainPlan(
        name=request.name, datasets=sources, settings=settings.model_dump(mode="json"), base=base
    )


def _check_evaluation(catalog: Catalog, request: Evaluate, task: str) -> Settings:
    if request.iou is not None and not task_module(task).DEFAULT_IOU:
        raise InputError(f"A {task} model draws no boxes; leave the IoU out.")
    if request.iou is not None and not 0 < request.iou <= 1:
        raise InputError(f"The IoU must be above 0 and at most 1, not {request.iou}.")
    choose("split", request.split or "all", SPLIT_CHOICES)
    if request.settings and not task_module(task).SCORING.model_fields:
        raise InputError(
            f"Scoring a {task} model has no setting '{min(request.settings)[:80]}'; leave it out."
        )
    return parse(task_module(task).SCORING, request.settings)


def _plan_evaluation(catalog: Catalog, request: Evaluate) -> EvaluatePlan:
    """Without a split: the test split, or all frames of a dataset that has none."""
    model, dataset = catalog.model(request.model), catalog.get(Dataset, request.dataset)
    settings = _check_evaluation(catalog, request, model.task).model_dump(mode="json")
    dataset.require_objects()
    if model.task != dataset.task:
        raise InputError(
            f"{model.reference} is a {model.task} model, and '{dataset.name}' a {dataset.task} dataset."
        )
    if not set(model.classes) & set(dataset.classes):
        raise InputError(
            f"{model.reference} finds {', '.join(model.classes)} but '{dataset.name}' labels "
            f"{', '.join(dataset.classes)}; they have no class in common."
        )
    split = choose(
        "split", request.split or ("test" if dataset.splits["test"].frames else "all"), SPLIT_CHOICES
    )
    dataset.require_objects(split)
    rival = catalog.model(request.rival) if request.rival else None
    iou = request.iou or task_module(model.task).DEFAULT_IOU
    return EvaluatePlan(model=model, dataset=dataset, split=split, iou=iou, rival=rival, settings=settings)


def _train(plan: TrainPlan, job: JobContext) -> Model:
    from pitsight_training.baseline import with_baseline

    model = task_module(plan.task).train(plan, job)
    return job.catalog.add_model(with_baseline(model, plan.datasets, job.catalog))


def _evaluate(plan: EvaluatePlan, job: JobContext) -> Evaluation:
    return task_module(plan.task).evaluate(plan, job)


TRAIN = Step(Train, TrainPlan, _plan_training, _train, _check_training, rereads=True)
EVALUATE = Step(Evaluate, EvaluatePlan, _plan_evaluation, _evaluate, _check_evaluation)
