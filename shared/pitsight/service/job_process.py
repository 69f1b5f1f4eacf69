"""The fresh process in which one job runs. CUDA, OpenMP and gRPC do not survive a fork.

Its worker writes an Order to its stdin, then a line for each renewal of the lease. It writes Events back.
"""

import logging
import os
import select
import sys
import tempfile
import threading
import time
from collections.abc import Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from pitsight.cache import CachingStore
from pitsight.catalog import Catalog
from pitsight.errors import PitsightError, UnavailableError
from pitsight.items import Record
from pitsight.jobs import Job, JobContext, JobRecords
from pitsight.jobs.context import AnyStep
from pitsight.service import logs
from pitsight.service.broker import Broker
from pitsight.service.settings import ServiceSettings
from pitsight.store import Store

UNRENEWED_SHARE = 0.6
"""Of the lease. The process ends by itself before its job can be given to another worker."""
UNRENEWED_STATUS = 75
PROGRESS_EVERY_S = 0.25

log = logging.getLogger(__name__)


class Order(Record):
    job: Job
    shards: int | None = None
    """Set to help with that many shards, and do nothing else."""


class Event(Record):
    changes: dict[str, Any] = {}
    """To the job's record."""
    result: dict[str, Any] | None = None
    cause: str = ""
    hopeless: bool = False


def run(steps: Mapping[str, AnyStep], settings: ServiceSettings) -> None:
    order = Order.model_validate_json(sys.stdin.buffer.readline())
    logs.request_id.set(order.job.id)
    threading.Thread(
        target=_end_unless_renewed, args=[UNRENEWED_SHARE * settings.lease_s], daemon=True
    ).start()
    store: Store = settings.store()
    runner, step = _ToWorker(order.job, store, Broker(settings)), steps[order.job.step]
    try:
        job = order.job if order.job.plan else _planned(step, order.job, store)
        runner.send(Event(changes={"plan": job.plan}))
        if step.rereads:
            store = CachingStore(store, Path(tempfile.mkdtemp()), changing=job.data)
        context = JobContext(step, job, store, runner)
        if order.shards:
            context.work_on_shards(order.shards)
        else:
            runner.send(Event(result=context.run().model_dump(mode="json")))
    except PitsightError as error:
        runner.send(Event(cause=str(error), hopeless=not isinstance(error, UnavailableError)))
    except Exception as error:
        log.exception("the job failed")
        runner.send(Event(cause=f"{type(error).__name__}: {str(error)[:500]}"))
    # Shutting the interpreter down takes seconds with torch loaded, and there is nothing to save.
    os._exit(0)


def _planned(step: AnyStep, job: Job, store: Store) -> Job:
    request = job.asked.given(JobRecords(store).get(job.after).result or {}) if job.after else job.asked
    return job.model_copy(update={"plan": step.plan(Catalog(store), request).model_dump(mode="json")})


def _end_unless_renewed(patience_s: float) -> None:
    while select.select([0], [], [], patience_s)[0] and os.read(0, 4096):
        pass
    os._exit(UNRENEWED_STATUS)


class _ToWorker:
    def __init__(self, job: Job, store: Store, broker: Broker) -> None:
        self._job, self._records, self._broker = job, JobRecords(store), broker
        self._sent_at = 0.0
        self._events = os.fdopen(os.dup(1), "wb")
        # What libraries print must not pass for an event.
        os.dup2(2, 1)

    def send(self, event: Event) -> None:
        self._events.write(event.to_bytes() + b"\n")
        self._events.flush()

    def progress(self, job: Job) -> None:
        if time.monotonic() - self._sent_at >= PROGRESS_EVERY_S or job.progress == 1:
            self._sent_at = time.monotonic()
            self.send(Event(changes={"progress": job.progress, "note": job.note}))

    def log(self, line: str) -> None:
        self._records.append_log(self._job, line)

    def offer_shards(self, count: int) -> None:
        self._broker.ask_for_help(self._job, count)

    def claim_shard(self, index: int) -> AbstractContextManager[bool]:
        return self._broker.claim_shard(self._job, index)
