"""Splits that keep near copies together: by site, or within a lone site by blocks with a gap."""

from typing import Self

from pydantic import Field, model_validator

from pitsight.items import SPLITS, Split
from pitsight.settings import Settings

FEWEST_FRAMES_TO_SPLIT = 30
GAP_SHARE = 0.04
"""The share of a lone site's frames left out before each of its later blocks."""


class SplitSettings(Settings):
    """Shares of the sites. Training gets the rest."""

    val: float = Field(0.1, ge=0, le=1)
    test: float = Field(0.15, ge=0, le=1)

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if self.val + self.test > 1 + 1e-9:
            raise ValueError("'val' and 'test' must add up to 1 at most")
        return self

    def shares(self) -> dict[Split, float]:
        return {"train": round(1 - self.val - self.test, 9), "test": self.test, "val": self.val}


def split_of_site(index: int, settings: SplitSettings) -> Split:
    """Deal sites out in turn, so that adding sites never moves an earlier one to another split."""
    shares = {split: share for split, share in settings.shares().items() if share > 0}
    dealt = dict.fromkeys(shares, 0)
    for _ in range(index + 1):
        split = min(shares, key=lambda name: dealt[name] / shares[name])
        dealt[split] += 1
    return split


def split_lone_site(frames: int, settings: SplitSettings) -> list[Split | None]:
    """Each frame's split, or None in a gap. Too few frames all go to one split."""
    if frames < FEWEST_FRAMES_TO_SPLIT:
        return [split_of_site(0, settings)] * frames
    shares = settings.shares()
    blocks = [split for split in SPLITS if shares[split] > 0]
    gap = max(round(frames * GAP_SHARE), 2)
    usable = frames - gap * (len(blocks) - 1)
    later: list[Split | None] = []
    for split in blocks[1:]:
        later += [None] * gap + [split] * max(round(usable * shares[split]), 1)
    return ([blocks[0]] * max(frames - len(later), 0) + later)[:frames]
