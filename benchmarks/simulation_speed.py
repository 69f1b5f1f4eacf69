"""Labelled frames written a second through the command line, with a moving sensor, and peak memory.

With `pip install open3d-cpu==0.19.0` it also times the bare ray cast beside Open3D's.
"""

import importlib.util
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

FRAMES = (4, 320, 3200)
"""The first run only compiles."""


def peak_megabytes(home: str, *arguments: str) -> float:
    command = [sys.executable, "-m", "pitsight_console", *arguments]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen(command, env={**os.environ, "PITSIGHT_HOME": home}, **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{command} failed")
    return usage.ru_maxrss / 1024


def end_to_end(frames: int) -> str:
    with tempfile.TemporaryDirectory() as home:
        config = Path(home, "moving.yaml")
        config.write_text(f"platform: machine\nseed: 7003\nframes: {frames}\n")
        started = time.perf_counter()
        memory = peak_megabytes(home, "simulate", "mine", "--name", "a", "--config", str(config))
        memory = max(memory, peak_megabytes(home, "annotate", "a"))
        seconds = time.perf_counter() - started
        written = len(list(Path(home).glob("data/annotate-*/labels/*")))
        return f"{written} of {frames} frames kept: {written / seconds:.1f} a second, peak {memory:.0f} MB"


def beside_open3d() -> str:
    """Both use every core. Open3D's tree is built beforehand, and not counted."""
    import open3d

    from pitsight_capture.mine import world
    from pitsight_capture.mine.settings import mine_settings
    from pitsight_capture.sweep import Fan

    stage = world.stage(mine_settings({"platform": "machine", "seed": 7003}), 0, [1] * 40)
    poses, fan = (
        [take.world_from_sensor[0] for take in stage.takes],
        Fan.spinning(1024, np.radians(np.linspace(-11.25, 11.25, 128)), np.zeros(128), 240.0),
    )
    scene = open3d.t.geometry.RaycastingScene()
    scene.add_triangles(stage.scenery.vertices.astype(np.float32), stage.scenery.triangles.astype(np.uint32))
    rays = [
        np.hstack(np.broadcast_arrays(p[:3, 3], fan.rays @ p[:3, :3].T)).astype(np.float32) for p in poses
    ]

    def sweep(world_from_sensor: np.ndarray) -> None:
        ranges, owners = np.full(len(fan.rays), 240, np.float32), np.zeros(len(fan.rays), np.uint8)
        fan.cast(stage.scenery, np.linalg.inv(world_from_sensor), 0, ranges, owners)

    times = []
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for cast in (lambda: list(pool.map(sweep, poses)), lambda: [scene.cast_rays(r) for r in rays]):
            cast()
            started = time.perf_counter()
            cast()
            times.append(1000 * (time.perf_counter() - started) / len(poses))
    return f"Bare cast: {times[0]:.1f} ms a frame; Open3D {times[1]:.1f} ms"


if __name__ == "__main__":
    for count in FRAMES:
        print(end_to_end(count), flush=True)
    if importlib.util.find_spec("open3d"):
        print(beside_open3d())
