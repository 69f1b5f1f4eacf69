"""ore-shape on 200 rocks that it never saw, and its outlines on real photos with COCO polygons.

python -m benchmarks.shape_accuracy [ROCK_PHOTOS_FOLDER]
"""

import json
import sys
from pathlib import Path

import cv2
import numpy as np

from pitsight.errors import BlindError
from pitsight.items import Dataset
from pitsight_console import Workspace
from pitsight_console.cli.output import print_table


def dataset(workspace: Workspace, name: str, **settings: object) -> Dataset:
    """Of simulated rocks, all for testing. It stays in the workspace."""
    if name not in [item.name for item in workspace.all(Dataset)]:
        workspace.simulate("ore", name, config=settings)
        workspace.annotate(name, config={"splits": {"val": 0, "test": 1}})
    return workspace.get(Dataset, name)


def outlines(workspace: Workspace, folder: Path) -> None:
    model, labels = (
        workspace.load_model("ore-shape"),
        json.loads((folder / "_annotations.coco.json").read_bytes()),
    )
    scores, refused = [], {"one rock": 0, "several": 0}
    for image in labels["images"]:
        rocks = [one for one in labels["annotations"] if one["image_id"] == image["id"]]
        try:
            cutout = model.cut_out(folder / image["file_name"], None, None)
        except BlindError:
            refused["several" if len(rocks) > 1 else "one rock"] += 1
            continue
        true, found = np.zeros((2, image["height"], image["width"]), np.uint8)
        for polygon in rocks[0]["segmentation"]:
            cv2.fillPoly(true, [(16 * (np.reshape(polygon, (-1, 2)) - 0.5)).astype(np.int32)], 1, shift=4)
        (left, top), (height, width) = cutout.corner, cutout.pixels.shape[:2]
        found[top : top + height, left : left + width] = cutout.pixels[..., 3] > 127
        scores.append(((true & found).sum() / (true | found).sum(), np.sqrt(found.sum() / true.sum()) - 1))
    overlaps, sizes = np.quantile(scores, (0.05, 0.5, 0.95), axis=0).round(3).T
    print(f"Outlined {len(scores)} photos, and refused {refused}. At the 5th, 50th and 95th percentile,")
    print(f"the IoU is {overlaps} and the error of the size {sizes}.")


if __name__ == "__main__":
    opened = Workspace()
    evaluation = opened.evaluate(
        "ore-shape", dataset(opened, "ore-test", seed=7061).name, lpips=True, posing=True, sources=600
    )
    for rows in (evaluation.rows, evaluation.details):
        print_table(
            list(rows[0]),
            ([round(v, 3) if isinstance(v, float) else v for v in row.values()] for row in rows),
        )
    print(*evaluation.notes, evaluation.report, sep="\n")
    for photos in sys.argv[1:]:
        outlines(opened, Path(photos))
