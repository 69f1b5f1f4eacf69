"""How long the dashboard's pages take in Chromium, with 1,000 jobs, 1,000 vehicles and 10,000 frames.

python -m benchmarks.dashboard [FOLDER FOR SCREENSHOTS]

The dataset's 10,000 frames have labels of their own in the store, and share the points of 20 simulated scans.
"""

import asyncio
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from statistics import median

import pitsight
from pitsight.catalog import Catalog
from pitsight.items import Dataset, SplitSize
from pitsight.jobs import Job, JobRecords
from pitsight.jobs.requests import Evaluate
from pitsight.lidar.dataset import DatasetFiles, Sample, samples
from pitsight.parts import put_frames
from pitsight.service.fleet import FleetState
from pitsight.tokens import Token
from pitsight.v1.inference_pb2 import DetectRequest, DetectStreamResponse
from pitsight_console import Server
from pitsight_console.cli.output import print_table
from pitsight_inference.fleet_log import FleetLog
from tests.support.browser import chromium
from tests.support.running import System

JOBS, VEHICLES, SITES, FRAMES_PER_SITE = 1000, 1000, 500, 20
PAGES = {
    "/?feed=shovel-7/lidar": "cloud-view[data-drawn]",
    "/jobs": "#jobs table",
    "/jobs?state=failed": "#jobs table",
    "/datasets": "#datasets table",
    "/datasets/large?part=400": "cloud-view[data-drawn]",
    "/models": "#models table",
    "/models/mine-lidar": "#versions table",
    "/try": "form.trial",
}


def fill(system: System, server: Server) -> list[Sample]:
    catalog = Catalog(store := system.store())
    server.simulate("mine", "small", frames=FRAMES_PER_SITE, seed=78)
    small = server.annotate("small")
    scans, files = list(samples(store, small)), DatasetFiles(store, "data/large")
    for scan in scans:
        store.copy(scan.files.points_key(scan.frame.id), files.points_key(scan.frame.id))
    for index in range(SITES):
        put_frames(store, files.data, index, [scan.frame for scan in scans])
    splits = {
        split: SplitSize(
            frames=SITES * size.frames,
            objects={label: SITES * count for label, count in size.objects.items()},
        )
        for split, size in small.splits.items()
    }
    sites = [f"site-{index}" for index in range(SITES)]
    catalog.add(
        Dataset(**dict(small) | {"name": "large", "data": files.data, "sites": sites, "splits": splits})
    )
    server.evaluate("mine-lidar", "small", split="all")
    [scored], records = server.jobs.newest(1).jobs, JobRecords(store)
    for number in range(JOBS):
        job = Job.new(Evaluate(model="mine-lidar", dataset="small"), "lidar", scored.plan)
        records.save(
            job, **({"state": "succeeded", "result": scored.result} if number % 9 else {"state": "failed"})
        )
    return scans


def add_silent_vehicles(system: System) -> None:
    log = FleetLog(FleetState(system.redis()))
    for number in range(VEHICLES - 1):
        log.ended(
            Token(name=f"truck-{number}", role="vehicle"),
            DetectRequest(),
            0,
            DetectStreamResponse(answer={}),
            [],
            time.monotonic(),
        )
    asyncio.run(log.write())


def drive(system: System, token: str, scan: Sample) -> None:
    with suppress(pitsight.NoAnswerError), pitsight.Client(system.address, token, max_age_s=5) as client:
        frame = client.encode(scan.points())
        while client.detect(frame):
            time.sleep(0.5)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home, System(Path(home)) as running, Server(running.address) as api:
        first = fill(running, api)[0]
        add_silent_vehicles(running)
        threading.Thread(
            target=drive, args=[running, api.tokens.create("shovel-7"), first], daemon=True
        ).start()
        started = time.perf_counter()
        api.jobs.newest(1)
        print(f"The console read the new jobs, as after a restart, in {time.perf_counter() - started:.1f} s.")
        with chromium() as browser:
            page = browser.new_page(
                base_url=running.state["dashboard"], viewport={"width": 1440, "height": 900}
            )
            page.goto(f"/#token={running.secrets['operator']}")
            page.wait_for_selector("#feeds")
            page.goto("/datasets/large")
            started = time.perf_counter()
            page.wait_for_selector("#measures .chart")
            print(f"The dataset's histograms followed after {time.perf_counter() - started:.1f} s.")
            rows = []
            for number, (path, shown) in enumerate(PAGES.items()):
                times_ms = []
                for _ in range(5):
                    page.goto("about:blank")
                    started = time.perf_counter()
                    page.goto(path)
                    page.wait_for_selector(shown)
                    times_ms.append(round(1000 * (time.perf_counter() - started)))
                rows.append([path, times_ms[0], median(times_ms), max(times_ms)])
                for folder in sys.argv[1:]:
                    page.screenshot(path=Path(folder, f"{number}.png"), full_page=True)
        print_table(["ms until drawn", "first", "median", "slowest"], rows)
