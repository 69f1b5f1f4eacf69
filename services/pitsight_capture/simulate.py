"""The `simulate` step, for any world."""

import importlib
from collections.abc import Mapping
from typing import Any, Protocol, cast

from pitsight.catalog import Catalog
from pitsight.items import Record, Recording
from pitsight.jobs import JobContext, Step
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


class World(Protocol):
    """What a module in WORLDS offers."""

    def outline(self, values: Mapping[str, Any]) -> Outline: ...

    def record_site(self, values: Mapping[str, Any], site: int, store: Store, data: str) -> None: ...


class SimulatePlan(Record):
    name: str
    world: str
    outline: Outline


def plan_simulation(catalog: Catalog, world: str, name: str, values: Mapping[str, Any]) -> SimulatePlan:
    catalog.require_free(Recording, name)
    return SimulatePlan(name=name, world=world.lower(), outline=_world(world).outline(values))


def _world(name: str) -> World:
    return cast(World, importlib.import_module(choose("world", name, WORLDS)))


def _record_site(plan: SimulatePlan, site: int, store: Store, data: str) -> Record:
    _world(plan.world).record_site(plan.outline.settings, site, store, data)
    return Record()


def _simulate(plan: SimulatePlan, job: JobContext) -> Recording:
    job.shards(_record_site, plan, len(plan.outline.sites), Record)
    source = f"simulated {plan.world}"
    return job.catalog.add(
        Recording(name=plan.name, data=job.job.data, source=source, **plan.outline.model_dump())
    )


SIMULATE = Step("simulate", _simulate)
