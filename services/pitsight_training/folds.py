"""Cross-validation: training on all of a small dataset but for one fold of its groups."""

from collections.abc import Collection, Sequence

from pydantic import Field

from pitsight.errors import InputError
from pitsight.settings import Settings
from pitsight_training.tasks import Framed


class HoldOut(Settings):
    """Train on all of a dataset, whatever its splits, but for one fold of its groups."""

    dataset: str
    fold: int = Field(ge=0)
    folds: int = Field(ge=2)

    def kept[SampleT: Framed](self, frames: Sequence[SampleT], rare: Collection[str] = ()) -> list[SampleT]:
        """`rare` are the groups with a rare class, which are spread evenly over the folds."""
        groups = sorted({sample.frame.group for sample in frames}, key=lambda name: (name in rare, name))
        if not self.fold < self.folds <= len(groups):
            raise InputError(
                f"'{self.dataset}' has {len(groups)} groups, and so no fold {self.fold} of {self.folds}."
            )
        left_out = set(groups[self.fold :: self.folds])
        return [sample for sample in frames if sample.frame.group not in left_out]
