"""Every feature through Python, the command line and gRPC, beside its peer.

    python -m benchmarks.everything [predictions] [mine] [harbour] [ore] [warehouse] [--seed N]

Python and gRPC are warm, with the model loaded. A command starts cold, and its peak memory is taken.
The seed is new each time.
"""

import argparse
import os
import secrets
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

from benchmarks import features
from benchmarks.timing import median_ms
from pitsight_console import Server, Workspace
from tests.support.running import System

# Started from here, a command would inherit this process's peak.
MEASURED = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
COMMAND_REPEATS = 3


def command(case: features.Case, home: Path) -> tuple[str, str]:
    """Its time, and its megabytes."""
    if not case.words:
        return "", ""
    start = [sys.executable, "-c", MEASURED, Path(sys.executable).with_name("pitsight")]
    runs = []
    for _ in range(min(case.repeats, COMMAND_REPEATS)):
        line, environment = [*start, *map(str, case.words())], {**os.environ, "PITSIGHT_HOME": str(home)}
        done = subprocess.run(line, capture_output=True, text=True, env=environment)
        if done.returncode:
            raise RuntimeError(done.stderr)
        runs.append(tuple(map(float, done.stdout.split())))
    times, peaks = zip(*runs, strict=True)
    return shown(statistics.median(times)), f"{max(peaks) / 1000:.0f}"


def seconds(call: Callable[[], object], repeats: int) -> float:
    if repeats > 1:
        return median_ms(lambda _: call(), range(repeats)) / 1000
    started = time.perf_counter()
    call()
    return time.perf_counter() - started


def shown(time_s: float) -> str:
    return f"{1000 * time_s:.0f} ms" if time_s < 0.995 else f"{time_s:.1f} s"


def cases(parts: list[str], workspace: Workspace, folder: Path, seed: int) -> Iterator[features.Case]:
    for part in parts:
        if part == "predictions":
            made = list(features.predictions(workspace, folder, seed))
            yield from sorted(made, key=lambda case: case.title)
        else:
            (unused := folder / f"warm-{part}").mkdir()
            for case in islice(features.steps(part, 1, unused, seed), 4):
                case.prepared(Workspace(unused))()  # So that compiling is not timed.
            for pair in zip(
                *(features.steps(part, size, folder, seed) for size in features.SIZES), strict=True
            ):
                yield from pair


if __name__ == "__main__":
    parser, every = argparse.ArgumentParser(), ["predictions", *features.WORLDS]
    parser.add_argument("parts", nargs="*", choices=every)
    parser.add_argument("--seed", type=int, default=1_000_000 + secrets.randbelow(1_000_000))
    given = parser.parse_args()
    print(
        f"Seed {given.seed}\n\n| | Input | Python | gRPC | Command | Its MB | Peer | Ratio |\n{'|---' * 8}|"
    )
    with (
        tempfile.TemporaryDirectory() as scratch,
        System(Path(scratch, "server")) as system,
        Server(system.address) as server,
    ):
        local = Workspace(Path(scratch, "python"))
        for case in cases(given.parts or every, local, Path(scratch), given.seed):
            cold = command(case, Path(scratch, "command"))
            own_s, served_s = (seconds(case.prepared(on), case.repeats) for on in (local, server))
            cells = [case.title, case.size, shown(own_s), shown(served_s), *cold, "", ""]
            if case.peer:
                peer_s = seconds(case.peer(), case.repeats)
                cells[-2:] = shown(peer_s), f"{peer_s / own_s:.1f}"
            print(f"| {' | '.join(cells)} |", flush=True)
