"""The commands, run in this process on a folder.

A service is imported only when it is used, so each method needs only its own extra.
"""

import os
import pkgutil
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, cast

from pitsight.catalog import DEFAULT_SHAPE_MODEL, Catalog
from pitsight.errors import ConflictError
from pitsight.evaluation import REPORT_FILE
from pitsight.inputs import put_input
from pitsight.items import Item, Model
from pitsight.jobs import Job
from pitsight.jobs.context import AnyStep, Watcher
from pitsight.jobs.local import LocalRunner
from pitsight.jobs.requests import Import, Request, Train
from pitsight.promotion import plan_promotion, plan_rollback
from pitsight.removal import KEEP, collect_leftovers, delete_item
from pitsight.settings import home
from pitsight.store import FolderStore, Readable
from pitsight_console.backend import Detector, PictureDetector, Promotion, Traverser
from pitsight_console.rocks import RockReader
from pitsight_console.workspace import Commands

if TYPE_CHECKING:
    from pitsight.lidar.mounting import Mounting
    from pitsight.models import Predictor

STEPS = {
    "simulate": "pitsight_capture.simulate:SIMULATE",
    "annotate": "pitsight_annotation.annotate:ANNOTATE",
    "train": "pitsight_training.steps:TRAIN",
    "evaluate": "pitsight_training.steps:EVALUATE",
    "import-recording": "pitsight_capture.ingest.step:IMPORT_RECORDING",
    "import-dataset": "pitsight_annotation.lidar.importer:IMPORT_DATASET",
    "import-pictures": "pitsight_annotation.camera.importer:IMPORT_PICTURES",
    "import-rocks": "pitsight_annotation.shape.blender:IMPORT_ROCKS",
    "import-drive": "pitsight_capture.ingest.drive:IMPORT_DRIVE",
    "import-sorted": "pitsight_annotation.traverse.folders:IMPORT_SORTED",
    "reconstruct": "pitsight_inference.shape.step:RECONSTRUCT",
    "import-model": "pitsight_training.lidar.checkpoints:IMPORT_MODEL",
}


class Workspace(Commands):
    jobs: LocalRunner

    def __init__(self, folder: str | os.PathLike[str] | None = None, watcher: Watcher | None = None) -> None:
        self.store = FolderStore(Path(folder or home()).expanduser().absolute())
        self.catalog = Catalog(self.store)
        self.jobs = LocalRunner(self.catalog, self.store.root / ".locks", watcher)

    def all[ItemT: Item](self, kind: type[ItemT]) -> list[ItemT]:
        return self.catalog.all(kind)

    def get[ItemT: Item](self, kind: type[ItemT], reference: str) -> ItemT:
        return cast(ItemT, self.catalog.find(kind, reference))

    def delete(self, item: Item) -> None:
        delete_item(self.catalog, type(item), item.reference, self.jobs.all)

    def files(self, item: Item) -> Readable:
        return self.catalog.files_store(item)

    def promoted(self) -> set[str]:
        return self.catalog.promoted()

    def promote(self, model: str, *, dataset: str | None = None, force: bool = False) -> Promotion:
        switch = plan_promotion(
            self.catalog,
            model,
            dataset,
            force,
            lambda asked: [self._evaluation(self._run([one])) for one in asked],
        )
        switch.commit(self.catalog, uuid.uuid4().hex)
        return Promotion(self.catalog.model(model), switch.comparisons)

    def rollback(self, name: str, *, force: bool = False) -> Model | None:
        switch = plan_rollback(self.catalog, name, force)
        switch.commit(self.catalog, uuid.uuid4().hex)
        return switch.model

    def load_model(self, reference: str) -> "Predictor":
        from pitsight.models import load_model

        return load_model(reference, self.catalog)

    def detector(
        self, models: Sequence[str], min_score: float | None, mounting: "Mounting | None" = None
    ) -> Detector:
        from pitsight.lidar.predictor import detect_in
        from pitsight.models import for_clouds

        predictors = [for_clouds(self.load_model(reference)) for reference in models]
        return lambda cloud, source: detect_in(cloud, predictors, min_score, source, mounting)

    def picture_detector(self, models: Sequence[str], min_score: float | None) -> PictureDetector:
        from pitsight.camera.predictor import detect_in
        from pitsight.models import for_pictures

        predictors = [for_pictures(self.load_model(reference)) for reference in models]
        return lambda source: detect_in(source, predictors, min_score)

    def traverser(self, models: Sequence[str], min_score: float | None = None) -> Traverser:
        from pitsight.models import for_driving
        from pitsight.traverse.predictor import traverse_with

        predictors = [for_driving(self.load_model(reference)) for reference in models]
        return lambda source: traverse_with(source, predictors, min_score)

    def rock_reader(self, model: str = DEFAULT_SHAPE_MODEL) -> RockReader:
        from pitsight.models import for_rocks

        return for_rocks(self.load_model(model))

    def retry(self, job_id: str) -> Job:
        job = self.jobs.get(job_id)
        if job.state in ("succeeded", "cancelled"):
            raise ConflictError(
                f"Job {job_id} is {job.state}; only a failed or interrupted job can be retried."
            )
        return self.jobs.resume(_step(job.step), job)

    def collect_leftovers(self, keep: timedelta = KEEP) -> list[str]:
        return collect_leftovers(self.catalog, keep)

    def _run(self, requests: list[Request]) -> Job:
        if later := requests[1:]:
            task = _step(requests[0].step).plan(self.catalog, requests[0]).task
            for request in later:
                if check := _step(request.step).check:
                    check(self.catalog, request, task)
        job = self.jobs.run(_step(requests[0].step), requests[0])
        for request in later:
            job = self.jobs.run(_step(request.step), request.given(job.result or {}))
        return job

    def check(self, request: Train) -> None:
        _step(request.step).plan(self.catalog, request)

    def _import(self, request: Import) -> Item:
        return cast(Item, request.makes.model_validate(self._run([request]).result))

    def _put_input(self, data: bytes) -> str:
        return put_input(self.catalog, data)

    @contextmanager
    def _job_files(self, job: Job) -> Iterator[Callable[[str], bytes]]:
        yield lambda name: self.store.get(f"{job.data}/{name}")
        self.store.delete(job.data)

    def _report_path(self, job: Job) -> Path:
        return self.store.path(f"{job.data}/{REPORT_FILE}")


def _step(name: str) -> AnyStep:
    return cast(AnyStep, pkgutil.resolve_name(STEPS[name]))
