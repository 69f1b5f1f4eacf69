"""What training and evaluation need from a task."""

import importlib
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from typing import Any, Protocol, cast

from pitsight.errors import InputError
from pitsight.evaluation import REPORT_FILE, Evaluation
from pitsight.items import Dataset, Lineage, Model, Record, Split
from pitsight.jobs import JobContext, Plan
from pitsight.settings import Settings, choose
from pitsight_training.schedule import Progress

TASKS = {
    "lidar": "pitsight_training.lidar.task",
    "camera": "pitsight_training.camera.task",
    "shape": "pitsight_training.shape.task",
    "traverse": "pitsight_training.traverse.task",
}


class Grouped(Protocol):
    @property
    def group(self) -> str: ...


class Framed(Protocol):
    @property
    def frame(self) -> Grouped: ...


class TrainPlan(Plan):
    name: str
    datasets: list[Dataset]
    settings: dict[str, Any]
    base: Model | None = None

    @property
    def task(self) -> str:
        return self.datasets[0].task

    def classes(self, wanted: list[str] | None, may_grow: bool) -> list[str]:
        """A model must not claim to look for a class that it never saw. A base gains some if `may_grow`."""
        seen = (
            label for data in self.datasets for label in data.classes if label in data.splits["train"].objects
        )
        learnable = list(dict.fromkeys(seen))
        if wanted is not None and (not wanted or set(wanted) - set(learnable)):
            raise InputError(f"Setting 'classes' is wrong: the training frames have {', '.join(learnable)}.")
        if not wanted and self.base and set(self.base.classes) <= set(learnable):
            wanted = [*self.base.classes, *learnable * may_grow]
        return list(dict.fromkeys(wanted or learnable))

    def lineage(self, groups: set[str], recipe: str, progress: Progress) -> Lineage:
        """`groups` are those that training and validation saw."""
        return Lineage(
            datasets=[dataset.name for dataset in self.datasets],
            groups=sorted(groups | set(self.base.lineage.groups if self.base else ())),
            recipe=recipe,
            seed=self.settings["seed"],
            steps=progress.step,
            minutes=round(progress.seconds / 60, 2),
            device=progress.device,
            package_version=version("pitsight"),
            base=self.base and self.base.reference,
        )


class EvaluatePlan(Plan):
    model: Model
    dataset: Dataset
    split: Split | None
    """None for all frames."""
    iou: float
    rival: Model | None = None
    settings: dict[str, Any] = {}

    @property
    def task(self) -> str:
        return self.model.task

    def unseen[SampleT: Framed](self, frames: Sequence[SampleT]) -> list[SampleT]:
        """Without the sites that a model saw, as a score on them would flatter."""
        models = [] if self.split in ("train", "val") else filter(None, [self.model, self.rival])
        seen = {group for model in models for group in model.lineage.groups}
        if unseen := [sample for sample in frames if sample.frame.group not in seen]:
            return unseen
        rival = f" or {self.rival.reference}" if self.rival else ""
        raise InputError(
            f"{self.model.reference}{rival} was trained or tuned on every site in these frames of "
            f"'{self.dataset.name}'; use other frames, or ask for --split val or train."
        )

    def evaluation(
        self,
        frames: int,
        unseen: int,
        score: float,
        class_scores: Mapping[str, float],
        rows: Sequence[Record],
        job: JobContext,
    ) -> Evaluation:
        return Evaluation(
            model=self.model.reference,
            dataset=self.dataset.name,
            split=self.split or "all",
            frames=unseen,
            seen_frames=frames - unseen,
            iou=self.iou,
            threshold=self.model.threshold,
            score=round(score, 2),
            class_scores={label: round(own, 2) for label, own in class_scores.items()},
            not_looked_for=sorted(class_scores.keys() - set(self.model.classes)),
            rows=[row.model_dump() for row in rows],
            report=f"{job.job.data}/{REPORT_FILE}",
        )


class Task(Protocol):
    """What a module in TASKS offers."""

    DEFAULT_IOU: float
    """0 for a task that has no boxes."""
    SCORING: type[Settings]
    """What can be set about an evaluation."""

    def settings(self, values: Mapping[str, Any], base: Model | None) -> Settings: ...

    def train(self, plan: TrainPlan, job: JobContext) -> Model:
        """Write the model's files under the job's data prefix, and give its manifest."""

    def evaluate(self, plan: EvaluatePlan, job: JobContext) -> Evaluation: ...


def task_module(name: str) -> Task:
    return cast(Task, importlib.import_module(choose("task", name, TASKS)))
