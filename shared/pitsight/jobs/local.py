"""The embedded job runner: jobs run in the calling process, and their shards in its threads."""

import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

from filelock import FileLock, Timeout

from pitsight.catalog import Catalog
from pitsight.errors import ConflictError, JobCancelledError
from pitsight.jobs.context import AnyStep, JobContext, Watcher
from pitsight.jobs.record import Job, JobRecords
from pitsight.jobs.requests import Request

SAVE_PROGRESS_EVERY_S = 1.0
LOCK_WAIT_S = 0.2
"""Long enough to outlast another process that only looks at the lock."""


class LocalRunner:
    """A running job holds a file lock, which the system frees however the process ends."""

    def __init__(self, catalog: Catalog, locks: Path, watcher: Watcher | None = None) -> None:
        self._catalog = catalog
        self._records = JobRecords(catalog.store)
        self._locks = locks
        self._watcher = watcher

    def run(self, step: AnyStep, request: Request) -> Job:
        """Do the work, or carry on with an unfinished job that has the same plan."""
        plan = step.plan(self._catalog, request)
        job = Job.new(request, plan.task, plan.model_dump(mode="json"))
        return self.resume(step, self._records.resumable(job) or job)

    def resume(self, step: AnyStep, job: Job) -> Job:
        with self._held(job):
            job = self._records.save(job, state="running", starts=job.starts + 1)
            context = JobContext(
                step, job, self._catalog.store, _InProcess(job, self._records, self._watcher)
            )
            try:
                result = context.run()
            except JobCancelledError:
                self._records.tidy(self._records.abandon(context.job))
                raise
            except KeyboardInterrupt:
                self._records.save(context.job, state="interrupted")
                raise
            except Exception as error:
                self._records.save(context.job, state="failed", note=str(error) or type(error).__name__)
                raise
            job = self._records.succeed(context.job, result.model_dump(mode="json"))
            self._records.tidy(job)
            return job

    def all(self) -> list[Job]:
        return [self._with_true_state(job) for job in self._records.all()]

    def get(self, job_id: str) -> Job:
        return self._with_true_state(self._records.get(job_id))

    def log(self, job_id: str) -> str:
        return self._records.log(self._records.get(job_id))

    def cancel(self, job_id: str) -> None:
        """Stop a job for good, and drop its checkpoint and partial results."""
        job = self.get(job_id)
        if job.state == "succeeded":
            raise ConflictError(f"Job {job_id} has finished, so there is nothing to cancel.")
        if job.state == "running":
            self._records.request_cancel(job)
        else:
            with self._held(job):
                self._records.tidy(self._records.abandon(job))

    def delete(self, job_id: str) -> None:
        job = self._records.get(job_id)
        with self._held(job):
            self._records.delete(job)

    def _with_true_state(self, job: Job) -> Job:
        if job.state != "running":
            return job
        try:
            with self._held(job):
                job = self._records.get(job.id)
                return job.model_copy(update={"state": "interrupted"}) if job.state == "running" else job
        except ConflictError:
            return job

    @contextmanager
    def _held(self, job: Job) -> Iterator[None]:
        self._locks.mkdir(parents=True, exist_ok=True)
        try:
            held = FileLock(self._locks / job.id).acquire(timeout=LOCK_WAIT_S)
        except Timeout:
            raise ConflictError(
                f"Job {job.id} is running; wait for it or run `pitsight jobs cancel {job.id}`."
            ) from None
        with held:
            yield


class _InProcess:
    def __init__(self, job: Job, records: JobRecords, watcher: Watcher | None) -> None:
        self._job, self._records, self._watcher = job, records, watcher
        self._saved_at = 0.0

    def progress(self, job: Job) -> None:
        if self._watcher:
            self._watcher.progress(job)
        if time.monotonic() - self._saved_at >= SAVE_PROGRESS_EVERY_S:
            self._saved_at = time.monotonic()
            self._records.save(job)
            if self._records.cancel_requested(job):
                raise JobCancelledError(f"Job {job.id} was cancelled.")

    def log(self, line: str) -> None:
        self._records.append_log(self._job, line)
        if self._watcher:
            self._watcher.log(line)

    def offer_shards(self, count: int) -> None:
        """There is no one to offer them to."""

    def claim_shard(self, index: int) -> AbstractContextManager[bool]:
        return nullcontext(True)
