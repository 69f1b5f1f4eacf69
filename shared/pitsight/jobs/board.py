"""Every change of a job's state on a server. Each is made in the store, under that job's lock.

open/SERVICE/JOB     marks a job that has not ended, so that finding those reads no others
requests/DIGEST      the job that a request id gave
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from pitsight.catalog import Catalog
from pitsight.errors import ConflictError, InputError, NotFoundError, TakenError
from pitsight.items import Dataset, Recording, Versioned
from pitsight.jobs.context import AnyStep
from pitsight.jobs.record import Job, JobRecords
from pitsight.jobs.requests import REQUESTS, Request
from pitsight.store import Store, digest

MAX_FAILURES = 4


class Receipt(Versioned):
    job: str
    request: str
    """A digest, to notice an id that is used again for something else."""


@dataclass(frozen=True)
class Outcome:
    """How one start of a job ended. With nothing set, it was stopped through no fault of its own."""

    result: dict[str, Any] | None = None
    cause: str = ""
    hopeless: bool = False
    """Another start would fail in the same way."""


class LeaseLostError(Exception):
    """The job has been given to another worker, or has ended."""


class Board:
    def __init__(self, store: Store) -> None:
        self.store, self.catalog, self.records = store, Catalog(store), JobRecords(store)

    def draft(self, step: AnyStep, request: Request, after: str, task: str) -> Job:
        """The job that this request would make, checked as far as it can be before its input exists."""
        if not (after or task):
            plan = step.plan(self.catalog, request)
            return Job.new(request, plan.task, plan.model_dump(mode="json"))
        if step.check:
            step.check(self.catalog, request, task)
        return Job.new(request, task, None, after)

    def submit(self, request: Request, request_id: str, make_draft: Callable[[], Job]) -> Job:
        """The job that this id gave before, else an unfinished one with the same work, else a new one."""
        if given := self.given_before(request, request_id):
            return given
        # The first draft may import for seconds. The second is made while no input can be deleted.
        make_draft()
        with self.catalog.locked():
            if given := self.given_before(request, request_id):
                return given
            draft = make_draft()
            equal = self.records.resumable(draft)
            if not equal:
                self._require_room_for(draft)
            job = equal or self.records.save(self._marked_open(draft))
            receipt = Receipt(job=job.id, request=digest(request.model_dump_json()))
            self.store.put(f"requests/{digest(request_id)}", receipt.to_bytes())
        with suppress(ConflictError):
            job = self.retry(job.id) if job.state == "failed" else job
        return job

    def given_before(self, request: Request, request_id: str) -> Job | None:
        key = f"requests/{digest(request_id)}"
        try:
            receipt = Receipt.from_bytes(self.store.get(key), key)
            if receipt.request != digest(request.model_dump_json()):
                raise InputError("That request id was used for another request; make a new one for each.")
            return self.records.get(receipt.job)
        except NotFoundError:
            return None

    def open_jobs(self, service: str | None = None) -> list[Job]:
        keys = self.store.keys(f"open/{service}" if service else "open")
        return self.records.read([PurePosixPath(key).name for key in keys])

    def claim(self, job_id: str) -> Job | None:
        """Start a queued job. For any other a second delivery of its task gets None, and does no harm."""
        with suppress(NotFoundError), self._locked(job_id) as job:
            if job.state == "queued" and self.is_ready(job):
                return self.records.save(job, state="running", starts=job.starts + 1, note="starting")
        return None

    def is_ready(self, job: Job) -> bool:
        return bool(job.plan or not job.after) or any(
            earlier.state == "succeeded" for earlier in self.records.read([job.after])
        )

    def renew(self, mine: Job, **changes: Any) -> Job:
        """Write the record anew, which shows that its worker lives."""
        with self._leased(mine) as job:
            return self.records.save(job, **changes)

    def settle(self, mine: Job, outcome: Outcome, **changes: Any) -> Job:
        """End a start whose process is gone."""
        with self._leased(mine) as job:
            job = self._settled(job.model_copy(update=changes), outcome)
        self.records.tidy(job)
        return job

    def reclaim(self, silent: Job) -> None:
        """Take a job from a worker that has not written its record since `silent` was read."""
        with self._locked(silent.id) as job:
            if job == silent:
                job = self._settled(job, Outcome(cause="Its worker died, or lost the store."))
        self.records.tidy(job)

    def follow_predecessor(self, waiting: Job) -> None:
        """End a job whose input will not come."""
        state = next((earlier.state for earlier in self.records.read([waiting.after])), "deleted")
        if state in ("failed", "cancelled", "deleted"):
            with self._locked(waiting.id) as job:
                if job == waiting:
                    ending = "failed" if state == "failed" else "cancelled"
                    self.records.save(job, state=ending, note=f"It needs job {job.after}, which is {state}.")

    def close(self, ended: Job) -> None:
        with self._locked(ended.id) as job:
            if job.has_ended:
                self.store.delete(_marker(job))

    def cancel(self, job_id: str) -> None:
        with self._locked(job_id) as job:
            if job.state == "succeeded":
                raise ConflictError(f"Job {job_id} has finished, so there is nothing to cancel.")
            if job.state == "running":
                self.records.request_cancel(job)
            else:
                job = self.records.abandon(job)
        self.records.tidy(job)

    def retry(self, job_id: str) -> Job:
        """Queue a failed job again, with its checkpoint. A job that is under way stays as it is."""
        with self._locked(job_id) as job:
            if job.state in ("succeeded", "cancelled"):
                raise ConflictError(f"Job {job_id} is {job.state}; only a failed job can be retried.")
            if job.state != "failed":
                return job
            return self.records.save(self._marked_open(job), state="queued", failures=0, note="")

    def delete(self, job_id: str) -> None:
        with self._locked(job_id) as job:
            if not job.has_ended:
                raise ConflictError(
                    f"Job {job_id} is {job.state}; run `pitsight jobs cancel {job_id}` first."
                )
            for other in self.open_jobs() if job.state == "succeeded" else ():
                if other.after == job_id and not (other.plan or other.has_ended):
                    raise ConflictError(f"Job {other.id} still needs the result of {job_id}; wait for it.")
            self.store.delete(_marker(job))
            self.store.delete(f"jobs/{job.id}.json")
        self.records.delete(job)

    def _settled(self, job: Job, outcome: Outcome) -> Job:
        if outcome.result is not None:
            return self.records.succeed(job, outcome.result)
        if self.records.cancel_requested(job):
            return self.records.abandon(job)
        if not outcome.cause:
            return self.records.save(job, state="queued", note="handed back by a worker that is stopping")
        failures = job.failures + 1
        self.records.append_log(job, f"Attempt {failures} failed. {outcome.cause}")
        if not outcome.hopeless and failures < MAX_FAILURES:
            return self.records.save(job, state="queued", failures=failures, note="waiting to resume")
        note = outcome.cause if outcome.hopeless else f"It failed {failures} times. {outcome.cause}"
        return self.records.save(job, state="failed", failures=failures, note=note)

    def _require_room_for(self, draft: Job) -> None:
        asked = draft.asked
        if draft.after:
            self.records.get(draft.after)
        if asked.makes in (Recording, Dataset):
            for other in self.open_jobs(asked.service):
                if (other.step, other.asked.subject) == (draft.step, asked.subject) and not other.has_ended:
                    raise TakenError(f"Job {other.id} is making '{asked.subject}'; choose another name.")

    def _marked_open(self, job: Job) -> Job:
        self.store.put(_marker(job), b"")
        return job

    @contextmanager
    def _locked(self, job_id: str) -> Iterator[Job]:
        with self.records.locked(job_id):
            yield self.records.get(job_id)

    @contextmanager
    def _leased(self, mine: Job) -> Iterator[Job]:
        with self.records.locked(mine.id):
            current = self.records.read([mine.id])
            if [(job.state, job.starts) for job in current] != [("running", mine.starts)]:
                raise LeaseLostError(mine.id)
            yield current[0]


def _marker(job: Job) -> str:
    return f"open/{REQUESTS[job.step].service}/{job.id}"
