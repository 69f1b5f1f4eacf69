"""A service's side of its queue: accepting jobs, and seeing that none is forgotten."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Sequence
from typing import Any

import prometheus_client

from pitsight.jobs import Job
from pitsight.jobs.board import Board
from pitsight.jobs.context import AnyStep
from pitsight.rpc.messages import checked_request_id, job_message, request_of
from pitsight.service.broker import Broker
from pitsight.service.server import Chore
from pitsight.service.settings import ServiceSettings
from pitsight.store import Store
from pitsight.v1 import resources_pb2

SWEEP_EVERY_S = 1.0

OPEN_JOBS = prometheus_client.Gauge("pitsight_jobs", "Jobs that have not ended", ["queue", "state"])

log = logging.getLogger(__name__)


class Dispatcher:
    def __init__(self, service: str, settings: ServiceSettings, store: Store) -> None:
        self._service, self._lease_s = service, settings.lease_s
        self._board, self._broker = Board(store), Broker(settings)
        self._unchanged_since: dict[str, tuple[Job, float]] = {}
        self.chore = Chore(SWEEP_EVERY_S, lambda: asyncio.to_thread(self.sweep))

    def start(self, step: AnyStep, message: Any) -> resources_pb2.Job:
        """Serve one of the RPCs that start a job."""
        request, after = (
            request_of(message, step.request_type),
            getattr(message, "after", resources_pb2.Predecessor()),
        )

        def draft() -> Job:
            return self._board.draft(step, request, after.job, after.task)

        if message.validate_only:
            return job_message(draft())
        job = self._board.submit(request, checked_request_id(message.request_id), draft)
        log.info("job accepted", extra={"job": job.id})
        if job.state == "queued" and job.plan:
            self._broker.dispatch(job)
        return job_message(job)

    def sweep(self) -> None:
        """Send what Redis lacks, and take jobs back from workers that have gone silent."""
        jobs = self._board.open_jobs(self._service)
        # A job that waits for another needs no worker yet.
        held = {job.id for job in jobs if job.state == "queued" and not self._board.is_ready(job)}
        states = Counter("waiting" if job.id in held else job.state for job in jobs)
        for state in ("waiting", "queued", "running"):
            OPEN_JOBS.labels(self._service, state).set(states[state])
        self._reclaim([job for job in jobs if job.state == "running"])
        waiting = self._broker.waiting(self._service) if jobs else None
        for job in sorted(jobs, key=lambda job: job.created):
            if job.has_ended:
                self._board.close(job)
            elif job.id in held:
                self._board.follow_predecessor(job)
            elif job.state == "queued" and waiting is not None and job.id not in waiting:
                self._broker.dispatch(job)

    def _reclaim(self, running: Sequence[Job]) -> None:
        """Silence is timed on this process's clock, so the machines' clocks need not agree."""
        now, before = time.monotonic(), self._unchanged_since
        self._unchanged_since = {
            job.id: before[job.id] if job.id in before and before[job.id][0] == job else (job, now)
            for job in running
        }
        for job, since in self._unchanged_since.values():
            if now - since > self._lease_s:
                log.warning("a worker has gone silent", extra={"job": job.id})
                self._board.reclaim(job)
