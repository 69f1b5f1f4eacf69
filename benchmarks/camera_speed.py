"""A 1080p array in and boxes out, beside Ultralytics' `predict` on the same weights and every core.

    python -m benchmarks.camera_speed DATASET [MODEL…]

It times the test frames of a dataset in the workspace, and scores both sides' boxes by the same metric.
"""

import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch

import pitsight
from benchmarks.timing import median_ms
from pitsight.camera.dataset import Sample, samples
from pitsight.camera.images import load_image
from pitsight.camera.predictor import Found
from pitsight.items import Dataset
from pitsight_console import Workspace
from pitsight_training.camera import metrics, networks
from pitsight_training.model_files import read_weights
from tests.support.running import System

TIMED_FRAMES, ROUNDS = 20, 5


def ultralytics_of(workspace: Workspace, ours: Any) -> Callable[[np.ndarray, float], Found]:
    from ultralytics import YOLO

    model, threads, peer = ours.model, torch.get_num_threads(), YOLO("yolov5n.yaml")
    network = networks.build(model.settings["recipe"], len(model.classes))
    network.load_state_dict(read_weights(workspace.files(model), model))
    network.args, network.task, peer.model = peer.model.args, "detect", network

    def predict(bgr: np.ndarray, min_score: float) -> Found:
        torch.set_num_threads(threads)  # It would otherwise take one core fewer than there are.
        (result,) = peer.predict(
            bgr, conf=min_score, iou=ours.spec.same_object_iou, imgsz=ours.spec.input_px, verbose=False
        )
        rows = result.boxes.data.numpy().astype(np.float64)
        return Found(rows[:, :4], rows[:, 4], rows[:, 5].astype(int))

    return predict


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


def through_each_interface(frames: list[Sample], folder: Path) -> None:
    model, files = pitsight.load_model("harbour-camera"), [one.image_bytes() for one in frames[:TIMED_FRAMES]]
    print(f"From a JPEG's bytes: {median_ms(model.detect, files):.1f} ms")
    huge = np.repeat(np.repeat(load_image(files[0]), 4, axis=0), 4, axis=1)
    print(f"An array of {huge.size / 3e6:.0f} million pixels: {median_ms(model.detect, [huge] * 5):.1f} ms")
    (path := folder / "frame.jpg").write_bytes(files[0])
    command = [Path(sys.executable).with_name("pitsight"), "detect", path, "--model", "harbour-camera"]
    cold = median_ms(lambda words: subprocess.run(words, check=True, capture_output=True), [command] * 5)
    print(f"pitsight detect, new process: {cold:.0f} ms")
    arrays = list(map(load_image, files))
    with System(folder) as system:
        for longest_px, inputs in ((None, files), (640, arrays)):
            with pitsight.CameraClient(
                system.address, model="harbour-camera", max_age_s=10, longest_px=longest_px
            ) as client:
                sent = statistics.median(len(client.encode(one).data) for one in inputs) / 1000
                print(
                    f"Through Triton, longest_px {longest_px}: "
                    f"{median_ms(client.detect, inputs * 2):.1f} ms, {sent:.0f} kB"
                )


if __name__ == "__main__":
    opened = Workspace()
    tested = list(samples(opened.store, opened.get(Dataset, sys.argv[1]), "test"))
    for reference in sys.argv[2:] or ["harbour-camera"]:
        beside_ultralytics(opened, reference, tested)
    with tempfile.TemporaryDirectory() as scratch:
        through_each_interface(tested, Path(scratch))
