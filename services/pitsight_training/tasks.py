"""What training and evaluation need from a task."""

import importlib
from collections.abc import Mapping
from typing import Any, Protocol, cast

from pitsight.evaluation import Evaluation
from pitsight.items import Dataset, Model, Split
from pitsight.jobs import JobContext, Plan
from pitsight.settings import Settings, choose

TASKS = {"lidar": "pitsight_training.lidar.task"}


class TrainPlan(Plan):
    name: str
    datasets: list[Dataset]
    settings: dict[str, Any]
    base: Model | None = None

    @property
    def task(self) -> str:
        return self.datasets[0].task


class EvaluatePlan(Plan):
    model: Model
    dataset: Dataset
    split: Split | None
    """None for all frames."""
    iou: float
    rival: Model | None = None

    @property
    def task(self) -> str:
        return self.model.task

    def seen_groups(self) -> set[str]:
        """The sites to leave out, as a score on them would flatter."""
        models = [] if self.split in ("train", "val") else filter(None, [self.model, self.rival])
        return {group for model in models for group in model.lineage.groups}


class Task(Protocol):
    """What a module in TASKS offers."""

    def settings(self, values: Mapping[str, Any], base: Model | None) -> Settings: ...

    def train(self, plan: TrainPlan, job: JobContext) -> Model:
        """Write the model's files under the job's data prefix, and give its manifest."""

    def evaluate(self, plan: EvaluatePlan, job: JobContext) -> Evaluation: ...


def task_module(name: str) -> Task:
    return cast(Task, importlib.import_module(choose("task", name, TASKS)))
