"""The datasets' pages."""

from typing import Annotated

import numpy as np
from fastapi import APIRouter, Query, Request, Response

from pitsight.errors import NotFoundError
from pitsight.items import Dataset
from pitsight.palette import class_hex
from pitsight.store import Readable
from pitsight_console.dashboard.charts import Chart, histogram
from pitsight_console.dashboard.frames import frames_of_part
from pitsight_console.dashboard.pages import Api, link, render

LISTED, MOST_MEASURED = 400, 64

router = APIRouter(prefix="/datasets")
_measured: dict[str, tuple[list[Chart], dict[str, str]]] = {}
"""By the prefix of a dataset's files, which never change."""


@router.get("")
def datasets(request: Request, api: Api) -> Response:
    return render(
        request, "datasets", datasets=sorted(api.all(Dataset), key=lambda one: one.created, reverse=True)
    )


@router.get("/{name}")
def dataset(
    request: Request, api: Api, name: str, part: Annotated[int, Query(ge=1)] = 1, frame: int = 1
) -> Response:
    """Parts and frames count from 1, and frame 0 is a part's last."""
    found = api.get(Dataset, name)
    if part > (parts := len(found.sites)):
        raise NotFoundError(f"'{name}' has {parts} parts.")
    frames = frames_of_part(api.files(found), found, part - 1)
    frame = min(frame, len(frames)) if frame > 0 else len(frames)
    first, path = (frame - 1) // LISTED * LISTED, request.url.path
    return render(
        request,
        "dataset",
        dataset=found,
        part=part,
        frame=frame,
        listed=list(enumerate(frames, 1))[first : first + LISTED],
        scene=frames[frame - 1].scene() if frames else None,
        earlier=link(path, part=part, frame=frame - 1)
        if frame > 1
        else part > 1 and link(path, part=part - 1, frame="0"),
        later=link(path, part=part, frame=frame + 1)
        if frame < len(frames)
        else part < parts and link(path, part=part + 1),
    )


@router.get("/{name}/measures")
def measures(request: Request, api: Api, name: str) -> Response:
    """It reads every label, so the page asks for it afterwards."""
    found = api.get(Dataset, name)
    if not (measured := _measured.get(found.data)):
        if len(_measured) >= MOST_MEASURED:
            _measured.clear()
        measured = _measured[found.data] = _histograms(api.files(found), found)
    return render(request, "measures", charts=measured[0], legend=measured[1])


def _histograms(store: Readable, dataset: Dataset) -> tuple[list[Chart], dict[str, str]]:
    """Of the commonest classes, each with its colour."""
    from pitsight_console.overview import bin_edges, overview_of

    overview, legend = overview_of(store, dataset), dict[str, str]()
    for label in sorted(overview.measures, key=lambda label: -len(overview.measures[label])):
        legend.setdefault(class_hex(dataset.classes.index(label)), label)
    charts = []
    for column, name in enumerate(overview.names if legend else ()):
        values = {colour: overview.measures[label][:, column] for colour, label in legend.items()}
        charts.append(histogram(name, values, bin_edges(np.concatenate(list(values.values())))))
    return charts, legend
