"""What a folder and a server each do in their own way. `Commands` builds the rest on it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from pitsight.catalog import DEFAULT_SHAPE_MODEL
from pitsight.items import Item, Model
from pitsight.jobs import Job
from pitsight.jobs.requests import (
    Import,
    Request,
    Train,
)
from pitsight.promotion import Comparison
from pitsight.removal import KEEP
from pitsight.store import Readable

if TYPE_CHECKING:
    from pitsight.camera.answers import ImageAnswer
    from pitsight.camera.images import ImageSource
    from pitsight.lidar.answers import CloudAnswer
    from pitsight.lidar.cloud import Cloud
    from pitsight.lidar.mounting import Mounting
    from pitsight.models import Predictor
    from pitsight.traverse.answers import TraverseAnswer
    from pitsight_console.rocks import RockReader


Detector = Callable[["Cloud", str | None], "CloudAnswer"]
"""Takes a cloud and the name of its source."""
PictureDetector = Callable[["ImageSource"], "ImageAnswer"]
Traverser = Callable[["ImageSource"], "TraverseAnswer"]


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


class Backend(ABC):
    jobs: Jobs
    trainings_at_once = 1

    @abstractmethod
    def check(self, request: Train) -> None:
        """Raise what starting it would."""

    @abstractmethod
    def all[ItemT: Item](self, kind: type[ItemT]) -> list[ItemT]: ...

    @abstractmethod
    def get[ItemT: Item](self, kind: type[ItemT], reference: str) -> ItemT: ...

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
    def load_model(self, reference: str) -> "Predictor":
        """A predictor that runs in this process."""

    @abstractmethod
    def detector(
        self, models: Sequence[str], min_score: float | None, mounting: "Mounting | None" = None
    ) -> Detector: ...

    @abstractmethod
    def picture_detector(self, models: Sequence[str], min_score: float | None) -> PictureDetector: ...

    @abstractmethod
    def traverser(self, models: Sequence[str], min_score: float | None = None) -> Traverser:
        """It says GO only if all the models do. Of the two starters, one that is a stranger has no say."""

    @abstractmethod
    def rock_reader(self, model: str = DEFAULT_SHAPE_MODEL) -> "RockReader":
        """It measures rocks, and generates new views of them."""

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
    def _import(self, request: Import) -> Item: ...

    @abstractmethod
    def _put_input(self, data: bytes) -> str:
        """Store a file that a job's settings will name, and give its SHA-256."""

    @abstractmethod
    def _job_files(self, job: Job) -> AbstractContextManager[Callable[[str], bytes]]:
        """Reads a mesh's files. A folder drops them afterwards, and a server in a week."""

    @abstractmethod
    def _report_path(self, job: Job) -> Path: ...
