"""The whole loop, small, on the scenes of the paper: varied machines take far longer to learn."""

from itertools import count

from pitsight.evaluation import Evaluation
from pitsight.items import Dataset, Model, Recording
from pitsight_console.workspace import Commands

FRAMES = 480
STEPS = 250
"""Not minutes, in which a slow machine would learn nothing."""


def run_demo(workspace: Commands, frames: int = FRAMES, steps: int = STEPS) -> Evaluation:
    """Simulate, label, train and evaluate, carrying on from an interrupted demo if there is one."""
    recordings, datasets, models = (
        {item.name for item in workspace.all(kind)} for kind in (Recording, Dataset, Model)
    )
    unfinished = {job.asked.subject for job in workspace.jobs.all() if not job.has_ended}
    taken = (recordings | datasets | models) - unfinished
    name = next(name for number in count(1) if (name := f"demo-{number}".removesuffix("-1")) not in taken)
    if name not in recordings:
        workspace.simulate("mine", name, frames=frames, preset="paper", config={"frames_per_site": 40})
    if name not in datasets:
        workspace.annotate(name)
    return workspace.evaluate(workspace.train(name, name=name, steps=steps).reference, name)
