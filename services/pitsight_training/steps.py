"""The `train` and `evaluate` steps, for any task."""

from collections.abc import Mapping, Sequence
from typing import Any

from pitsight.catalog import Catalog
from pitsight.errors import InputError
from pitsight.items import SPLITS, Dataset, Model, Split
from pitsight.jobs import JobContext, Step
from pitsight.settings import choose
from pitsight_training.tasks import EvaluatePlan, Evaluation, TrainPlan, task_module

SPLIT_CHOICES: dict[str, Split | None] = {**{split: split for split in SPLITS}, "all": None}


def plan_training(
    catalog: Catalog, datasets: Sequence[str], name: str, values: Mapping[str, Any]
) -> TrainPlan:
    catalog.require_free(Model, name)
    sources = [catalog.get(Dataset, dataset) for dataset in dict.fromkeys(datasets)]
    if len({dataset.task for dataset in sources}) != 1:
        raise InputError("Name at least one dataset, and only datasets of one task.")
    for dataset in sources:
        dataset.require_objects("train")
    settings = task_module(sources[0].task).settings(values)
    return TrainPlan(name=name, datasets=sources, settings=settings.model_dump(mode="json"))


def plan_evaluation(
    catalog: Catalog, model: str, dataset: str, split: str | None, iou: float
) -> EvaluatePlan:
    """Without a split: the test split, or all frames of a dataset that has none."""
    found, source = catalog.model(model), catalog.get(Dataset, dataset)
    if not 0 < iou <= 1:
        raise InputError(f"The IoU must be above 0 and at most 1, not {iou}.")
    if found.task != source.task or not set(found.classes) & set(source.classes):
        raise InputError(
            f"{found.reference} finds {', '.join(found.classes)} but '{dataset}' labels "
            f"{', '.join(source.classes)}; they have no class in common."
        )
    chosen = choose("split", split or ("test" if source.splits["test"].frames else "all"), SPLIT_CHOICES)
    source.require_objects(chosen)
    return EvaluatePlan(model=found, dataset=source, split=chosen, iou=iou)


def _train(plan: TrainPlan, job: JobContext) -> Model:
    return job.catalog.add_model(task_module(plan.datasets[0].task).train(plan, job))


def _evaluate(plan: EvaluatePlan, job: JobContext) -> Evaluation:
    return task_module(plan.model.task).evaluate(plan, job)


TRAIN = Step("train", _train)
EVALUATE = Step("evaluate", _evaluate)
