"""Filling in a template, and how numbers and times are written."""

from datetime import UTC, datetime
from typing import Annotated, Any
from urllib.parse import urlencode

import jinja2
from fastapi import Depends, Request
from fastapi.responses import HTMLResponse

from pitsight.palette import class_hex
from pitsight_console.remote import Server

DONE = 204
"""A form's answer when its page need only be refreshed."""
TASK_TITLES = {"lidar": "LiDAR", "camera": "Camera", "shape": "Rock shape", "traverse": "GO or NO GO"}


def _server(request: Request) -> Server:
    server: Server = request.state.server
    return server


Api = Annotated[Server, Depends(_server)]


def duration(seconds: float) -> str:
    for unit_s, unit in ((86400, "days"), (3600, "h"), (60, "min")):
        if seconds >= 2 * unit_s:
            return f"{seconds // unit_s:.0f} {unit}"
    return f"{max(seconds, 0):.0f} s"


def number(value: object) -> str:
    """Whole numbers in full, and others to three or four digits."""
    if value is None:
        return "—"
    if isinstance(value, int) or (isinstance(value, float) and abs(value) >= 1000):
        return f"{value:,.0f}"
    return f"{value:.{4 if abs(value) >= 10 else 3}g}" if isinstance(value, float) else str(value)


def link(path: str, **query: object) -> str:
    given = urlencode({key: value for key, value in query.items() if value})
    return f"{path}?{given}" if given else path


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__ or ""),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {
    "duration": duration,
    "number": number,
    "ago": lambda time: f"{duration((datetime.now(UTC) - time).total_seconds())} ago",
    "utc": lambda time: f"{time:%Y-%m-%d %H:%M} UTC",
    "task": lambda task: TASK_TITLES.get(task, task),
}
_TEMPLATES.globals |= {"link": link, "class_hex": class_hex}


def render(request: Request, template: str, code: int = 200, /, **values: Any) -> HTMLResponse:
    own = {"path": request.url.path, "operator": getattr(request.state, "operator", "")}
    return HTMLResponse(_TEMPLATES.get_template(f"{template}.html").render(**own, **values), code)
