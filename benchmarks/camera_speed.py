"""A 1080p array in and boxes out, beside Ultralytics' `predict` on the same weights and every core.

    python -m benchmarks.camera_speed DATASET [MODEL…]

It times the test frames of a dataset in the workspace, and scores both sides' boxes by the same metric.
"""

import sys

import numpy as np

from benchmarks.peers import ultralytics_of
from benchmarks.timing import median_ms
from pitsight.camera.dataset import Sample, samples
from pitsight.camera.images import load_image
from pitsight.items import Dataset
from pitsight_console import Workspace
from pitsight_training.camera import metrics

TIMED_FRAMES, ROUNDS = 20, 5


def beside_ultralytics(workspace: Workspace, name: str, frames: list[Sample]) -> None:
    ours = workspace.load_model(name)
    peer, classes, threshold = ultralytics_of(workspace, ours), ours.model.classes, ours.model.threshold
    timed = [load_image(sample.image_bytes()) for sample in frames[:: max(len(frames) // TIMED_FRAMES, 1)]]
    swapped = [np.ascontiguousarray(image[..., ::-1]) for image in timed]
    rounds = [
        (median_ms(ours.detect, timed), median_ms(lambda bgr: peer(bgr, threshold), swapped))
        for _ in range(ROUNDS)
    ]
    fast, slow = np.median(rounds, axis=0)
    print(f"{name}: {fast:.1f} ms; predict {slow:.1f} ms; {slow / fast:.2f}× faster", flush=True)
    outcomes: dict[str, list[metrics.Outcome]] = {"ours": [], "predict": []}
    for sample in frames:
        image, size = load_image(sample.image_bytes()), (sample.frame.width, sample.frame.height)
        both = (
            ours.find(image, size, metrics.LOWEST_SCORE),
            peer(np.ascontiguousarray(image[..., ::-1]), metrics.LOWEST_SCORE),
        )
        for own, found in zip(outcomes.values(), both, strict=True):
            own.append(metrics.Outcome.of(sample.frame, found, classes))
    for side, own in outcomes.items():
        row = metrics.table(own, classes, 0.5, threshold)[0]
        print(f"  {side}: mAP@.5 {row.ap50}, mAP@.5:.95 {row.ap50_95}", flush=True)


if __name__ == "__main__":
    opened = Workspace()
    tested = list(samples(opened.store, opened.get(Dataset, sys.argv[1]), "test"))
    for reference in sys.argv[2:] or ["harbour-camera"]:
        beside_ultralytics(opened, reference, tested)
