"""Every recipe on a GPU: milliseconds for a step, with and without workers that prepare its batches.

    python -m benchmarks.gpu_training

The runs share the machine while they start and export, and have it to themselves while they step.
"""

import os
import re
import tempfile
import time
import traceback
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from filelock import FileLock

from pitsight.jobs import Job
from pitsight_console import Workspace
from pitsight_console.cli.output import print_table

STAGE_STEPS = 60
DATASETS = {
    "mine": {"frames": 48},
    "harbour": {"frames": 60, "camera": {"width": 640, "height": 360}},
    "ore": {"frames": 160, "views": 8},
    "warehouse": {"frames": 300, "blocked_runs": 0.8, "frames_per_site": 30},
}
RECIPES = {
    "relief": ("mine", 1, {}),
    "pointpillars": ("mine", 1, {}),
    "yolov5n": ("harbour", 1, {"batch": 64}),
    "yolov5-mobilenet": ("harbour", 1, {"batch": 64}),
    "compact": ("ore", 4, {"stages": dict.fromkeys(("outline", "lift", "autoencoder", "diffusion"), 1)}),
    "patches-imagenet": ("warehouse", 1, {}),
    "gonet": ("warehouse", 2, {"batch": 64}),
}
"""For each its dataset, its number of stages, and its settings."""


class Stopwatch:
    def __init__(self, lock: FileLock) -> None:
        self.lock, self.ticks = lock, defaultdict[str, list[float]](list)

    def log(self, line: str) -> None:
        pass

    def progress(self, job: Job) -> None:
        if step := re.fullmatch(r"(\w*) ?step \d+, loss .*", job.note):
            if not self.lock.is_locked:
                self.lock.acquire()
            self.ticks[step[1]].append(time.perf_counter())
        elif self.ticks:
            self.lock.release()


def make(home: str, world: str) -> None:
    workspace = Workspace(home)
    workspace.simulate(world, world, seed=81, config=DATASETS[world])
    workspace.annotate(world)


def timed(home: str, recipe: str, workers: str) -> dict[str, float]:
    os.environ["PITSIGHT_BATCH_WORKERS"] = workers
    (dataset, stages, config), watch = RECIPES[recipe], Stopwatch(FileLock(Path(home, "turn")))
    try:
        Workspace(home, watch).train(
            dataset, name=f"{recipe}{workers}", recipe=recipe, steps=stages * STAGE_STEPS, config=config
        )
    except Exception:
        print(f"{recipe} failed: {traceback.format_exc(-6)}", flush=True)
    finally:
        watch.lock.release(force=True)
    return {
        stage: round(1000 * float(np.diff(own[len(own) // 2 :]).mean()), 1)
        for stage, own in watch.ticks.items()
    }


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(2 * len(RECIPES), get_context("spawn"), max_tasks_per_child=1) as pool,
    ):
        list(pool.map(make, [folder] * len(DATASETS), DATASETS))
        runs = {
            recipe: [pool.submit(timed, folder, recipe, workers) for workers in ("0", "")]
            for recipe in RECIPES
        }
        rows = [
            [f"{recipe} {stage}", alone.result().get(stage), step_ms]
            for recipe, (alone, helped) in runs.items()
            for stage, step_ms in helped.result().items()
        ]
    print_table(["ms for a step", "no workers", "by default"], rows)
