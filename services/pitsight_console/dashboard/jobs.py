"""The jobs' pages."""

from typing import Any, Literal, get_args

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse, RedirectResponse
from starlette.datastructures import FormData

from pitsight.formats.yaml_text import parse_yaml
from pitsight.items import Dataset, Item, Model, Recording
from pitsight.jobs.requests import PIPELINE, Train, chained
from pitsight.jobs.requests import Request as Step
from pitsight.settings import choose, parse
from pitsight_capture.simulate import WORLDS
from pitsight_console.dashboard.charts import loss_charts
from pitsight_console.dashboard.pages import DONE, Api, render

State = Literal["", "running", "queued", "failed", "succeeded", "cancelled"]
ROWS, LOG_LINES = 50, 500
FORMS = {"pipeline": list(PIPELINE.values())} | {step: [kind] for step, kind in PIPELINE.items()}
INPUTS: dict[str, list[type[Item]]] = {
    "annotate": [Recording],
    "train": [Dataset, Model],
    "evaluate": [Dataset, Model],
}
REPORT_POLICY = (
    "sandbox allow-scripts; default-src data: blob: 'unsafe-inline' 'unsafe-eval'; frame-ancestors 'self'"
)
"""A report's scripts run as a stranger to the dashboard, with no network."""

router = APIRouter(prefix="/jobs")


@router.get("")
def jobs(request: Request, api: Api, state: State = "", after: str = "") -> Response:
    page = api.jobs.newest(ROWS, state=state, after=after)
    return render(request, "jobs", page=page, state=state, after=after, states=get_args(State)[1:])


@router.get("/new")
def new_job(request: Request, api: Api, step: str = "pipeline", dataset: str = "") -> Response:
    choose("step", step, FORMS)
    items = {kind.kind: api.all(kind) for kind in INPUTS.get(step, [])}
    return render(request, "new-job", step=step, steps=FORMS, worlds=WORLDS, items=items, dataset=dataset)


@router.post("")
async def start(request: Request, api: Api) -> Response:
    form = await request.form()
    kinds = choose("step", form.get("step"), FORMS)
    steps = chained([_step(kind, form, is_first=kind is kinds[0]) for kind in kinds])
    started = await run_in_threadpool(api.jobs.start, steps)
    return RedirectResponse(f"/jobs/{started[0].id}" if len(started) == 1 else "/jobs", 303)


@router.get("/{job_id}")
def job(request: Request, api: Api, job_id: str) -> Response:
    found, log, losses = api.jobs.in_full(job_id)
    return render(request, "job", job=found, log=log.splitlines()[-LOG_LINES:], charts=loss_charts(losses))


@router.get("/{job_id}/report")
def report(api: Api, job_id: str) -> Response:
    return HTMLResponse(api.jobs.report(job_id), headers={"content-security-policy": REPORT_POLICY})


@router.post("/{job_id}/{action}", status_code=DONE)
def act(api: Api, job_id: str, action: Literal["cancel", "retry"]) -> None:
    (api.jobs.cancel if action == "cancel" else api.jobs.retry)(job_id)


def _step(kind: type[Step], form: FormData, is_first: bool) -> Step:
    """The fields are named as the requests' are. In a pipeline the settings are the world's."""
    values: dict[str, Any] = {
        key: text for key in kind.model_fields if (text := str(form.get(key, "")).strip())
    }
    if kind is Train:
        values["datasets"] = form.getlist("datasets")
    settings = values.pop("settings", "")
    return parse(
        kind, values | {"settings": parse_yaml(settings.encode(), "The settings' text") if is_first else {}}
    )
