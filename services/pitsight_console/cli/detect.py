"""The `detect` command."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from pitsight.errors import InputError
from pitsight_console.cli.output import AsJson, print_table

if TYPE_CHECKING:
    from pitsight.lidar.answers import CloudAnswer

app = typer.Typer()


@app.command()
def detect(
    files: Annotated[list[str], Argument(help="PCD, PLY, LAS, LAZ, NPY, .bin, .pcd.bin, XYZ or CSV.")],
    model: Annotated[
        list[str] | None, Option(help="NAME or NAME:3; may be repeated.  [default: mine-lidar]")
    ] = None,
    min_score: Annotated[float | None, Option(help="From 0 to 1.  [default: the model's threshold]")] = None,
    plot: Annotated[Path | None, Option(help="Draw the result from above, as PNG, JPEG, SVG or PDF.")] = None,
    as_json: AsJson = False,
) -> None:
    """Find objects in point clouds. A bad file does not stop the others, but sets the exit status."""
    from pitsight.catalog import DEFAULT_CLOUD_MODEL
    from pitsight.lidar.predictor import check_score, load_cloud
    from pitsight_console.workspace import open_workspace

    check_score(min_score)
    if plot:
        from pitsight_console.plot import Panel, check_plot, save_plot

        check_plot(plot, len(files))
    detector = open_workspace().detector(list(dict.fromkeys(model or [DEFAULT_CLOUD_MODEL])), min_score)
    panels, failed = [], False
    for file in files:
        try:
            cloud = load_cloud(file)
            answer = detector(cloud, file)
        except InputError as error:
            print(f"Error: {error}", file=sys.stderr)
            failed = True
            continue
        if as_json:
            print(answer.model_dump_json(), flush=True)
        else:
            _print_answer(answer)
        if plot:
            panels.append(Panel.of(answer, cloud.points))
    if plot and panels:
        save_plot(panels, plot)
    raise typer.Exit(int(failed))


def _print_answer(answer: "CloudAnswer") -> None:
    dropped = f" ({answer.dropped:,} unusable dropped)" if answer.dropped else ""
    print(f"{answer.source}: {answer.points:,} points{dropped}, {len(answer.detections)} found")
    if answer.source_units_m != (1, 1):
        across, up = answer.source_units_m
        print(f"Converted to metres from the file's units of {across:.6g} m across and {up:.6g} m up")
    for search in answer.searched:
        heights = ""
        if search.z_range_m:
            low, high = search.z_range_m
            heights = f"; blind to the {search.points_outside:,} points outside z = {low:g} to {high:g} m"
        print(
            f"{search.model} looked only for {', '.join(search.classes)}, "
            f"and is trained to {search.range_m:g} m from the sensor{heights}"
        )
    if answer.detections:
        rows = (
            [item.label, *(round(value, 2) for value in (item.score, *item.box().tolist()))]
            for item in answer.detections
        )
        print_table(["class", "score", "x", "y", "z", "length", "width", "height", "yaw"], rows)
