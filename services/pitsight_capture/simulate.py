"""The `simulate` step, for any world."""

import math
import pkgutil
from collections.abc import Mapping
from typing import Any, Protocol, cast

import numpy as np

from pitsight.catalog import Catalog
from pitsight.items import Record, Recording
from pitsight.jobs import JobContext, Plan, Step
from pitsight.jobs.requests import Simulate
from pitsight.settings import choose
from pitsight.store import Store

WORLDS = {
    "mine": "pitsight_capture.mine.recorder",
    "harbour": "pitsight_capture.harbour.recorder",
    "ore": "pitsight_capture.ore.recorder",
    "vineyard": "pitsight_capture.robot.vineyard:WORLD",
    "warehouse": "pitsight_capture.robot.warehouse:WORLD",
    "haul-road": "pitsight_capture.robot.haul_road:WORLD",
}
FEWEST_SITES = 3
"""Even a short recording has a site each for training, validation and test."""


class Outline(Record):
    """What a recording will hold, known before any of it is made."""

    task: str
    other_tasks: list[str] = []
    settings: dict[str, Any]
    classes: list[str]
    frames: int
    sites: list[str]
    inputs: list[Recording] = []
    """What it is made from."""


class World(Protocol):
    """What a module or object in WORLDS offers."""

    def outline(self, values: Mapping[str, Any], catalog: Catalog) -> Outline: ...

    def record_site(self, outline: Outline, site: int, store: Store, data: str) -> None: ...


def random_stream(seed: int, *path: int) -> np.random.Generator:
    """One of its own for each path, so that no draw depends on how the work is sharded."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=path))


def sites_for(frames: int, frames_per_site: int) -> int:
    return max(math.ceil(frames / frames_per_site), min(frames, FEWEST_SITES))


def frames_of_site(frames: int, sites: int, site: int) -> range:
    return range(frames * site // sites, frames * (site + 1) // sites)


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
    return cast(World, pkgutil.resolve_name(choose("world", name, WORLDS)))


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
