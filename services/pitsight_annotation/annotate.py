"""The `annotate` step, for any task."""

import importlib
from collections import Counter
from collections.abc import Mapping
from typing import Any, Protocol, cast

from pitsight.catalog import Catalog
from pitsight.items import SPLITS, Dataset, Record, Recording, Split, SplitSize
from pitsight.jobs import JobContext, Step
from pitsight.settings import Settings, choose
from pitsight.store import Store

LABELLERS = {"lidar": "pitsight_annotation.lidar.labeller"}


class SiteSummary(Record):
    splits: dict[Split, SplitSize]


class Labeller(Protocol):
    """What a module in LABELLERS offers."""

    def settings(self, values: Mapping[str, Any]) -> Settings: ...

    def label_site(
        self, recording: Recording, values: Mapping[str, Any], site: int, store: Store, data: str
    ) -> SiteSummary: ...


class AnnotatePlan(Record):
    name: str
    recording: Recording
    settings: dict[str, Any]


def plan_annotation(catalog: Catalog, recording: str, name: str, values: Mapping[str, Any]) -> AnnotatePlan:
    source = catalog.get(Recording, recording)
    catalog.require_free(Dataset, name)
    return AnnotatePlan(
        name=name, recording=source, settings=_labeller(source).settings(values).model_dump(mode="json")
    )


def _labeller(recording: Recording) -> Labeller:
    return cast(Labeller, importlib.import_module(choose("task", recording.task, LABELLERS)))


def _label_site(plan: AnnotatePlan, site: int, store: Store, data: str) -> SiteSummary:
    return _labeller(plan.recording).label_site(plan.recording, plan.settings, site, store, data)


def _total(sizes: list[SplitSize]) -> SplitSize:
    objects = sum((Counter(size.objects) for size in sizes), Counter[str]())
    return SplitSize(frames=sum(size.frames for size in sizes), objects=dict(sorted(objects.items())))


def _annotate(plan: AnnotatePlan, job: JobContext) -> Dataset:
    recording = plan.recording
    sites = job.shards(_label_site, plan, len(recording.sites), SiteSummary)
    dataset = Dataset(
        name=plan.name,
        task=recording.task,
        classes=recording.classes,
        data=job.job.data,
        settings=plan.settings,
        recording=recording.name,
        sites=recording.sites,
        splits={split: _total([site.splits[split] for site in sites]) for split in SPLITS},
    )
    return job.catalog.add(dataset)


ANNOTATE = Step("annotate", _annotate)
