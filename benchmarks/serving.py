"""Detection through `pitsight up`, beside local prediction. Vehicles and servers share the machine.

python -m benchmarks.serving [SECONDS OF STEADY LOAD]
"""

import itertools
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import grpc
import numpy as np
from grpc_health.v1 import health_pb2, health_pb2_grpc

import pitsight
from pitsight.arrays import Floats
from pitsight.catalog import DEFAULT_CLOUD_MODELS, Catalog
from pitsight.items import Dataset
from pitsight.lidar.dataset import samples
from pitsight.v1.cloud_pb2 import PointCloud
from pitsight_console import Server, Workspace
from tests.support.models import add_starter_copy
from tests.support.running import System

MODEL = "mine-lidar"
PERIOD_S = 0.1


def milliseconds(action: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    action(*arguments)
    return 1000 * (time.perf_counter() - started)


def spread(times_ms: list[float]) -> str:
    return "median {:.1f}, p99 {:.1f}, most {:.1f} ms".format(
        *np.percentile(times_ms or [np.nan], [50, 99, 100])
    )


def one_vehicle(address: str, scans: list[Floats]) -> None:
    local = pitsight.load_model(MODEL)
    with (
        pitsight.Client(address, model=MODEL, max_age_s=5) as compact,
        pitsight.Client(address, model=MODEL, max_age_s=5, compact=False) as plain,
    ):
        encoded = [compact.encode(scan) for scan in scans]
        ways = {
            "local": (local.detect, scans),
            "float32": (plain.detect, scans),
            "compact": (compact.detect, scans),
            "compact, encoded beforehand": (compact.detect, encoded),
        }
        times: dict[str, list[float]] = {name: [] for name in ways}
        for _, (name, (detect, frames)) in itertools.product(range(4), ways.items()):
            times[name] += [milliseconds(detect, frame) for frame in frames]
        for name, (detect, frames) in ways.items():
            same = sum(
                detect(f).detections == local.detect(s).detections for f, s in zip(frames, scans, strict=True)
            )
            print(f"{name}: {spread(times[name])}; the local boxes in {same} of {len(scans)} frames")
    ratios = np.array([12 * len(scan) / frame.ByteSize() for scan, frame in zip(scans, encoded, strict=True)])
    size_kb = np.mean([frame.ByteSize() for frame in encoded]) / 1000
    print(
        f"Compact: {size_kb:.0f} kB; {ratios.mean():.1f}× below float32 x, y, z, at least {ratios.min():.1f}×"
    )


@dataclass
class Load:
    answered_ms: list[float] = field(default_factory=list)
    refused_ms: list[float] = field(default_factory=list)
    causes: Counter[str] = field(default_factory=Counter)
    health_ms: list[float] = field(default_factory=list)
    memory_mb: list[int] = field(default_factory=list)

    def __str__(self) -> str:
        half = len(self.answered_ms) // 2
        return (
            f"{len(self.answered_ms)} answered, {spread(self.answered_ms)}\n"
            f"  first half {spread(self.answered_ms[:half])}; second {spread(self.answered_ms[half:])}\n"
            f"  no answer {dict(self.causes)}, {spread(self.refused_ms)}\n"
            f"  health {spread(self.health_ms)}\n"
            "  console, gateway and Triton, MB: "
            f"{[*self.memory_mb[:: len(self.memory_mb) // 6 + 1], self.memory_mb[-1]]}"
        )


def ticks(seconds: float, phase_s: float) -> Iterator[float]:
    """A sensor's capture times, as each comes. Those that passed while the caller was busy are skipped."""
    start = time.time() + phase_s
    while (due := start + PERIOD_S * np.ceil((time.time() - start) / PERIOD_S)) < start + seconds:
        time.sleep(max(due - time.time(), 0))
        yield due


def fleet(
    system: System, model: str | Sequence[str], frames: list[PointCloud], vehicles: int, seconds: float
) -> Load:
    """Times run from each frame's capture, so that waiting anywhere counts."""
    load, phases = Load(), np.random.default_rng(0).uniform(0, PERIOD_S, vehicles)

    def drive(number: int) -> None:
        with pitsight.Client(system.address, model=model) as client:
            for count, captured_at in enumerate(ticks(seconds, 0.5 + phases[number])):
                try:
                    client.detect(frames[(count + 13 * number) % len(frames)], captured_at)
                    load.answered_ms.append(1000 * (time.time() - captured_at))
                except pitsight.NoAnswerError as error:
                    load.refused_ms.append(1000 * (time.time() - captured_at))
                    load.causes[type(error.__cause__).__name__] += 1

    roots = [system.child(name) for name in ("console", "inference", "triton")]
    processes = [*roots, *roots[-1].children()]
    with ThreadPoolExecutor(vehicles) as pool, grpc.insecure_channel(system.address) as channel:
        driving, check = (
            [pool.submit(drive, n) for n in range(vehicles)],
            health_pb2_grpc.HealthStub(channel).Check,
        )
        while not all(vehicle.done() for vehicle in driving):
            load.health_ms.append(milliseconds(check, health_pb2.HealthCheckRequest()))
            load.memory_mb.append(sum(process.memory_info().rss for process in processes) >> 20)
            time.sleep(1)
        for vehicle in driving:
            vehicle.result()
    return load


def promotions(system: System, frames: list[PointCloud]) -> None:
    for _ in range(11):
        add_starter_copy(Catalog(system.store()), "fleet")
    with Server(system.address) as server, ThreadPoolExecutor() as pool:
        server.promote("fleet:1")
        load, started = pool.submit(fleet, system, "fleet", frames, 4, 70), time.monotonic()
        for version in range(2, 12):
            server.promote(f"fleet:{version}", force=True)
            time.sleep(0.5)
            server.rollback("fleet")
        assert not load.done(), "The load ended before the promotions did."
        print(
            f"10 new versions promoted and rolled back in {time.monotonic() - started:.0f} s: {load.result()}"
        )


def main(folder: Path, seconds: float) -> None:
    workspace = Workspace(folder)
    workspace.simulate(
        "mine", "speed", frames=60, seed=7002, config={"frames_per_site": 12, "frames_per_run": 1}
    )
    workspace.annotate("speed")
    scans = [sample.points() for sample in samples(workspace.store, workspace.get(Dataset, "speed"))]
    started = time.monotonic()
    with System(folder) as system, pitsight.Client(system.address) as encoder:
        print(f"Ready after {time.monotonic() - started:.1f} s")
        frames = [encoder.encode(scan) for scan in scans]
        one_vehicle(system.address, scans)
        print(f"4 vehicles for {seconds:g} s: {fleet(system, MODEL, frames, 4, seconds)}")
        print(f"20 vehicles for 30 s: {fleet(system, MODEL, frames, 20, 30)}")
        for vehicles in (2, 4):
            both = fleet(system, DEFAULT_CLOUD_MODELS, frames, vehicles, 15)
            print(f"{vehicles} vehicles, both starters: {both}")
        promotions(system, frames)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        main(Path(home), float(sys.argv[1]) if sys.argv[1:] else 300)
