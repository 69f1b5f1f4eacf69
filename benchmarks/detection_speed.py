"""Cloud in, boxes out: mine-lidar beside the `pointpillars` recipe in eager PyTorch, in one run."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import safetensors.torch
import torch

from benchmarks.timing import median_ms
from pitsight.items import Dataset
from pitsight.lidar.dataset import samples
from pitsight.lidar.pointpillars_spec import PointPillarsSpec, Widths
from pitsight.lidar.predictor import LidarPredictor
from pitsight_console import Workspace
from pitsight_training.lidar.pointpillars_network import PointPillars

WINDOW_M = 175.2
ROUNDS = 3


def eager_baseline(workspace: Workspace) -> LidarPredictor:
    """Trained only briefly: that changes its boxes, but not the time that its network takes."""
    model = workspace.train("speed", name="baseline", recipe="pointpillars", steps=40)
    network = PointPillars(PointPillarsSpec(**model.predictor), Widths()).eval()
    network.load_state_dict(safetensors.torch.load(workspace.store.get(model.key("weights.safetensors"))))

    @torch.inference_mode()
    def run(*inputs: np.ndarray) -> np.ndarray:
        return network(*map(torch.from_numpy, inputs)).numpy()

    return LidarPredictor(model, {"pointpillars": run})


def main(workspace: Workspace) -> None:
    config = {"frames_per_site": 12, "frames_per_run": 1}
    workspace.simulate("mine", "speed", frames=60, seed=7002, config=config)
    workspace.annotate("speed", config={"splits": {"val": 0, "test": 0}})
    whole = [sample.points() for sample in samples(workspace.store, workspace.catalog.get(Dataset, "speed"))]
    # Wider clouds would make the baseline run several tiles, and flatter the ratio.
    windowed = [points[abs(points[:, :2]).max(axis=1) < WINDOW_M] for points in whole]
    ours, baseline = workspace.load_model("mine-lidar"), eager_baseline(workspace)
    rounds = [[median_ms(model.detect, windowed) for model in (ours, baseline)] for _ in range(ROUNDS)]
    fast, slow = np.median(rounds, axis=0)
    print(f"Within ±{WINDOW_M} m: {fast:.1f} ms; baseline {slow:.1f} ms; {slow / fast:.1f}× faster")
    print(f"Whole scan, to 240 m: {median_ms(ours.detect, whole):.1f} ms")
    for side in (3, 10):
        offsets = 500.0 * np.indices((side, side, 1)).reshape(3, -1).T
        survey = np.concatenate([whole[index % len(whole)] + offset for index, offset in enumerate(offsets)])
        taken = median_ms(ours.detect, [survey] * 2)
        print(f"{side * side} scans side by side, {len(survey):,} points: {taken:.0f} ms")

    file = workspace.store.root / "scan.npy"
    np.save(file, whole[0])
    for arguments in (["--help"], ["detect", file, "--json"]):
        command = [Path(sys.executable).with_name("pitsight"), *arguments]
        cold = median_ms(lambda words: subprocess.run(words, check=True, capture_output=True), [command] * 5)
        print(f"pitsight {arguments[0]}, new process: {cold:.0f} ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Workspace(folder))
