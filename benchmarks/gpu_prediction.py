"""Every starter on the CPU and on CUDA: the time for a frame, and how far the answers agree.

    python -m benchmarks.gpu_prediction

It needs the package onnxruntime-gpu in place of onnxruntime.
"""

import os
import tempfile
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch

import pitsight
from benchmarks.timing import median_ms
from pitsight.camera import dataset as pictures
from pitsight.camera.images import load_image
from pitsight.lidar import dataset as clouds
from pitsight.shape import rocks
from pitsight.traverse import dataset as ways
from pitsight_console import Workspace
from pitsight_console.cli.output import print_table

FRAMES = 24


def scores(answer: Any) -> list[float]:
    return sorted(one.score for one in answer.detections)


def cases(workspace: Workspace) -> dict[str, tuple[str, Callable[[Any, Any], Any], list[Any]]]:
    """For each a model, what to ask it as numbers, and frames."""

    def made(world: str, task: str, **config: Any) -> Any:
        name = workspace.simulate(world, f"{world}-{task}", frames=FRAMES, seed=82, config=config).name
        return workspace.store, workspace.annotate(name, task=task)

    def filmed(world: str, **config: Any) -> list[Any]:
        return [load_image(one.image_bytes()) for one in pictures.samples(*made(world, "camera", **config))]

    def detect(model: Any, frame: Any) -> list[float]:
        return scores(model.detect(frame))

    scans = [one.points() for one in clouds.samples(*made("mine", "lidar"))]
    stones = [
        view.shot().pixels for one in rocks.samples(*made("ore", "shape", views=4)) for view in one.views()
    ]
    ahead = list(ways.picture_files(workspace.store, ways.samples(*made("vineyard", "traverse"))))
    return {
        "mine-lidar": ("mine-lidar", detect, scans),
        "near-lidar": ("near-lidar", detect, scans),
        "harbour-camera, 1080p": ("harbour-camera", detect, filmed("harbour")),
        "mine-camera, 1080p": ("mine-camera", detect, filmed("mine", preset="camera")),
        "ore-shape, volume": (
            "ore-shape",
            lambda model, one: [np.log(model.measure(one, metres_per_pixel=0.01).volume_m3)],
            stones,
        ),
        "ore-shape, a view": (
            "ore-shape",
            lambda model, one: model.views(one, [(20, 30)])[0].on_white().ravel()[::97],
            stones,
        ),
        "vineyard-traverse": ("vineyard-traverse", lambda model, one: [model.traverse(one).score], ahead),
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        rows, asked = [], cases(workspace := Workspace(folder))
        for title, (name, ask, frames) in asked.items():
            answers, times = [], []
            for accelerator in ("cpu", "cuda"):
                os.environ["PITSIGHT_ACCELERATOR"] = accelerator
                own = partial(ask, model := pitsight.load_model(name))
                model.warm_up()
                started = time.perf_counter()
                answers.append(list(map(own, frames)))
                times += [1000 * (time.perf_counter() - started) / len(frames), median_ms(own, frames)]
            alike = [(cpu, cuda) for cpu, cuda in zip(*answers, strict=True) if len(cpu) == len(cuda)]
            gap = max(np.abs(np.subtract(*pair)).max(initial=0) for pair in alike)
            rows.append(
                [title, *np.round(times[1:], 1), f"{len(alike)} of {len(frames)}", round(float(gap), 4)]
            )
        print_table(["ms", "CPU", "CUDA, new frames", "CUDA, again", "as many boxes", "largest gap"], rows)
        stone = asked["ore-shape, volume"][2][0]
        for _ in range(2):
            started = time.perf_counter()
            mesh = workspace.reconstruct(stone, metres_per_pixel=0.01)
        took_s = time.perf_counter() - started
        print(
            f"A second mesh, of {mesh.volume_m3} m³, took {took_s:.1f} s on {torch.cuda.get_device_name()}."
        )
