"""Every command as a typed method, the same on a folder and on a server."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from pitsight.errors import InputError, NotFoundError
from pitsight.evaluation import Evaluation
from pitsight.items import Dataset, Item, Model, Recording
from pitsight.jobs import Job
from pitsight.jobs.context import Watcher
from pitsight.jobs.requests import REQUESTS, Annotate, Evaluate, Request, Simulate, Train, chained
from pitsight.promotion import Comparison
from pitsight.removal import KEEP
from pitsight.settings import Config, read_config
from pitsight.store import Readable

if TYPE_CHECKING:
    from pitsight.lidar.answers import CloudAnswer
    from pitsight.lidar.cloud import Cloud
    from pitsight.lidar.predictor import LidarPredictor
    from pitsight_annotation.export import Export

_Item = TypeVar("_Item", bound=Item)

Detector = Callable[["Cloud", str | None], "CloudAnswer"]
"""Takes a cloud and the name of its source."""


class Jobs(Protocol):
    def all(self) -> list[Job]:
        """Oldest first."""

    def get(self, job_id: str) -> Job: ...

    def log(self, job_id: str) -> str: ...

    def cancel(self, job_id: str) -> None: ...

    def delete(self, job_id: str) -> None: ...


@dataclass(frozen=True)
class Promotion:
    model: Model
    comparisons: list[Comparison]


class Commands(ABC):
    """`config` is a dictionary or the path of a YAML file; the named arguments win over it.

    A step that is called again after an interruption, with the same arguments, resumes.
    """

    jobs: Jobs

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
        request = Simulate(
            world=world, name=name, frames=frames, seed=seed, preset=preset, settings=_settings(config)
        )
        return Recording.model_validate(self._run([request]).result)

    def annotate(self, recording: str, *, name: str | None = None, config: Config = None) -> Dataset:
        request = Annotate(recording=recording, name=name or "", settings=_settings(config))
        return Dataset.model_validate(self._run([request]).result)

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
        request = Train(
            datasets=datasets,
            name=name,
            recipe=recipe,
            minutes=minutes,
            steps=steps,
            seed=seed,
            settings=_settings(config),
        )
        return Model.model_validate(self._run([request]).result)

    def evaluate(self, model: str, dataset: str, *, split: str | None = None, iou: float = 0.7) -> Evaluation:
        return self._evaluation(self._run([Evaluate(model=model, dataset=dataset, split=split, iou=iou)]))

    def pipeline(
        self,
        world: str,
        name: str,
        *,
        frames: int | None = None,
        seed: int | None = None,
        preset: str | None = None,
        recipe: str | None = None,
        minutes: float | None = None,
        steps: int | None = None,
        config: Config = None,
    ) -> Evaluation:
        """Simulate, annotate, train and evaluate under one name.

        `config` has a section for each of the first three.
        """
        sections = _settings(config)
        parts = [sections.pop(step, None) or {} for step in ("simulate", "annotate", "train")]
        if sections or not all(isinstance(part, dict) for part in parts):
            raise InputError("A pipeline's settings go in the sections 'simulate', 'annotate' and 'train'.")
        requests = chained(
            [
                Simulate(
                    world=world,
                    name=name,
                    frames=frames,
                    seed=seed,
                    preset=preset,
                    settings=_settings(parts[0]),
                ),
                Annotate(settings=_settings(parts[1])),
                Train(
                    name=name,
                    recipe=recipe,
                    minutes=minutes,
                    steps=steps,
                    seed=seed,
                    settings=_settings(parts[2]),
                ),
                Evaluate(),
            ]
        )
        begun = [job if job.state == "succeeded" else self.retry(job.id) for job in self._begun(requests)]
        if len(begun) == len(requests):
            return self._evaluation(begun[-1])
        rest = requests[len(begun) :]
        return self._evaluation(
            self._run([rest[0].given(begun[-1].result or {}), *rest[1:]] if begun else rest)
        )

    def export(self, dataset: str, out: str | os.PathLike[str], *, format: str = "openpcdet") -> "Export":
        from pitsight_annotation.export import export

        found = self.get(Dataset, dataset)
        return export(self.files(found), found, format, Path(out))

    @abstractmethod
    def all(self, kind: type[_Item]) -> list[_Item]: ...

    @abstractmethod
    def get(self, kind: type[_Item], reference: str) -> _Item: ...

    @abstractmethod
    def delete(self, item: Item) -> None:
        """Refused while a job that has not ended reads the item, or a promotion needs it."""

    @abstractmethod
    def files(self, item: Item) -> Readable: ...

    @abstractmethod
    def promoted(self) -> set[str]:
        """The versions that vehicles get, as NAME:3."""

    @abstractmethod
    def promote(self, model: str, *, dataset: str | None = None, force: bool = False) -> Promotion:
        """Refused, unless forced, if it scores below the promoted version on the same test frames."""

    @abstractmethod
    def rollback(self, name: str, *, force: bool = False) -> Model | None:
        """Give the version that is promoted afterwards. With `force` that may be none."""

    @abstractmethod
    def load_model(self, reference: str) -> "LidarPredictor":
        """A predictor that runs in this process."""

    @abstractmethod
    def detector(self, models: Sequence[str], min_score: float | None) -> Detector: ...

    @abstractmethod
    def retry(self, job_id: str) -> Job:
        """Resume a job that failed or was interrupted, and wait for it."""

    @abstractmethod
    def collect_leftovers(self, keep: timedelta = KEEP) -> list[str]:
        """Remove the files of dead jobs and uploads. Those that failed within `keep` can still be resumed."""

    @abstractmethod
    def _run(self, requests: list[Request]) -> Job:
        """Check all the steps, run each after the one before, and give the last job once it has succeeded."""

    @abstractmethod
    def _report_path(self, job: Job) -> Path: ...

    def _evaluation(self, job: Job) -> Evaluation:
        return Evaluation.model_validate({**(job.result or {}), "report": str(self._report_path(job))})

    def _begun(self, requests: list[Request]) -> list[Job]:
        """The jobs that an earlier run of this very pipeline left, as far as they are of use."""
        jobs, begun = self.jobs.all(), list[Job]()
        for request in requests:
            same = (request, request.given(begun[-1].result or {})) if begun else (request,)
            later = (job for job in reversed(jobs) if not begun or job.created >= begun[-1].created)
            job = next(
                (job for job in later if job.request and job.asked in same and self._is_of_use(job)), None
            )
            if job is None:
                break
            begun.append(job)
        return begun

    def _is_of_use(self, job: Job) -> bool:
        kind = REQUESTS[job.step].makes
        if job.state != "succeeded" or not issubclass(kind, Item):
            return job.state != "cancelled"
        try:
            return self.get(kind, kind.model_validate(job.result).reference).data == job.data
        except NotFoundError:
            return False


def _settings(config: Config) -> dict[str, Any]:
    """A key that YAML read as a number is then refused as unknown, like any other."""
    return {str(key): value for key, value in read_config(config).items()}


def open_workspace(watcher: Watcher | None = None) -> Commands:
    """The server that PITSIGHT_SERVER names, or else the folder PITSIGHT_HOME."""
    if os.environ.get("PITSIGHT_SERVER"):
        from pitsight_console.remote import Server

        return Server(watcher=watcher)
    from pitsight_console.embedded import Workspace

    return Workspace(watcher=watcher)
