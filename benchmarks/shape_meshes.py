"""Volumes by NeuS from true views: of simulated rocks by the number of views, or of a folder's meshes from 8.

python -m benchmarks.shape_meshes [ROCK_MESHES_FOLDER]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.shape_accuracy import dataset
from pitsight.errors import InputError
from pitsight.shape.blender import FILE_NAME, posed_files
from pitsight.shape.measures import NAMES
from pitsight.shape.rocks import Sample, samples
from pitsight_console import Workspace

ROCKS, VIEWS = 10, (2, 4, 8)


def measured(workspace: Workspace, rock: Sample) -> tuple[float, list[bool]]:
    """The volume's error in per cent, and whether each measure's interval holds the truth."""
    with tempfile.TemporaryDirectory() as folder:
        for name, data in posed_files([view.shot() for view in rock.views()], None).items():
            Path(folder, name).write_bytes(data)
        found = workspace.reconstruct(poses=Path(folder, FILE_NAME)).unscaled
    true = rock.frame.measures.values()
    holds = (found.lowest.values() <= true) & (true <= found.highest.values())
    return 100 * (found.measures.volume / true[0] - 1), holds.tolist()


if __name__ == "__main__":
    opened = Workspace()
    for meshes in sys.argv[1:]:
        for track in ("hemisphere", "spiral"):
            files = sorted(Path(meshes).iterdir())
            made = dataset(
                opened, f"ore-meshes-{track}", meshes=files, views=8, seed=7062, camera={"tracks": [track]}
            )
            for one in samples(opened.store, made):
                error, holding = measured(opened, one)
                print(
                    f"{one.frame.kind}, {track}: true {one.frame.measures.volume:.6f}, off by "
                    f"{error:+.1f} %, {holding}"
                )
    for count in () if sys.argv[1:] else VIEWS:
        results = []
        for one in samples(
            opened.store, dataset(opened, f"ore-{count}-views", frames=ROCKS * count, views=count, seed=7064)
        ):
            try:
                results.append(measured(opened, one))
            except InputError as refusal:
                print(refusal)
        errors, holdings = zip(*results, strict=True)
        print(
            f"{count} views: errors {np.sort(errors).round(1)} %; held "
            f"{dict(zip(NAMES, np.sum(holdings, 0).tolist(), strict=True))}"
        )
