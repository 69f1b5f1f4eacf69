"""Labelled pictures written a second, and masks to boxes beside the method of the SimuShips paper.

python -m benchmarks.camera_labels [SIMUSHIPS_FOLDER]
"""

import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

from benchmarks.simulation_speed import peak_megabytes
from benchmarks.timing import median_ms
from pitsight.camera.dataset import samples
from pitsight.camera.images import load_image
from pitsight.camera.recording import CameraFiles
from pitsight.items import Dataset, Recording
from pitsight_annotation.camera.colours import Palette, read_palette
from pitsight_annotation.camera.mask_boxes import mask_boxes
from pitsight_capture.harbour.traffic import BUILDERS
from pitsight_console import Workspace
from pitsight_training.camera.metrics import overlaps

RUNS = (("harbour", 64, 2), ("harbour", 640, 400), ("mine", 1920, 60), ("harbour", 1920, 200))
"""World, width and frames. The first only compiles."""
SKY, GROUND = (171, 36, 32), (50, 240, 15)


def written(home: str, world: str, width: int, frames: int) -> str:
    config, name = Path(home, "settings.yaml"), f"{world}-{width}"
    preset = "camera" if world == "mine" else "deck"
    config.write_text(
        f"preset: {preset}\nseed: 7022\nframes: {frames}\ncamera: "
        f"{{width: {width}, height: {max(width * 9 // 16, 64)}}}\nframes_per_site: {max(frames // 4, 1)}"
    )
    started = time.perf_counter()
    memory = peak_megabytes(home, "simulate", world, "--name", name, "--config", str(config))
    peak_megabytes(home, "annotate", name)
    return (
        f"{world}, {width} wide: {frames / (time.perf_counter() - started):.1f} a second, peak "
        f"{memory:.0f} MB"
    )


def by_contours(mask: np.ndarray, colours: list[tuple[int, int, int]]) -> list[tuple[int, ...]]:
    """The paper's method, given only the colours that matter and OpenCV's quickest calls."""
    outlines = (
        one
        for colour in colours
        for one in cv2.findContours(
            cv2.inRange(mask, colour, colour), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
        )[0]
    )
    return [(x, y, x + width, y + height) for x, y, width, height in map(cv2.boundingRect, outlines)]


def timed(masks: list[np.ndarray], palette: Palette) -> str:
    ours = median_ms(lambda mask: mask_boxes(mask, palette), masks * 10)
    theirs = median_ms(lambda mask: by_contours(mask, palette.colours), masks * 10)
    return f"{ours:.2f} ms; contours {theirs:.2f} ms; {theirs / ours:.1f}× faster"


def on_own_masks(workspace: Workspace) -> None:
    """Each kind gets one colour, as in SimuShips. The instance masks say what is right."""
    recording = workspace.get(Recording, "harbour-1920")
    files, colours = (
        CameraFiles(workspace.store, recording.data),
        [(20 * n, 9, 250 - 20 * n) for n in range(len(BUILDERS))],
    )
    palette, filmed = (
        Palette(colours, list(BUILDERS)),
        [one for site in range(len(recording.sites)) for one in files.site(site).pictures],
    )
    counts, masks = np.zeros((2, 3), int), []
    for picture, sample in zip(
        filmed, samples(workspace.store, workspace.get(Dataset, "harbour-1920")), strict=True
    ):
        lookup = np.tile(np.array(GROUND, np.uint8), (256, 1))
        for one in picture.objects:
            lookup[one.instance] = colours[palette.labels.index(one.kind)]
        mask, true = lookup[files.mask(picture.id)], sample.frame.boxes()
        mask[np.isinf(files.depth_m(picture.id))] = SKY
        masks += [mask] * (len(masks) < 20)
        for row, boxes in zip(
            counts, ([box for _, box in mask_boxes(mask, palette)], by_contours(mask, colours)), strict=True
        ):
            ratios = overlaps(np.array(boxes, float).reshape(-1, 4), true, np.zeros(len(true), bool))
            row += len(true), (ratios.max(axis=0, initial=0) >= 0.9).sum(), len(boxes)
    for name, (objects, right, boxes) in zip(("Ours", "Contours"), counts, strict=True):
        print(f"{name}: {right} of {objects} objects at IoU 0.9, with {boxes} boxes")
    print(f"Our masks: {timed(masks, palette)}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for run in RUNS:
            print(written(folder, *run), flush=True)
        on_own_masks(Workspace(folder))
    for given in map(Path, sys.argv[1:]):
        rules = read_palette(next(given.glob("*.xml")))
        print(f"SimuShips' masks: {timed(list(map(load_image, given.glob('*_mask.png'))), rules)}")
