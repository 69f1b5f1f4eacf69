"""near-lidar on real KITTI scans, and on simulated sensors that its training never had.

python benchmarks/near_lidar.py KITTI_FOLDER
"""

import statistics
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np

import pitsight
from pitsight.formats.clouds import read_cloud
from pitsight.geometry.boxes import inside, iou_matrix
from pitsight_annotation.lidar.label_files import Calibration, read_boxes
from pitsight_annotation.lidar.layouts import find_layout
from pitsight_console import Workspace

OURS = {"Car": "light_vehicle", "Van": "light_vehicle", "Pedestrian": "person", "Person_sitting": "person"}
FEWEST_POINTS, RANGE_M = 50, 40.0
SENSORS = {
    "32 lines": {"lines": 32, "columns": 1024, "vertical_fov_deg": [-16, 15], "height_m": [1.8, 3]},
    "64 lines": {"lines": 64, "columns": 1024, "vertical_fov_deg": 33, "height_m": [2, 6]},
    "128 lines, mixed platforms": {"lines": 128, "columns": 2048, "vertical_fov_deg": [-25, 15]},
}


def kitti(folder: Path) -> None:
    model, tally, times_ms = pitsight.load_model("near-lidar"), Counter[str](), []
    for files in find_layout(folder).frames:
        points, truths = read_cloud(files.cloud).points, read_boxes(files)
        for _ in range(15):
            started = time.perf_counter()
            found = model.detect(points).detections
            times_ms += [1000 * (time.perf_counter() - started)] * (len(points) > 100_000)
        boxes, view = np.array([truth.values for truth in truths]), Calibration.read(files.calibration)
        claimed = set()
        for item in found:
            if np.hypot(*item.center[:2]) > RANGE_M or not view.sees(np.array([item.center]))[0]:
                continue
            overlaps, gaps = (
                iou_matrix(item.box()[None], boxes)[0][0],
                np.hypot(*(boxes[:, :2] - item.center[:2]).T),
            )
            fits = gaps <= 0.5 if item.label == "person" else overlaps >= 0.5
            free = [n for n in np.argsort(gaps) if fits[n] and n not in claimed]
            if right := [n for n in free if OURS.get(truths[n].label) == item.label]:
                claimed.add(right[0])
                tally["right boxes"] += 1
            elif item.label == "person" and any(truths[n].label == "Cyclist" for n in free):
                tally["boxes on cyclists"] += 1
            else:
                tally["wrong boxes"] += 1
                print(f"{files.id}: wrong {item.label} {item.score:.2f} at {np.round(item.center[:2], 1)}")
        for number, truth in enumerate(truths):
            held = inside(points, truth.values).sum()
            if truth.label in OURS and held >= FEWEST_POINTS and np.hypot(*truth.values[:2]) <= RANGE_M:
                tally[OURS[truth.label]] += 1
                tally[f"{OURS[truth.label]} found"] += number in claimed
    print(dict(sorted(tally.items())))
    print(f"Whole scans: median {statistics.median(times_ms):.1f} ms")


def simulated(workspace: Workspace) -> None:
    for number, (title, lidar) in enumerate(SENSORS.items()):
        name = f"sensor-{number}"
        workspace.simulate(
            "mine", name, frames=200, seed=7005 + number, preset="near", config={"lidar": lidar}
        )
        workspace.annotate(name, config={"splits": {"val": 0, "test": 1}})
        for iou in (0.25, 0.5):
            for row in workspace.evaluate("near-lidar", name, iou=iou).rows:
                if row["difficulty"] == "all" and row["label"] == {0.25: "person", 0.5: "light_vehicle"}[iou]:
                    figures = {
                        key: round(row[key], 1) for key in ("objects", "bev_ap", "precision", "noticed")
                    }
                    print(f"{title}, {row['label']} at IoU {iou}: {figures}")


if __name__ == "__main__":
    kitti(Path(sys.argv[1]))
    with tempfile.TemporaryDirectory() as home:
        simulated(Workspace(home))
