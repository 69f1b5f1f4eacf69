"""Accuracy on pits that training never saw, beside the targets.

python benchmarks/accuracy.py paper    trains the default recipe on the paper preset
python benchmarks/accuracy.py varied   scores the shipped mine-lidar on the default mine
"""

import sys
import tempfile
import time

from pitsight.items import Model
from pitsight_console import Workspace
from pitsight_console.cli.output import print_table

TARGETS = {
    "paper": {"easy": (99, 98), "moderate": (97, 95), "hard": (95, 90)},
    "varied": {"easy": (97, 90), "moderate": (93, 82), "hard": (90, 78)},
}
TEST_SEED = 7001
"""Used for nothing else, so that no choice was ever made on these pits."""


def main(preset: str, workspace: Workspace) -> None:
    model = "mine-lidar"
    if preset == "paper":
        workspace.simulate("mine", "training", frames=960, seed=1, preset=preset)
        workspace.annotate("training")
        started = time.monotonic()
        model = workspace.train("training", name="paper", steps=1000).reference
        print(f"Training, export and validation: {(time.monotonic() - started) / 60:.1f} min")
    workspace.simulate(
        "mine", "test", frames={"paper": 800, "varied": 1600}[preset], seed=TEST_SEED, preset=preset
    )
    workspace.annotate("test", config={"splits": {"val": 0, "test": 1}})
    classes = workspace.get(Model, model).classes
    rows = [row for row in workspace.evaluate(model, "test").rows if row["label"] in classes]
    print_table(
        [*rows[0], "target BEV, 3D"],
        (
            [
                *(round(v, 1) if isinstance(v, float) else v for v in row.values()),
                TARGETS[preset].get(row["difficulty"]),
            ]
            for row in rows
        ),
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1], Workspace(folder))
