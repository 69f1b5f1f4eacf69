"""The `traverse` command."""

import json
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from pitsight_console.cli.failures import Failures
from pitsight_console.cli.output import AsJson

if TYPE_CHECKING:
    from pitsight.traverse.answers import TraverseAnswer

app = typer.Typer()


@app.command()
def traverse(
    files: Annotated[
        list[str], Argument(help="JPEG, PNG or TIFF, or a video, from the robot's front camera.")
    ],
    model: Annotated[
        list[str] | None,
        Option(help="NAME or NAME:3; may be repeated.  [default: the starter that knows such pictures best]"),
    ] = None,
    min_score: Annotated[
        float | None, Option(help="The lowest score that is GO.  [default: the model's threshold]")
    ] = None,
    plot: Annotated[Path | None, Option(help="Draw the heat maps, as PNG, JPEG, SVG or PDF.")] = None,
    as_json: AsJson = False,
) -> None:
    """Say GO or NO GO for each picture. A bad file sets the exit status, and stops no other."""
    from pitsight.camera.video import frames_of
    from pitsight.catalog import DEFAULT_TRAVERSE_MODELS
    from pitsight.scores import check_score
    from pitsight.sources import source_name
    from pitsight_console.workspace import open_workspace

    check_score(min_score)
    sheet, failures = None, Failures()
    if plot:
        from pitsight_console.picture_plot import PicturePanel
        from pitsight_console.sheet import Sheet

        sheet = Sheet(plot, files)
    judge = open_workspace().traverser(list(dict.fromkeys(model or DEFAULT_TRAVERSE_MODELS)), min_score)
    for file in files:
        with failures.of(file):
            for number, time_s, source in frames_of(file):
                answer = judge(source).model_copy(update={"source": source_name(file)})
                if sheet:
                    sheet.add(partial(PicturePanel.judged, answer, source, number))
                place = {} if number is None else {"frame": number, "time_s": time_s}
                line = json.dumps({**answer.model_dump(), **place}) if as_json else _sentence(answer, number)
                print(line, flush=True)
    if sheet:
        sheet.save()
    failures.exit()


def _sentence(answer: "TraverseAnswer", frame: int | None) -> str:
    place, reach = (
        f", frame {frame}" * (frame is not None),
        f", for {answer.reach_m} m" * bool(answer.reach_m),
    )
    figures = f"score {answer.score:.3f}, threshold {answer.threshold:.3f}, {answer.model}{reach}"
    return f"{answer.source}{place}: {answer.verdict} ({figures})"
