"""What the store holds about a job."""

import json
import uuid
from contextlib import AbstractContextManager, suppress
from datetime import UTC, datetime
from pathlib import PurePosixPath
from typing import Any, Literal

from pitsight.catalog import Catalog
from pitsight.errors import NotFoundError
from pitsight.items import Item, Versioned, checked_name
from pitsight.jobs.requests import REQUESTS, Request
from pitsight.store import Store, digest, json_keys

State = Literal["queued", "running", "interrupted", "failed", "cancelled", "succeeded"]


class Job(Versioned):
    id: str
    step: str
    task: str = ""
    request: dict[str, Any] = {}
    plan: dict[str, Any] | None = None
    """The checked request with every default filled in; None until its input exists."""
    after: str = ""
    """The job that makes its input."""
    state: State = "queued"
    progress: float = 0.0
    """From 0 to 1."""
    note: str = ""
    """What it is doing, or why it stopped."""
    result: dict[str, Any] | None = None
    updated: datetime | None = None
    starts: int = 0
    """How often it has been started. On a server, only the latest start may write this record."""
    failures: int = 0
    work: str = ""
    """A digest of its plan, or of its request while it has none. Equal digests are the same work."""

    @classmethod
    def new(cls, request: Request, task: str, plan: dict[str, Any] | None, after: str = "") -> "Job":
        """Its id begins with a mark of its work, by which an equal job is found without reading others."""
        asked = request.model_dump(mode="json")
        work = digest(json.dumps(plan or [asked, after], sort_keys=True))
        job_id = f"{request.step}-{work[:4]}{uuid.uuid4().hex[:8]}"
        return cls(id=job_id, step=request.step, task=task, request=asked, plan=plan, after=after, work=work)

    @property
    def asked(self) -> Request:
        return REQUESTS[self.step].model_validate(self.request)

    @property
    def has_ended(self) -> bool:
        return self.state in ("failed", "cancelled", "succeeded")

    @property
    def data(self) -> str:
        """The prefix for results. The item that the job makes takes it over."""
        return f"data/{self.id}"

    @property
    def scratch(self) -> str:
        """The prefix for checkpoints and finished shards."""
        return f"scratch/{self.id}"

    def reads(self, item: Item) -> bool:
        """A plan holds the manifests of its inputs, and each of those names a prefix of its own."""
        if self.plan is None:
            return bool(self.asked.inputs & {(item.kind, item.name), (item.kind, item.reference)})
        return json.dumps(item.data) in json.dumps(self.plan)


class JobRecords:
    def __init__(self, store: Store) -> None:
        self.store = store

    def ids(self) -> list[str]:
        return [PurePosixPath(key).stem for key in json_keys(self.store, "jobs")]

    def read(self, ids: list[str]) -> list[Job]:
        """Those that still exist."""
        jobs = []
        for job_id in ids:
            with suppress(NotFoundError):
                jobs.append(self.get(job_id))
        return jobs

    def all(self) -> list[Job]:
        return sorted(self.read(self.ids()), key=lambda job: job.created)

    def get(self, job_id: str) -> Job:
        key = f"jobs/{checked_name(job_id)}.json"
        try:
            return Job.from_bytes(self.store.get(key), key)
        except NotFoundError:
            raise NotFoundError(f"There is no job '{job_id}'; see `pitsight jobs list`.") from None

    def equal_to(self, job: Job) -> list[Job]:
        alike = self.read(
            [job_id for job_id in self.ids() if job_id.startswith(f"{job.step}-{job.work[:4]}")]
        )
        return [other for other in alike if other.work == job.work]

    def resumable(self, job: Job) -> Job | None:
        unfinished = (other for other in self.equal_to(job) if other.state not in ("succeeded", "cancelled"))
        return next(unfinished, None)

    def locked(self, job_id: str) -> AbstractContextManager[object]:
        return self.store.lock(f"jobs/{job_id}")

    def save(self, job: Job, **changes: Any) -> Job:
        job = job.model_copy(update={**changes, "updated": datetime.now(UTC)})
        self.store.put(f"jobs/{job.id}.json", job.to_bytes())
        return job

    def succeed(self, job: Job, result: dict[str, Any]) -> Job:
        return self.save(job, state="succeeded", progress=1.0, note="", result=result)

    def abandon(self, job: Job) -> Job:
        """End a job that no longer runs. If it had just added its item, it has succeeded after all."""
        if item := Catalog(self.store).owners().get(job.data):
            return self.succeed(job, item.model_dump(mode="json"))
        return self.save(job, state="cancelled", note="")

    def tidy(self, job: Job) -> None:
        """Drop what a job that has ended no longer needs. A failed one may yet be resumed."""
        if job.state in ("succeeded", "cancelled"):
            self.store.delete(job.scratch)
        if job.state == "cancelled":
            self.store.delete(job.data)

    def log(self, job: Job) -> str:
        try:
            return self.store.get(f"logs/{job.id}.txt").decode()
        except NotFoundError:
            return ""

    def append_log(self, job: Job, line: str) -> None:
        stamped = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ} {line}"
        self.store.put(f"logs/{job.id}.txt", f"{self.log(job)}{stamped}\n".encode())

    def losses(self, job: Job) -> dict[str, list[dict[str, float]]]:
        """For each stage of a training so far, its mean loss terms with their steps."""
        try:
            stages: dict[str, list[dict[str, float]]] = json.loads(self.store.get(f"logs/{job.id}.json"))
        except NotFoundError:
            return {}
        return stages

    def save_losses(self, job: Job, stage: str, history: list[dict[str, float]]) -> None:
        self.store.put(f"logs/{job.id}.json", json.dumps(self.losses(job) | {stage: history}).encode())

    def request_cancel(self, job: Job) -> None:
        self.store.put(f"{job.scratch}/cancel", b"")

    def cancel_requested(self, job: Job) -> bool:
        return self.store.exists(f"{job.scratch}/cancel")

    def delete(self, job: Job) -> None:
        """An item that it made stays; a report or partial results go."""
        keys = [f"jobs/{job.id}.json", f"logs/{job.id}.txt", f"logs/{job.id}.json", job.scratch]
        for key in keys if job.data in Catalog(self.store).owners() else [*keys, job.data]:
            self.store.delete(key)
