"""The `annotate` step, for any task."""

import importlib
from collections import Counter
from typing import Any, Protocol, cast

from pitsight.catalog import Catalog
from pitsight.errors import InputError
from pitsight.items import SPLITS, Dataset, Record, Recording, Split, SplitSize
from pitsight.jobs import JobContext, Plan, Step
from pitsight.jobs.requests import Annotate
from pitsight.settings import Settings, choose, parse
from pitsight.store import Store

LABELLERS = {
    "lidar": "pitsight_annotation.lidar.labeller",
    "camera": "pitsight_annotation.camera.labeller",
    "shape": "pitsight_annotation.shape.labeller",
    "traverse": "pitsight_annotation.traverse.labeller",
}


class SiteSummary(Record):
    splits: dict[Split, SplitSize]


class Labeller(Protocol):
    """What a module in LABELLERS offers. One that leaves frames out gives the reason as WHY_FEWER."""

    LabelSettings: type[Settings]

    def label_site(
        self, recording: Recording, rules: Settings, site: int, store: Store, data: str
    ) -> SiteSummary: ...


class AnnotatePlan(Plan):
    name: str
    recording: Recording
    settings: dict[str, Any]
    labelled_for: str

    @property
    def task(self) -> str:
        return self.labelled_for


def _check(catalog: Catalog, request: Annotate, task: str) -> Settings:
    catalog.require_free(Dataset, request.subject)
    values = dict(request.settings)
    return parse(_labeller(values.pop("task", task)).LabelSettings, values)


def _plan(catalog: Catalog, request: Annotate) -> AnnotatePlan:
    source = catalog.get(Recording, request.recording)
    if not source.knows_objects:
        raise InputError(
            f"Recording '{source.name}' has no poses of objects to make labels from, and would be labelled "
            "as empty ground; import it again with --objects, or use it as a background."
        )
    settings = _check(catalog, request, source.task).model_dump(mode="json")
    task, tasks = request.settings.get("task", source.task).lower(), [source.task, *source.other_tasks]
    if task not in tasks:
        raise InputError(
            f"Recording '{source.name}' has no {task} frames; it can be labelled for {' or '.join(tasks)}."
        )
    return AnnotatePlan(
        name=request.subject,
        recording=source,
        settings=settings,
        labelled_for=task,
    )


def _labeller(task: str) -> Labeller:
    return cast(Labeller, importlib.import_module(choose("task", task, LABELLERS)))


def _label_site(plan: AnnotatePlan, site: int, store: Store, data: str) -> SiteSummary:
    labeller = _labeller(plan.task)
    return labeller.label_site(
        plan.recording, parse(labeller.LabelSettings, plan.settings), site, store, data
    )


def total_sizes(sites: list[SiteSummary]) -> dict[Split, SplitSize]:
    def total(sizes: list[SplitSize]) -> SplitSize:
        objects = sum((Counter(size.objects) for size in sizes), Counter[str]())
        return SplitSize(frames=sum(size.frames for size in sizes), objects=dict(sorted(objects.items())))

    return {split: total([site.splits[split] for site in sites]) for split in SPLITS}


def _annotate(plan: AnnotatePlan, job: JobContext) -> Dataset:
    recording = plan.recording
    splits = total_sizes(job.shards(len(recording.sites), SiteSummary))
    kept, notes = sum(size.frames for size in splits.values()), []
    if kept < recording.frames / 2:
        why = getattr(_labeller(plan.task), "WHY_FEWER", "")
        notes.append(f"Kept {kept} of {recording.frames} frames, as {why}")
    dataset = Dataset(
        name=plan.name,
        task=plan.task,
        classes=recording.classes,
        data=job.job.data,
        settings=plan.settings,
        recording=recording.name,
        sites=recording.sites,
        splits=splits,
        notes=notes,
    )
    return job.catalog.add(dataset)


ANNOTATE = Step(Annotate, AnnotatePlan, _plan, _annotate, _check, shard=_label_site)
