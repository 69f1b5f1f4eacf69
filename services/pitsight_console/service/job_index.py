"""All jobs in brief, so that finding the newest of thousands reads only the records that have changed."""

import threading
from dataclasses import dataclass
from datetime import datetime
from pathlib import PurePosixPath

from pitsight.jobs import JobRecords
from pitsight.jobs.context import in_threads
from pitsight.s3 import S3Store

READERS = 4


@dataclass(frozen=True)
class Brief:
    id: str
    step: str
    state: str
    name: str
    """Of what it makes or scores, without a version."""
    created: datetime
    tag: str
    """Of its record in the store, when this was read."""

    @property
    def rank(self) -> str:
        """It sorts the newest first."""
        return f"{10**17 - round(self.created.timestamp() * 1e6):017} {self.id}"


class JobIndex:
    def __init__(self, store: S3Store) -> None:
        self._store, self._records = store, JobRecords(store)
        self._briefs: dict[str, Brief] = {}
        self._lock = threading.Lock()

    def current(self) -> list[Brief]:
        with self._lock:
            listed = self._store.tags("jobs").items()
            tags = {PurePosixPath(key).stem: tag for key, tag in listed if key.endswith(".json")}
            briefs = {brief.id: brief for brief in self._briefs.values() if tags.get(brief.id) == brief.tag}
            with in_threads(self._records.read, ([one] for one in tags.keys() - briefs), READERS) as found:
                for job in (job for jobs in found for job in jobs):
                    name = job.asked.subject.partition(":")[0]
                    briefs[job.id] = Brief(job.id, job.step, job.state, name, job.created, tags[job.id])
            self._briefs = briefs
            return list(briefs.values())
