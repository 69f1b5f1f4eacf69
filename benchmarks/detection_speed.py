"""Cloud in, boxes out: mine-lidar beside the `pointpillars` recipe in eager PyTorch, in one run."""

import tempfile

import numpy as np

from benchmarks.peers import eager_pointpillars
from benchmarks.timing import median_ms
from pitsight.items import Dataset
from pitsight.lidar.dataset import samples
from pitsight_console import Workspace

WINDOW_M = 175.2
ROUNDS = 3


def main(workspace: Workspace) -> None:
    config = {"frames_per_site": 12, "frames_per_run": 1}
    workspace.simulate("mine", "speed", frames=60, seed=7002, config=config)
    workspace.annotate("speed", config={"splits": {"val": 0, "test": 0}})
    whole = [sample.points() for sample in samples(workspace.store, workspace.catalog.get(Dataset, "speed"))]
    # Wider clouds would make the baseline run several tiles, and flatter the ratio.
    windowed = [points[abs(points[:, :2]).max(axis=1) < WINDOW_M] for points in whole]
    ours, baseline = workspace.load_model("mine-lidar"), eager_pointpillars(workspace, "speed")
    rounds = [[median_ms(model.detect, windowed) for model in (ours, baseline)] for _ in range(ROUNDS)]
    fast, slow = np.median(rounds, axis=0)
    print(f"Within ±{WINDOW_M} m: {fast:.1f} ms; baseline {slow:.1f} ms; {slow / fast:.1f}× faster")
    print(f"Whole scan, to 240 m: {median_ms(ours.detect, whole):.1f} ms")
    offsets = 500.0 * np.indices((10, 10, 1)).reshape(3, -1).T
    survey = np.concatenate([whole[index % len(whole)] + offset for index, offset in enumerate(offsets)])
    print(f"100 scans side by side, {len(survey):,} points: {median_ms(ours.detect, [survey] * 2):.0f} ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Workspace(folder))
