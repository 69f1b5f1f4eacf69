"""How long measures, one new view and a mesh take: in Python, by the command line, and on a server.

    python -m benchmarks.shape_speed ROCK_PHOTOS_FOLDER

With PITSIGHT_SERVER set, everything goes through that server.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.timing import median_ms
from pitsight.camera.images import load_image, resized, to_jpeg
from pitsight.errors import BlindError
from pitsight_console.cli.output import print_table
from pitsight_console.workspace import open_workspace

SCALE = {"metres_per_pixel": 0.01}


def command(*arguments: object) -> None:
    line = [
        sys.executable,
        "-m",
        "pitsight_console",
        "shape",
        *map(str, arguments),
        "--metres-per-pixel=0.01",
    ]
    subprocess.run(line, check=True, capture_output=True)


if __name__ == "__main__":
    reader, small = open_workspace().rock_reader(), []
    with tempfile.TemporaryDirectory() as folder:
        large = []
        for path in sorted(Path(sys.argv[1]).glob("*.jpg"), key=lambda path: -path.stat().st_size):
            (copy := Path(folder, path.name)).write_bytes(to_jpeg(resized(load_image(path), 4000, 3000)))
            try:
                reader.measure(path), reader.measure(copy)
            except BlindError:
                continue
            small.append(path)
            large.append(copy)
            if len(small) == 8:
                break
        actions = {
            "measures, Python": (lambda path: reader.measure(path, **SCALE), 8),
            "one view, Python": (lambda path: reader.views(path, [(40, 20)]), 8),
            "measures, command": (command, 5),
            "mesh, command": (lambda path: command(path, "--out", tempfile.mkdtemp(dir=folder)), 1),
        }
        rows = (
            [name, *(round(median_ms(action, paths[:count])) for paths in (small, large))]
            for name, (action, count) in actions.items()
        )
        print_table(["ms", "small photo", "12 megapixels"], rows)
