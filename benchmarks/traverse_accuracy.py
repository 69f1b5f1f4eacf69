"""Traverse models on layouts that they never saw, with the classes balanced.

    python -m benchmarks.traverse_accuracy WORLD [MODEL…]

It makes the world's default dataset, and scores the models, or else the starter and the default recipe. GO
pictures are those of that dataset's test split. As it has few NO GO ones, these come from other layouts, in
which every run meets an obstacle.
"""

import sys
import time
from contextlib import suppress

from pitsight.errors import TakenError
from pitsight_console.cli.output import print_dataset, print_table, watched_workspace

BLOCKED = {"frames": 2500, "seed": 2, "frames_per_site": 50, "blocked_runs": 1}

if __name__ == "__main__":
    world, *models = sys.argv[1:]
    with watched_workspace() as workspace:
        with suppress(TakenError):
            started = time.perf_counter()
            workspace.simulate(world, world, seed=1)
            print_dataset(workspace.annotate(world))
            print(f"Simulated and labelled in {time.perf_counter() - started:.0f} s.")
        with suppress(TakenError):
            workspace.simulate(world, f"{world}-blocked", config=BLOCKED)
            workspace.annotate(f"{world}-blocked")
            workspace.annotate(f"{world}-blocked", name=f"{world}-no-margin", config={"margin_s": 0})
        if not models:
            started = time.perf_counter()
            models = [f"{world}-traverse"] * (world != "haul-road") + [
                workspace.train(world, name=world).reference
            ]
            print(f"Trained in {time.perf_counter() - started:.0f} s.")
        rows = []
        for model in models:
            recall = workspace.evaluate(model, world).figures["recall"]
            blocked, tight = (
                workspace.evaluate(model, f"{world}-{name}", split="all") for name in ("blocked", "no-margin")
            )
            false_go, count = blocked.figures["false GO"], blocked.rows[1]["frames"]
            figures = (recall + 100 - false_go) / 2, 100 - recall, false_go, blocked.score, tight.score
            rows.append([model, count, *(round(figure, 1) for figure in figures)])
    header = (
        "model",
        "NO GO frames",
        "accuracy",
        "false NO GO",
        "false GO",
        "blocked runs alone",
        "with no margin",
    )
    print_table(header, rows)
