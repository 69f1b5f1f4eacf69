"""Every command as a typed method, run in this process on a folder.

A service is imported only when it is used, so each method needs only its own extra.
"""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from pitsight.catalog import Catalog
from pitsight.errors import ConflictError, InputError
from pitsight.items import Dataset, Item, Model, Recording
from pitsight.jobs.context import Watcher
from pitsight.jobs.local import LocalRunner
from pitsight.settings import Config, home, read_config
from pitsight.store import FolderStore

if TYPE_CHECKING:
    from pitsight.lidar.predictor import LidarPredictor
    from pitsight_annotation.export import Export
    from pitsight_training.tasks import Evaluation


class Workspace:
    """`config` is a dictionary or the path of a YAML file; the named arguments win over it."""

    def __init__(self, folder: str | os.PathLike[str] | None = None, watcher: Watcher | None = None) -> None:
        self.store = FolderStore(Path(folder or home()).expanduser().absolute())
        self.catalog = Catalog(self.store)
        self.jobs = LocalRunner(self.catalog, self.store.root / ".locks", watcher)

    def simulate(
        self,
        world: str,
        name: str,
        *,
        frames: int | None = None,
        seed: int | None = None,
        preset: str | None = None,
        config: Config = None,
    ) -> Recording:
        from pitsight_capture.simulate import SIMULATE, plan_simulation

        values = read_config(config, frames=frames, seed=seed, preset=preset)
        return self.jobs.run(SIMULATE, plan_simulation(self.catalog, world, name, values))

    def annotate(self, recording: str, *, name: str | None = None, config: Config = None) -> Dataset:
        from pitsight_annotation.annotate import ANNOTATE, plan_annotation

        return self.jobs.run(
            ANNOTATE, plan_annotation(self.catalog, recording, name or recording, read_config(config))
        )

    def export(self, dataset: str, out: str | os.PathLike[str], *, format: str = "openpcdet") -> "Export":
        from pitsight_annotation.export import export

        return export(self.store, self.catalog.get(Dataset, dataset), format, Path(out))

    def train(
        self,
        *datasets: str,
        name: str,
        recipe: str | None = None,
        minutes: float | None = None,
        steps: int | None = None,
        seed: int | None = None,
        config: Config = None,
    ) -> Model:
        """Called again after an interruption, with the same arguments, it resumes."""
        from pitsight_training.steps import TRAIN, plan_training

        if minutes is not None and steps is not None:
            raise InputError("Give minutes or steps, not both.")
        values = read_config(config, recipe=recipe, minutes=minutes, steps=steps, seed=seed)
        if steps is not None:
            values.pop("minutes", None)
        return self.jobs.run(TRAIN, plan_training(self.catalog, datasets, name, values))

    def evaluate(
        self, model: str, dataset: str, *, split: str | None = None, iou: float = 0.7
    ) -> "Evaluation":
        from pitsight_training.steps import EVALUATE, plan_evaluation

        evaluation = self.jobs.run(EVALUATE, plan_evaluation(self.catalog, model, dataset, split, iou))
        return evaluation.model_copy(update={"report": str(self.store.path(evaluation.report))})

    def load_model(self, reference: str) -> "LidarPredictor":
        from pitsight.models import load_model

        return load_model(reference, self.catalog)

    def delete(self, item: Item) -> None:
        """Refused while a job that is running, or can be resumed, reads the item."""
        for job in self.jobs.all():
            if job.state in ("running", "interrupted") and job.reads(item):
                raise ConflictError(
                    f"Job {job.id} is {job.state} and needs {item.kind} '{item.reference}'; "
                    f"finish it, or run `pitsight jobs cancel {job.id}`."
                )
        self.catalog.delete(item)
