"""Rebuild a starter model from its folder here, and put it in the package.

    python recipes/build.py mine-lidar

`train.yaml` holds the settings of training and `annotate.yaml` any of labelling. Every other YAML file
is one simulated dataset. A folder `then` holds a second round, which starts from the first one's model.
Finished datasets are reused, and interrupted training resumes.
"""

import sys
from pathlib import Path

from pitsight.catalog import STARTERS
from pitsight.items import Dataset, Model, Recording
from pitsight_console import Workspace
from pitsight_console.cli.output import watched_workspace

RECIPES = Path(__file__).parent
WORLDS = {
    "harbour-camera": "harbour",
    "ore-shape": "ore",
    "vineyard-traverse": "vineyard",
    "warehouse-traverse": "warehouse",
}


def train(workspace: Workspace, starter: str, folder: Path, base: str | None = None) -> Model:
    world, rules = WORLDS.get(starter, "mine"), RECIPES / starter / "annotate.yaml"
    configs = {
        f"{starter.removesuffix('-lidar')}-{path.stem}": path
        for path in sorted(folder.glob("*.yaml"))
        if path.stem not in ("train", "annotate")
    }
    for name, config in configs.items():
        if name not in [item.name for item in workspace.catalog.all(Recording)]:
            workspace.simulate(world, name, config=config)
        if name not in [item.name for item in workspace.catalog.all(Dataset)]:
            workspace.annotate(name, config=rules if rules.exists() else None)
    model = workspace.train(*configs, name=f"{starter}-candidate", base=base, config=folder / "train.yaml")
    return (
        train(workspace, starter, folder / "then", model.reference) if (folder / "then").is_dir() else model
    )


def install(workspace: Workspace, model: Model, starter: str) -> None:
    lineage = model.lineage.model_copy(update={"base": model.lineage.base and "its recipe's first round"})
    shipped = model.model_copy(
        update={"name": starter, "version": 1, "data": f"data/{starter}", "lineage": lineage}
    )
    STARTERS.delete(shipped.data)
    for key in workspace.store.keys(model.data):
        STARTERS.put(key.replace(model.data, shipped.data), workspace.store.get(key))
    STARTERS.put(f"models/{starter}/1.json", f"{shipped.model_dump_json(indent=1)}\n".encode())


if __name__ == "__main__":
    with watched_workspace() as opened:
        install(opened, train(opened, sys.argv[1], RECIPES / sys.argv[1]), sys.argv[1])
