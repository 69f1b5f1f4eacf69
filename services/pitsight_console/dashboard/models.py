"""The models' pages."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import Annotated, Any

from fastapi import APIRouter, Form, Request, Response

from pitsight.catalog import is_starter
from pitsight.errors import ConflictError, NotFoundError
from pitsight.evaluation import Evaluation
from pitsight.items import Dataset, Model
from pitsight.jobs import Job
from pitsight_console.dashboard.pages import DONE, Api, render

MOST_EVALUATIONS = 100

Scores = dict[str, dict[str, tuple[Evaluation, str]]]
"""For each trial and version, its newest evaluation with that job's id."""

router = APIRouter(prefix="/models")


@router.get("")
def models(request: Request, api: Api) -> Response:
    families = [list(versions) for _, versions in groupby(api.all(Model), lambda model: model.name)]
    families.sort(key=lambda versions: is_starter(versions[0].name))
    return render(request, "models", families=families, promoted=api.promoted(), is_starter=is_starter)


@router.get("/{name}")
def model(request: Request, api: Api, name: str, report: str = "") -> Response:
    every = {one.reference: one for one in api.all(Model)}
    versions = sorted((one for one in every.values() if one.name == name), key=lambda one: -one.version)
    if not versions:
        raise NotFoundError(f"No model is named '{name[:80]}'.")
    scores = _scores(api.jobs.newest(MOST_EVALUATIONS, state="succeeded", step="evaluate", name=name).jobs)
    datasets = api.all(Dataset)
    return render(
        request,
        "model",
        name=name,
        versions=versions,
        promoted=api.promoted(),
        is_starter=is_starter(name),
        metrics=list(dict.fromkeys(key for one in versions for key in one.metrics)),
        changed=_changed_settings(versions),
        ancestors={one.reference: _ancestors(one, every) for one in versions},
        scores=scores,
        shown=next((one for row in scores.values() for one in row.values() if one[1] == report), None),
        datasets=[one.name for one in datasets if one.task == versions[0].task],
    )


@router.post("/promote", status_code=DONE)
def promote(api: Api, model: Annotated[str, Form()], force: Annotated[bool, Form()] = False) -> None:
    api.promote(model, force=force)


@router.post("/rollback", status_code=DONE)
def rollback(api: Api, model: Annotated[str, Form()]) -> None:
    """Two operators who answer one incident must not take the fleet back twice."""
    if model not in api.promoted():
        raise ConflictError(f"Vehicles no longer get {model[:80]}, so nothing was rolled back.")
    api.rollback(model.partition(":")[0])


def _scores(jobs: list[Job]) -> Scores:
    """Versions share a row only if they met the same trial."""
    scores: Scores = defaultdict(dict)
    for job in jobs:
        one = Evaluation.model_validate(job.result)
        trial = f"{one.dataset}, {one.split}, {one.frames:,} frames{f', IoU {one.iou:g}' * bool(one.iou)}"
        scores[trial].setdefault(one.model, (one, job.id))
    return scores


def _changed_settings(versions: list[Model]) -> dict[str, dict[str, Any]]:
    """For each setting that differs, its value in each version."""
    own = {one.reference: dict(_flattened(one.settings)) for one in versions}
    keys = dict.fromkeys(key for settings in own.values() for key in settings)
    rows = {key: {reference: settings.get(key) for reference, settings in own.items()} for key in keys}
    return {key: row for key, row in rows.items() if len(set(map(repr, row.values()))) > 1}


def _flattened(settings: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in settings.items():
        yield from (
            _flattened(value, f"{prefix}{key}.") if isinstance(value, dict) else [(prefix + key, value)]
        )


def _ancestors(model: Model, every: dict[str, Model]) -> list[str]:
    """What it was tuned from, what that was, and so on."""
    line: list[str] = []
    while (base := model.lineage.base) and base not in line:
        line.append(base)
        model = every.get(base, model)
    return line
