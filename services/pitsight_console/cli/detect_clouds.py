"""`detect`, for clouds and bags."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from pitsight.errors import BlindError
from pitsight.lidar.answers import CloudAnswer
from pitsight.lidar.mounting import Mounting, levelled
from pitsight.lidar.predictor import load_cloud
from pitsight.ros.bags import is_bag, read_bag
from pitsight.ros.messages import Scan
from pitsight_console.backend import Detector
from pitsight_console.cli.output import print_table

if TYPE_CHECKING:
    from pitsight.ros.mcap import McapWriter
    from pitsight_console.sheet import Sheet


def search_clouds(
    file: str,
    detector: Detector,
    as_json: bool,
    sheet: "Sheet | None",
    fail: Callable[[str], None],
    topic: str | None,
    mounting: Mounting,
    writer: "McapWriter | None",
) -> None:
    for number, scan in _scans(file, topic):
        title = file if number is None else f"{file}, scan {number}"
        try:
            answer = detector(scan.cloud, file)
        except BlindError as error:
            fail(f"{title}: {error}")
            continue
        if sheet:
            from pitsight_console.cloud_plot import Panel

            sheet.add(partial(Panel.of, answer, levelled(scan.cloud, mounting, ()).points, number))
        if writer:
            writer.detections(scan, answer, mounting.vehicle_from_sensor)
        if not as_json:
            _print_answer(answer, title)
        elif number is None:
            print(answer.model_dump_json(), flush=True)
        else:
            place = {"scan": number, "stamp_s": scan.stamp_ns / 1e9, "frame_id": scan.frame_id}
            print(json.dumps({**answer.model_dump(mode="json"), **place}), flush=True)


def _scans(file: str, topic: str | None) -> Iterator[tuple[int | None, Scan]]:
    """A bag's are numbered."""
    if is_bag(Path(file)):
        yield from enumerate(read_bag(file, topic))
    else:
        yield None, Scan(load_cloud(file), 0, "")


def _print_answer(answer: CloudAnswer, title: str) -> None:
    dropped = f" ({answer.dropped:,} unusable dropped)" if answer.dropped else ""
    print(
        f"{title.encode(errors='replace').decode()}: {answer.points:,} points{dropped}, "
        f"{len(answer.detections)} found"
    )
    if answer.source_units_m != (1, 1):
        across, up = answer.source_units_m
        print(f"Converted to metres from the file's units of {across:.6g} m across and {up:.6g} m up")
    for search in answer.searched:
        print(search.sentence())
    if answer.detections:
        rows = (
            [item.label, *(round(value, 2) for value in (item.score, *item.box().tolist()))]
            for item in answer.detections
        )
        print_table(["class", "score", "x", "y", "z", "length", "width", "height", "yaw"], rows)
