"""Rebuild a starter model from its folder here, and put it in the package.

    python recipes/build.py mine-lidar

`train.yaml` holds the settings of training and `annotate.yaml` any of labelling. Every other YAML file
is one simulated dataset.
Finished datasets are reused, and interrupted training resumes.
"""

import sys
from pathlib import Path

from pitsight.catalog import STARTERS
from pitsight.items import Dataset, Model, Recording
from pitsight_console import Workspace
from pitsight_console.cli.output import watched_workspace

WORLDS = {
    "harbour-camera": "harbour",
    "ore-shape": "ore",
    "vineyard-traverse": "vineyard",
    "warehouse-traverse": "warehouse",
}


def train(workspace: Workspace, starter: str) -> Model:
    folder = Path(__file__).parent / starter
    world, rules = WORLDS.get(starter, "mine"), folder / "annotate.yaml"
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
    return workspace.train(*configs, name=f"{starter}-candidate", config=folder / "train.yaml")


def install(workspace: Workspace, model: Model, starter: str) -> None:
    shipped = model.model_copy(update={"name": starter, "version": 1, "data": f"data/{starter}"})
    STARTERS.delete(shipped.data)
    for key in workspace.store.keys(model.data):
        STARTERS.put(key.replace(model.data, shipped.data), workspace.store.get(key))
    STARTERS.put(f"models/{starter}/1.json", f"{shipped.model_dump_json(indent=1)}\n".encode())


if __name__ == "__main__":
    with watched_workspace() as opened:
        install(opened, train(opened, sys.argv[1]), sys.argv[1])
