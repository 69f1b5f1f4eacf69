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
    """Simulate, label, train and evaluate, carrying on from an interrupted demo if there is one."""
    recordings, datasets, models = (
        {item.name for item in workspace.catalog.all(kind)} for kind in (Recording, Dataset, Model)
    )
    unfinished = {job.plan.get("name") for job in workspace.jobs.all() if job.state == "interrupted"}
    taken = (recordings | datasets | models) - unfinished
    name = next(name for number in count(1) if (name := f"demo-{number}".removesuffix("-1")) not in taken)
    if name not in recordings:
        workspace.simulate("mine", name, frames=frames, preset="paper", config={"frames_per_site": 40})
    if name not in datasets:
        workspace.annotate(name)
    return workspace.evaluate(workspace.train(name, name=name, minutes=minutes).reference, name)
