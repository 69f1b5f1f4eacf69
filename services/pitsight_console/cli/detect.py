"""The `detect` command."""

import json
import math
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from pitsight.errors import BlindError, InputError
from pitsight_console.cli.output import AsJson, print_table

if TYPE_CHECKING:
    from pitsight.lidar.answers import CloudAnswer, Search
    from pitsight.ros.messages import Scan

app = typer.Typer()


@app.command()
def detect(
    files: Annotated[list[str], Argument(help="PCD, PLY, LAS, LAZ, NPY, .bin, XYZ, CSV, or a ROS bag.")],
    model: Annotated[
        list[str] | None,
        Option(help="NAME or NAME:3; may be repeated.  [default: mine-lidar and near-lidar]"),
    ] = None,
    min_score: Annotated[float | None, Option(help="From 0 to 1.  [default: the model's threshold]")] = None,
    pitch_deg: Annotated[
        float, Option(min=-180, max=180, help="The sensor's tilt; positive looks down.")
    ] = 0,
    roll_deg: Annotated[
        float, Option(min=-180, max=180, help="With either, boxes are in its level frame.")
    ] = 0,
    topic: Annotated[str | None, Option(help="A bag's topic, if several have clouds.")] = None,
    plot: Annotated[Path | None, Option(help="Draw the result from above, as PNG, JPEG, SVG or PDF.")] = None,
    mcap: Annotated[Path | None, Option(help="Write clouds and boxes for Foxglove or RViz.")] = None,
    as_json: AsJson = False,
) -> None:
    """Find objects in point clouds. A bad file does not stop the others, but sets the exit status."""
    from pitsight.catalog import DEFAULT_CLOUD_MODELS
    from pitsight.lidar.mounting import Mounting, levelled
    from pitsight.lidar.predictor import check_score
    from pitsight_console.workspace import open_workspace

    check_score(min_score)
    mounting = Mounting(pitch=math.radians(pitch_deg), roll=math.radians(roll_deg))
    if plot:
        from pitsight_console.plot import Panel, Sheet

        sheet = Sheet(plot, len(files))
    detector = open_workspace().detector(
        list(dict.fromkeys(model or DEFAULT_CLOUD_MODELS)), min_score, mounting
    )
    errors: list[str] = []

    def fail(sentence: str) -> None:
        errors.append(sentence)
        print(f"Error: {sentence}", file=sys.stderr)

    with ExitStack() as stack:
        if mcap:
            from pitsight.ros.mcap import writing_mcap

            writer = stack.enter_context(writing_mcap(mcap))
        for file in files:
            try:
                for number, scan in _scans(file, topic):
                    title = file if number is None else f"{file}, scan {number}"
                    try:
                        answer = detector(scan.cloud, file)
                    except BlindError as error:
                        fail(f"{title}: {error}")
                        continue
                    if plot:
                        sheet.add(Panel.of(answer, levelled(scan.cloud, mounting, ()).points, number))
                    if mcap:
                        writer.detections(scan, answer, mounting.vehicle_from_sensor)
                    if not as_json:
                        _print_answer(answer, title)
                    elif number is None:
                        print(answer.model_dump_json(), flush=True)
                    else:
                        place = {"scan": number, "stamp_s": scan.stamp_ns / 1e9, "frame_id": scan.frame_id}
                        print(json.dumps({**answer.model_dump(mode="json"), **place}), flush=True)
            except InputError as error:
                fail(str(error))
    if plot:
        sheet.save()
    raise typer.Exit(int(bool(errors)))


def _scans(file: str, topic: str | None) -> Iterator[tuple[int | None, "Scan"]]:
    """A bag's are numbered."""
    from pitsight.lidar.predictor import load_cloud
    from pitsight.ros.bags import is_bag, read_bag
    from pitsight.ros.messages import Scan

    if is_bag(Path(file)):
        yield from enumerate(read_bag(file, topic))
    else:
        yield None, Scan(load_cloud(file), 0, "")


def _print_answer(answer: "CloudAnswer", title: str) -> None:
    dropped = f" ({answer.dropped:,} unusable dropped)" if answer.dropped else ""
    print(
        f"{title.encode(errors='replace').decode()}: {answer.points:,} points{dropped}, "
        f"{len(answer.detections)} found"
    )
    if answer.source_units_m != (1, 1):
        across, up = answer.source_units_m
        print(f"Converted to metres from the file's units of {across:.6g} m across and {up:.6g} m up")
    for search in answer.searched:
        print(_described(search))
    if answer.detections:
        rows = (
            [item.label, *(round(value, 2) for value in (item.score, *item.box().tolist()))]
            for item in answer.detections
        )
        print_table(["class", "score", "x", "y", "z", "length", "width", "height", "yaw"], rows)


def _described(search: "Search") -> str:
    if not search.classes:
        return (
            f"{search.model} looked for nothing, as no point lies where it can see; it needs the "
            "sensor's frame"
        )
    looked = f"{search.model} looked only for {', '.join(search.classes)}"
    if search.reach_m:
        return f"{looked}, within {search.reach_m:g} m of the sensor"
    blind = ""
    if search.z_range_m:
        low, high = search.z_range_m
        blind = (
            f"; blind to the {search.points_outside:,} points outside its window and z = {low:g} to "
            f"{high:g} m"
        )
    return f"{looked}, and is trained to {search.range_m:g} m from the sensor{blind}"
