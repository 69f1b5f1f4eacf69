"""The replicas together: keeping models loaded on each, and giving a frame to the least busy."""

import asyncio
import logging
import math
import socket
import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field

import prometheus_client

from pitsight.catalog import Catalog
from pitsight.errors import BusyError, PitsightError, UnavailableError
from pitsight.items import Model
from pitsight.rpc.transport import address_of
from pitsight_inference.bundles import served_name
from pitsight_inference.replicas import GatewayReplica, Replica, TritonReplica
from pitsight_inference.settings import InferenceSettings

IDLE_S = 600.0
MOST_SPARE_MODELS = 4
"""Versions that are not promoted stay loaded this long after their last use, and this many at most."""
SETTLE_S = 30.0
"""Even then none goes sooner than this, as another gateway may be about to switch to it."""
RETRY_LOAD_S = 30.0
CROWDED_S = 2.0
"""Once frames have met on a replica, more are expected to for this long."""

IN_FLIGHT = prometheus_client.Gauge("pitsight_frames_in_flight", "Frames that wait or are being searched")

log = logging.getLogger(__name__)


@dataclass(eq=False)
class _Member:
    replica: Replica
    loaded: set[str] = field(default_factory=set)
    loading: dict[str, asyncio.Task[None]] = field(default_factory=dict)
    in_flight: int = 0
    looks: int = 0
    crowded_until: float = 0.0


class Pool:
    def __init__(self, catalog: Catalog, settings: InferenceSettings) -> None:
        self._catalog, self._settings = catalog, settings
        self._members = {} if settings.triton else {"gateway": _Member(GatewayReplica(catalog, settings))}
        self._leaving: list[_Member] = []
        self._used_at: dict[str, float] = {}
        self._failed_at: dict[str, float] = {}
        IN_FLIGHT.set_function(lambda: sum(member.in_flight for member in self._members.values()))

    def has(self, model: Model) -> bool:
        return any(served_name(model) in member.loaded for member in self._members.values())

    def has_tried(self, model: Model) -> bool:
        return self.has(model) or served_name(model) in self._failed_at

    async def load_everywhere(self, model: Model) -> None:
        """Raises unless every replica has the model warm."""
        if not self._members:
            raise UnavailableError("No Triton replica is known; try again shortly.")
        await asyncio.gather(*map(self._look, self._members.values()))
        await asyncio.gather(
            *(asyncio.shield(self._load(member, model)) for member in self._members.values())
        )

    async def load_somewhere(self, model: Model) -> None:
        """Returns when the first replica has it. The others carry on."""
        failure: PitsightError = UnavailableError("No Triton replica is known; try again shortly.")
        for loading in asyncio.as_completed(
            [asyncio.shield(self._load(m, model)) for m in self._members.values()]
        ):
            try:
                return await loading
            except PitsightError as error:
                failure = error
        raise failure

    async def run(self, model: Model, request: bytes) -> bytes:
        name = served_name(model)
        self._used_at[name] = time.monotonic()
        limit = self._settings.instances * self._settings.frames_per_instance
        while holders := [member for member in self._members.values() if name in member.loaded]:
            member = min(holders, key=lambda member: member.in_flight)
            if member.in_flight >= limit:
                raise BusyError(
                    "The server has more frames than it can search in time; send fewer, or add a replica."
                )
            if member.in_flight or member.loading:
                member.crowded_until = time.monotonic() + CROWDED_S
            member.in_flight += 1
            try:
                return await member.replica.run(name, request, time.monotonic() < member.crowded_until)
            except BusyError:
                raise
            except UnavailableError:
                member.loaded.discard(name)
            finally:
                member.in_flight -= 1
        raise UnavailableError(f"No replica has {model.reference} loaded; try again shortly.")

    async def tend(self, wanted: Collection[Model]) -> None:
        """Follow replicas as they come, go and restart. A restart forgets every model."""
        await self._discover()
        await asyncio.gather(*(self._tend(member, wanted) for member in self._members.values()))

    async def _tend(self, member: _Member, wanted: Collection[Model]) -> None:
        with suppress(UnavailableError):
            await self._look(member)
            now = time.monotonic()
            for model in wanted:
                if now - self._failed_at.get(served_name(model), -math.inf) >= RETRY_LOAD_S:
                    self._load(member, model)
            spare = member.loaded - set(map(served_name, wanted))
            idle_s = {name: now - self._used_at.setdefault(name, now) for name in spare}
            for place, name in enumerate(sorted(spare, key=idle_s.__getitem__)):
                if idle_s[name] > (IDLE_S if place < MOST_SPARE_MODELS else SETTLE_S):
                    member.loaded.discard(name)
                    await member.replica.unload(name)

    async def _look(self, member: _Member) -> None:
        before = set(member.loaded)
        member.looks += 1
        try:
            now = await member.replica.loaded()
        except UnavailableError:
            member.loaded -= before
            raise
        finally:
            member.looks -= 1
        # A load that ended meanwhile may be missing from the answer.
        member.loaded = now | (member.loaded - before)

    def _load(self, member: _Member, model: Model) -> asyncio.Future[None]:
        name = served_name(model)
        self._used_at[name] = time.monotonic()

        async def load() -> None:
            if name not in member.loaded:
                await member.replica.load(model)
                member.loaded.add(name)
                log.info("model loaded", extra={"model": model.reference})

        def ended(task: asyncio.Task[None]) -> None:
            del member.loading[name]
            if not task.cancelled() and (error := task.exception()):
                if not isinstance(error, UnavailableError):
                    self._failed_at[name] = time.monotonic()
                log.warning(str(error))

        if name not in member.loading:
            member.loading[name] = asyncio.create_task(load())
            member.loading[name].add_done_callback(ended)
        return member.loading[name]

    async def _discover(self) -> None:
        if not self._settings.triton:
            return
        addresses: dict[str, str] = {}
        for entry in self._settings.triton.split(","):
            host, _, port = entry.strip().rpartition(":")
            try:
                found = await asyncio.get_running_loop().getaddrinfo(
                    host.strip("[]"), port, type=socket.SOCK_STREAM
                )
            except OSError as error:
                log.warning(f"Cannot resolve {entry}: {error}")
                return
            # One family only, or a replica with two addresses would count twice.
            family = min(entry[0] for entry in found)
            addresses |= {
                address_of(str(entry[4][0]), int(port)): host for entry in found if entry[0] == family
            }
        for address in addresses.keys() - self._members.keys():
            self._members[address] = _Member(
                TritonReplica(address, addresses[address], self._catalog, self._settings)
            )
        for address in self._members.keys() - addresses:
            self._leaving.append(self._members.pop(address))
        # A pod leaves DNS while it still answers, and closing would cancel the calls under way.
        for member in [
            member for member in self._leaving if not (member.in_flight or member.loading or member.looks)
        ]:
            self._leaving.remove(member)
            await member.replica.close()
