"""What a traverse recipe is given to learn from, and what it hands back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from torch import nn

from pitsight.errors import InputError
from pitsight.items import Dataset
from pitsight.jobs import JobContext
from pitsight.traverse.dataset import Sample, samples
from pitsight_training.folds import HoldOut
from pitsight_training.schedule import Progress
from pitsight_training.traverse.calibration import HeldOut

FEWEST = 2
"""Of each class: one to learn from, and one to check on."""
FEWEST_TO_CHECK = 5
MOST_TUNING_FRAMES = 30_000
"""Of each class, which is 1.5 GB."""
CHECKED_SHARE = 4
"""Without a validation split to check on, every so-manyth group takes its place."""


@dataclass(frozen=True)
class Learned:
    network: nn.Module
    """From (N, H, W, 3) bytes to the rows that `Reading` takes."""
    progress: Progress
    held_out: HeldOut


@dataclass(frozen=True)
class Lessons:
    frames: list[Sample]
    """Those of the training and validation splits."""

    @classmethod
    def of(cls, datasets: Sequence[Dataset], held: HoldOut | None, job: JobContext) -> Self:
        frames = []
        for dataset in datasets:
            every = samples(job.store, dataset)
            if held and held.dataset == dataset.name:
                frames += held.kept(every, {sample.frame.group for sample in every if sample.is_blocked})
            else:
                frames += [sample for sample in every if sample.frame.split != "test"]
        if _scarcer(frames) < FEWEST:
            blocked = sum(sample.is_blocked for sample in frames)
            raise InputError(
                f"Outside the test split there are {len(frames) - blocked} GO and {blocked} NO GO pictures, "
                f"and a threshold needs at least {FEWEST} of each; add some."
            )
        return cls(frames)

    @property
    def groups(self) -> set[str]:
        return {sample.frame.group for sample in self.frames}

    @property
    def reach_m(self) -> float | None:
        """The least that the labels vouch for."""
        return min(sample.frame.reach_m or 0 for sample in self.frames) or None

    def for_tuning(self) -> list[Sample]:
        """The training split, less what must stay unseen for the threshold to be chosen on."""
        checked = {sample.frame.group for sample in self.frames if sample.frame.split != "train"}
        for more in (set(), set(sorted(self.groups)[::CHECKED_SHARE])):
            taught = [sample for sample in self.frames if sample.frame.group not in checked | more]
            rest = [sample for sample in self.frames if sample.frame.group in checked | more]
            if _scarcer(taught) and _scarcer(rest) >= FEWEST_TO_CHECK:
                return taught
        raise InputError(
            "There are too few pictures or groups to tune the network on some and choose its threshold on "
            f"{FEWEST_TO_CHECK} of each class from others; add some, or use the default recipe without "
            "--steps and --minutes."
        )

    def parted(self, seen: set[str], job: JobContext) -> tuple[list[Sample], list[Sample]]:
        """Those to choose the threshold on, and the rest, which the network may know by heart."""
        unseen = [sample for sample in self.frames if sample.frame.group not in seen]
        if len(unseen) == len(self.frames) or _scarcer(unseen) >= FEWEST_TO_CHECK:
            return unseen, [sample for sample in self.frames if sample.frame.group in seen]
        job.log("The base model has seen these sites, so the false-GO rate below may flatter it.")
        return self.frames, []


def _scarcer(frames: Sequence[Sample]) -> int:
    blocked = sum(sample.is_blocked for sample in frames)
    return min(blocked, len(frames) - blocked)
