"""What every task's report shares: its page, its charts' look, and the chart of the training loss."""

import json
from html import escape
from typing import Any

import jinja2
import plotly.graph_objects as go
from plotly.offline import get_plotlyjs


def page(task: str, **values: Any) -> str:
    """One HTML file that needs no network."""
    pages = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), autoescape=True)
    return pages.get_template(f"{task}/report.html").render(plotly=get_plotlyjs(), **values)


def plain(figure: Any) -> Any:
    return json.loads(figure.to_json())


def chart(traces: list[Any], title: str, x: dict[str, Any], y: dict[str, Any]) -> Any:
    layout = {"template": "plotly_white", "height": 360, "margin": {"l": 55, "r": 15, "t": 45, "b": 45}}
    return go.Figure(
        traces, {**layout, "title": {"text": escape(title), "font": {"size": 15}}, "xaxis": x, "yaxis": y}
    )


def losses(history: list[dict[str, float]]) -> Any:
    steps = [row["step"] for row in history]
    terms = dict.fromkeys(name for row in history for name in row if name != "step")
    traces = [
        go.Scatter(x=steps, y=[row.get(name) for row in history], name=name, mode="lines") for name in terms
    ]
    return chart(
        traces, "Training loss", {"title": "Step"}, {"title": "Weighted loss", "type": "log", "dtick": 1}
    )
