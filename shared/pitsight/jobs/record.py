"""What the store holds about a job."""

import json
from typing import Any, Literal

from pitsight.errors import NotFoundError
from pitsight.items import Item, Versioned, checked_name
from pitsight.store import Store, json_keys

State = Literal["running", "interrupted", "failed", "cancelled", "succeeded"]


class Job(Versioned):
    id: str
    step: str
    plan: dict[str, Any]
    """The checked request with every default filled in. Equal plans are the same work."""
    state: State = "running"
    progress: float = 0.0
    """From 0 to 1."""
    note: str = ""
    """What it is doing, or why it stopped."""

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
        return json.dumps(item.data) in json.dumps(self.plan)


class JobRecords:
    def __init__(self, store: Store) -> None:
        self.store = store

    def all(self) -> list[Job]:
        jobs = [Job.from_bytes(self.store.get(key), key) for key in json_keys(self.store, "jobs")]
        return sorted(jobs, key=lambda job: job.created)

    def get(self, job_id: str) -> Job:
        key = f"jobs/{checked_name(job_id)}.json"
        if not self.store.exists(key):
            raise NotFoundError(f"There is no job '{job_id}'; see `pitsight jobs list`.")
        return Job.from_bytes(self.store.get(key), key)

    def save(self, job: Job, **changes: Any) -> Job:
        job = job.model_copy(update=changes)
        self.store.put(f"jobs/{job.id}.json", job.to_bytes())
        return job

    def log(self, job: Job) -> str:
        key = f"logs/{job.id}.txt"
        return self.store.get(key).decode() if self.store.exists(key) else ""

    def append_log(self, job: Job, line: str) -> None:
        self.store.put(f"logs/{job.id}.txt", f"{self.log(job)}{line}\n".encode())

    def request_cancel(self, job: Job) -> None:
        self.store.put(f"{job.scratch}/cancel", b"")

    def cancel_requested(self, job: Job) -> bool:
        return self.store.exists(f"{job.scratch}/cancel")

    def delete(self, job: Job) -> None:
        for key in (job.scratch, f"logs/{job.id}.txt", f"jobs/{job.id}.json"):
            self.store.delete(key)
