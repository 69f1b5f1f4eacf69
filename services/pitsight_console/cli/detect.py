"""The `detect` command."""

import math
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from pitsight.errors import InputError
from pitsight_console.cli.failures import Failures
from pitsight_console.cli.output import AsJson

if TYPE_CHECKING:
    from pitsight_console.workspace import Commands

app = typer.Typer()


@app.command()
def detect(
    files: Annotated[
        list[str],
        Argument(help="PCD, PLY, LAS, LAZ, NPY, .bin, XYZ, CSV or a ROS bag; JPEG, PNG, TIFF or a video."),
    ],
    model: Annotated[
        list[str] | None,
        Option(help="NAME or NAME:3; may be repeated.  [default: mine-lidar and near-lidar, or mine-camera]"),
    ] = None,
    min_score: Annotated[float | None, Option(help="From 0 to 1.  [default: the model's threshold]")] = None,
    pitch_deg: Annotated[
        float, Option(min=-180, max=180, help="The sensor's tilt; positive looks down.")
    ] = 0,
    roll_deg: Annotated[
        float, Option(min=-180, max=180, help="With either, boxes are in its level frame.")
    ] = 0,
    topic: Annotated[str | None, Option(help="A bag's topic, if several have clouds.")] = None,
    plot: Annotated[Path | None, Option(help="Draw the result, as PNG, JPEG, SVG or PDF.")] = None,
    mcap: Annotated[Path | None, Option(help="Write clouds and boxes for Foxglove or RViz.")] = None,
    as_json: AsJson = False,
) -> None:
    """Find objects in clouds, pictures and videos. A bad file sets the exit status, and stops no other."""
    from pitsight.camera.endings import is_for_camera
    from pitsight.scores import check_score
    from pitsight_console.workspace import open_workspace

    check_score(min_score)
    if (mcap or topic or pitch_deg or roll_deg) and all(map(is_for_camera, files)):
        raise InputError(
            "--mcap, --topic, --pitch-deg and --roll-deg are for clouds; leave them out for pictures."
        )
    sheet, failures, workspace = None, Failures(), open_workspace()
    if plot:
        from pitsight_console.sheet import Sheet

        sheet = Sheet(plot, files)

    is_mixed = len(set(map(is_for_camera, files))) > 1

    @cache
    def for_pictures() -> Callable[[str], None]:
        from pitsight_console.cli.detect_pictures import search_pictures

        detector = workspace.picture_detector(_models(workspace, model, "camera", is_mixed), min_score)
        return lambda file: search_pictures(file, detector, as_json, sheet, failures.report)

    @cache
    def for_clouds() -> Callable[[str], None]:
        from pitsight.lidar.mounting import Mounting
        from pitsight_console.cli.detect_clouds import search_clouds

        mounting = Mounting(pitch=math.radians(pitch_deg), roll=math.radians(roll_deg))
        detector = workspace.detector(_models(workspace, model, "lidar", is_mixed), min_score, mounting)
        return lambda file: search_clouds(
            file, detector, as_json, sheet, failures.report, topic, mounting, writer
        )

    with ExitStack() as stack:
        writer = None
        if mcap:
            from pitsight.ros.mcap import writing_mcap

            writer = stack.enter_context(writing_mcap(mcap))
        for file in files:
            with failures.of(file):
                (for_pictures if is_for_camera(file) else for_clouds)()(file)
    if sheet:
        sheet.save()
    failures.exit()


def _models(workspace: "Commands", named: list[str] | None, task: str, is_mixed: bool) -> list[str]:
    """With clouds and pictures together, each named model gets the files of its own kind."""
    from pitsight.catalog import DEFAULT_CAMERA_MODELS, DEFAULT_CLOUD_MODELS
    from pitsight.items import Model

    if not named:
        return list(DEFAULT_CAMERA_MODELS if task == "camera" else DEFAULT_CLOUD_MODELS)
    own = [name for name in named if is_mixed and workspace.get(Model, name).task == task]
    return list(dict.fromkeys(own or named))
