"""The default recipe on a folder of a real robot's pictures, cross-validated by groups of near copies.

python -m benchmarks.traverse_real ROBOT_VIEWS_FOLDER [FOLDS]
"""

import sys
import tempfile
import time
from collections import Counter

from pitsight.catalog import DEFAULT_TRAVERSE_MODELS
from pitsight_console import Workspace
from pitsight_console.cli.output import print_dataset, print_table

if __name__ == "__main__":
    folds = int(sys.argv[2]) if sys.argv[2:] else 5
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace(folder)
        print_dataset(workspace.import_data(sys.argv[1], "real"))
        models = {name: [name] for name in DEFAULT_TRAVERSE_MODELS} | {"adapted": []}
        started = time.perf_counter()
        for fold in range(folds):
            held = {"dataset": "real", "fold": fold, "folds": folds}
            models["adapted"].append(workspace.train("real", name="own", config={"hold_out": held}).reference)
        print(f"Each adaptation took {(time.perf_counter() - started) / folds:.0f} s.")
        rows = []
        for name, references in models.items():
            frames, wrong = Counter[str](), Counter[str]()
            for row in (
                row for one in references for row in workspace.evaluate(one, "real", split="all").rows
            ):
                frames[row["truth"]] += row["frames"]
                wrong[row["truth"]] += row["wrong"]
            accuracy = 100 - 50 * sum(wrong[truth] / frames[truth] for truth in frames)
            rows.append(
                [
                    name,
                    round(accuracy, 1),
                    *(f"{wrong[truth]} of {frames[truth]}" for truth in ("NO GO", "GO")),
                ]
            )
    print_table(["model", "balanced accuracy", "false GO", "false NO GO"], rows)
