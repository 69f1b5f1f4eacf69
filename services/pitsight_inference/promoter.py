"""Promoting and rolling back on a server: score, warm on every replica, and only then switch."""

import asyncio
import uuid

from pitsight.catalog import Catalog
from pitsight.errors import ConflictError
from pitsight.evaluation import Evaluation
from pitsight.items import Dataset, Model
from pitsight.jobs import Job
from pitsight.jobs.board import Board
from pitsight.jobs.requests import Evaluate
from pitsight.promotion import Comparison, Switch, plan_promotion, plan_rollback
from pitsight_inference.lineup import Lineup
from pitsight_inference.pool import Pool

POLL_S = 0.3


class _ScoresPendingError(Exception):
    """The training service's workers are still scoring."""


class Promoter:
    def __init__(self, catalog: Catalog, lineup: Lineup, pool: Pool) -> None:
        self._catalog, self._board = catalog, Board(catalog.store)
        self._lineup, self._pool = lineup, pool

    async def promote(
        self, request_id: str, reference: str, dataset: str | None, force: bool
    ) -> tuple[Model | None, list[Comparison]]:
        if await self._is_repeat(request_id, reference.partition(":")[0]):
            return await asyncio.to_thread(self._catalog.model, reference), []
        jobs: dict[str, str] = {}
        while True:
            try:
                switch = await asyncio.to_thread(
                    plan_promotion,
                    self._catalog,
                    reference,
                    dataset,
                    force,
                    lambda asked: self._scores(asked, jobs),
                )
            except _ScoresPendingError:
                await asyncio.sleep(POLL_S)
            else:
                return await self._make(switch, request_id), switch.comparisons

    async def rollback(self, request_id: str, name: str, force: bool) -> Model | None:
        if ":" not in name and await self._is_repeat(request_id, name):
            versions = (await asyncio.to_thread(self._catalog.promotions, name)).versions
            return await asyncio.to_thread(self._catalog.model, name) if versions else None
        return await self._make(
            await asyncio.to_thread(plan_rollback, self._catalog, name, force), request_id, urgent=True
        )

    async def _is_repeat(self, request_id: str, name: str) -> bool:
        return request_id in (await asyncio.to_thread(self._catalog.promotions, name)).requests

    async def _make(self, switch: Switch, request_id: str, urgent: bool = False) -> Model | None:
        """A rollback is urgent: a replica that is down must not keep a bad version in service."""
        if switch.model:
            await (self._pool.load_somewhere if urgent else self._pool.load_everywhere)(switch.model)
        promotions = await asyncio.to_thread(switch.commit, self._catalog, request_id)
        if promotions.versions == switch.versions:
            self._lineup.switch(promotions, switch.model)
        return switch.model

    def _scores(self, requests: list[Evaluate], job_ids: dict[str, str]) -> list[Evaluation]:
        """From the training service's queue. `job_ids` remembers what this promotion has started."""
        jobs = []
        for request in requests:
            key = request.model_dump_json()
            job_ids[key] = job_ids.get(key) or self._start(request).id
            jobs.append(self._board.records.get(job_ids[key]))
        for job in jobs:
            if job.state in ("failed", "cancelled"):
                raise ConflictError(
                    f"The versions cannot be compared, as job {job.id} is {job.state}. {job.note}"
                )
        if not all(job.result for job in jobs):
            raise _ScoresPendingError
        return [Evaluation.model_validate(job.result) for job in jobs]

    def _start(self, request: Evaluate) -> Job:
        """Versions never change, so an earlier score on the very same dataset still holds."""
        dataset = self._catalog.get(Dataset, request.dataset)
        draft = Job.new(request, dataset.task, None)
        scored = (job for job in self._board.records.equal_to(draft) if job.result and job.reads(dataset))
        return next(scored, None) or self._board.submit(request, uuid.uuid4().hex, lambda: draft)
