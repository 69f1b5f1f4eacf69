"""A Celery worker. It runs one job at a time in a process of its own, and holds that job's lease."""

import logging
import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import prometheus_client
from celery import signals

from pitsight.errors import UnavailableError
from pitsight.jobs import Job
from pitsight.jobs.board import Board, LeaseLostError, Outcome
from pitsight.jobs.requests import PIPELINE, Reconstruct, Request
from pitsight.service import logs
from pitsight.service.broker import HELP, RUN, Broker
from pitsight.service.job_process import UNRENEWED_STATUS, Event, Order
from pitsight.service.probes import Probes
from pitsight.service.settings import ServiceSettings

RENEW_EVERY_S = 0.5
STEPS: list[type[Request]] = [*PIPELINE.values(), Reconstruct]

STARTS = prometheus_client.Counter(
    "pitsight_job_starts", "Starts of jobs, by how they ended", ["step", "state"]
)

log = logging.getLogger(__name__)


class Worker:
    def __init__(self, service: str, settings: ServiceSettings) -> None:
        self._service = service
        self._board, self._broker = Board(settings.store()), Broker(settings)
        self._stopping = threading.Event()
        self._helped: tuple[str, int] | None = None

    def work(self, probes: Probes) -> None:
        """Until SIGTERM, on which a job under way is handed back, to resume from its checkpoint."""
        app = self._broker.celery

        def run(job_id: str) -> None:
            self._guarded(self._lead, job_id)

        def help_with(job_id: str, start: int, shards: int) -> None:
            self._guarded(self._help, job_id, start, shards)

        def began(**_: object) -> None:
            probes.is_ready = lambda: not self._stopping.is_set()
            log.info("listening")

        for step in (kind.step for kind in STEPS if kind.service == self._service):
            for state in ("queued", "failed", "cancelled", "succeeded"):
                # Prometheus sees no rise in a counter that first appears at 1.
                STARTS.labels(step, state)
        app.task(run, name=RUN)
        app.task(help_with, name=HELP)
        signals.setup_logging.connect(lambda **_: None, weak=False)
        signals.worker_shutting_down.connect(lambda **_: self._stopping.set(), weak=False)
        signals.worker_ready.connect(began, weak=False)
        app.Worker(
            hostname=f"{self._service}-{os.getpid()}@{socket.gethostname()}",
            queues=[self._service],
            pool_cls="threads",
            concurrency=1,
            quiet=True,
            without_gossip=True,
            without_mingle=True,
            without_heartbeat=True,
        ).start()

    def _guarded(self, task: Any, job_id: str, *arguments: int) -> None:
        """Whatever stops a task, the sweeper finds its job again."""
        logs.request_id.set(job_id)
        try:
            if not self._stopping.is_set():
                task(job_id, *arguments)
        except LeaseLostError:
            log.warning("the job was given to another worker")
        except UnavailableError as error:
            log.warning(str(error))

    def _lead(self, job_id: str) -> None:
        job = self._board.claim(job_id)
        if job is None:
            return
        log.info("job started")
        with self._process(Order(job=job)) as process:
            while process.runs_for(RENEW_EVERY_S) and not self._stopping.is_set():
                with suppress(UnavailableError):
                    self._board.renew(job, **process.changes)
                    process.renew()
                    if self._board.records.cancel_requested(job):
                        break
        job = self._board.settle(job, process.outcome(), **process.changes)
        STARTS.labels(job.step, job.state).inc()
        log.info(f"job {job.state}", extra={"note": job.note})

    def _help(self, job_id: str, start: int, shards: int) -> None:
        def running() -> Job | None:
            jobs = self._board.records.read([job_id])
            return next((job for job in jobs if (job.state, job.starts) == ("running", start)), None)

        # One pass takes every shard that is free, so further calls for help need no process.
        if self._helped == (job_id, start) or not (job := running()):
            return
        self._helped = (job_id, start)
        log.info("helping")
        with self._process(Order(job=job, shards=shards)) as process:
            while process.runs_for(RENEW_EVERY_S) and not self._stopping.is_set() and running():
                process.renew()

    @contextmanager
    def _process(self, order: Order) -> Iterator["_Process"]:
        with tempfile.TemporaryDirectory(prefix="pitsight-job-") as scratch:
            process = _Process([sys.executable, "-m", f"pitsight_{self._service}", "job"], order, scratch)
            try:
                yield process
            finally:
                process.stop()


class _Process:
    def __init__(self, command: list[str], order: Order, scratch: str) -> None:
        self.changes: dict[str, Any] = {}
        self._ending: Event | None = None
        self._was_stopped = False
        self._popen = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, "TMPDIR": scratch},
            # Out of reach of a Ctrl-C, which would count against the job.
            process_group=0,
        )
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        self._write(order.to_bytes())

    def runs_for(self, seconds: float) -> bool:
        self._reader.join(seconds)
        return self._reader.is_alive()

    def renew(self) -> None:
        self._write(b"")

    def stop(self) -> None:
        self._was_stopped = self._reader.is_alive()
        self._popen.kill()
        self._reader.join()
        with suppress(BrokenPipeError), self._popen:
            pass
        self._popen.wait()

    def outcome(self) -> Outcome:
        if ending := self._ending:
            return Outcome(ending.result, ending.cause, ending.hopeless)
        status = self._popen.returncode
        if self._was_stopped:
            return Outcome()
        if status == UNRENEWED_STATUS:
            return Outcome(cause="Its worker could not reach the store.")
        if status == -signal.SIGKILL:
            return Outcome(cause="Its process was killed, which is how running out of memory shows.")
        ended = f"on {signal.strsignal(-status)}" if status < 0 else f"with status {status}"
        return Outcome(cause=f"Its process ended {ended}; see the worker's log.")

    def _write(self, line: bytes) -> None:
        if self._popen.stdin:
            with suppress(BrokenPipeError):
                self._popen.stdin.write(line + b"\n")
                self._popen.stdin.flush()

    def _read(self) -> None:
        for line in self._popen.stdout or ():
            if line.endswith(b"\n"):
                event = Event.model_validate_json(line)
                self.changes = {**self.changes, **event.changes}
                if event.result is not None or event.cause:
                    self._ending = event
        self._popen.wait()
