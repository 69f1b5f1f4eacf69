"""The `simulate` step, for any world."""

import importlib
from collections.abc import Mapping
from typing import Any, Protocol, cast

from pitsight.catalog import Catalog
from pitsight.items import Record, Recording
from pitsight.jobs import JobContext, Plan, Step
from pitsight.jobs.requests import Simulate
from pitsight.settings import choose
from pitsight.store import Store

WORLDS = {"mine": "pitsight_capture.mine.recorder"}


class Outline(Record):
    """What a recording will hold, known before any of it is made."""

    task: str
    settings: dict[str, Any]
    classes: list[str]
    frames: int
    sites: list[str]
    inputs: list[Recording] = []
    """What it is made from."""


class World(Protocol):
    """What a module in WORLDS offers."""

    def outline(self, values: Mapping[str, Any], catalog: Catalog) -> Outline: ...

    def record_site(self, outline: Outline, site: int, store: Store, data: str) -> None: ...


class SimulatePlan(Plan):
    name: str
    world: str
    outline: Outline

    @property
    def task(self) -> str:
        return self.outline.task


def _plan(catalog: Catalog, request: Simulate) -> SimulatePlan:
    catalog.require_free(Recording, request.name)
    outline = _world(request.world).outline(request.values(), catalog)
    return SimulatePlan(name=request.name, world=request.world.lower(), outline=outline)


def _world(name: str) -> World:
    return cast(World, importlib.import_module(choose("world", name, WORLDS)))


def _record_site(plan: SimulatePlan, site: int, store: Store, data: str) -> Record:
    _world(plan.world).record_site(plan.outline, site, store, data)
    return Record()


def _simulate(plan: SimulatePlan, job: JobContext) -> Recording:
    job.shards(len(plan.outline.sites), Record)
    source = f"simulated {plan.world}"
    return job.catalog.add(
        Recording(
            name=plan.name, data=job.job.data, source=source, **plan.outline.model_dump(exclude={"inputs"})
        )
    )


SIMULATE = Step(Simulate, SimulatePlan, _plan, _simulate, shard=_record_site)
