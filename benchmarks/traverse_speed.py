"""Picture in, answer out: the starter, against the GONet recipe in eager PyTorch.

    python -m benchmarks.traverse_speed PICTURES_FOLDER

With PITSIGHT_SERVER set, the starter runs on that server. GONet's weights do not change its time.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import torch

from benchmarks.timing import median_ms
from pitsight.camera.images import load_image, resized, to_jpeg
from pitsight.catalog import DEFAULT_TRAVERSE_MODELS
from pitsight.traverse.looks import network_input
from pitsight_console.cli.output import print_table
from pitsight_console.workspace import open_workspace
from pitsight_training.traverse.gonet_network import Gonet

SIZES = (224, 224), (640, 480), (1920, 1080)

if __name__ == "__main__":
    images = [load_image(path) for path in sorted(Path(sys.argv[1]).rglob("*.jpg"))]
    files = [[to_jpeg(resized(image, *size)) for image in images] for size in SIZES]
    workspace, gonet = open_workspace(), Gonet(64).eval()

    def command(data: bytes) -> None:
        with tempfile.NamedTemporaryFile(suffix=".jpg", buffering=0) as file:
            file.write(data)
            line = [sys.executable, "-m", "pitsight_console", "traverse", file.name]
            subprocess.run(line, check=True, capture_output=True)

    actions = {
        "one starter": (workspace.traverser(["warehouse-traverse"]), None),
        "both starters": (workspace.traverser(DEFAULT_TRAVERSE_MODELS), None),
        "GONet, eager PyTorch": (lambda data: gonet(torch.from_numpy(network_input(data))[None]), None),
        "the whole command": (command, 5),
    }
    with torch.inference_mode():
        rows = [
            [name, *(round(median_ms(action, own[:count]), 1) for own in files)]
            for name, (action, count) in actions.items()
        ]
    print_table(["ms, from a JPEG file", *(f"{width} × {height}" for width, height in SIZES)], rows)
