"""What a step sees of its job, whichever runner runs it."""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Generic, Protocol, TypeVar

from pitsight.catalog import Catalog
from pitsight.errors import JobCancelledError
from pitsight.items import Record
from pitsight.jobs.record import Job, JobRecords
from pitsight.store import Store

SAVE_PROGRESS_EVERY_S = 1.0

Plan = TypeVar("Plan", bound=Record)
Result = TypeVar("Result", bound=Record)

ShardMap = Callable[[Callable[[int], Any], Iterable[int]], Iterator[Any]]
"""Like the built-in `map`, but free to work in parallel."""


class Watcher(Protocol):
    def progress(self, job: Job) -> None: ...

    def log(self, line: str) -> None: ...


class JobContext:
    def __init__(self, job: Job, catalog: Catalog, shard_map: ShardMap, watcher: Watcher | None) -> None:
        self.job = job
        self.catalog = catalog
        self.store = catalog.store
        self._records = JobRecords(catalog.store)
        self._shard_map = shard_map
        self._watcher = watcher
        self._saved_at = 0.0

    def report(self, progress: float, note: str) -> None:
        """Publish progress. This is also where a cancelled job stops, so call it often."""
        self.job = self.job.model_copy(update={"progress": progress, "note": note})
        if self._watcher:
            self._watcher.progress(self.job)
        if time.monotonic() - self._saved_at >= SAVE_PROGRESS_EVERY_S:
            self._saved_at = time.monotonic()
            self._records.save(self.job)
            if self._records.cancel_requested(self.job):
                raise JobCancelledError(f"Job {self.job.id} was cancelled.")

    def log(self, line: str) -> None:
        self._records.append_log(self.job, f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ} {line}")
        if self._watcher:
            self._watcher.log(line)

    def shards(
        self, work: Callable[[Plan, int, Store, str], Result], plan: Plan, count: int, kind: type[Result]
    ) -> list[Result]:
        """Call `work(plan, index, store, data prefix)` for each shard that has not finished before.

        A shard's outcome must follow from those arguments alone, so that any number of workers, and a
        resumed job, give the same item.
        """

        def run(index: int) -> Result:
            key = f"{self.job.scratch}/shards/{index}.json"
            if not self.store.exists(key):
                self.store.put(key, work(plan, index, self.store, self.job.data).to_bytes())
            return kind.model_validate_json(self.store.get(key))

        results = []
        for result in self._shard_map(run, range(count)):
            results.append(result)
            self.report(len(results) / count, f"part {len(results)} of {count}")
        return results


@dataclass(frozen=True)
class Step(Generic[Plan, Result]):
    """One kind of job. Its plan is made first, so that bad input is refused before a job exists."""

    name: str
    run: Callable[[Plan, JobContext], Result]
