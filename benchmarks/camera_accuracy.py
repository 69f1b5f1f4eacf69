"""The camera starters on 1080p pictures of routes and pits that they never saw, and on real photos.

    python -m benchmarks.camera_accuracy [INLAND_VESSELS_FOLDER]

The datasets stay in the workspace, for `benchmarks.camera_speed`.
"""

import sys

from pitsight.items import Dataset
from pitsight_console import Workspace
from pitsight_console.cli.output import print_table

SETS = {
    "harbour-test": ("harbour", {"frames": 400, "frames_per_site": 20, "seed": 7021}),
    "mine-test": (
        "mine",
        {
            "preset": "camera",
            "frames": 480,
            "frames_per_site": 60,
            "frames_per_run": 1,
            "seed": 511,
            "scans": False,
        },
    ),
}


def show(workspace: Workspace, model: str, dataset: str) -> None:
    evaluation = workspace.evaluate(model, dataset, split="all")
    print(f"{model} on {evaluation.frames} frames of {dataset}: {evaluation.report}")
    print_table(list(evaluation.rows[0]), (list(row.values()) for row in evaluation.rows))


if __name__ == "__main__":
    opened = Workspace()
    known = [dataset.name for dataset in opened.all(Dataset)]
    for name, (world, settings) in SETS.items():
        if name not in known:
            opened.simulate(world, name, config=settings)
            opened.annotate(name, config={"splits": {"val": 0, "test": 1}})
        show(opened, f"{world}-camera", name)
    for folder in sys.argv[1:]:
        if "real-vessels" not in known:
            opened.import_data(folder, "real-vessels", rename={"Ship": "vessel"})
        show(opened, "harbour-camera", "real-vessels")
