"""Importing a large bag through the command line: its speed against real time, and its peak memory.

python -m benchmarks.bag_import [GIGABYTES] [run.bag | mcap | sqlite]
"""

import os
import subprocess
import sys
import tempfile
import time
from multiprocessing import Process
from pathlib import Path

import numpy as np
import yaml

from tests.support import ros

LINES, COLUMNS, POINT_BYTES, SCANS_PER_S = 128, 1024, 48, 10
"""As Ouster's ROS driver writes them."""


def write(bag: Path, seconds: int) -> None:
    points = np.random.default_rng(0).normal(0, 30, (LINES * COLUMNS, 3))
    cloud = ros.cloud_message(0, points, LINES, POINT_BYTES)
    run = ros.run(seconds=seconds, scans_per_s=SCANS_PER_S)
    ros.write_bag(
        bag,
        [(*one[:3], {**cloud, "header": one[3]["header"]}) if one[2] == ros.CLOUD else one for one in run],
    )


def main(folder: Path, gigabytes: float, name: str) -> None:
    seconds = round(gigabytes * 1e9 / (LINES * COLUMNS * POINT_BYTES * SCANS_PER_S))
    writer = Process(target=write, args=(folder / name, seconds))
    writer.start()
    writer.join()
    os.sync()
    for file in (file for file in folder.rglob("*") if file.is_file()):
        with file.open("rb") as cached:
            os.posix_fadvise(cached.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    objects = {"objects": [{"frames": "truck*", "label": "truck", "size_m": list(ros.SIZE_M)}]}
    (folder / "objects.yaml").write_text(yaml.safe_dump(objects))
    command = [
        Path(sys.executable).with_name("pitsight"),
        "import",
        name,
        "--objects=objects.yaml",
        "--name=run",
    ]
    started = time.monotonic()
    process = subprocess.Popen(command, cwd=folder, env={**os.environ, "PITSIGHT_HOME": str(folder / "home")})
    usage, taken_s = os.wait4(process.pid, 0)[2], time.monotonic() - started
    print(
        f"{seconds} s of scans in {taken_s:.1f} s: {seconds / taken_s:.1f}× real time, "
        f"{usage.ru_maxrss >> 10} MB"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(
            Path(scratch),
            float(sys.argv[1]) if sys.argv[1:] else 5,
            sys.argv[2] if sys.argv[2:] else "run.bag",
        )
