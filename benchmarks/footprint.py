"""What each process of `pitsight up` uses: idle, for each frame, and in jobs.

python -m benchmarks.footprint
"""

import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil

import pitsight
from pitsight.camera.dataset import samples as picture_samples
from pitsight.lidar.dataset import samples
from pitsight.traverse import dataset as ways
from pitsight_console import Server, Workspace
from pitsight_console.cli.output import print_table
from tests.support.running import System

FRAMES, IDLE_S = 100, 10
SERVING = ("console", "inference", "triton")


def family(system: System, name: str) -> list[psutil.Process]:
    return [root := system.child(name), *root.children(recursive=True)]


def cpu_s(system: System, name: str) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in family(system, name))


def memory_mb(system: System, name: str) -> int:
    """A container's processes share their libraries, so those count once."""
    with suppress(psutil.Error):
        parts = [process.memory_info() for process in family(system, name)]
        return round((sum(one.rss - one.shared for one in parts) + max(one.shared for one in parts)) / 2**20)
    return 0


def frame_costs(system: System, server: Server, local: Workspace) -> None:
    made = {}
    for name, world, config in (
        ("scans", "mine", {}),
        ("views", "mine", {"preset": "camera"}),
        ("ways", "warehouse", {}),
    ):
        local.simulate(world, name, frames=10, seed=77, config=config)
        made[name] = local.store, local.annotate(name, task="camera" if config else None)
    scans = [one.points() for one in samples(*made["scans"])]
    views = [one.image_bytes() for one in picture_samples(*made["views"])]
    ahead = list(ways.picture_files(local.store, ways.samples(*made["ways"])))
    feeds = {
        "mine-lidar": (pitsight.Client, {"model": "mine-lidar"}, scans),
        "both LiDAR starters": (pitsight.Client, {}, scans),
        "mine-camera, 640 px": (pitsight.CameraClient, {"longest_px": 640}, views),
        "warehouse-traverse": (pitsight.TraverseClient, {"model": "warehouse-traverse"}, ahead),
    }
    rows = []
    for number, (title, (kind, options, frames)) in enumerate(feeds.items()):
        with kind(system.address, server.tokens.create(f"v{number}"), max_age_s=10, **options) as client:
            ask = getattr(client, "detect", None) or client.traverse
            ask(frames[0])
            before = [cpu_s(system, name) for name in SERVING]
            for count in range(FRAMES):
                ask(frames[count % len(frames)])
            used = [cpu_s(system, name) - start for name, start in zip(SERVING, before, strict=True)]
        time.sleep(1.5)
        feed = server.fleet.watch(
            f"v{number}", next(one.task for one in server.fleet.feeds() if one.vehicle == f"v{number}")
        ).feed
        rows.append(
            [
                title,
                *(round(1000 * one / FRAMES, 1) for one in used),
                round(feed.bytes_per_s / feed.frames_per_s / 1000),
            ]
        )
    print_table(["ms of CPU for a frame", *SERVING, "kB"], rows)


def work(server: Server) -> None:
    server.pipeline("mine", "pit", frames=60, steps=20)
    server.pipeline("harbour", "port", frames=9, steps=4)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home, System(Path(home)) as running, Server(running.address) as api:
        print(running.greeting, end="")
        names = list(running.state["pids"])
        time.sleep(2)
        started = {name: cpu_s(running, name) for name in names}
        time.sleep(IDLE_S)
        idle = {name: (cpu_s(running, name) - started[name], memory_mb(running, name)) for name in names}
        frame_costs(running, api, Workspace(Path(home, "local")))
        most = Counter[str]()
        with ThreadPoolExecutor() as pool:
            jobs = pool.submit(work, api)
            while not jobs.done():
                most |= Counter({name: memory_mb(running, name) for name in names})
                time.sleep(0.5)
            jobs.result()
        print_table(
            ["process", "idle, thousandths of a core", "idle MiB", "most MiB"],
            ([name, round(1000 * used / IDLE_S), size, most[name]] for name, (used, size) in idle.items()),
        )
