"""The embedded job runner: jobs run in the calling process, and their shards in its threads."""

import os
import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import cast

from filelock import FileLock, Timeout

from pitsight.catalog import Catalog
from pitsight.errors import ConflictError, JobCancelledError
from pitsight.jobs.context import JobContext, Plan, Result, Step, Watcher
from pitsight.jobs.record import Job, JobRecords

MAX_SHARD_THREADS = 8
LOCK_WAIT_S = 0.2
"""Long enough to outlast another process that only looks at the lock."""


class LocalRunner:
    """A running job holds a file lock, which the system frees however the process ends."""

    def __init__(self, catalog: Catalog, locks: Path, watcher: Watcher | None = None) -> None:
        self._catalog = catalog
        self._records = JobRecords(catalog.store)
        self._locks = locks
        self._watcher = watcher

    def run(self, step: Step[Plan, Result], plan: Plan) -> Result:
        """Do the work, or carry on with an unfinished job that has the same plan."""
        wanted = plan.model_dump(mode="json")
        unfinished = (job for job in self._records.all() if job.state not in ("succeeded", "cancelled"))
        job = next((job for job in unfinished if (job.step, job.plan) == (step.name, wanted)), None)
        job = job or Job(id=f"{step.name}-{uuid.uuid4().hex[:10]}", step=step.name, plan=wanted)
        with self._held(job):
            pool = ThreadPoolExecutor(min(os.cpu_count() or 1, MAX_SHARD_THREADS))
            context = JobContext(
                self._records.save(job, state="running"), self._catalog, pool.map, self._watcher
            )
            try:
                try:
                    # A job that died just after registering its item must not make a second one.
                    result = cast(Result | None, self._catalog.owner(job.data)) or step.run(plan, context)
                finally:
                    pool.shutdown(cancel_futures=True)
            except JobCancelledError:
                self._abandon(context.job)
                raise
            except KeyboardInterrupt:
                self._records.save(context.job, state="interrupted")
                raise
            except Exception as error:
                self._records.save(context.job, state="failed", note=str(error) or type(error).__name__)
                raise
            self._records.save(context.job, state="succeeded", progress=1.0, note="")
            self._catalog.store.delete(job.scratch)
            return result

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
                self._abandon(job)

    def delete(self, job_id: str) -> None:
        """Forget a job. An item that it made stays; a report or partial results go."""
        job = self._records.get(job_id)
        with self._held(job):
            self._drop_unowned_data(job)
            self._records.delete(job)

    def _abandon(self, job: Job) -> None:
        self._records.save(job, state="cancelled")
        self._catalog.store.delete(job.scratch)
        self._drop_unowned_data(job)

    def _drop_unowned_data(self, job: Job) -> None:
        if self._catalog.owner(job.data) is None:
            self._catalog.store.delete(job.data)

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
