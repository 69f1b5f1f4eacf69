"""What training and evaluation need from a task."""

import importlib
from collections.abc import Mapping
from typing import Any, Protocol, cast

from pitsight.items import Dataset, Model, Record, Split
from pitsight.jobs import JobContext
from pitsight.settings import Settings, choose

TASKS = {"lidar": "pitsight_training.lidar.task"}


class TrainPlan(Record):
    name: str
    datasets: list[Dataset]
    settings: dict[str, Any]


class EvaluatePlan(Record):
    model: Model
    dataset: Dataset
    split: Split | None
    """None for all frames."""
    iou: float


class Evaluation(Record):
    model: str
    dataset: str
    split: str
    frames: int
    seen_frames: int
    """Frames left out because the model was trained or tuned on their site."""
    iou: float
    threshold: float
    rows: list[dict[str, Any]]
    """The table, with the same keys in every row."""
    report: str
    """The HTML report's key in the store, or its path once a workspace has handed it out."""


class Task(Protocol):
    """What a module in TASKS offers."""

    def settings(self, values: Mapping[str, Any]) -> Settings: ...

    def train(self, plan: TrainPlan, job: JobContext) -> Model:
        """Write the model's files under the job's data prefix, and give its manifest."""

    def evaluate(self, plan: EvaluatePlan, job: JobContext) -> Evaluation: ...


def task_module(name: str) -> Task:
    return cast(Task, importlib.import_module(choose("task", name, TASKS)))
