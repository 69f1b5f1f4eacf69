"""A step, and what it sees of its job, whichever runner runs it."""

import os
import time
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import Any, Protocol

from pitsight.catalog import Catalog
from pitsight.items import Record
from pitsight.jobs.record import Job
from pitsight.jobs.requests import Request
from pitsight.store import Store

MAX_SHARD_THREADS = 8
WAIT_FOR_HELPERS_S = 0.2


@contextmanager
def in_threads[Given, Made](
    work: Callable[[Given], Made], values: Iterable[Given], threads: int = 0
) -> Iterator[Iterator[Made]]:
    """In order, and by default on a thread for each core. Leaving early starts no more of the work."""
    pool = ThreadPoolExecutor(threads or min(os.cpu_count() or 1, MAX_SHARD_THREADS))
    try:
        yield pool.map(work, values)
    finally:
        pool.shutdown(cancel_futures=True)


class Plan(Record):
    """A checked request, with every default filled in and the manifests of its inputs."""

    @property
    @abstractmethod
    def task(self) -> str: ...


@dataclass(frozen=True)
class Step[RequestT: Request, PlanT: Plan]:
    """One kind of job. Its plan is made first, so that bad input is refused before a job exists."""

    request_type: type[RequestT]
    plan_type: type[PlanT]
    plan: Callable[[Catalog, RequestT], PlanT]
    run: Callable[[PlanT, "JobContext"], Record]
    check: Callable[[Catalog, RequestT, str], object] | None = None
    """Given the task, refuses what is wrong with a request whose input is yet to be made."""
    shard: Callable[[PlanT, int, Store, str], Record] | None = None
    """Takes an index, the store and the data prefix. Its outcome must follow from its arguments alone, so
    that any number of workers, and a resumed job, give the same item."""
    rereads: bool = False
    """It reads its input many times, so a copy on the worker's disk pays."""


AnyStep = Step[Any, Any]


class Watcher(Protocol):
    def progress(self, job: Job) -> None: ...

    def log(self, line: str) -> None: ...


class Runner(Watcher, Protocol):
    """What a running job asks of whatever runs it."""

    def offer_shards(self, count: int) -> None: ...

    def claim_shard(self, index: int) -> AbstractContextManager[bool]:
        """False while another worker is at it."""


class JobContext:
    def __init__(self, step: AnyStep, job: Job, store: Store, runner: Runner) -> None:
        self.job, self.store, self.catalog = job, store, Catalog(store)
        self._step, self._runner = step, runner
        self._plan = step.plan_type.model_validate(job.plan)

    def run(self) -> Record:
        # A job that died just after adding its item must not make a second one.
        made = self.catalog.owners().get(self.job.data) if self.job.starts > 1 else None
        return made or self._step.run(self._plan, self)

    def report(self, progress: float, note: str) -> None:
        """Publish progress. An embedded job can be cancelled only here, so call it often."""
        self.job = self.job.model_copy(update={"progress": progress, "note": note})
        self._runner.progress(self.job)

    def log(self, line: str) -> None:
        self._runner.log(line)

    @contextmanager
    def from_scratch(self) -> Iterator[None]:
        """For work that cannot be resumed: no earlier start's files are there, and a failure leaves none."""
        self.store.delete(self.job.data)
        try:
            yield
        except BaseException:
            if self.job.data not in self.catalog.owners():
                self.store.delete(self.job.data)
            raise

    def shards[PartT: Record](self, count: int, kind: type[PartT]) -> list[PartT]:
        """The outcomes of the step's shards. Other workers may help, but none is needed."""
        self._runner.offer_shards(count)
        while not self.work_on_shards(count):
            time.sleep(WAIT_FOR_HELPERS_S)
        return [kind.model_validate_json(self.store.get(self._shard_key(index))) for index in range(count)]

    def work_on_shards(self, count: int) -> bool:
        """Do each shard that is neither finished nor claimed, and say whether all are finished."""
        finished = set(self.store.keys(f"{self.job.scratch}/shards"))
        pending = [index for index in range(count) if self._shard_key(index) not in finished]
        left_to_others = False
        with in_threads(self._try_shard, pending) as outcomes:
            for done, was_mine in enumerate(outcomes, count - len(pending) + 1):
                left_to_others |= not was_mine
                if was_mine:
                    self.report(done / count, f"part {done} of {count}")
        return not left_to_others

    def _try_shard(self, index: int) -> bool:
        with self._runner.claim_shard(index) as mine:
            if mine and self._step.shard and not self.store.exists(self._shard_key(index)):
                part = self._step.shard(self._plan, index, self.store, self.job.data)
                self.store.put(self._shard_key(index), part.to_bytes())
            return mine

    def _shard_key(self, index: int) -> str:
        return f"{self.job.scratch}/shards/{index}.json"
