"""Splits that keep near copies together: a whole site goes to one split."""

from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Protocol, Self

import numpy as np
from pydantic import Field, model_validator

from pitsight.items import SPLITS, Split, SplitSize
from pitsight.settings import Settings

Share = Annotated[float, Field(ge=0, le=1)]


class SplitSettings(Settings):
    """Shares of the sites. Training gets the rest."""

    val: Share = 0.1
    test: Share = 0.15

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if self.val + self.test > 1 + 1e-9:
            raise ValueError("'val' and 'test' must add up to 1 at most")
        return self

    def shares(self) -> dict[Split, float]:
        return {"train": round(1 - self.val - self.test, 9), "test": self.test, "val": self.val}


class Labelled(Protocol):
    """A frame of any task."""

    @property
    def split(self) -> Split: ...

    def scored_labels(self) -> list[str]: ...


def split_sizes(frames: Sequence[Labelled]) -> dict[Split, SplitSize]:
    def size(own: list[Labelled]) -> SplitSize:
        scored = Counter(label for frame in own for label in frame.scored_labels())
        return SplitSize(frames=len(own), objects=dict(sorted(scored.items())))

    return {split: size([frame for frame in frames if frame.split == split]) for split in SPLITS}


def split_of_site(index: int, settings: SplitSettings) -> Split:
    """Deal sites out in turn, so that adding sites never moves an earlier one to another split."""
    shares = {split: share for split, share in settings.shares().items() if share > 0}
    turns = np.arange(index + 1) / np.array(list(shares.values()))[:, None]
    return list(shares)[int(np.argsort(turns, axis=None, kind="stable")[index]) // (index + 1)]
