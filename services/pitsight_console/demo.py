"""The whole loop, small, on the scenes of the paper: varied machines take far longer to learn."""

from itertools import count
from typing import TYPE_CHECKING

from pitsight.items import Dataset, Model, Recording
from pitsight_console.workspace import Workspace

if TYPE_CHECKING:
    from pitsight_training.tasks import Evaluation

FRAMES = 480
MINUTES = 0.8


def run_demo(workspace: Workspace, frames: int = FRAMES, minutes: float = MINUTES) -> "Evaluation":
    """Simulate, label, train and evaluate under a name that nothing of the user's has."""
    catalog = workspace.catalog
    taken = {item.name for item in (*catalog.all(Recording), *catalog.all(Dataset), *catalog.all(Model))}
    name = next(
        name for number in count(1) if (name := "demo" if number == 1 else f"demo-{number}") not in taken
    )
    workspace.simulate("mine", name, frames=frames, preset="paper", config={"frames_per_site": 40})
    workspace.annotate(name)
    return workspace.evaluate(workspace.train(name, name=name, minutes=minutes).reference, name)
