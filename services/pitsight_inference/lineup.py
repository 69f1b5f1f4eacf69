"""Which version answers to each name. It is kept in memory, so a store that is down stops no vehicle."""

import asyncio
import logging
import time
from dataclasses import dataclass

import prometheus_client

from pitsight.catalog import Catalog
from pitsight.errors import ConflictError, ForbiddenError, PitsightError, UnavailableError
from pitsight.items import Model, Promotions
from pitsight.tokens import Token
from pitsight_inference.pool import Pool

TRUST_S = 2.0
"""How long a version that an operator named is taken to exist still."""

PROMOTED = prometheus_client.Gauge(
    "pitsight_promoted_version", "The version that vehicles get, or 0", ["model"]
)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Entry:
    revision: int
    model: Model | None


class Lineup:
    def __init__(self, catalog: Catalog, pool: Pool) -> None:
        self._catalog, self._pool = catalog, pool
        self._entries: dict[str, _Entry] = {}
        self._named: dict[str, tuple[Model, float]] = {}
        self._switching: dict[str, asyncio.Task[None]] = {}
        self._has_started = False

    def promoted(self) -> list[Model]:
        return [entry.model for entry in self._entries.values() if entry.model]

    def is_ready(self) -> bool:
        """At first every promoted model must have been tried; later, any one that is served will do."""
        return self._has_started and any(map(self._pool.has, self.promoted()))

    async def resolve(self, reference: str, caller: Token) -> Model:
        name, colon, _ = reference.partition(":")
        if name not in self._entries or not self._entries[name].model:
            # Another gateway may have promoted it a moment ago.
            await self._follow(await asyncio.to_thread(self._catalog.promotions, name))
        promoted = self._entries[name].model if name in self._entries else None
        if promoted and reference in (name, promoted.reference):
            return promoted
        if caller.role != "operator":
            raise ForbiddenError(f"'{reference[:80]}' is not a promoted model, and a vehicle gets no other.")
        model, checked_at = self._named.get(reference, (None, 0.0))
        if model is None or time.monotonic() - checked_at > TRUST_S:
            model = await asyncio.to_thread(self._catalog.model, reference)
            if not colon:
                raise ConflictError(
                    f"No version of '{name}' is promoted; run `pitsight promote {model.reference}`, "
                    f"or ask for {model.reference}."
                )
            self._named[reference] = (model, time.monotonic())
        return model

    def switch(self, promotions: Promotions, model: Model | None) -> None:
        if self._is_news(promotions):
            self._entries[promotions.name] = _Entry(promotions.revision, model)
            PROMOTED.labels(promotions.name).set(model.version if model else 0)

    async def refresh(self) -> None:
        """Follow what other gateways have promoted."""
        for promotions in await asyncio.to_thread(self._catalog.all_promotions):
            name = promotions.name
            if self._is_news(promotions) and (name not in self._switching or self._switching[name].done()):
                self._switching[name] = asyncio.create_task(self._follow_quietly(promotions))
        self._has_started = self._has_started or (
            all(task.done() for task in self._switching.values())
            and all(map(self._pool.has_tried, self.promoted()))
        )

    def _is_news(self, promotions: Promotions) -> bool:
        entry = self._entries.get(promotions.name)
        return bool(promotions.revision or promotions.versions) and (
            not entry or promotions.revision > entry.revision
        )

    async def _follow(self, promotions: Promotions) -> None:
        if not self._is_news(promotions):
            return
        model = None
        if promotions.versions:
            model = await asyncio.to_thread(
                self._catalog.model, f"{promotions.name}:{promotions.versions[-1]}"
            )
            try:
                await self._pool.load_somewhere(model)
            except (UnavailableError, ConflictError) as error:
                # No answer is better than one from a version that was taken away.
                log.warning(str(error))
        self.switch(promotions, model)

    async def _follow_quietly(self, promotions: Promotions) -> None:
        try:
            await self._follow(promotions)
        except PitsightError as error:
            log.warning(str(error))
